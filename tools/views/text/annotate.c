/* A function's source with CPU time in the margin. */
#include "tools/views/text/sections.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "libprof/query/source-file.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"
#include "tools/print/escape.h"

enum {
	CONTEXT_LINES = 3,
	LONGEST_GAP = 12, /* more lines than this without a sample are left out */
	HOT_PERCENT = 10,
	MATCHES_SHOWN = 3,
	MARGIN_COLUMNS = 23,
};

/* The time at one line, with that of the code that was inlined there. */
struct spot {
	const char *file;
	uint32_t line;
	uint64_t cpu_ns;
};

struct annotation {
	struct spot *spots;
	size_t count;
	const char *main_file;
	uint64_t cpu_ns, lineless_ns;
	const struct prof_library *library;
};

static void add_spot(struct annotation *annotation, const char *file, uint32_t line, uint64_t cpu_ns)
{
	if (file && line)
		*PROF_APPEND(annotation->spots, annotation->count) = (struct spot){ file, line, cpu_ns };
}

/* Adds LINE, and the first DEPTH of the calls through which it was inlined. */
static void add_line(struct annotation *annotation, const struct prof_line *line, uint32_t depth)
{
	annotation->cpu_ns += line->cpu_ns;
	if (!line->file)
		annotation->lineless_ns += line->cpu_ns;

	size_t first = annotation->count;
	add_spot(annotation, line->file, line->line, line->cpu_ns);
	for (uint32_t level = 0; level < depth; level++) {
		const struct prof_inlined *call = &line->inlined[level];
		bool seen = false;

		/* Recursion and macros can put one line in a chain twice. */
		for (size_t i = first; call->call_file && i < annotation->count; i++)
			seen |= annotation->spots[i].line == call->call_line &&
			        strcmp(annotation->spots[i].file, call->call_file) == 0;
		if (!seen)
			add_spot(annotation, call->call_file, call->call_line, line->cpu_ns);
	}
	if (!annotation->main_file && annotation->count > first)
		annotation->main_file = annotation->spots[annotation->count - 1].file;
}

static int compare_spots(const void *left, const void *right, void *context)
{
	const struct spot *a = left, *b = right;
	int order = (strcmp(b->file, context) == 0) - (strcmp(a->file, context) == 0);

	if (order == 0)
		order = strcmp(a->file, b->file);
	return order ? order : descending(b->line, a->line);
}

static void show_source_line(struct text *text, const struct annotation *annotation,
                             const struct source_file *source, uint32_t line, uint64_t cpu_ns)
{
	struct page *page = &text->page;
	AUTO_FREE char *code = printable(line <= source->line_count ? source->lines[line - 1] : "");
	AUTO_FREE char *fitted =
	        text_shortened(code, page->cuts_names ? page->width - MARGIN_COLUMNS : SIZE_MAX);
	bool hot = percent_of(cpu_ns, annotation->cpu_ns) >= HOT_PERCENT;

	page_put(page, hot ? STYLE_BAD : STYLE_PLAIN,
	         show_text("%6s %7s", cpu_ns ? show_share(cpu_ns, annotation->cpu_ns).text : "",
	                   cpu_ns ? show_duration(cpu_ns).text : "")
	                 .text);
	page_put(page, STYLE_FAINT, show_text(" %6u%s", line, *fitted ? "  " : "").text);
	page_put(page, hot ? STYLE_BOLD : STYLE_PLAIN, fitted);
	page_end_line(page);
}

static void show_plain_lines(struct text *text, const struct annotation *annotation,
                             const struct source_file *source, uint64_t first, uint64_t end)
{
	for (uint64_t line = first; line < end && line <= source->line_count; line++)
		show_source_line(text, annotation, source, line, 0);
}

static void introduce_file(struct text *text, const struct annotation *annotation,
                           const struct source_file *source, const char *path)
{
	struct page *page = &text->page;

	page_gap(page);
	page_line(page, STYLE_FAINT, "%6s %7s %6s  %s", "share", "CPU", "line",
	          short_path(source->path ? source->path : path));
	if (!source->path)
		page_paragraph(page, STYLE_WARNING, "",
		               "The source file is not here; name its folder with --source-dir.");
	else if (annotation->library->file_mtime && source->mtime > annotation->library->file_mtime)
		page_paragraph(page, STYLE_WARNING, "",
		               "The source file is newer than %s, so its lines may have moved.",
		               annotation->library->name);
}

