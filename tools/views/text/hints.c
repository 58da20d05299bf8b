/* Advice under a report. Each piece appears only where the figures are large and clear enough to bear it out.
 */
#include "tools/views/text/sections.h"

#include <string.h>
#include <sys/param.h>

#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

enum {
	NOTABLE_NS = 50 * 1000 * 1000,
	NOTABLE_PERCENT = 20,
	MOSTLY_PERCENT = 90,
	BLOCKED_PERCENT = 95,
	MANY_CALLS = 1000 * 1000,
	TINY_CALL_NS = 50,
	CROSSING_NS = 2, /* about what a call through the PLT costs, with the inlining that it prevents */
	CROSSINGS_PERCENT = 1,
	RECORDER_PERCENT = 20,
	NAMELESS_PERCENT = 5,
	LIBRARIES_ADVISED = 2,
};

struct hints {
	struct text *text;
	bool any;
};

static struct page *begin_hint(struct hints *hints)
{
	if (!hints->any)
		page_gap(&hints->text->page);
	hints->any = true;
	return &hints->text->page;
}

static bool mostly_waits(const struct prof_function *function)
{
	return waits(function) && function->waiting_self.ns >= NOTABLE_NS &&
	       percent_of(function->waiting_self.ns, function->wall_self.ns) >= BLOCKED_PERCENT;
}

/* Of the functions that block. On a crowded machine all wait for a core, but still get a part of one. */
static uint32_t longest_waiter(const struct text *text)
{
	uint32_t count;
	AUTO_FREE uint32_t *functions = functions_ranked_by(text, SORT_WAITING, mostly_waits, &count);

	return count ? functions[0] : PROF_NONE;
}

bool waiting_is_the_answer(const struct text *text)
{
	const struct profile *profile = text->profile;
	uint32_t waiter = longest_waiter(text);

	return text->selection->sort == SORT_CPU_SELF && waiter != PROF_NONE &&
	       profile->cpu_ns < profile->elapsed_ns / 4 &&
	       profile->functions[waiter].waiting_self.ns > profile->elapsed_ns / 2;
}

static void hint_at_waiting(struct hints *hints)
{
	struct text *text = hints->text;
	uint32_t waiter = longest_waiter(text);
	const struct prof_function *function = waiter == PROF_NONE ? NULL : &text->profile->functions[waiter];

	uint64_t scale = MAX(MIN(text->profile->elapsed_ns, text->profile->cpu_ns), 1);

	if (!function || percent_of(function->waiting_self.ns, scale) < NOTABLE_PERCENT)
		return;
	AUTO_FREE char *label = function_label(text, waiter);
	page_paragraph(begin_hint(hints), STYLE_PLAIN, "Hint: ",
	               "%s mostly waits: it is off the CPU for %s of its %s. Unless its thread is just idle, "
	               "look for I/O, a lock or a sleep.",
	               label, show_duration(MIN(function->waiting_self.ns, function->wall_self.ns)).text,
	               show_duration(function->wall_self.ns).text);
}

static void hint_at_lone_thread(struct hints *hints)
{
	const struct profile *profile = hints->text->profile;

	for (uint32_t i = 0; i < profile->thread_count; i++) {
		const struct prof_thread *thread = &profile->threads[i];
		const struct prof_process *process = &profile->processes[thread->process];

		/* Two threads are most often one worker and the main thread that waits for it. */
		if (process->thread_count < 3 || thread->threads > 1 || thread->cpu_ns < 2 * NOTABLE_NS ||
		    percent_of(thread->cpu_ns, profile->cpu_ns) < MOSTLY_PERCENT)
			continue;
		page_paragraph(begin_hint(hints), STYLE_PLAIN, "Hint: ",
		               "One thread does nearly all the work: %s (%u) has %s of the CPU time, and the "
		               "other %u have little to do. See --threads.",
		               thread->name, thread->tid, show_share(thread->cpu_ns, profile->cpu_ns).text,
		               process->thread_count - 1);
	}
}

static uint64_t calls_from_other_libraries(const struct profile *profile,
                                           const struct prof_function *function)
{
	uint64_t calls = 0;

	for (uint32_t i = 0; i < function->callers.count; i++) {
		const struct prof_arc *arc = &profile->arcs[function->callers.at[i]];

		if (profile->functions[arc->caller].library != function->library)
			calls += arc->calls;
	}
	return calls;
}

static bool is_frequent(const struct prof_function *function)
{
	return function->calls >= MANY_CALLS;
}

/* Samples judge this best: one timed call that lost its CPU would stand for hundreds. */
static bool is_tiny(const struct profile *profile, const struct prof_function *function)
{
	struct prof_time each = time_per_call(function);

	if (profile->cpu_ns && profile->has_stacks)
		return function->cpu_total_ns / function->calls < TINY_CALL_NS &&
		       function->durations.median_ns < 2 * TINY_CALL_NS;
	return each.known && each.ns < TINY_CALL_NS;
}

