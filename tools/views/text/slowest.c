/* The longest single calls and waits, each with the range that shows what happened in it. */
#include "tools/views/text/sections.h"

#include <stdlib.h>

#include "libprof/query/slowest.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"
#include "tools/print/escape.h"

enum {
	WAITS_SHOWN = 8,
	CALLERS_OF_A_WAIT = 3,
};

enum {
	TOOK,
	BLOCKED,
	USUAL,
	KIND,
	THREAD,
	SINCE,
	UNTIL,
	LIBRARY,
	NAME,
	COLUMNS
};

static const struct column columns[COLUMNS] = {
	[TOOK] = { NULL, "took", COLUMN_NUMBER, 0 },     [BLOCKED] = { NULL, "blocked", COLUMN_NUMBER, 0 },
	[USUAL] = { NULL, "usual", COLUMN_NUMBER, 1 },   [KIND] = { NULL, "kind", COLUMN_TEXT, 1 },
	[THREAD] = { NULL, "thread", COLUMN_NUMBER, 0 }, [SINCE] = { NULL, "--since", COLUMN_NUMBER, 0 },
	[UNTIL] = { NULL, "--until", COLUMN_NUMBER, 0 }, [LIBRARY] = { NULL, "library", COLUMN_TEXT, 2 },
	[NAME] = { NULL, "function", COLUMN_NAME, 0 },
};

static void add_range(struct table *table, struct prof_range range)
{
	table_figure(table, SINCE, show_seconds(range.since_ns));
	table_figure(table, UNTIL, show_seconds(range.until_ns));
}

static void add_call(struct text *text, struct table *table, const struct prof_call *call)
{
	AUTO_FREE char *label = function_label(text, call->function);
	AUTO_FREE char *caller = call->caller == PROF_NONE ? NULL : function_label(text, call->caller);
	struct prof_time usual = usual_call(&text->profile->functions[call->function]);

	table_row(table, STYLE_PLAIN);
	table_figure(table, TOOK,
	             wall_cell(text, (struct prof_time){ .ns = call->wall_ns,
	                                                 .known = true,
	                                                 .estimated = call->error_ns > 0 }));
	if (call->blocked_known)
		table_figure(table, BLOCKED, show_duration(call->blocked_ns));
	if (usual.known)
		table_figure(table, USUAL, wall_cell(text, usual));
	table_cell(table, THREAD, "%u", call->tid);
	add_range(table, range_of_call(call));
	table_cell(table, LIBRARY, "%s", library_label(text, call->function));
	table_cell(table, NAME, "%s", label);
	if (caller || call->open)
		table_note(table, "(%s%s%s%s)", caller ? "from " : "", caller ?: "",
		           caller && call->open ? ", " : "", call->open ? "not ended" : "");
}

static void add_wait(struct text *text, struct table *table, const struct prof_event *event)
{
	const struct profile *profile = text->profile;
	const struct prof_thread *thread = &profile->threads[event->thread];
	struct wait_row row = wait_row_of(profile, &profile->waits[event->wait]);
	AUTO_FREE char *label = function_label(text, row.function);
	AUTO_FREE char *place = describe_wait_place(text, &row, CALLERS_OF_A_WAIT);

	table_row(table, STYLE_PLAIN);
	table_figure(table, BLOCKED,
	             wall_cell(text, (struct prof_time){ .ns = event->ns,
	                                                 .known = true,
	                                                 .estimated = event->estimated }));
	table_cell(table, KIND, "%s", prof_wait_kind_name(row.sum.kind));
	if (thread->threads == 1)
		table_cell(table, THREAD, "%u", thread->tid);
	add_range(table, range_of_event(event));
	table_cell(table, LIBRARY, "%s", library_label(text, row.function));
	table_cell(table, NAME, "%s", label);
	if (*place || event->open)
		table_note(table, "(%s%s%s)", place, *place && event->open ? ", " : "",
		           event->open ? "not ended" : "");
}

