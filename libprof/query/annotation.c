#include "libprof/query/annotation.h"

#include <stdlib.h>
#include <string.h>

#include "libprof/query/selection.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

static void add_spot(struct annotation *annotation, const char *file, uint32_t line, uint64_t cpu_ns)
{
	if (file && line)
		*PROF_APPEND(annotation->spots, annotation->count) = (struct spot){ file, line, cpu_ns };
}

/* Adds LINE, and the first DEPTH of the calls through which it was inlined. */
static void add_line(struct annotation *annotation, const struct prof_line *line, uint32_t depth)
{
	uint64_t ns = u64_sum(line->cpu_ns, line->runtime_ns);

	annotation->runtime_ns += line->runtime_ns;
	annotation->cpu_ns += ns;
	if (!line->file)
		annotation->lineless_ns += ns;

	size_t first = annotation->count;
	add_spot(annotation, line->file, line->line, ns);
	for (uint32_t level = 0; level < depth; level++) {
		const struct prof_inlined *call = &line->inlined[level];
		bool seen = false;

		/* Recursion and macros can put one line in a chain twice. */
		for (size_t i = first; call->call_file && i < annotation->count; i++)
			seen |= annotation->spots[i].line == call->call_line &&
			        strcmp(annotation->spots[i].file, call->call_file) == 0;
		if (!seen)
			add_spot(annotation, call->call_file, call->call_line, ns);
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

static struct annotation sorted(struct annotation annotation)
{
	if (annotation.count)
		qsort_r(annotation.spots, annotation.count, sizeof *annotation.spots, compare_spots,
		        (void *)annotation.main_file);
	return annotation;
}

static void add_python_lines(struct annotation *annotation, const struct profile *profile, uint32_t function)
{
	for (uint32_t i = 0; i < profile->python_line_count; i++) {
		const struct prof_python_line *line = &profile->python_lines[i];
		uint64_t ns = line->function == function ? line->total_ns[PROF_MEASURE_CPU] : 0;

		if (ns)
			add_spot(annotation, annotation->main_file, line->line, ns);
		annotation->lineless_ns += line->line ? 0 : ns;
	}
	annotation->cpu_ns = profile->functions[function].cpu_total_ns;
	annotation->is_python = true;
}

struct annotation annotate_function(const struct profile *profile, uint32_t index)
{
	const struct prof_function *function = &profile->functions[index];
	struct annotation annotation = { .main_file = function->file,
		                         .library = &profile->libraries[function->library] };

	add_spot(&annotation, function->file, function->line, 0);
	if (function->language == PROF_PYTHON) {
		add_python_lines(&annotation, profile, index);
		return sorted(annotation);
	}
	for (uint32_t i = 0; i < profile->line_count; i++) {
		if (profile->lines[i].function == index)
			add_line(&annotation, &profile->lines[i], profile->lines[i].inlined_count);
	}
	annotation.cpu_ns = u64_sum(function->cpu_self_ns, annotation.runtime_ns);
	return sorted(annotation);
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

struct annotation annotate_inlined(const struct profile *profile, const char *name)
{
	struct annotation annotation = { 0 };

	for (uint32_t i = 0; i < profile->line_count; i++) {
		const struct prof_line *line = &profile->lines[i];
		uint32_t depth = depth_within(line, name);

		if (depth < line->inlined_count) {
			add_line(&annotation, line, depth);
			annotation.library = &profile->libraries[profile->functions[line->function].library];
		}
	}
	return sorted(annotation);
}
