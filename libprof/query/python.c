#include "libprof/query/python.h"

#include <stdlib.h>

#include "libprof/query/pattern.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

uint64_t python_whole_ns(const struct profile *profile, enum prof_measure measure)
{
	uint64_t whole = 0;

	for (uint32_t i = 0; i < profile->context_count; i++)
		u64_add(&whole, prof_context_self(&profile->contexts[i], measure));
	return whole;
}

static int compare_lines(const void *left, const void *right, void *context)
{
	const struct selection *selection = context;
	const struct prof_python_line *a = &selection->profile->python_lines[*(const uint32_t *)left],
	                              *b = &selection->profile->python_lines[*(const uint32_t *)right];
	enum prof_measure measure = selection->measure;
	int order = descending(a->charged_ns[measure], b->charged_ns[measure]);

	if (!order)
		order = descending(a->total_ns[measure], b->total_ns[measure]);
	return order ? order : (a > b) - (a < b);
}

uint32_t *python_lines_ranked(const struct selection *selection, double min_percent, uint32_t *count)
{
	const struct profile *profile = selection->profile;
	uint32_t *order = prof_alloc(profile->python_line_count, sizeof *order);
	uint64_t whole = python_whole_ns(profile, selection->measure);

	*count = 0;
	for (uint32_t i = 0; i < profile->python_line_count; i++) {
		const struct prof_python_line *line = &profile->python_lines[i];

		if (selection_admits(selection, line->function) && line->total_ns[selection->measure] &&
		    percent_of(line->charged_ns[selection->measure], whole) >= min_percent)
			order[(*count)++] = i;
	}
	qsort_r(order, *count, sizeof *order, compare_lines, (void *)selection);
	return order;
}

static bool is_users(const struct prof_function *function)
{
	return function->language == PROF_PYTHON && !function->installed;
}

uint32_t python_user_of(const struct profile *profile, uint32_t context)
{
	for (uint32_t at = context; profile->has_python && at != PROF_NONE; at = profile->contexts[at].parent)
		if (is_users(&profile->functions[profile->contexts[at].function]))
			return profile->contexts[at].function;
	return PROF_NONE;
}

static int compare_callers(const void *left, const void *right)
{
	const struct python_caller *a = left, *b = right;
	int order = descending(a->cpu_ns, b->cpu_ns) ?: descending(a->blocked_ns, b->blocked_ns);

	return order ? order : u64_compare(a->function, b->function);
}

/* What a context takes over from its parent. */
struct lineage {
	uint32_t python; /* the function that answers for a call made here */
	uint32_t caller; /* the one that answered for the innermost admitted frame */
	bool admitted;   /* there is such a frame */
};

static struct lineage descend(const struct selection *selection, struct lineage above, uint32_t index)
{
	const struct profile *profile = selection->profile;
	const struct prof_function *function = &profile->functions[index];

	if (function->language == PROF_PYTHON && function->file) {
		if (is_users(function) || above.python == PROF_NONE ||
		    !is_users(&profile->functions[above.python]))
			above.python = index;
	} else if (!(profile->libraries[function->library].flags & SP_LIBRARY_PYTHON) &&
	           selection_admits(selection, index)) {
		above.caller = above.python;
		above.admitted = true;
	}
	return above;
}

struct python_callers python_callers_find(const struct selection *selection)
{
	const struct profile *profile = selection->profile;
	const struct lineage none = { PROF_NONE, PROF_NONE, false };
	AUTO_FREE struct lineage *lineages = prof_alloc(profile->context_count, sizeof *lineages);
	struct python_callers callers = { .at = prof_alloc(profile->function_count, sizeof *callers.at) };

	for (uint32_t i = 0; i < profile->context_count; i++) {
		const struct prof_context *node = &profile->contexts[i];

		lineages[i] = descend(selection, node->parent == PROF_NONE ? none : lineages[node->parent],
		                      node->function);
		u64_add(&callers.cpu_ns, lineages[i].admitted ? node->self_ns : 0);
		if (lineages[i].caller == PROF_NONE)
			continue;
		u64_add(&callers.at[lineages[i].caller].cpu_ns, node->self_ns);
		u64_add(&callers.at[lineages[i].caller].blocked_ns, node->blocked_self_ns);
	}
	for (uint32_t i = 0; i < profile->function_count; i++) {
		callers.at[i].function = i;
		if (callers.at[i].cpu_ns || callers.at[i].blocked_ns)
			callers.at[callers.count++] = callers.at[i];
	}
	qsort(callers.at, callers.count, sizeof *callers.at, compare_callers);
	return callers;
}

bool interpreter_is_selected(const struct profile *profile)
{
	for (uint32_t i = 0; i < profile->library_count; i++)
		if (profile->libraries[i].selected && profile->libraries[i].flags & SP_LIBRARY_INTERPRETER)
			return true;
	return false;
}

static bool matches_only_interpreter(const struct profile *profile, const char *pattern)
{
	AUTO_FREE bool *matches = prof_alloc(profile->function_count, sizeof *matches);
	uint32_t count = pattern_mark(profile, pattern, matches);

	for (uint32_t i = 0; i < profile->function_count; i++)
		if (matches[i] && !profile->functions[i].interpreter)
			return false;
	return count > 0;
}

bool interpreter_is_named(const struct profile *profile, struct prof_strings patterns)
{
	for (size_t i = 0; i < patterns.count; i++)
		if (matches_only_interpreter(profile, patterns.at[i]))
			return true;
	return false;
}
