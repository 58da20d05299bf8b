/* The lines that say what a report is about and how far to trust it, and --summary. */
#include "tools/views/text/sections.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "libprof/query/hints.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"
#include "tools/print/escape.h"

enum {
	WARNINGS_AT_TOP = 2, /* more would push the answer off the first screen */
	ENDINGS_SHOWN = 3,
	NOTABLE_GUESSES_PERCENT = 1,
	SUMMARY_LIBRARIES = 3,
	COMMAND_COLUMNS = 100,
};

__attribute__((format(printf, 2, 3))) static void add_clause(char **sentence, const char *format, ...)
{
	AUTO_FREE char *start = *sentence;
	va_list arguments;

	va_start(arguments, format);
	AUTO_FREE char *clause = prof_vformat(format, arguments);
	va_end(arguments);
	*sentence = prof_format("%s%s%s", start ? start : "", start ? ", " : "", clause);
}

/* Under a filter, the first process may have started long after the run. */
static uint64_t elapsed_ns(const struct profile *profile)
{
	uint64_t start = profile->process_count && !profile->windowed ? profile->elapsed_ns : 0;

	for (uint32_t i = 0; i < profile->process_count; i++)
		start = MIN(start, profile->processes[i].start_ns);
	return profile->elapsed_ns - start;
}

static bool end_is_known(const struct profile *profile)
{
	FOR_EACH (const struct prof_process, at, profile->processes, profile->process_count)
		if (at->end_is_known && at->start_ns + at->elapsed_ns == profile->elapsed_ns)
			return true;
	return false;
}

static void add_endings(char **sentence, const struct profile *profile)
{
	struct {
		const char *words;
		uint32_t count;
	} endings[ENDINGS_SHOWN] = { 0 };
	uint32_t others = 0;

	for (uint32_t i = 0; i < profile->process_count; i++) {
		const char *words = profile->processes[i].ending;
		size_t kind = 0;

		while (kind < ENDINGS_SHOWN && endings[kind].count && strcmp(endings[kind].words, words) != 0)
			kind++;
		if (kind == ENDINGS_SHOWN) {
			others++;
			continue;
		}
		endings[kind].words = words;
		endings[kind].count++;
	}
	if (endings[0].count == profile->process_count) {
		add_clause(sentence, "%s%s", profile->process_count > 1 ? "all " : "", endings[0].words);
		return;
	}
	for (size_t i = 0; i < ENDINGS_SHOWN && endings[i].count; i++)
		add_clause(sentence, "%s %s", show_count(endings[i].count).text, endings[i].words);
	if (others)
		add_clause(sentence, "%s otherwise (see --processes)", show_count(others).text);
}

static char *describe_tasks(const struct profile *profile)
{
	char *sentence = NULL;
	uint64_t threads = 0;

	for (uint32_t i = 0; i < profile->thread_count; i++)
		threads += profile->threads[i].threads;
	if (profile->runs > 1)
		add_clause(&sentence, "%s summed", show_amount(profile->runs, "run").text);
	if (profile->ranks)
		add_clause(&sentence, "%s", show_amount(profile->ranks, "rank").text);
	add_clause(&sentence, "%s", show_amount(profile->process_count, "process").text);
	if (threads > profile->process_count)
		add_clause(&sentence, "%s", show_amount(threads, "thread").text);
	add_endings(&sentence, profile);
	return sentence;
}

static char *describe_measurements(const struct profile *profile)
{
	char *sentence = NULL;

	if (profile->sample_period_ns && !profile->samples)
		add_clause(&sentence, "No CPU sample");
	else if (profile->sample_period_ns)
		add_clause(&sentence, "%s CPU in %s", show_duration(profile->cpu_ns).text,
		           show_amount(profile->samples, "sample").text);
	else
		add_clause(&sentence, "CPU not sampled");
	if (profile->history.ranged) {
		if (profile->history.resolution_ns)
			add_clause(&sentence, "at a resolution of %s",
			           show_duration(profile->history.resolution_ns).text);
		add_clause(&sentence, "calls are counted only for the whole run");
		return sentence;
	}
	if (profile->process_count) {
		AUTO_FREE char *sampled = sentence;
		sentence = prof_format("%s (kernel: %s)", sampled,
		                       show_duration(profile->user_ns + profile->system_ns).text);
	}
	add_clause(&sentence, "%s counted", show_amount(profile->calls, "call").text);
	return sentence;
}

