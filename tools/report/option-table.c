#include "tools/report/option-table.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "libprof/query/pattern.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"
#include "tools/print/units.h"
#include "libprof/util/spelling.h"

static const double SECONDS_MIN = 0.01, SECONDS_MAX = 1e7, PERCENT_MAX = 1e6;

void strings_append(struct prof_strings *strings, const char *text)
{
	const char **at = (const char **)strings->at;

	*PROF_APPEND(at, strings->count) = text;
	strings->at = at;
}

/* Reads a decimal number from LEAST to MOST, which UNIT may follow. */
static bool read_real(const char *text, const char *unit, double least, double most, double *result)
{
	char *end;

	*result = strtod(text, &end);
	return end != text && (!*end || strcmp(end, unit) == 0) && *result >= least && *result <= most;
}

/* Takes a whole number off the start of *TEXT. */
static bool take_whole(const char **text, long *result)
{
	char *end;

	if (**text < '0' || **text > '9')
		return false;
	errno = 0;
	*result = strtol(*text, &end, 10);
	*text = end;
	return errno == 0 && *result <= INT_MAX;
}

static bool read_numbers(const char *text, struct prof_numbers *numbers, struct prof_error *err)
{
	for (long number; take_whole(&text, &number) && (!*text || *text == ','); text++) {
		long *at = (long *)numbers->at;

		*PROF_APPEND(at, numbers->count) = number;
		numbers->at = at;
		if (!*text)
			return true;
	}
	return prof_fail(err, NULL, "expected a number, or several with commas between");
}

static bool read_seconds(const char *text, double *seconds, struct prof_error *err)
{
	return read_real(text, "s", SECONDS_MIN, SECONDS_MAX, seconds) ||
	       prof_fail(err, NULL, "expected a number of seconds, at least %g", SECONDS_MIN);
}

/* Finds TEXT among the COUNT names that lie STRIDE bytes apart, as in an array of rows. */
static bool read_choice(const char *text, const char *const *names, size_t count, size_t stride,
                        size_t *choice, struct prof_error *err)
{
	AUTO_FREE char *list = prof_format("expected one of");
	struct guesses guesses = { .typed = text };

	for (*choice = 0; *choice < count; ++*choice) {
		const char *name = *(const char *const *)((const char *)names + *choice * stride);
		AUTO_FREE char *shorter = list;

		list = prof_format("%s%s %s", shorter, *choice ? "," : "", name);
		if (strcmp(text, name) == 0)
			return true;
		guesses_offer(&guesses, name, name);
	}

	AUTO_FREE char *question = guesses_question(&guesses, "");

	return prof_fail(err, NULL, "%s%s", list, question);
}

static bool check_folder(const char *path, struct prof_error *err)
{
	struct stat status;

	if (stat(path, &status) != 0)
		return prof_fail(err, NULL, "%s", strerror(errno));
	return S_ISDIR(status.st_mode) || prof_fail(err, NULL, "expected a folder");
}

static bool take_format(struct options *options, const char *value, struct prof_error *err)
{
	size_t count = 0, choice;

	while (views[count].name)
		count++;
	if (!read_choice(value, &views->name, count, sizeof *views, &choice, err))
		return false;
	options->view = &views[choice];
	return true;
}

static bool take_output(struct options *options, const char *value, struct prof_error *err)
{
	options->output_path = value;
	return *value || prof_fail(err, NULL, "expected a file's name");
}

static bool take_pack(struct options *options, const char *value, struct prof_error *err)
{
	return !value || take_output(options, value, err);
}

/* The name of a field in the JSON will do too: cpu_self_ns for cpu-self. */
static bool take_sort(struct options *options, const char *value, struct prof_error *err)
{
	static const char *const synonyms[][2] = {
		{ "cpu", "cpu-self" },        { "total", "cpu-total" },      { "wall", "wall-total" },
		{ "time", "self" },           { "function", "name" },        { "max", "longest" },
		{ "count", "calls" },         { "share", "self" },           { "mean", "per-call" },
		{ "charged", "cpu-charged" }, { "blocked", "blocked-self" },
	};
	AUTO_FREE char *name = prof_format("%s", value);
	const char *wanted = name;
	size_t length = strlen(name), choice;

	for (char *at = name; (at = strchr(at, '_'));)
		*at = '-';
	if (length > strlen("-ns") && strcmp(name + length - strlen("-ns"), "-ns") == 0)
		name[length - strlen("-ns")] = '\0';
	for (size_t i = 0; i < ARRAY_SIZE(synonyms); i++) {
		if (strcmp(name, synonyms[i][0]) == 0)
			wanted = synonyms[i][1];
	}
	if (!read_choice(wanted, &sort_columns->name, SORT_KEYS, sizeof *sort_columns, &choice, err))
		return false;
	options->rules.sort = choice;
	return true;
}