static void hint_at_tiny_calls(struct hints *hints)
{
	struct text *text = hints->text;
	const struct profile *profile = text->profile;
	uint32_t count, worst = PROF_NONE;
	AUTO_FREE uint32_t *functions = functions_ranked_by(text, SORT_CALLS, is_frequent, &count);
	uint64_t most = MAX(MANY_CALLS - 1,
	                    (profile->user_ns + profile->system_ns) / 100 * CROSSINGS_PERCENT / CROSSING_NS);

	for (uint32_t i = 0; i < count; i++) {
		uint64_t calls = calls_from_other_libraries(profile, &profile->functions[functions[i]]);

		if (calls > most && is_tiny(profile, &profile->functions[functions[i]])) {
			most = calls;
			worst = functions[i];
		}
	}
	if (worst == PROF_NONE)
		return;
	AUTO_FREE char *label = function_label(text, worst);
	page_paragraph(begin_hint(hints), STYLE_PLAIN, "Hint: ",
	               "%s is called %s times from outside %s, for under %s each. Such tiny calls cannot be "
	               "inlined across a library's boundary: batch them, or move the function into a header.",
	               label, show_count(most).text,
	               profile->libraries[profile->functions[worst].library].name,
	               show_duration(TINY_CALL_NS).text);
}

static void hint_at_own_cost(struct hints *hints)
{
	const struct profile *profile = hints->text->profile;

	if (profile->cpu_recorder_ns >= NOTABLE_NS &&
	    percent_of(profile->cpu_recorder_ns, profile->cpu_ns) >= RECORDER_PERCENT)
		page_paragraph(begin_hint(hints), STYLE_PLAIN, "Hint: ",
		               "soprof itself took %s of the CPU time. To count less, narrow SOPROF_LIBS or "
		               "SOPROF_FUNCTIONS.",
		               show_share(profile->cpu_recorder_ns, profile->cpu_ns).text);
}

bool show_hints(struct text *text)
{
	struct hints hints = { .text = text };

	hint_at_waiting(&hints);
	hint_at_lone_thread(&hints);
	hint_at_tiny_calls(&hints);
	hint_at_own_cost(&hints);
	return true;
}

void advise_on_library(struct text *text, const struct prof_library *library, bool for_lines)
{
	const char *wanted = for_lines ? "source lines" : "names of hidden functions";
	struct page *page = &text->page;

	page_gap(page);
	if (library->symbols == PROF_SYMBOLS_MISSING || library->symbols == PROF_SYMBOLS_OTHER_BUILD)
		page_paragraph(page, STYLE_PLAIN, "Note: ",
		               "The build of %s that ran is not at %s. For %s, point --sysroot at the files "
		               "of that system, or --debug-dir at its debug files.",
		               library->name, library->path, wanted);
	else
		page_paragraph(page, STYLE_PLAIN, "Note: ",
		               "%s has no debug data. For %s, install its debug package (-dbgsym or "
		               "-debuginfo), or use --debug-dir or --debuginfod%s.",
		               library->name, wanted, for_lines ? ", or build it with -g" : "");
}

void advise_on_symbols(struct text *text, bool for_lines)
{
	const struct profile *profile = text->profile;
	const struct selection *selection = text->selection;
	AUTO_FREE uint64_t *lacking = prof_alloc(profile->library_count, sizeof *lacking);
	uint32_t count, advised = 0;
	AUTO_FREE uint32_t *order = rank_libraries(text, true, &count);

	for (uint32_t i = 0; i < profile->function_count; i++) {
		const struct prof_function *function = &profile->functions[i];

		if (for_lines ? !profile->libraries[function->library].has_lines : !function->symbol)
			lacking[function->library] +=
			        sort_value(function, for_lines ? SORT_CPU_SELF : selection->basis);
	}
	for (uint32_t i = 0; i < count && advised < (text->overview ? 1 : LIBRARIES_ADVISED); i++) {
		const struct prof_library *library = &profile->libraries[order[i]];
		bool has_file = !(library->flags & (SP_LIBRARY_ANONYMOUS | SP_LIBRARY_RECORDER)) &&
		                strchr(library->path, '/');
		double percent =
		        percent_of(lacking[order[i]], for_lines ? profile->cpu_ns : selection->whole);

		if (has_file && (for_lines || library->symbols != PROF_SYMBOLS_FULL) &&
		    (percent >= NAMELESS_PERCENT || (text->report->library && percent > 0))) {
			advise_on_library(text, library, for_lines);
			advised++;
		}
	}
	text->marks &= ~MARK_NAMELESS;
}