/* Shows the file of SPOT, with all its spots, and returns the first spot of the next. */
static const struct spot *show_file(struct text *text, const struct annotation *annotation,
                                    const struct spot *spot)
{
	const struct spot *end = annotation->spots + annotation->count;
	const char *path = spot->file;
	struct source_file source =
	        source_file_read(path, text->options->source_dirs, text->options->load.search.sysroot);
	uint64_t next = 0; /* the first line that is not shown yet, once any is */

	introduce_file(text, annotation, &source, path);
	while (spot < end && strcmp(spot->file, path) == 0) {
		uint32_t line = spot->line;
		uint64_t cpu_ns = 0;

		for (; spot < end && spot->line == line && strcmp(spot->file, path) == 0; spot++)
			cpu_ns += spot->cpu_ns;
		if (next && line - next > LONGEST_GAP && !text->options->all_rows && source.path) {
			show_plain_lines(text, annotation, &source, next, next + CONTEXT_LINES);
			page_line(&text->page, STYLE_FAINT, "%21s", "...");
			next = 0;
		}
		show_plain_lines(text, annotation, &source,
		                 next ? next : line - MIN(line - 1, cpu_ns ? CONTEXT_LINES : 0), line);
		show_source_line(text, annotation, &source, line, cpu_ns);
		next = line + 1ULL;
	}
	show_plain_lines(text, annotation, &source, next, next + CONTEXT_LINES);
	source_file_free(&source);
	return spot;
}

static void show_annotation(struct text *text, struct annotation *annotation, const char *name)
{
	page_heading(&text->page, "Source of %s", name);
	page_paragraph(&text->page, STYLE_PLAIN, "", "%s of sampled CPU time in its own code, %s of the run",
	               show_duration(annotation->cpu_ns).text,
	               show_share(annotation->cpu_ns, text->profile->cpu_ns).text);
	if (annotation->count) {
		qsort_r(annotation->spots, annotation->count, sizeof *annotation->spots, compare_spots,
		        (void *)annotation->main_file);
		for (const struct spot *spot = annotation->spots;
		     spot < annotation->spots + annotation->count;)
			spot = show_file(text, annotation, spot);
	}
	if (annotation->cpu_ns && !annotation->library->has_lines)
		advise_on_library(text, annotation->library, true);
	else if (annotation->lineless_ns)
		show_nothing(text, "%s fell in code that has no line.",
		             show_duration(annotation->lineless_ns).text);
	free(annotation->spots);
}

static void annotate_function(struct text *text, uint32_t index)
{
	const struct profile *profile = text->profile;
	const struct prof_function *function = &profile->functions[index];
	struct annotation annotation = { .main_file = function->file,
		                         .library = &profile->libraries[function->library] };
	AUTO_FREE char *label = function_label(text, index);

	add_spot(&annotation, function->file, function->line, 0);
	for (uint32_t i = 0; i < profile->line_count; i++) {
		if (profile->lines[i].function == index)
			add_line(&annotation, &profile->lines[i], profile->lines[i].inlined_count);
	}
	annotation.cpu_ns = function->cpu_self_ns;
	show_annotation(text, &annotation, label);
}

/* How many inlined calls lie between LINE and the function NAME; all of them if it is not in that. */
static uint32_t depth_within(const struct prof_line *line, const char *name)
{
	uint32_t depth = 0;

	while (depth < line->inlined_count && !strstr(line->inlined[depth].name, name))
		depth++;
	return depth;
}

bool was_inlined(const struct profile *profile, const char *name)
{
	for (uint32_t i = 0; i < profile->line_count; i++) {
		if (depth_within(&profile->lines[i], name) < profile->lines[i].inlined_count)
			return true;
	}
	return false;
}

/* A function that the compiler inlined everywhere is known only to the lines. */
static bool annotate_inlined(struct text *text, const char *name)
{
	const struct profile *profile = text->profile;
	struct annotation annotation = { 0 };

	for (uint32_t i = 0; i < profile->line_count; i++) {
		const struct prof_line *line = &profile->lines[i];
		uint32_t depth = depth_within(line, name);

		if (depth < line->inlined_count) {
			add_line(&annotation, line, depth);
			annotation.library = &profile->libraries[profile->functions[line->function].library];
		}
	}
	if (annotation.library)
		show_annotation(text, &annotation, name);
	return annotation.library != NULL;
}

bool show_annotated(struct text *text)
{
	uint32_t count;
	AUTO_FREE uint32_t *functions = find_functions(text, text->options->annotated, &count);
	uint32_t shown = text->options->all_rows ? count : MIN(count, MATCHES_SHOWN);

	if (count == 0)
		return annotate_inlined(text, text->options->annotated);
	if (!text->profile->cpu_ns) {
		page_gap(&text->page);
		return !require_samples(text);
	}
	while (shown > 1 && !text->profile->functions[functions[shown - 1]].cpu_self_ns &&
	       !text->options->all_rows)
		shown--;
	for (uint32_t i = 0; i < shown; i++)
		annotate_function(text, functions[i]);
	show_rest(text, count - shown, "matching function", "--all");
	return true;
}