static bool take_by(struct options *options, const char *value, struct prof_error *err)
{
	size_t choice;

	if (!read_choice(value, grouping_names, GROUPINGS, sizeof *grouping_names, &choice, err))
		return false;
	options->sections |= choice == GROUP_BY_LIBRARY ? SECTION_LIBRARIES : SECTION_GROUPS;
	if (choice != GROUP_BY_LIBRARY)
		options->grouping = choice;
	return true;
}

static bool take_measure(struct options *options, const char *value, struct prof_error *err)
{
	size_t choice;

	if (!read_choice(value, measure_names, PROF_MEASURES, sizeof *measure_names, &choice, err))
		return false;
	options->rules.measure = choice;
	return true;
}

static bool take_colour(struct options *options, const char *value, struct prof_error *err)
{
	static const char *const names[] = {
		[COLOUR_AUTO] = "auto", [COLOUR_ALWAYS] = "always", [COLOUR_NEVER] = "never"
	};
	size_t choice = COLOUR_ALWAYS;

	if (value && !read_choice(value, names, ARRAY_SIZE(names), sizeof *names, &choice, err))
		return false;
	options->colour = choice;
	return true;
}

static bool take_top(struct options *options, const char *value, struct prof_error *err)
{
	long top = 0;

	if (value && (!take_whole(&value, &top) || *value))
		return prof_fail(err, NULL, "expected a number of rows");
	options->rules.top = top;
	options->all_rows = top == 0;
	return true;
}

static bool take_width(struct options *options, const char *value, struct prof_error *err)
{
	long width;

	if (!take_whole(&value, &width) || *value || width < PAGE_MIN_WIDTH || width > PAGE_MAX_WIDTH)
		return prof_fail(err, NULL, "expected %d to %d columns", PAGE_MIN_WIDTH, PAGE_MAX_WIDTH);
	options->width = width;
	return true;
}

static bool take_min_percent(struct options *options, const char *value, struct prof_error *err)
{
	return read_real(value, "%", 0, 100, &options->rules.min_percent) ||
	       prof_fail(err, NULL, "expected a percentage from 0 to 100");
}

static bool take_fail_above(struct options *options, const char *value, struct prof_error *err)
{
	return read_real(value, "%", 0, PERCENT_MAX, &options->fail_above) ||
	       prof_fail(err, NULL, "expected a percentage, such as 20");
}

static bool read_moment(const char *text, uint64_t *ns, struct prof_error *err)
{
	char *unit;
	double number = strtod(text, &unit), unit_ns = !*unit                    ? NS_PER_SECOND
	                                               : strcmp(unit, "ns") == 0 ? 1
	                                                                         : 0;

	for (const struct time_unit *known = time_units; known->name; known++)
		if (strcmp(unit, known->name) == 0)
			unit_ns = known->ns;
	*ns = u64_round(number * unit_ns);
	return (unit != text && unit_ns > 0 && number >= 0) ||
	       prof_fail(err, NULL,
	                 "expected seconds since the run's start, as in 1.5, or a number with ns, us, ms, s, "
	                 "min or h");
}

/* The range that the next of COUNT options of one name belongs to, or NULL. */
static struct prof_range *next_range(struct options *options, unsigned *count, struct prof_error *err)
{
	if (*count == ARRAY_SIZE(options->ranges)) {
		prof_fail(err, NULL, "give it once, or twice with --diff");
		return NULL;
	}

	struct prof_range *range = &options->ranges[(*count)++];

	if (!range->set)
		*range = (struct prof_range){ true, 0, UINT64_MAX };
	return range;
}

static bool take_since(struct options *options, const char *value, struct prof_error *err)
{
	struct prof_range *range = next_range(options, &options->since_count, err);

	return range && read_moment(value, &range->since_ns, err);
}

static bool take_until(struct options *options, const char *value, struct prof_error *err)
{
	struct prof_range *range = next_range(options, &options->until_count, err);

	return range && read_moment(value, &range->until_ns, err);
}

