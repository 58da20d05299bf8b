/* What the sections of a text report share: figures with their marks, and limits on rows. */
#include "tools/views/text/sections.h"

#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

enum {
	BAR_COLUMNS = 10,
	TERMINAL_ROWS = 40,
};

struct figure cpu_cell(const struct text *text, uint64_t ns)
{
	return text->profile->cpu_ns ? show_duration(ns) : (struct figure){ "" };
}

struct figure inherited_cpu_cell(struct text *text, uint64_t ns)
{
	if (text->profile->has_stacks || ns == 0)
		return cpu_cell(text, ns);
	return wall_cell(text, (struct prof_time){ .ns = ns, .known = true, .estimated = true });
}

struct figure cpu_total_cell(struct text *text, const struct prof_function *function)
{
	return function->cpu_total_ns == function->cpu_self_ns
	               ? cpu_cell(text, function->cpu_total_ns)
	               : inherited_cpu_cell(text, function->cpu_total_ns);
}

struct figure wall_cell(struct text *text, struct prof_time time)
{
	if (!time.known)
		return (struct figure){ "" };
	if (prof_time_is_bound(time)) {
		text->marks |= MARK_BOUNDED;
		return show_text("<%s", show_duration(time.ns + time.error_ns).text);
	}
	if (time.estimated)
		text->marks |= MARK_ESTIMATED;
	return show_text("%s%s", time.estimated ? "~" : "", show_duration(time.ns).text);
}

struct figure count_cell(const struct text *text, uint64_t count)
{
	return text->plain_digits ? show_text("%" PRIu64, count) : show_count(count);
}

struct figure calls_cell(struct text *text, enum prof_counted counted, uint64_t calls)
{
	if (text->profile->history.ranged)
		return (struct figure){ 0 };
	if (counted == PROF_COUNTED_EXACT)
		return count_cell(text, calls);
	if (counted == PROF_COUNTED_NONE || calls == 0) {
		text->marks |= MARK_UNCOUNTED;
		return show_text("-");
	}
	/* In another tool's file every count is partial, which is said once. */
	if (!(text->profile->sources & PROF_SOURCE_SOPROF)) {
		text->marks |= MARK_ALL_PARTIAL;
		return count_cell(text, calls);
	}
	text->marks |= MARK_PARTIAL;
	return show_text(">=%s", count_cell(text, calls).text);
}

struct figure arc_calls_cell(struct text *text, const struct prof_arc *arc)
{
	return calls_cell(text,
	                  arc->calls ? text->profile->functions[arc->callee].counted : PROF_COUNTED_NONE,
	                  arc->calls);
}

void bar_cell(struct text *text, struct table *table, size_t column, uint64_t part, uint64_t whole)
{
	AUTO_FREE char *bar = page_bar(&text->page, percent_of(part, whole) / 100, BAR_COLUMNS);

	table_cell(table, column, "%s", bar);
}

const char *share_group(const struct text *text)
{
	return text->selection->basis == SORT_CPU_SELF ? CPU_GROUP : NULL;
}

/* The overview is about the program, and has soprof's own time among the libraries. */
static bool belongs_in_view(const struct text *text, const struct prof_function *function)
{
	return !text->overview || text->report->library ||
	       !(text->profile->libraries[function->library].flags & SP_LIBRARY_RECORDER);
}

uint32_t *functions_ranked_by(const struct text *text, enum sort_key key,
                              bool (*test)(const struct prof_function *), uint32_t *count)
{
	uint32_t ranked_count;
	uint32_t *ranked = selection_ranked_by(text->selection, key, test, &ranked_count);

	*count = 0;
	for (uint32_t i = 0; i < ranked_count; i++) {
		if (belongs_in_view(text, &text->profile->functions[ranked[i]]))
			ranked[(*count)++] = ranked[i];
	}
	return ranked;
}

size_t rows_to_show(const struct text *text, size_t count, size_t brief)
{
	const struct options *options = text->options;

	if (options->rules.top)
		return MIN(count, options->rules.top);
	if (options->all_rows || options->rules.min_percent > 0)
		return count;
	if (text->overview)
		return MIN(count, brief);
	/* sprof prints every row, and so does anything that is not read as it scrolls by. */
	if (!text->page.height || (options->sections & SECTIONS_OF_SPROF))
		return count;
	return MIN(count, TERMINAL_ROWS);
}

void show_rest(struct text *text, size_t left_out, const char *noun, const char *option)
{
	if (left_out)
		page_paragraph(&text->page, STYLE_FAINT, "", "... and %s; %s shows all.",
		               show_amount(left_out, show_text("more %s", noun).text).text,
		               text->overview && !text->options->rules.top ? option : "--all");
}

void show_nothing(struct text *text, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	AUTO_FREE char *sentence = prof_vformat(format, arguments);
	va_end(arguments);
	page_paragraph(&text->page, STYLE_PLAIN, "", "%s", sentence);
}

bool require_samples(struct text *text)
{
	if (!text->profile->sample_period_ns)
		show_nothing(text, "This needs CPU samples, and sampling was off. Record again without "
		                   "SOPROF_SAMPLE=0.");
	else if (!text->profile->cpu_ns)
		show_nothing(text,
		             "This needs CPU samples, and the run was too short or too idle to get one.");
	return text->profile->cpu_ns > 0;
}

const char *short_command(const char *command)
{
	const char *slash = *command == '/' ? memrchr(command, '/', strcspn(command, " ")) : NULL;

	return slash ? slash + 1 : command;
}

const char *short_path(const char *path)
{
	char here[PATH_MAX];
	size_t length = getcwd(here, sizeof here) ? strlen(here) : 0;

	return length > 1 && strncmp(path, here, length) == 0 && path[length] == '/' && path[length + 1]
	               ? path + length + 1
	               : path;
}
