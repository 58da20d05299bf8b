#include "tools/views/text/text.h"

#include <stdlib.h>

#include "libprof/query/annotation.h"
#include "libprof/util/memory.h"
#include "tools/views/text/sections.h"

static const struct section_row {
	enum section section;
	bool (*show)(struct text *text);
	const char *of_whole_run; /* what it shows, if a range has none of that */
} section_rows[] = {
	{ SECTION_LIBRARIES, show_libraries, NULL },
	{ SECTION_GROUPS, show_groups, NULL },
	{ SECTION_FLAT, show_flat, NULL },
	{ SECTION_WAITING, show_waiting, NULL },
	{ SECTION_IO, show_io, "Reads and writes" },
	{ SECTION_PERCENTILES, show_percentiles, "Percentiles" },
	{ SECTION_SLOWEST, show_slowest, NULL },
	{ SECTION_RANKS, show_ranks, NULL },
	{ SECTION_GRAPH, show_graph, NULL },
	{ SECTION_PAIRS, show_pairs, "Counts of calls" },
	{ SECTION_CALLERS, show_callers, NULL },
	{ SECTION_CALLEES, show_callees, NULL },
	{ SECTION_TREE, show_tree, NULL },
	{ SECTION_LINES, show_lines, NULL },
	{ SECTION_ANNOTATE, show_annotated, NULL },
	{ SECTION_PROCESSES, show_processes, NULL },
	{ SECTION_THREADS, show_threads, NULL },
	{ SECTION_TIMELINE, show_timeline, NULL },
	{ SECTION_COVERAGE, show_coverage, "Counts and their coverage" },
};

static void show_key(struct text *text)
{
	static const struct {
		enum mark mark;
		const char *sign, *meaning;
	} key[] = {
		{ MARK_ESTIMATED, "~", "is estimated; --format=json gives the errors" },
		{ MARK_BOUNDED, "<", "is an upper bound: the estimate is smaller than its error" },
		{ MARK_PARTIAL, ">=", "is a lower bound: some calls were not seen (--coverage says why)" },
		{ MARK_ALL_PARTIAL, "calls",
		  "are lower bounds: such a file misses some (--coverage says which)" },
		{ MARK_UNCOUNTED, "-", "was not counted, which is not the same as 0 (--coverage says why)" },
		{ MARK_RECURSIVE, "7+3", "is 7 calls from elsewhere and 3 recursive ones" },
		{ MARK_TAIL_CALL, "tail", "marks a tail call, whose true caller may lie in between" },
		{ MARK_NAMESAKE, "#2",
		  "is another function of the same name; --full-names tells them apart" },
	};

	if (text->marks & ~MARK_NAMELESS)
		page_gap(&text->page);
	for (size_t i = 0; i < ARRAY_SIZE(key); i++) {
		if (text->marks & key[i].mark)
			page_paragraph(&text->page, STYLE_FAINT, show_text("%5s ", key[i].sign).text, "%s",
			               key[i].meaning);
	}
}

static bool show_sections(struct text *text)
{
	for (size_t i = 0; i < ARRAY_SIZE(section_rows); i++) {
		const struct section_row *row = &section_rows[i];

		if (!(text->options->sections & row->section))
			continue;
		if (row->of_whole_run && text->profile->history.ranged) {
			page_gap(&text->page);
			show_nothing(text,
			             "%s are known only for the whole run, or for a --window. Leave out "
			             "--since and --until.",
			             row->of_whole_run);
		} else if (!row->show(text)) {
			return false;
		}
	}
	return true;
}

static bool show_report(struct text *text)
{
	const unsigned useful_when_empty =
	        SECTION_COVERAGE | SECTION_PROCESSES | SECTION_THREADS | SECTION_IO | SECTION_SLOWEST;

	show_header(text);
	if (text->profile->empty) {
		page_gap(&text->page);
		page_paragraph(&text->page, STYLE_BOLD, "", "Nothing to show: %s.",
		               text->profile->empty_message);
	}
	if (text->overview && !text->profile->empty)
		show_overview(text);
	else if ((!text->profile->empty || (text->options->sections & useful_when_empty)) &&
	         !show_sections(text))
		return false;
	if (text->options->action == ACTION_WATCH)
		return true;

	if (text->marks & MARK_NAMELESS)
		advise_on_symbols(text, false);
	show_later_warnings(text);
	return true;
}

static bool check_patterns(struct text *text, struct prof_strings patterns, bool may_be_inlined)
{
	uint32_t count = 1;

	for (size_t i = 0; i < patterns.count && count; i++) {
		if (!may_be_inlined || !was_inlined(text->profile, patterns.at[i]))
			free(find_functions(text, patterns.at[i], &count));
	}
	return count > 0;
}

/* Fails before a line is written, so that an error never follows half a report. */
static bool check_named_functions(struct text *text)
{
	const struct options *options = text->options;

	return text->profile->empty || (check_patterns(text, options->callers_of, false) &&
	                                check_patterns(text, options->callees_of, false) &&
	                                check_patterns(text, options->annotated, true));
}

bool write_text(const struct report *report, FILE *out, struct prof_error *err)
{
	const struct options *options = report->options;
	struct text text = {
		.page = page_open(out, report->descriptor, options->width, options->colour),
		.report = report,
		.profile = report->profile,
		.selection = report->selection,
		.options = options,
		.err = err,
		.overview = !options->sections,
	};
	bool ok;

	text.plain_digits = !text.page.height && (options->sections & SECTIONS_OF_SPROF);
	if (options->sections == SECTION_SUMMARY) {
		ok = show_summary(&text);
	} else {
		ok = report->diff ? show_diff(&text) : check_named_functions(&text) && show_report(&text);
		if (ok && options->action != ACTION_WATCH)
			show_key(&text);
	}
	if (ok && text.overview && options->action == ACTION_REPORT && !text.profile->empty) {
		page_gap(&text.page);
		page_paragraph(&text.page, STYLE_FAINT, "More: ",
		               "-p, -q, --tree, --waiting, --slowest, --threads, -o profile.html, --help");
	}
	free(text.namesakes);
	free(text.has_twin);
	return ok;
}