static bool take_slowest(struct options *options, const char *value, struct prof_error *err)
{
	long count = 0;

	if (value && (!take_whole(&value, &count) || *value || !count))
		return prof_fail(
		        err, NULL,
		        "expected a number of calls, such as 50; for one function, add --focus=FUNCTION");
	options->slowest = count;
	return true;
}

static bool take_window(struct options *options, const char *value, struct prof_error *err)
{
	return read_seconds(value, &options->window_seconds, err);
}

static bool take_watch(struct options *options, const char *value, struct prof_error *err)
{
	return !value || read_seconds(value, &options->watch_seconds, err);
}

static bool take_focus(struct options *options, const char *value, struct prof_error *err)
{
	strings_append(&options->rules.focus, value);
	return pattern_check(value, err);
}

static bool take_ignore(struct options *options, const char *value, struct prof_error *err)
{
	strings_append(&options->rules.ignore, value);
	return pattern_check(value, err);
}

static bool take_callers(struct options *options, const char *value, struct prof_error *err)
{
	strings_append(&options->callers_of, value);
	return pattern_check(value, err);
}

static bool take_callees(struct options *options, const char *value, struct prof_error *err)
{
	strings_append(&options->callees_of, value);
	return pattern_check(value, err);
}

static bool take_annotate(struct options *options, const char *value, struct prof_error *err)
{
	strings_append(&options->annotated, value);
	return pattern_check(value, err);
}

static bool take_thread(struct options *options, const char *value, struct prof_error *err)
{
	strings_append(&options->load.threads, value);
	return *value || prof_fail(err, NULL, "expected a thread's id or name");
}

static bool take_pid(struct options *options, const char *value, struct prof_error *err)
{
	return read_numbers(value, &options->load.pids, err);
}

static bool take_rank(struct options *options, const char *value, struct prof_error *err)
{
	return read_numbers(value, &options->load.ranks, err);
}

static bool take_sysroot(struct options *options, const char *value, struct prof_error *err)
{
	options->load.search.sysroot = value;
	return check_folder(value, err);
}

static bool take_debug_dir(struct options *options, const char *value, struct prof_error *err)
{
	strings_append(&options->load.search.debug_dirs, value);
	return check_folder(value, err);
}

static bool take_source_dir(struct options *options, const char *value, struct prof_error *err)
{
	strings_append(&options->source_dirs, value);
	return check_folder(value, err);
}

#define FLAG(field) .flag = offsetof(struct options, field)

