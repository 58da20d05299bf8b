/* tools/views/text/sections.h: the parts of a text report, and what they share. */
#ifndef TOOLS_VIEWS_TEXT_SECTIONS_H
#define TOOLS_VIEWS_TEXT_SECTIONS_H

#include "libprof/query/waits.h"
#include "tools/print/table.h"
#include "tools/views/request.h"

/* Signs that the key at the end explains, if they were used. */
enum mark {
	MARK_ESTIMATED = 1 << 0,
	MARK_PARTIAL = 1 << 1,
	MARK_UNCOUNTED = 1 << 2,
	MARK_NAMESAKE = 1 << 3,
	MARK_TAIL_CALL = 1 << 4,
	MARK_RECURSIVE = 1 << 5,
	MARK_NAMELESS = 1 << 6,
	MARK_BOUNDED = 1 << 7,
	MARK_ALL_PARTIAL = 1 << 8,
};

/* A text report while it is being written. */
struct text {
	struct page page;
	const struct report *report;
	const struct profile *profile;
	const struct selection *selection;
	const struct options *options;
	struct prof_error *err;
	bool overview;     /* no section was asked for, so each shows only its first rows */
	bool plain_digits; /* for scripts that read sprof's tables */
	unsigned marks;    /* enum mark */
	/* By function: its place among those of its library with its short name; 0 if it is alone, PROF_NONE
	 * if its full name is brief enough to tell it apart. */
	uint32_t *namesakes;
	bool *has_twin; /* by function, with --full-names: another in its library has the same full name */
};

/* The titles over the two kinds of figure. Neither is ever shown without its source. */
#define CPU_GROUP "CPU time, sampled"
#define WALL_GROUP "wall time"

/* A section returns false, with text->err filled, if the report cannot be made. */
bool show_header(struct text *text);
bool show_summary(struct text *text);
bool show_libraries(struct text *text);
bool show_groups(struct text *text);
bool show_flat(struct text *text);
bool show_waiting(struct text *text);
bool show_io(struct text *text);
bool show_percentiles(struct text *text);
bool show_slowest(struct text *text);
bool show_graph(struct text *text);
bool show_pairs(struct text *text);
bool show_callers(struct text *text);
bool show_callees(struct text *text);
bool show_tree(struct text *text);
bool show_lines(struct text *text);
bool show_annotated(struct text *text);
bool show_threads(struct text *text);
bool show_processes(struct text *text);
bool show_ranks(struct text *text);
bool show_timeline(struct text *text);
bool show_coverage(struct text *text);
bool show_hints(struct text *text);
bool show_diff(struct text *text);

/* The first screen, and its parts. */
struct answer;
void show_overview(struct text *text);
void show_answer(struct text *text, const struct answer *answer);
void show_library_shares(struct text *text);
void show_next_command(struct text *text, const struct answer *answer);

/* Returns false, having shown nothing, if no Python line is selected. */
bool show_python_lines(struct text *text);
void show_python_shares(struct text *text);

/* Python's lines come with no build that its source could be compared with. */
struct source_file;
bool edited_since_run(const struct profile *profile, const struct source_file *source);

void show_warning(struct text *text, const char *lead, const char *sentence);

/* Says how much blocked time has no stack, if that is notable. */
void show_unseen_waits(struct text *text);

/* The warnings that the header had no room for. */
void show_later_warnings(struct text *text);

/* One sentence on the rank that the job waits for, if it has ranks. */
void show_slowest_rank(struct text *text);

/* Tells how to get the names, or with FOR_LINES the source lines, that the busiest libraries lack. */
void advise_on_symbols(struct text *text, bool for_lines);
void advise_on_library(struct text *text, const struct prof_library *library, bool for_lines);

/* Cells. Each is empty where the profile has no such figure at all. */
struct figure cpu_cell(const struct text *text, uint64_t ns);
/* For time in callees, which without stacks is a guess from the numbers of calls. */
struct figure inherited_cpu_cell(struct text *text, uint64_t ns);
struct figure cpu_total_cell(struct text *text, const struct prof_function *function);
struct figure wall_cell(struct text *text, struct prof_time time);
struct figure count_cell(const struct text *text, uint64_t count);
struct figure calls_cell(struct text *text, enum prof_counted counted, uint64_t calls);
struct figure arc_calls_cell(struct text *text, const struct prof_arc *arc);
void bar_cell(struct text *text, struct table *table, size_t column, uint64_t part, uint64_t whole);

/* The group for a column of shares that stands just before the CPU times. */
const char *share_group(const struct text *text);

/* selection_ranked_by(), less what the overview leaves out. */
uint32_t *functions_ranked_by(const struct text *text, enum sort_key key,
                              bool (*test)(const struct prof_function *), uint32_t *count);

/* The name to show for FUNCTION, to be freed. For one with no symbol it leaves out "(under ...)". */
char *function_label(struct text *text, uint32_t function);

/* "(under ...)" for a function with no symbol, "(FILE:LINE)" for one of Python whose label lacks that, else
 * "". */
const char *function_place(struct text *text, uint32_t function);

/* Puts the label in COLUMN, the last, with the place as its note. */
void name_cell(struct text *text, struct table *table, size_t column, uint32_t function);

/* "in usleep, under fetch < main", with up to CALLERS of those, to be freed. */
char *describe_wait_place(struct text *text, const struct wait_row *row, uint32_t callers);

/* "from 40.100 s to 40.300 s of the run", for a profile that is windowed. */
struct figure describe_part(const struct profile *profile);

/* FUNCTION's library, or "" where the report is about one library and this is it. */
const char *library_label(const struct text *text, uint32_t function);

/* How many of COUNT rows to show: BRIEF in the overview, else all of them or what suits a terminal. */
size_t rows_to_show(const struct text *text, size_t count, size_t brief);

/* Says how many rows were left out, if any, and that OPTION shows them. */
void show_rest(struct text *text, size_t left_out, const char *noun, const char *option);

/* For a section that has nothing to show. */
void show_nothing(struct text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Says so, and returns false, if the profile has no samples. */
bool require_samples(struct text *text);

/* Returns the active functions that PATTERN matches, the busiest first, to be freed. Those of LIBRARY hide
 * any others. With none it fills text->err. */
uint32_t *find_functions(struct text *text, const char *pattern, uint32_t *count);

/* COMMAND without the folder of its program, if that is an absolute one. */
const char *short_command(const char *command);

/* PATH without the current folder at its start. */
const char *short_path(const char *path);

#endif
