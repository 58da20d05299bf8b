/* The sentences that a report leads with. */
#include "tools/views/text/sections.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "libprof/query/answer.h"
#include "libprof/query/breakdown.h"
#include "libprof/query/pattern.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"
#include "tools/print/escape.h"

enum {
	PARTS_NAMED = 3,
	SMALLEST_PERCENT = 1,
	NEARLY_ALL_PERCENT = 90,
	TITLE_COLUMNS = 32,
};

__attribute__((format(printf, 2, 3))) static void add(char **sentence, const char *format, ...)
{
	AUTO_FREE char *start = *sentence;
	va_list arguments;

	va_start(arguments, format);
	AUTO_FREE char *words = prof_vformat(format, arguments);
	va_end(arguments);
	*sentence = prof_format("%s%s", start ?: "", words);
}

static void add_function(struct text *text, char **sentence, const char *lead, uint32_t function)
{
	AUTO_FREE char *label = function_label(text, function);
	const char *place = function_place(text, function);

	add(sentence, "%s%s%s%s", lead, label, *place ? " " : "", place);
}

static const char *whole_words(const struct text *text)
{
	enum sort_key basis = text->selection->basis;

	return basis == SORT_CPU_SELF    ? "the CPU time"
	       : basis == SORT_WALL_SELF ? "the time in counted calls"
	                                 : "the calls";
}

/* A sentence needs no tenths. */
static struct figure round_share(uint64_t part, uint64_t whole)
{
	double percent = percent_of(part, whole);

	return percent < 10 || percent > 99 ? show_share(part, whole) : show_text("%.0f%%", percent);
}

static struct figure share_of(const struct text *text, uint64_t part)
{
	return round_share(part, text->selection->whole);
}

static const char *separator(uint32_t index, uint32_t count)
{
	return index == 0 ? "" : index + 1 < count ? ", " : " and ";
}

static void show_one_library(struct text *text, const struct selection *by_own_time,
                             const struct prof_library *library)
{
	uint64_t own = library_weight(by_own_time, library);
	AUTO_FREE char *sentence = NULL;

	add(&sentence, "%s has %s of %s", library->name, share_of(text, own).text, whole_words(text));
	if (by_own_time->basis == SORT_CPU_SELF && library->cpu_total_ns > own)
		add(&sentence, ", and %s with all that it calls", share_of(text, library->cpu_total_ns).text);
	page_paragraph(&text->page, STYLE_PLAIN, "", "%s.", sentence);
}

void show_library_shares(struct text *text)
{
	const struct prof_library *libraries = text->profile->libraries;
	struct selection by_own_time = *text->selection;
	uint32_t count, named = 0;

	by_own_time.sort = by_own_time.share = by_own_time.basis;

	AUTO_FREE uint32_t *order = libraries_ranked(&by_own_time, &count);
	AUTO_FREE char *list = NULL;

	if (text->report->library && count == 1) {
		show_one_library(text, &by_own_time, &libraries[*order]);
		return;
	}
	while (named < count && named < PARTS_NAMED &&
	       percent_of(library_weight(&by_own_time, &libraries[order[named]]), by_own_time.whole) >
	               (named ? SMALLEST_PERCENT : 0))
		named++;
	for (uint32_t i = 0; i < named; i++) {
		const struct prof_library *library = &libraries[order[i]];

		add(&list, "%s%s (%s)", separator(i, named),
		    library->flags & SP_LIBRARY_RECORDER ? "soprof" : library->name,
		    share_of(text, library_weight(&by_own_time, library)).text);
	}
	if (named)
		page_paragraph(&text->page, STYLE_PLAIN, "", "T%s %s in %s.", whole_words(text) + 1,
		               by_own_time.basis == SORT_CALLS ? "are" : "is", list);
}

static void show_process_shares(struct text *text)
{
	struct titles titles = titles_ranked(text->profile);
	uint32_t named = 0;
	AUTO_FREE char *list = NULL;

	while (named < titles.count && named < PARTS_NAMED && titles.at[named].weight)
		named++;
	for (uint32_t i = 0; i < named; i++) {
		const struct title *title = &titles.at[i];
		AUTO_FREE char *safe = printable(title->text);
		AUTO_FREE char *brief = text_elided(safe, TITLE_COLUMNS);

		add(&list, "%s%s (%s", separator(i, named), brief,
		    round_share(title->weight, titles.weight).text);
		add(&list, "%s%s)", title->processes > 1 ? " in " : "",
		    title->processes > 1 ? show_amount(title->processes, "process").text : "");
	}
	if (named && text->profile->ranks < 2 &&
	    percent_of(titles.at->weight, titles.weight) < NEARLY_ALL_PERCENT)
		page_paragraph(&text->page, STYLE_PLAIN, "", "By process: %s.", list);
	free(titles.at);
}