static void show_states(struct text *text)
{
	const struct prof_states *states = &text->profile->states;

	if (!states->known)
		return;
	page_paragraph(&text->page, STYLE_PLAIN, "", "Threads: %s running, %s blocked%s, %s%s without a core",
	               show_duration(states->running_ns).text, show_duration(states->blocked_ns).text,
	               states->idle_ns ? show_text(" (%s idle)", show_duration(states->idle_ns).text).text
	                               : "",
	               states->no_core_known ? "" : "at least ", show_duration(states->no_core_ns).text);
	if (machine_was_crowded(text->profile))
		page_paragraph(&text->page, STYLE_WARNING, "",
		               "The machine was crowded: threads had no core for %s of the time that they "
		               "could run. Wall times include that; CPU times do not.",
		               show_share(states->no_core_ns, states->no_core_ns + states->running_ns).text);
}

static void show_guesses(struct text *text)
{
	const struct profile *profile = text->profile;

	if (percent_of(profile->cpu_guessed_ns, profile->cpu_ns) >= NOTABLE_GUESSES_PERCENT)
		page_paragraph(&text->page, STYLE_PLAIN, "",
		               "%s of the stacks were followed through code without unwind data.",
		               show_share(profile->cpu_guessed_ns, profile->cpu_ns).text);
}

static void show_filters(struct text *text)
{
	const struct prof_options *load = &text->options->load;
	AUTO_FREE char *sentence = NULL;

	for (size_t i = 0; i < load->ranks.count; i++)
		add_clause(&sentence, "rank %ld", load->ranks.at[i]);
	for (size_t i = 0; i < load->pids.count; i++)
		add_clause(&sentence, "pid %ld", load->pids.at[i]);
	for (size_t i = 0; i < load->threads.count; i++)
		add_clause(&sentence, "thread %s", load->threads.at[i]);
	if (sentence)
		page_paragraph(&text->page, STYLE_PLAIN, "", "Only %s", sentence);
}

void show_warning(struct text *text, const char *lead, const char *sentence)
{
	bool has_stop = *sentence && sentence[strlen(sentence) - 1] == '.';

	page_paragraph(&text->page, STYLE_WARNING, "Warning: ", "%s%s%s", lead, sentence,
	               has_stop ? "" : ".");
}

static void show_warnings(struct text *text, uint32_t first, uint32_t end)
{
	for (uint32_t i = first; i < MIN(end, text->profile->warning_count); i++)
		show_warning(text, "", text->profile->warnings[i]);
}

static uint32_t warnings_at_top(const struct text *text)
{
	return text->profile->warning_count <= WARNINGS_AT_TOP + 1 ? text->profile->warning_count
	                                                           : WARNINGS_AT_TOP;
}

void show_later_warnings(struct text *text)
{
	if (warnings_at_top(text) < text->profile->warning_count)
		page_gap(&text->page);
	show_warnings(text, warnings_at_top(text), UINT32_MAX);
}

static void show_title(struct text *text)
{
	const struct profile *profile = text->profile;
	const char *kind = profile->sources == PROF_SOURCE_LD_PROFILE ? "LD_PROFILE file"
	                   : profile->sources == PROF_SOURCE_GMON     ? "gmon file"
	                                                              : "Profile of";
	AUTO_FREE char *subject =
	        printable(*profile->command ? short_command(profile->command) : short_path(profile->path));
	AUTO_FREE char *brief =
	        text_shortened(subject, MIN(text->page.width, COMMAND_COLUMNS) - strlen(kind) - 1);

	page_line(&text->page, STYLE_BOLD, "%s %s", kind, *profile->command ? brief : subject);
}

struct figure describe_part(const struct profile *profile)
{
	return show_text("from %s s to %s s of the run", show_seconds(profile->history.since_ns).text,
	                 show_seconds(profile->history.until_ns).text);
}

