/* A function's source with CPU time in the margin. */
#include "tools/views/text/sections.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "libprof/query/annotation.h"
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

static void show_source_line(struct text *text, const struct annotation *annotation,
                             const struct source_file *source, uint32_t line, uint64_t cpu_ns)
{
	struct page *page = &text->page;
	AUTO_FREE char *code = printable(line <= source->line_count ? source->lines[line - 1] : "");
	AUTO_FREE char *fitted =
	        text_shortened(code, page->cuts_names ? page->width - MARGIN_COLUMNS : SIZE_MAX);
	bool hot = percent_of(cpu_ns, annotation->cpu_ns) >= HOT_PERCENT;

	page_put(page, hot ? STYLE_BAD : STYLE_PLAIN,
	         show_text("%6s %7s", cpu_ns ? show_share(cpu_ns, text->profile->cpu_ns).text : "",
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
	else if (annotation->is_python && edited_since_run(text->profile, source))
		page_paragraph(page, STYLE_WARNING, "",
		               "The source file is newer than the run, so its lines may have moved.");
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
	page_paragraph(&text->page, STYLE_PLAIN, "", "%s of sampled CPU time %s%s, %s of the run",
	               show_duration(annotation->cpu_ns).text,
	               annotation->is_python ? "with all that it calls" : "in its own code",
	               annotation->runtime_ns ? show_text(" and the runtime that it called (%s)",
	                                                  show_duration(annotation->runtime_ns).text)
	                                                .text
	                                      : "",
	               show_share(annotation->cpu_ns, text->profile->cpu_ns).text);
	for (size_t done = 0; done < annotation->count;)
		done = (size_t)(show_file(text, annotation, &annotation->spots[done]) - annotation->spots);
	if (annotation->cpu_ns && !annotation->library->has_lines && !annotation->is_python)
		advise_on_library(text, annotation->library, true);
	else if (annotation->lineless_ns)
		show_nothing(text, "%s fell in code that has no line.",
		             show_duration(annotation->lineless_ns).text);
	free(annotation->spots);
}

static bool show_annotated_by(struct text *text, const char *pattern)
{
	uint32_t count;
	AUTO_FREE uint32_t *functions = find_functions(text, pattern, &count);
	uint32_t shown = text->options->all_rows ? count : MIN(count, MATCHES_SHOWN);

	if (count == 0) {
		struct annotation inlined = annotate_inlined(text->profile, pattern);

		if (inlined.library)
			show_annotation(text, &inlined, pattern);
		return inlined.library != NULL;
	}
	if (!text->profile->cpu_ns) {
		page_gap(&text->page);
		return !require_samples(text);
	}
	while (shown > 1 && !text->profile->functions[functions[shown - 1]].cpu_self_ns &&
	       !text->profile->functions[functions[shown - 1]].cpu_charged_ns && !text->options->all_rows &&
	       text->profile->functions[functions[shown - 1]].language != PROF_PYTHON)
		shown--;
	for (uint32_t i = 0; i < shown; i++) {
		struct annotation annotation = annotate_function(text->profile, functions[i]);
		AUTO_FREE char *label = function_label(text, functions[i]);

		show_annotation(text, &annotation, label);
	}
	show_rest(text, count - shown, "matching function", "--all");
	return true;
}

bool show_annotated(struct text *text)
{
	for (size_t i = 0; i < text->options->annotated.count; i++)
		if (!show_annotated_by(text, text->options->annotated.at[i]))
			return false;
	return true;
}