const struct option_row option_rows[] = {
	{ .help = "What to show (any number of these; with none, an overview)" },
	{ "flat-profile", 'p', .help = "every function, with its time and calls", .section = SECTION_FLAT },
	{ "graph", 'q', .help = "the call graph, as gprof lays it out", .section = SECTION_GRAPH },
	{ "call-pairs", 'c', .help = "who called whom, and how often", .section = SECTION_PAIRS },
	{ "libraries", .help = "time per library", .section = SECTION_LIBRARIES },
	{ "by", 0, "library|class|namespace", "totals over the functions of each", .take = take_by },
	{ "group-by", 0, "WHAT", .take = take_by },
	{ "tree", .help = "the calls from the top down; with -r, from below", .section = SECTION_TREE },
	{ "callers", 0, "FUNCTION", "who calls FUNCTION; may be repeated", .section = SECTION_CALLERS,
	  .take = take_callers },
	{ "callees", 0, "FUNCTION", "what FUNCTION calls", .section = SECTION_CALLEES, .take = take_callees },
	{ "percentiles", .help = "the median, 99th percentile and longest call",
	  .section = SECTION_PERCENTILES },
	{ "slowest", 0, "[N]", "the longest single calls and waits, and when", .section = SECTION_SLOWEST,
	  .take = take_slowest },
	{ "waiting", .help = "what blocked, for how long, and under whom", .section = SECTION_WAITING },
	{ "io", .help = "the files that were read and written", .section = SECTION_IO },
	{ "lines", .help = "the source lines with the most CPU time", .section = SECTION_LINES },
	{ "annotate", 0, "FUNCTION", "its source, with CPU time in the margin", .section = SECTION_ANNOTATE,
	  .take = take_annotate },
	{ "threads", .help = "time by thread", .section = SECTION_THREADS },
	{ "processes", .help = "time by process, and how each ended", .section = SECTION_PROCESSES },
	{ "ranks", .help = "an MPI or Slurm job, rank against rank", .section = SECTION_RANKS },
	{ "timeline", .help = "CPU use over time", .section = SECTION_TIMELINE },
	{ "coverage", .help = "what is counted exactly, and why the rest is not",
	  .section = SECTION_COVERAGE },
	{ "summary", .help = "only the few lines that soprof prints after a run",
	  .section = SECTION_SUMMARY },

	{ .help = "Which rows" },
	{ "sort", 's', "COLUMN", "order functions by a column (listed below)", .take = take_sort },
	{ "reverse", 'r', .help = "turn the order, or the tree, round", FLAG(rules.reverse) },
	{ "top", 'n', "N", "only the first N rows", .take = take_top },
	{ "all", 'a', .help = "every row", .take = take_top },
	{ "min-percent", 0, "PERCENT", "only rows with at least this share", .take = take_min_percent },
	{ "focus", 0, "FUNCTION", "only these functions; may be repeated", .take = take_focus },
	{ "ignore", 0, "FUNCTION", "not these functions; may be repeated", .take = take_ignore },

	{ .help = "Which part of the run" },
	{ "thread", 0, "THREAD", "a thread's id, or a glob over thread names", .take = take_thread,
	  .narrows = true },
	{ "pid", 0, "PID,...", "these processes", .take = take_pid, .narrows = true },
	{ "rank", 0, "RANK,...", "these ranks", .take = take_rank, .narrows = true },
	{ "since", 0, "TIME", "from TIME after its start, such as 40 or 250ms", .take = take_since,
	  .narrows = true },
	{ "until", 0, "TIME", "up to TIME; with --diff, give two ranges", .take = take_until,
	  .narrows = true },
	{ "window", 0, "SECONDS", "the next SECONDS of a program that is running", .take = take_window,
	  .narrows = true },
	{ "watch", 0, "[SECONDS]", "refresh like top, every 2 seconds or SECONDS", .action = ACTION_WATCH,
	  .take = take_watch },

	{ .help = "Comparing" },
	{ "diff", .help = "compare OLD with NEW, the last two runs or ranges", .action = ACTION_DIFF },
	{ "fail-above", 0, "PERCENT", "exit with 3 if a function is that much slower",
	  .take = take_fail_above },

	{ .help = "Output" },
	{ "format", 'f', "FORMAT", "one of those below; by default as FILE's name says",
	  .take = take_format },
	{ "output", 'o', "FILE", "write to FILE", .take = take_output },
	{ "measure", 0, "cpu|blocked|wall", "what --tree and the formats with stacks show",
	  .take = take_measure },
	{ "full-names", .help = "names with their parameters and templates", FLAG(full_names) },
	{ "interpreter-frames", .help = "keep the Python interpreter's own functions",
	  FLAG(interpreter_frames), .narrows = true },
	{ "width", 'w', "COLUMNS", "fit this width, whatever the terminal's", .take = take_width },
	{ "color", 0, "[WHEN]", "auto, always or never", .take = take_colour },
	{ "colour", 0, "[WHEN]", .take = take_colour },

	{ .help = "Names and source lines that the profile does not hold" },
	{ "sysroot", 0, "DIR", "the root of the system that was recorded", .take = take_sysroot,
	  .narrows = true },
	{ "debug-dir", 0, "DIR", "a folder of debug files; may be repeated", .take = take_debug_dir,
	  .narrows = true },
	{ "debuginfod", .help = "ask the servers in $DEBUGINFOD_URLS", FLAG(load.search.debuginfod),
	  .narrows = true },
	{ "source-dir", 0, "DIR", "a folder of source files; may be repeated", .take = take_source_dir,
	  .narrows = true },

	{ .help = "In place of a report" },
	{ "list", .help = "list the runs in a folder", .action = ACTION_LIST },
	{ "pack", 0, "[FILE]", "make one compressed file of a run", .action = ACTION_PACK,
	  .take = take_pack },
	{ "collect", .help = "fetch what a killed job left on this machine", .action = ACTION_COLLECT },
	{ "help", 'h', .help = "show this text", .action = ACTION_HELP },
	{ "usage", .action = ACTION_HELP },
	{ "version", 'V', .help = "show the version", .action = ACTION_VERSION },
};

const size_t option_row_count = ARRAY_SIZE(option_rows);