bool show_header(struct text *text)
{
	const struct profile *profile = text->profile;
	AUTO_FREE char *measurements = describe_measurements(profile);

	show_title(text);
	if (profile->process_count) {
		AUTO_FREE char *tasks = describe_tasks(profile);

		page_paragraph(&text->page, STYLE_PLAIN, "", "%s, %s%s%s, %s",
		               show_date(profile->start_unix_ns).text,
		               profile->windowed       ? "a window of "
		               : end_is_known(profile) ? ""
		                                       : "at least ",
		               show_duration(elapsed_ns(profile)).text,
		               profile->windowed ? show_text(" %s", describe_part(profile).text).text
		                                 : " elapsed",
		               tasks);
	}
	if (profile->process_count || !profile->history.ranged)
		page_paragraph(&text->page, STYLE_PLAIN, "", "%s", measurements);
	show_guesses(text);
	show_states(text);
	show_filters(text);
	show_slowest_rank(text);
	show_warnings(text, 0, warnings_at_top(text));
	if (warnings_at_top(text) < profile->warning_count)
		page_paragraph(&text->page, STYLE_WARNING, "", "%u more warnings follow the report.",
		               profile->warning_count - warnings_at_top(text));
	return true;
}

static char *describe_top_libraries(const struct text *text)
{
	uint32_t count;
	AUTO_FREE uint32_t *order = libraries_ranked(text->selection, &count);
	char *sentence = NULL;

	for (uint32_t i = 0; i < MIN(count, SUMMARY_LIBRARIES); i++) {
		const struct prof_library *library = &text->profile->libraries[order[i]];
		uint64_t weight = library_weight(text->selection, library);

		if (weight)
			add_clause(&sentence, "%s %s", library->name,
			           show_share(weight, text->selection->whole).text);
	}
	return sentence;
}

static void show_longest_wait(struct text *text, const char *label)
{
	struct wait_rows rows = waits_ranked(text->selection, 0);

	if (rows.count) {
		AUTO_FREE char *function = function_label(text, rows.at->function);

		page_paragraph(
		        &text->page, STYLE_PLAIN, label, "mostly blocked: %s, %s%s (%s%s)", function,
		        rows.at->sum.at_least ? "at least " : "", show_duration(rows.at->sum.blocked_ns).text,
		        prof_wait_kind_name(rows.at->sum.kind), rows.at->sum.open ? ", not ended" : "");
	}
	free(rows.at);
}

/* Follows a program's own output, so every line says whose it is. */
bool show_summary(struct text *text)
{
	static const char label[] = "soprof: ";
	const struct profile *profile = text->profile;
	struct page *page = &text->page;
	enum sort_key basis = text->selection->basis;
	uint64_t kernel_ns = profile->user_ns + profile->system_ns;
	AUTO_FREE char *libraries = describe_top_libraries(text);
	AUTO_FREE char *path = shell_quoted(short_path(profile->path));
	AUTO_FREE char *command = printable(path);

	page_paragraph(
	        page, STYLE_PLAIN, label, "%s elapsed, %s CPU, %s%s", show_duration(elapsed_ns(profile)).text,
	        show_duration(kernel_ns && !profile->history.ranged ? kernel_ns : profile->cpu_ns).text,
	        profile->history.ranged
	                ? describe_part(profile).text
	                : show_text("%s counted", show_amount(profile->calls, "call").text).text,
	        profile->running ? ", still running" : "");
	if (profile->empty)
		page_paragraph(page, STYLE_PLAIN, label, "%s", profile->empty_message);
	else if (libraries)
		page_paragraph(page, STYLE_PLAIN, label, "%s: %s",
		               basis == SORT_CPU_SELF ? "CPU time"
		               : basis == SORT_CALLS  ? "calls"
		                                      : "wall time",
		               libraries);
	if (!profile->empty && profile->has_waits && waiting_is_the_answer(text->selection))
		show_longest_wait(text, label);
	for (uint32_t i = 0; i < MIN(profile->warning_count, WARNINGS_AT_TOP); i++)
		page_paragraph(page, STYLE_WARNING, label, "%s", profile->warnings[i]);

	/* Never wrapped or cut: it is there to be pasted. */
	page_put(page, STYLE_PLAIN, "soprof: for the full report, run: ");
	page_put(page, STYLE_BOLD, *command == '-' ? "soprof-report -- " : "soprof-report ");
	page_put(page, STYLE_BOLD, command);
	page_end_line(page);
	return true;
}
