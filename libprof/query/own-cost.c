#include "libprof/query/own-cost.h"

#include <string.h>

#include "libprof/util/numbers.h"

enum {
	MANY_ARCS = 10000, /* their counts no longer fit the caches */
};

struct own_time {
	uint64_t patching, waits, counting;
};

static const struct prof_library *library_of(const struct profile *profile, uint32_t context)
{
	return &profile->libraries[profile->functions[profile->contexts[context].function].library];
}

/* The loader calls soprof to patch, and the C library at its system calls. */
static struct own_time split_own_time(const struct profile *profile)
{
	struct own_time time = { 0 };

	for (uint32_t i = 0; i < profile->context_count; i++) {
		const struct prof_context *node = &profile->contexts[i];
		const struct prof_library *caller =
		        node->parent == PROF_NONE ? NULL : library_of(profile, node->parent);

		if (!(library_of(profile, i)->flags & SP_LIBRARY_RECORDER))
			continue;
		if (!caller || strncmp(caller->soname, "ld-", 3) == 0)
			u64_add(&time.patching, node->self_ns);
		else if (profile->has_waits &&
		         (caller->flags & (SP_LIBRARY_RUNTIME | SP_LIBRARY_CHOSEN)) == SP_LIBRARY_RUNTIME)
			u64_add(&time.waits, node->self_ns);
		else
			u64_add(&time.counting, node->self_ns);
	}
	return time;
}

static uint32_t foremost_library(const struct profile *profile, bool by_calls)
{
	uint32_t foremost = PROF_NONE;
	uint64_t most = 0;

	for (uint32_t i = 0; i < profile->library_count; i++) {
		const struct prof_library *library = &profile->libraries[i];
		uint64_t amount = by_calls ? library->calls : library->cpu_self_ns;

		if (library->flags & SP_LIBRARY_CHOSEN && (foremost == PROF_NONE || amount > most)) {
			foremost = i;
			most = amount;
		}
	}
	return foremost;
}

static struct saving saving_in_counting(const struct profile *profile)
{
	uint64_t hidden_calls = 0;
	uint32_t dominant = PROF_NONE;

	for (uint32_t i = 0; i < profile->function_count; i++) {
		const struct prof_function *function = &profile->functions[i];

		if (!(function->flags & SP_FUNCTION_EXPORTED))
			u64_add(&hidden_calls, function->calls);
		if (function->symbol && function->calls > profile->calls / 2)
			dominant = i;
	}
	if (profile->timing == SP_TIMING_EVERY)
		return (struct saving){ .kind = SAVE_TIMING };
	if (dominant != PROF_NONE)
		return (struct saving){ SAVE_FUNCTION, dominant };
	if (profile->scope == SP_SCOPE_ALL && hidden_calls > profile->calls / 2)
		return (struct saving){ .kind = SAVE_HIDDEN };
	if (!profile->callers_sampled && profile->arc_count >= MANY_ARCS)
		return (struct saving){ .kind = SAVE_CALLERS };
	return (struct saving){ SAVE_LIBRARY, foremost_library(profile, true) };
}

struct saving largest_saving(const struct profile *profile)
{
	struct own_time time = split_own_time(profile);
	uint32_t busiest = foremost_library(profile, false);

	if (busiest == PROF_NONE || time.waits > u64_max(time.patching, time.counting))
		return (struct saving){ .kind = SAVE_WAITS };
	return time.patching > time.counting ? (struct saving){ SAVE_PATCHING, busiest }
	                                     : saving_in_counting(profile);
}