static void show_top(struct text *text, const struct answer *answer)
{
	const struct prof_function *top = &text->profile->functions[answer->top];
	struct figure share = share_of(text, sort_value(top, answer->key));
	AUTO_FREE char *sentence = NULL;

	if (!answer->stands_out) {
		add(&sentence, "No function stands out: the largest has %s", share.text);
		if (answer->branch != PROF_NONE) {
			add_function(text, &sentence, ". Look under ", answer->branch);
			add(&sentence, ", which has %s with all that it calls",
			    share_of(text, text->profile->functions[answer->branch].cpu_total_ns).text);
		}
	} else {
		add_function(text, &sentence, "Look at ", answer->top);
		add(&sentence, ": %s of %s", share.text, whole_words(text));
		if (answer->runtime != PROF_NONE && text->profile->functions[answer->runtime].symbol) {
			add(&sentence, ", %s",
			    answer->runtime_ns > top->cpu_charged_ns / 2 ? "mostly" : "partly");
			add_function(text, &sentence, " in ", answer->runtime);
		}
		if (answer->caller != PROF_NONE)
			add_function(text, &sentence,
			             top->callers.count == 1 ? ", called by " : ", mainly called by ",
			             answer->caller);
	}
	page_paragraph(&text->page, STYLE_BOLD, "", "%s.", sentence);
}

static void add_wait(struct text *text, char **sentence, const struct answer *answer)
{
	const struct waiter *waiter = answer->waiters;

	add(sentence, " %s for %s%s", text->profile->has_waits ? "is blocked" : "is off the CPU",
	    waiter->at_least         ? "at least "
	    : waiter->time.estimated ? "about "
	                             : "",
	    show_duration(waiter->time.ns).text);
	if (waiter->threads > 1)
		add(sentence, " over %s", show_amount(waiter->threads, "thread").text);
	if (waiter->call != PROF_NONE && text->profile->functions[waiter->call].symbol)
		add_function(text, sentence, " in ", waiter->call);
	if (answer->hung)
		add(sentence, ", and still was when its process ended");
}

static void show_waiter(struct text *text, const struct answer *answer)
{
	AUTO_FREE char *sentence = NULL;

	add_function(text, &sentence,
	             answer->mostly_waits ? "Look at " : "The run also waits: ", answer->waiters->function);
	add(&sentence, "%s", answer->mostly_waits ? ": it" : "");
	add_wait(text, &sentence, answer);
	page_paragraph(&text->page, answer->mostly_waits ? STYLE_BOLD : STYLE_PLAIN, "", "%s.", sentence);
}

void show_answer(struct text *text, const struct answer *answer)
{
	if (answer->mostly_waits) {
		page_paragraph(&text->page, STYLE_PLAIN, "", "The time goes to waiting, not to computing.");
		show_waiter(text, answer);
		return;
	}
	if (answer->mostly_idle)
		page_paragraph(&text->page, STYLE_PLAIN, "",
		               "The program is mostly idle: its threads wait for work.");
	show_library_shares(text);
	show_process_shares(text);
	if (answer->top != PROF_NONE)
		show_top(text, answer);
	show_python_shares(text);
	if (answer->waiter_count)
		show_waiter(text, answer);
}

static char *option_for(const struct text *text, const char *option, uint32_t function)
{
	AUTO_FREE char *word = shell_quoted(pattern_for(text->profile, function));

	return prof_format("%s %s", option, word);
}

static char *next_option(const struct text *text, const struct answer *answer)
{
	static const char *const options[] = {
		[NEXT_FLAT] = "-p",
		[NEXT_CALLERS] = "--callers",
		[NEXT_CALLEES] = "--callees",
		[NEXT_ANNOTATE] = "--annotate",
		[NEXT_PATHS] = "--tree --reverse --focus",
		[NEXT_TREE] = "--tree",
		[NEXT_WAITING] = "--waiting",
		[NEXT_ALL_WAITS] = "--waiting --all",
		[NEXT_RANKS] = "--ranks",
	};
	enum next_step next = answer->next;

	if (next == NEXT_CALLERS || next == NEXT_CALLEES || next == NEXT_ANNOTATE || next == NEXT_PATHS)
		return option_for(text, options[next], answer->top);
	if (next == NEXT_TREE && answer->branch != PROF_NONE)
		return option_for(text, "--tree --focus", answer->branch);
	return prof_format("%s", options[next]);
}

/* It is there to be pasted, so a word is never cut, and a line ends as the shell wants. */
static void put_word(struct page *page, size_t *column, const char *word)
{
	static const char next_line[] = "       ";
	AUTO_FREE char *safe = printable(word);

	if (page->cuts_names && *column + strlen("  \\") + text_columns(safe) > page->width) {
		page_put(page, STYLE_BOLD, " \\");
		page_end_line(page);
		*column = strlen("  ") + strlen(next_line) + text_columns(safe) < page->width
		                  ? strlen(next_line)
		                  : 0;
		page_put(page, STYLE_PLAIN, *column ? next_line : "");
	}
	page_put(page, STYLE_PLAIN, " ");
	page_put(page, STYLE_BOLD, safe);
	*column += 1 + text_columns(safe);
}

void show_next_command(struct text *text, const struct answer *answer)
{
	const struct prof_strings *subject = &text->options->subject;
	AUTO_FREE char *option = next_option(text, answer);
	size_t column = strlen("Next:");

	page_put(&text->page, STYLE_PLAIN, "Next:");
	put_word(&text->page, &column, "soprof-report");
	put_word(&text->page, &column, option);
	for (size_t i = 0; i < subject->count; i++) {
		AUTO_FREE char *word = shell_quoted(subject->at[i]);

		put_word(&text->page, &column, word);
	}
	page_end_line(&text->page);
}