static void explain_no_calls(struct text *text)
{
	const struct profile *profile = text->profile;

	if (profile->history.missing)
		show_nothing(text, "There is no history: %s.", profile->history.missing);
	else if (!profile->calls && !profile->history.ranged)
		show_nothing(text, "No call was counted. Only counted functions are followed from call to "
		                   "return; SOPROF_LIBS chooses them.");
	else
		show_nothing(text, "No call of the chosen functions was seen to take %s or more.%s",
		             show_duration(SP_LONG_CALL_NS).text,
		             profile->history.ranged ? "" : " --percentiles shows the shorter ones.");
}

static void show_what_is_missed(struct text *text, uint64_t shortest_ns)
{
	const struct profile *profile = text->profile;
	uint64_t complete_ns = slowest_complete_from(profile);

	if (complete_ns == UINT64_MAX)
		page_paragraph(&text->page, STYLE_FAINT, "",
		               "With %s, a call that was not timed may be missing, however long it took.",
		               profile->sample_period_ns ? "no waits recorded" : "no samples");
	else if (shortest_ns < complete_ns)
		page_paragraph(&text->page, STYLE_FAINT, "", "Of the calls under %s, some may be missing.",
		               show_duration(complete_ns).text);
}

static void show_calls(struct text *text, const struct slowest *calls)
{
	const struct profile *profile = text->profile;
	const struct prof_history *history = &profile->history;
	struct table *table = table_new(columns, COLUMNS);

	page_heading(&text->page, "Slowest calls, and the seconds of the run to look at");
	for (uint32_t i = 0; i < calls->count; i++)
		add_call(text, table, &history->calls[calls->at[i]]);
	table_finish(table, &text->page);
	if (!calls->count)
		explain_no_calls(text);
	if (calls->passed_over)
		page_paragraph(&text->page, STYLE_FAINT, "",
		               "%s %s left out: wrappers, or more of the same function. --slowest=N goes by "
		               "length alone.",
		               show_amount(calls->passed_over, "long call").text,
		               calls->passed_over == 1 ? "is" : "are");
	if (!history->missing)
		show_what_is_missed(text,
		                    calls->count ? history->calls[calls->at[calls->count - 1]].wall_ns : 0);
}

static void show_waits(struct text *text, const struct slowest *waits)
{
	struct table *table = table_new(columns, COLUMNS);

	if (waits->count)
		page_heading(&text->page, "Longest single waits");
	for (uint32_t i = 0; i < waits->count; i++)
		add_wait(text, table, &text->profile->history.events[waits->at[i]]);
	table_finish(table, &text->page);
}

/* Never wrapped or cut: it is there to be pasted. */
static void show_command(struct text *text, struct stall stall)
{
	const struct profile *profile = text->profile;
	AUTO_FREE char *label = function_label(text, stall.function);
	AUTO_FREE char *path = shell_quoted(short_path(profile->path));
	AUTO_FREE char *command =
	        prof_format("  soprof-report --since=%s --until=%s --thread=%u %s%s%s",
	                    show_seconds(stall.range.since_ns).text, show_seconds(stall.range.until_ns).text,
	                    profile->threads[stall.thread].tid,
	                    stall.blocked        ? "--waiting --all"
	                    : profile->has_waits ? "--tree --measure=wall"
	                                         : "--tree",
	                    *path == '-' ? " -- " : " ", path);
	AUTO_FREE char *safe = printable(command);

	page_gap(&text->page);
	page_line(&text->page, STYLE_PLAIN, "To see what %s %s:", label,
	          stall.blocked ? "waited in" : "was doing");
	page_put(&text->page, STYLE_BOLD, safe);
	page_end_line(&text->page);
}

bool show_slowest(struct text *text)
{
	size_t asked = text->options->slowest;
	struct slowest calls = slowest_calls(text->selection, asked ?: SLOWEST_BY_DEFAULT, !asked);
	struct slowest waits = slowest_waits(text->selection, asked ?: WAITS_SHOWN, !asked);
	struct stall stall = slowest_stall(text->profile, &calls, &waits);

	show_calls(text, &calls);
	show_waits(text, &waits);
	if (text->profile->runs > 1)
		page_paragraph(&text->page, STYLE_FAINT, "",
		               "The runs lie end to end here; name one run for its own seconds.");
	else if (stall.function != PROF_NONE)
		show_command(text, stall);
	free(calls.at);
	free(waits.at);
	return true;
}
