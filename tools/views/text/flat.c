/* Tables with one row for each function: the flat profile and percentiles. */
#include "tools/views/text/sections.h"

#include <string.h>
#include <sys/param.h>

#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

enum {
	OVERVIEW_FUNCTIONS = 12,
};

enum {
	SHARE,
	CUMULATIVE,
	SAMPLES,
	CPU_CHARGED,
	CPU_SELF,
	CPU_TOTAL,
	CPU_PER_CALL,
	WALL_SELF,
	WALL_TOTAL,
	WAITING,
	BLOCKED,
	BLOCKED_TOTAL,
	PER_CALL,
	MEDIAN,
	P99,
	LONGEST,
	CALLS,
	LIBRARY,
	NAME,
	COLUMNS
};

static const struct column flat_columns[COLUMNS] = {
	[SHARE] = { NULL, "share", COLUMN_NUMBER, 0 },
	[CUMULATIVE] = { NULL, "cumul.", COLUMN_NUMBER, 7 },
	[SAMPLES] = { CPU_GROUP, "samples", COLUMN_NUMBER, 8 },
	[CPU_CHARGED] = { CPU_GROUP, "charged", COLUMN_NUMBER, 6 },
	[CPU_SELF] = { CPU_GROUP, "self", COLUMN_NUMBER, 0 },
	[CPU_TOTAL] = { CPU_GROUP, "total", COLUMN_NUMBER, 0 },
	[CPU_PER_CALL] = { CPU_GROUP, "self/call", COLUMN_NUMBER, 5 },
	[WALL_SELF] = { WALL_GROUP, "self", COLUMN_NUMBER, 4 },
	[WALL_TOTAL] = { WALL_GROUP, "total", COLUMN_NUMBER, 0 },
	[WAITING] = { WALL_GROUP, "waiting", COLUMN_NUMBER, 6 },
	[BLOCKED] = { WALL_GROUP, "blocked", COLUMN_NUMBER, 6 },
	[BLOCKED_TOTAL] = { WALL_GROUP, "all blocked", COLUMN_NUMBER, 0 },
	[PER_CALL] = { WALL_GROUP, "per call", COLUMN_NUMBER, 5 },
	[MEDIAN] = { WALL_GROUP, "median", COLUMN_NUMBER, 0 },
	[P99] = { WALL_GROUP, "p99", COLUMN_NUMBER, 0 },
	[LONGEST] = { WALL_GROUP, "longest", COLUMN_NUMBER, 0 },
	[CALLS] = { "counted", "calls", COLUMN_NUMBER, 0 },
	[LIBRARY] = { NULL, "library", COLUMN_TEXT, 3 },
	[NAME] = { NULL, "function", COLUMN_NAME, 0 },
};

/* A percentile is read off a histogram, so it is an estimate unless every call took the same time. */
static struct figure percentile_cell(struct text *text, const struct prof_function *function, uint64_t ns)
{
	const struct prof_durations *durations = &function->durations;
	bool certain =
	        durations->shortest_ns == durations->longest_ns && function->timed_calls == function->calls;

	return wall_cell(text,
	                 (struct prof_time){ .ns = ns, .known = durations->known, .estimated = !certain });
}

/* A call that was not timed may have been shorter or longer still. */
static struct figure extreme_cell(struct text *text, const struct prof_function *function, uint64_t ns)
{
	return wall_cell(text, (struct prof_time){ .ns = ns,
	                                           .known = function->durations.known,
	                                           .estimated = function->timed_calls < function->calls });
}

static void add_function(struct text *text, struct table *table, uint32_t index)
{
	const struct selection *selection = text->selection;
	const struct prof_function *function = &text->profile->functions[index];

	table_row(table, STYLE_PLAIN);
	table_figure(table, SHARE, show_share(sort_value(function, selection->share), selection->whole));
	if (selection->share == SORT_CPU_CHARGED)
		table_figure(table, CPU_CHARGED, cpu_cell(text, function->cpu_charged_ns));
	table_figure(table, CPU_SELF, cpu_cell(text, function->cpu_self_ns));
	table_figure(table, CPU_TOTAL, cpu_total_cell(text, function));
	if (text->profile->timing == SP_TIMING_OFF && function->calls && function->cpu_self_ns)
		table_figure(table, CPU_PER_CALL, show_duration(function->cpu_self_ns / function->calls));
	table_figure(table, WALL_SELF, wall_cell(text, function->wall_self));
	table_figure(table, WALL_TOTAL, wall_cell(text, function->wall_total));
	table_figure(table, PER_CALL, wall_cell(text, time_per_call(function)));
	if (function->blocked_self_ns)
		table_figure(table, BLOCKED, show_duration(function->blocked_self_ns));
	if (selection->sort == SORT_BLOCKED_TOTAL && text->profile->has_waits)
		table_figure(table, BLOCKED_TOTAL, show_duration(function->blocked_total_ns));
	if (!text->profile->has_waits && function_waits(function))
		table_figure(table, WAITING, wall_cell(text, function->waiting_self));
	if (selection->sort == SORT_SAMPLES || (function->samples && !text->overview))
		table_figure(table, SAMPLES, count_cell(text, function->samples));
	if (selection->sort == SORT_MEDIAN)
		table_figure(table, MEDIAN, percentile_cell(text, function, function->durations.median_ns));
	if (selection->sort == SORT_P99)
		table_figure(table, P99, percentile_cell(text, function, function->durations.p99_ns));
	if (selection->sort == SORT_LONGEST)
		table_figure(table, LONGEST, extreme_cell(text, function, function->durations.longest_ns));
	table_figure(table, CALLS, calls_cell(text, function->counted, function->calls));
	table_cell(table, LIBRARY, "%s", library_label(text, index));
	name_cell(text, table, NAME, index);
}

