/* What functions are called. One with no symbol is named after its place and its nearest named caller. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "libprof/derive/steps.h"
#include "libprof/elf/demangle.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

enum {
	CALLER_STEPS_MAX = 32,
};

struct prof_name names_of_symbol(struct profile *p, const char *symbol)
{
	struct demangled names = demangle(symbol);
	struct prof_name kept = { prof_intern(p, names.name), prof_intern(p, names.short_name),
		                  prof_intern(p, names.scope) };

	demangled_free(&names);
	return kept;
}

static void name_after_symbol(struct profile *p, struct prof_function *f)
{
	struct prof_name names = names_of_symbol(p, f->symbol);

	f->id = f->symbol;
	f->name = names.name;
	f->short_name = names.short_name;
	f->scope = names.scope;
	merged_names_find(p, f);
}

static void name_foreign(struct profile *p, struct prof_function *f)
{
	const char *dot = f->language == PROF_PYTHON ? strrchr(f->symbol, '.') : NULL;

	f->id = f->name = f->short_name = f->symbol;
	if (f->language == PROF_PYTHON && f->file)
		f->source_place =
		        prof_intern_format(p, "(%s:%" PRIu32 ")", prof_module_file(f->file), f->line);
	f->scope = pool_intern(&p->store->pool, f->symbol, dot ? (size_t)(dot - f->symbol) : 0);
}

/* To be under the code that starts every program says nothing. */
static bool is_landmark(const struct prof_function *f)
{
	return f->symbol && strncmp(f->symbol, "__libc_start_", strlen("__libc_start_")) != 0 &&
	       strcmp(f->symbol, "_start") != 0 && !(f->flags & (SP_FUNCTION_PLT | SP_FUNCTION_UNBOUNDED));
}

/* For each nameless function, the nearest named caller under which it used the most CPU time. */
static void find_sampled_landmarks(const struct profile *p, uint32_t *landmarks)
{
	AUTO_FREE uint32_t *nearest = prof_alloc(p->context_count, sizeof *nearest);
	AUTO_FREE uint64_t *sums = prof_alloc(p->context_count, sizeof *sums);
	AUTO_FREE uint64_t *highest = prof_alloc(p->function_count, sizeof *highest);
	struct index_map first_node = { 0 };

	for (uint32_t i = 0; i < p->context_count; i++) {
		const struct prof_context *node = &p->contexts[i];
		uint32_t above = node->parent == PROF_NONE ? PROF_NONE : nearest[node->parent];

		nearest[i] = is_landmark(&p->functions[node->function]) ? node->function : above;
		if (nearest[i] != above || above == PROF_NONE)
			continue;

		uint64_t *sum = &sums[index_map_intern(&first_node, node->function, above, i)];

		u64_add(sum, node->total_ns);
		if (*sum > highest[node->function]) {
			highest[node->function] = *sum;
			landmarks[node->function] = above;
		}
	}
	index_map_free(&first_node);
}

/* By function: the other function that called it most often, a named one if there is any. */
static uint32_t *find_main_callers(const struct profile *p)
{
	uint32_t *callers = prof_alloc(p->function_count, sizeof *callers);

	for (uint32_t i = 0; i < p->function_count; i++) {
		const struct prof_indexes *arcs = &p->functions[i].callers;
		uint64_t most = 0;
		bool named = false;

		callers[i] = PROF_NONE;
		for (uint32_t k = 0; k < arcs->count; k++) {
			const struct prof_arc *arc = &p->arcs[arcs->at[k]];
			bool landmark = is_landmark(&p->functions[arc->caller]);

			if (arc->caller == i || (landmark == named ? arc->calls <= most : named))
				continue;
			callers[i] = arc->caller;
			most = arc->calls;
			named = landmark;
		}
	}
	return callers;
}

static uint32_t climb_to_landmark(const struct profile *p, const uint32_t *callers, uint32_t function)
{
	for (int step = 0; step < CALLER_STEPS_MAX && function != PROF_NONE; step++) {
		if (is_landmark(&p->functions[function]))
			return function;
		function = callers[function];
	}
	return PROF_NONE;
}

static void name_after_place(struct profile *p, struct prof_function *f, uint32_t landmark)
{
	const struct prof_library *library = &p->libraries[f->library];

	f->id = f->name = prof_intern_format(p, "%s+0x%" PRIx64, library->name, f->address);
	if (library->flags & SP_LIBRARY_ANONYMOUS)
		f->name = library->name;
	else if (f->flags & SP_FUNCTION_UNBOUNDED)
		f->name = prof_intern_format(p, "%s (code without symbols or unwind data)", library->name);
	else if (f->flags & SP_FUNCTION_PLT)
		f->name = prof_intern_format(p, "%s (PLT)", f->id);
	else if (landmark != PROF_NONE)
		f->name = prof_intern_format(p, "%s (under %s)", f->id, p->functions[landmark].short_name);
	f->short_name = f->name;
	f->scope = "";
}

void names_finish(struct profile *p)
{
	AUTO_FREE uint32_t *landmarks = prof_alloc(p->function_count, sizeof *landmarks);
	AUTO_FREE uint32_t *callers = find_main_callers(p);

	for (uint32_t i = 0; i < p->function_count; i++) {
		landmarks[i] = PROF_NONE;
		if (p->functions[i].language != PROF_NATIVE)
			name_foreign(p, &p->functions[i]);
		else if (p->functions[i].symbol)
			name_after_symbol(p, &p->functions[i]);
	}
	find_sampled_landmarks(p, landmarks);
	for (uint32_t i = 0; i < p->function_count; i++)
		if (!p->functions[i].symbol)
			name_after_place(p, &p->functions[i],
			                 landmarks[i] != PROF_NONE ? landmarks[i]
			                                           : climb_to_landmark(p, callers, i));
}
