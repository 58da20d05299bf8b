/* tools/views/request.h: what the user asked for. tools/report/options.h fills it from the command line. */
#ifndef TOOLS_VIEWS_REQUEST_H
#define TOOLS_VIEWS_REQUEST_H

#include "libprof/query/groups.h"
#include "tools/print/page.h"
#include "tools/views/view.h"

enum action {
	ACTION_REPORT,
	ACTION_DIFF,
	ACTION_WATCH,
	ACTION_LIST,
	ACTION_PACK,
	ACTION_COLLECT,
	ACTION_HELP,
	ACTION_VERSION,
};

/* The parts of a text report. */
enum section {
	SECTION_SUMMARY = 1 << 0,
	SECTION_LIBRARIES = 1 << 1,
	SECTION_GROUPS = 1 << 2,
	SECTION_FLAT = 1 << 3,
	SECTION_WAITING = 1 << 4,
	SECTION_PERCENTILES = 1 << 5,
	SECTION_GRAPH = 1 << 6,
	SECTION_PAIRS = 1 << 7,
	SECTION_CALLERS = 1 << 8,
	SECTION_CALLEES = 1 << 9,
	SECTION_TREE = 1 << 10,
	SECTION_LINES = 1 << 11,
	SECTION_ANNOTATE = 1 << 12,
	SECTION_THREADS = 1 << 13,
	SECTION_PROCESSES = 1 << 14,
	SECTION_RANKS = 1 << 15,
	SECTION_TIMELINE = 1 << 16,
	SECTION_COVERAGE = 1 << 17,
	SECTION_SLOWEST = 1 << 23,
	SECTION_IO = 1 << 24,
	SECTIONS_OF_SPROF = SECTION_FLAT | SECTION_GRAPH | SECTION_PAIRS,
};

struct options {
	enum action action;
	const char *action_option; /* the option that chose it */
	struct prof_strings operands;
	struct prof_strings profiles; /* the operands less load.library */
	char *implied_profile;        /* a name that was tried for lack of one, or NULL */
	struct prof_strings subject;  /* the words that another command needs to be about the same data */
	struct prof_options load;
	bool library_is_folder; /* load.library is also the name of one */
	struct selection_rules rules;
	bool all_rows;

	const struct view *view;
	const char *output_path; /* NULL for standard output */
	unsigned sections;       /* enum section; 0 for the overview */
	enum grouping grouping;
	struct prof_strings callers_of, callees_of, annotated;
	struct prof_strings source_dirs;
	bool full_names, interpreter_frames;
	size_t width; /* 0 to ask the terminal */
	enum colour_choice colour;

	double fail_above;     /* negative if not given */
	double window_seconds; /* 0 if not given */
	double watch_seconds;

	size_t slowest; /* its N, or 0 */
	/* The first --since goes with the first --until, and the second with the second. */
	struct prof_range ranges[2];
	unsigned since_count, until_count;
};

#endif
