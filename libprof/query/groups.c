#include "libprof/query/groups.h"

#include <stdlib.h>
#include <string.h>

#include "libprof/elf/demangle.h"
#include "libprof/util/memory.h"

const char *const grouping_names[GROUPINGS] = {
	[GROUP_BY_LIBRARY] = "library",
	[GROUP_BY_CLASS] = "class",
	[GROUP_BY_NAMESPACE] = "namespace",
};

struct member {
	char *group_name;
	uint32_t function;
};

static char *scope_group(const char *scope, const char *library, enum grouping grouping)
{
	const char *inner = strstr(scope, "::");

	if (grouping == GROUP_BY_LIBRARY)
		return prof_format("%s", library);
	if (!*scope)
		return prof_format("(no %s, in %s)", grouping_names[grouping], library);
	if (grouping == GROUP_BY_NAMESPACE && inner)
		return prof_format("%.*s", (int)(inner - scope), scope);
	return prof_format("%s", scope);
}

/* Code that several classes share is a group of its own: "A or B". */
static char *group_name(const struct profile *profile, const struct prof_function *function,
                        enum grouping grouping)
{
	const char *library = profile->libraries[function->library].name;

	if (!function->symbol && grouping != GROUP_BY_LIBRARY)
		return prof_format("(no symbol, in %s)", library);
	if (!function->merged_count)
		return scope_group(function->scope, library, grouping);

	AUTO_FREE char **names = prof_alloc(function->merged_count, sizeof *names);

	for (uint32_t i = 0; i < function->merged_count; i++)
		names[i] = scope_group(function->merged[i].scope, library, grouping);

	char *joined = prof_join_names((const char *const *)names, function->merged_count, false);

	for (uint32_t i = 0; i < function->merged_count; i++)
		free(names[i]);
	return joined;
}

static int compare_members(const void *left, const void *right)
{
	return strcmp(((const struct member *)left)->group_name, ((const struct member *)right)->group_name);
}

static bool has_calls_of_its_own(const struct prof_function *function)
{
	return function->calls || !((function->flags & SP_FUNCTION_PLT) ||
	                            (function->symbol && symbol_is_part(function->symbol)));
}

static void add_function(struct group *group, const struct prof_function *function)
{
	struct prof_function *sum = &group->sum;

	/* The total is exact only if every part is. */
	if (has_calls_of_its_own(function))
		sum->counted = !group->callable++ || sum->counted == function->counted ? function->counted
		                                                                       : PROF_COUNTED_PARTIAL;
	group->functions++;
	sum->calls += function->calls;
	sum->samples += function->samples;
	sum->cpu_self_ns += function->cpu_self_ns;
	sum->cpu_charged_ns += function->cpu_charged_ns;
	sum->blocked_self_ns += function->blocked_self_ns;
	prof_time_add(&sum->wall_self, function->wall_self);
}

static int compare_name(const void *name, const void *group)
{
	return strcmp(name, ((const struct group *)group)->name);
}

/* GROUPS are in the order of their names. */
static void mark_partial(struct groups *groups, const char *scope, const char *library,
                         enum grouping grouping)
{
	AUTO_FREE char *name = scope_group(scope, library, grouping);
	struct group *group = bsearch(name, groups->at, groups->count, sizeof *group, compare_name);

	if (group && group->sum.counted == PROF_COUNTED_EXACT)
		group->sum.counted = PROF_COUNTED_PARTIAL;
}

/* A group may have calls that none of its rows shows: of functions that were neither watched nor sampled, and
 * of those that were merged with another group's. */
static void mark_unseen_calls(const struct selection *selection, const uint32_t *group_of,
                              struct groups *groups, enum grouping grouping)
{
	const struct profile *profile = selection->profile;

	for (uint32_t i = 0; i < profile->function_count; i++) {
		const struct prof_function *f = &profile->functions[i];
		const char *library = profile->libraries[f->library].name;

		if (f->symbol && f->counted != PROF_COUNTED_EXACT && has_calls_of_its_own(f) &&
		    selection_admits(selection, i))
			mark_partial(groups, f->scope, library, grouping);
		for (uint32_t k = 0; k < f->merged_count && group_of[i] != PROF_NONE; k++) {
			AUTO_FREE char *name = scope_group(f->merged[k].scope, library, grouping);

			if (strcmp(name, groups->at[group_of[i]].name) != 0)
				mark_partial(groups, f->merged[k].scope, library, grouping);
		}
	}
	FOR_EACH (const struct prof_library, library, profile->libraries, profile->library_count) {
		for (uint32_t i = 0; library->selected && i < library->unwatched_count; i++) {
			struct demangled names = demangle(library->unwatched_symbols[i]);

			mark_partial(groups, names.scope, library->name, grouping);
			demangled_free(&names);
		}
	}
}

