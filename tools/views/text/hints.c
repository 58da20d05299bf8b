/* Advice under a report, in words. */
#include "tools/views/text/sections.h"

#include <stdlib.h>

#include "libprof/query/hints.h"
#include "libprof/query/own-cost.h"
#include "libprof/util/memory.h"

enum {
	LIBRARIES_ADVISED = 2,
};

static char *describe_contention(struct text *text, const struct hint *hint, const char *label)
{
	AUTO_FREE char *caller = hint->other == PROF_NONE ? NULL : function_label(text, hint->other);

	if (prof_is_gil(&text->profile->functions[hint->function]))
		return prof_format("Threads take turns at the GIL: %s waited %s for it. Python code runs on "
		                   "one core at a time; use processes for it.",
		                   caller ?: "one", show_duration(hint->ns).text);
	return prof_format("A lock is contended: %s%s%s%s waited for it %s, %s in all. Hold it for less "
	                   "time, or split it.",
	                   label, caller ? ", called by " : "", caller ?: "", caller ? "," : "",
	                   hint->count == 1 ? "once" : show_amount(hint->count, "time").text,
	                   show_duration(hint->ns).text);
}

static char *describe_saving(struct text *text, struct saving saving)
{
	const struct profile *profile = text->profile;

	switch (saving.kind) {
	case SAVE_PATCHING:
		return prof_format("Most of that was for patching libraries: name those that matter, as in "
		                   "SOPROF_LIBS=%s.",
		                   profile->libraries[saving.index].soname);
	case SAVE_WAITS:
		return prof_format(
		        "Most of that was for watching system calls, which SOPROF_WAITS=off ends.");
	case SAVE_TIMING:
		return prof_format("SOPROF_TIMING=auto would cut that most.");
	case SAVE_HIDDEN:
		return prof_format(
		        "Most calls were of hidden functions, which SOPROF_SCOPE=exported does not count.");
	case SAVE_CALLERS:
		return prof_format(
		        "SOPROF_CALLERS=sampled would cut that most, and keeps each function's count exact.");
	case SAVE_FUNCTION:
		return prof_format(
		        "Most calls were of one function, which SOPROF_FUNCTIONS=-%s does not count.",
		        profile->functions[saving.index].symbol);
	case SAVE_LIBRARY:
		break;
	}
	return prof_format(
	        "SOPROF_LIBS=-%s would cut that most: that library is then sampled but not counted.",
	        profile->libraries[saving.index].soname);
}

static char *describe_spinning(struct text *text, const struct hint *hint, const char *label)
{
	AUTO_FREE char *callee = function_label(text, hint->other);

	return prof_format("A thread spins: %s spends %s, %s of the CPU time, in %s. A wait that blocks "
	                   "would free its core.",
	                   label, show_duration(hint->ns).text, show_share(hint->ns, hint->whole_ns).text,
	                   callee);
}

static char *describe_hint(struct text *text, const struct hint *hint)
{
	const struct profile *profile = text->profile;
	AUTO_FREE char *label = hint->function == PROF_NONE ? NULL : function_label(text, hint->function);

	switch (hint->kind) {
	case HINT_CONTENDED_LOCK:
		return describe_contention(text, hint, label);
	case HINT_HUNG_ON_LOCKS:
		return prof_format("%s were each waiting for a lock when last seen, one of them in %s. That "
		                   "may be a deadlock: --waiting --all shows their stacks.",
		                   show_amount(hint->count, "thread").text, label);
	case HINT_SPINNING:
		return describe_spinning(text, hint, label);
	case HINT_TINY_READS:
	case HINT_TINY_WRITES:
		return prof_format("%s %s %s in %s of %s on average, which take %s. Use a larger buffer.",
		                   label, hint->kind == HINT_TINY_READS ? "reads" : "writes",
		                   short_path(hint->path), show_amount(hint->count, "call").text,
		                   show_amount(hint->bytes / hint->count, "byte").text,
		                   show_duration(hint->ns).text);
	case HINT_LONE_THREAD:
		return prof_format("One thread does nearly all the work: %s (%u) has %s of the CPU time, and "
		                   "the other %s have little to do. See --threads.",
		                   profile->threads[hint->thread].name, profile->threads[hint->thread].tid,
		                   show_share(hint->ns, hint->whole_ns).text, show_count(hint->count).text);
	case HINT_TINY_CALLS:
		return prof_format("%s is called %s times from outside %s, for under %s each. Such tiny "
		                   "calls cannot be inlined across a library's boundary: batch them, or move "
		                   "the function into a header.",
		                   label, show_count(hint->count).text,
		                   profile->libraries[profile->functions[hint->function].library].name,
		                   show_duration(hint->ns).text);
	case HINT_OWN_COST:
		break;
	}
	AUTO_FREE char *saving = describe_saving(text, largest_saving(profile));

	return prof_format("soprof itself took %s of the CPU time. %s",
	                   show_share(hint->ns, hint->whole_ns).text, saving);
}

bool show_hints(struct text *text)
{
	struct hints hints = hints_find(text->selection);

	if (hints.count)
		page_gap(&text->page);
	for (size_t i = 0; i < hints.count; i++) {
		AUTO_FREE char *sentence = describe_hint(text, &hints.at[i]);

		page_paragraph(&text->page, STYLE_PLAIN, "Hint: ", "%s", sentence);
	}
	free(hints.at);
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
	uint32_t count, most = text->overview ? 1 : LIBRARIES_ADVISED;
	AUTO_FREE uint32_t *libraries =
	        libraries_lacking_symbols(text->selection, for_lines, text->report->library, &count);

	for (uint32_t i = 0; i < count && i < most; i++)
		advise_on_library(text, &text->profile->libraries[libraries[i]], for_lines);
	text->marks &= ~MARK_NAMELESS;
}