static struct table *flat_table(const struct text *text)
{
	static const size_t sorted_column[SORT_KEYS] = {
		[SORT_WALL_SELF] = WALL_SELF,  [SORT_WAITING] = WAITING, [SORT_PER_CALL] = PER_CALL,
		[SORT_SAMPLES] = SAMPLES,      [SORT_LIBRARY] = LIBRARY, [SORT_CPU_CHARGED] = CPU_CHARGED,
		[SORT_BLOCKED_SELF] = BLOCKED,
	};
	struct column columns[COLUMNS];

	memcpy(columns, flat_columns, sizeof columns);
	columns[SHARE].group = columns[CUMULATIVE].group = share_group(text);

	/* At 80 columns something must give way to the charged time. */
	if (text->selection->share == SORT_CPU_CHARGED)
		columns[CPU_SELF].spare = 2;

	struct table *table = table_new(columns, COLUMNS);
	table_require(table, sorted_column[text->selection->sort]);
	table_require(table, sorted_column[text->selection->share]);
	return table;
}

/* Up to LIMIT, less the last rows if they are only frames that samples passed through. */
static size_t rows_of_substance(const struct text *text, const uint32_t *functions, size_t count,
                                size_t limit)
{
	size_t rows = MIN(count, limit);

	for (;
	     rows > 1 && text->selection->sort == text->selection->share && !text->options->rules.focus.count;
	     rows--) {
		const struct prof_function *last = &text->profile->functions[functions[rows - 1]];

		if (last->calls || last->cpu_self_ns || last->cpu_charged_ns || last->wall_self.ns)
			break;
	}
	return rows;
}

bool show_flat(struct text *text)
{
	const struct selection *selection = text->selection;
	uint32_t count;
	AUTO_FREE uint32_t *functions =
	        functions_ranked_by(text, selection->sort, function_is_active, &count);
	bool fills_screen = text->options->action == ACTION_WATCH && text->page.height;
	size_t shown = rows_to_show(text, count,
	                            rows_of_substance(text, functions, count,
	                                              fills_screen ? text->page.height : OVERVIEW_FUNCTIONS));
	struct table *table = flat_table(text);
	uint64_t cumulative = 0;

	page_heading(&text->page, "Flat profile: functions by %s", sort_columns[selection->sort].phrase);
	for (size_t i = 0; i < shown; i++) {
		add_function(text, table, functions[i]);
		cumulative += sort_value(&text->profile->functions[functions[i]], selection->share);
		if (selection->sort == selection->share)
			table_figure(table, CUMULATIVE, show_share(cumulative, selection->whole));
	}
	table_finish(table, &text->page);
	if (count == 0)
		show_nothing(text, "No function is left by --focus, --ignore and --min-percent.");
	show_rest(text, count - shown, "function", "-p");
	return true;
}

static bool has_durations(const struct prof_function *function)
{
	return function->durations.known;
}

bool show_percentiles(struct text *text)
{
	enum {
		COUNT,
		TIMED,
		LEAST,
		MEAN,
		MIDDLE,
		HIGH,
		HIGHER,
		MOST,
		CALLED
	};
	static const char group[] = "wall time of one call";
	static const struct column columns[] = {
		[COUNT] = { "counted", "calls", COLUMN_NUMBER, 0 },
		[TIMED] = { "counted", "timed", COLUMN_NUMBER, 4 },
		[LEAST] = { group, "shortest", COLUMN_NUMBER, 2 },
		[MEAN] = { group, "mean", COLUMN_NUMBER, 1 },
		[MIDDLE] = { group, "median", COLUMN_NUMBER, 0 },
		[HIGH] = { group, "p90", COLUMN_NUMBER, 3 },
		[HIGHER] = { group, "p99", COLUMN_NUMBER, 0 },
		[MOST] = { group, "longest", COLUMN_NUMBER, 0 },
		[CALLED] = { NULL, "function", COLUMN_NAME, 0 },
	};
	uint32_t count;
	AUTO_FREE uint32_t *functions = functions_ranked_by(text, SORT_WALL_SELF, has_durations, &count);
	size_t shown = rows_to_show(text, count, 0);
	struct table *table = table_new(columns, ARRAY_SIZE(columns));

	page_heading(&text->page, "Percentiles: how long single calls took");
	for (size_t i = 0; i < shown; i++) {
		const struct prof_function *function = &text->profile->functions[functions[i]];
		const struct prof_durations *durations = &function->durations;

		table_row(table, STYLE_PLAIN);
		table_figure(table, COUNT, calls_cell(text, function->counted, function->calls));
		table_figure(table, TIMED, count_cell(text, function->timed_calls));
		table_figure(table, LEAST, extreme_cell(text, function, durations->shortest_ns));
		table_figure(table, MEAN, wall_cell(text, time_per_call(function)));
		table_figure(table, MIDDLE, percentile_cell(text, function, durations->median_ns));
		table_figure(table, HIGH, percentile_cell(text, function, durations->p90_ns));
		table_figure(table, HIGHER, percentile_cell(text, function, durations->p99_ns));
		table_figure(table, MOST, extreme_cell(text, function, durations->longest_ns));
		name_cell(text, table, CALLED, functions[i]);
	}
	table_finish(table, &text->page);
	if (count == 0)
		show_nothing(text, "No call was timed. Record with soprof, and without SOPROF_TIMING=off.");
	show_rest(text, count - shown, "function", "--all");
	return true;
}