/* Walks the context tree, knowing for each group how many of its functions are on the stack. */
static void add_cpu_totals(const struct profile *profile, const uint32_t *group_of, struct groups *groups)
{
	AUTO_FREE uint32_t *active = prof_alloc(groups->count, sizeof *active);
	bool entering = true;

	for (uint32_t at = profile->context_count ? profile->first_context : PROF_NONE; at != PROF_NONE;) {
		const struct prof_context *node = &profile->contexts[at];
		uint32_t group = group_of[node->function];

		if (entering && group != PROF_NONE && active[group]++ == 0)
			groups->at[group].sum.cpu_total_ns += node->total_ns;
		if (entering && node->first_child != PROF_NONE) {
			at = node->first_child;
			continue;
		}
		if (group != PROF_NONE)
			active[group]--;
		entering = node->next_sibling != PROF_NONE;
		at = entering ? node->next_sibling : node->parent;
	}
}

static int compare_groups(const void *left, const void *right, void *context)
{
	const struct group *a = left, *b = right;
	int order = compare_sums(context, &a->sum, &b->sum);

	return order ? order : strcmp(a->name, b->name);
}

struct groups groups_make(const struct selection *selection, enum grouping grouping)
{
	const struct profile *profile = selection->profile;
	AUTO_FREE struct member *members = prof_alloc(profile->function_count, sizeof *members);
	AUTO_FREE uint32_t *group_of = prof_alloc(profile->function_count, sizeof *group_of);
	struct groups groups = { .at = prof_alloc(profile->function_count, sizeof *groups.at) };
	size_t count = 0;

	for (uint32_t i = 0; i < profile->function_count; i++) {
		group_of[i] = PROF_NONE;
		if (selection_admits(selection, i) && function_is_active(&profile->functions[i]))
			members[count++] =
			        (struct member){ group_name(profile, &profile->functions[i], grouping), i };
	}
	qsort(members, count, sizeof *members, compare_members);
	FOR_EACH (const struct member, member, members, count) {
		if (groups.count && strcmp(groups.at[groups.count - 1].name, member->group_name) == 0)
			free(member->group_name);
		else
			groups.at[groups.count++].name = member->group_name;
		group_of[member->function] = groups.count - 1;
		add_function(&groups.at[groups.count - 1], &profile->functions[member->function]);
	}
	FOR_EACH (struct group, group, groups.at, groups.count)
		group->sum.wall_self = prof_time_within(group->sum.wall_self, profile->thread_time_ns);
	mark_unseen_calls(selection, group_of, &groups, grouping);
	add_cpu_totals(profile, group_of, &groups);
	qsort_r(groups.at, groups.count, sizeof *groups.at, compare_groups, (void *)selection);
	return groups;
}

void groups_free(struct groups *groups)
{
	for (uint32_t i = 0; i < groups->count; i++)
		free(groups->at[i].name);
	free(groups->at);
}

struct prof_function library_sum(const struct prof_library *library)
{
	return (struct prof_function){
		.calls = library->calls,
		.counted = library->flags & SP_LIBRARY_CHOSEN ? PROF_COUNTED_EXACT : PROF_COUNTED_NONE,
		.cpu_self_ns = library->cpu_self_ns,
		.cpu_charged_ns = library->cpu_charged_ns,
		.cpu_total_ns = library->cpu_total_ns,
		.blocked_self_ns = library->blocked_self_ns,
		.blocked_total_ns = library->blocked_total_ns,
		.wall_self = library->wall_self,
	};
}

uint64_t library_weight(const struct selection *selection, const struct prof_library *library)
{
	struct prof_function sum = library_sum(library);

	return sort_value(&sum, selection->share);
}

static int compare_libraries(const void *left, const void *right, void *context)
{
	const struct selection *selection = context;
	const struct prof_library *a = &selection->profile->libraries[*(const uint32_t *)left];
	const struct prof_library *b = &selection->profile->libraries[*(const uint32_t *)right];
	struct prof_function a_sum = library_sum(a), b_sum = library_sum(b);
	int order = compare_sums(selection, &a_sum, &b_sum);

	return order ? order : strcmp(a->name, b->name);
}

uint32_t *libraries_ranked(const struct selection *selection, uint32_t *count)
{
	const struct profile *profile = selection->profile;
	uint32_t *order = prof_alloc(profile->library_count, sizeof *order);

	*count = 0;
	for (uint32_t i = 0; i < profile->library_count; i++) {
		const struct prof_library *library = &profile->libraries[i];

		if (library->selected &&
		    (library->calls || library->cpu_total_ns || library->blocked_total_ns))
			order[(*count)++] = i;
	}
	qsort_r(order, *count, sizeof *order, compare_libraries, (void *)selection);
	return order;
}
