#include "libprof/query/selection.h"

#include <stdlib.h>
#include <string.h>

#include "libprof/query/pattern.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

enum {
	/* With fewer, one sample more or less reorders the rows, and timed calls rank them better. */
	SAMPLES_TO_RANK = 20
};

const char *const measure_names[PROF_MEASURES] = {
	[PROF_MEASURE_CPU] = "cpu",
	[PROF_MEASURE_BLOCKED] = "blocked",
	[PROF_MEASURE_WALL] = "wall",
};

const struct sort_column sort_columns[SORT_KEYS] = {
	[SORT_DEFAULT] = { "self", "self time" },
	[SORT_CPU_SELF] = { "cpu-self", "CPU time in their own code" },
	[SORT_CPU_CHARGED] = { "cpu-charged", "CPU time, with the runtime's charged to them" },
	[SORT_CPU_TOTAL] = { "cpu-total", "CPU time with all that they call" },
	[SORT_WALL_SELF] = { "wall-self", "wall time less their counted callees" },
	[SORT_WALL_TOTAL] = { "wall-total", "wall time with all that they call" },
	[SORT_WAITING] = { "waiting", "time spent waiting" },
	[SORT_BLOCKED_SELF] = { "blocked-self", "time blocked in the runtime's calls or their own" },
	[SORT_BLOCKED_TOTAL] = { "blocked-total", "time blocked with all that they call" },
	[SORT_CALLS] = { "calls", "calls" },
	[SORT_PER_CALL] = { "per-call", "wall time per call" },
	[SORT_MEDIAN] = { "median", "median call" },
	[SORT_P99] = { "p99", "99th percentile of their calls" },
	[SORT_LONGEST] = { "longest", "longest call" },
	[SORT_SAMPLES] = { "samples", "samples" },
	[SORT_NAME] = { "name", "name" },
	[SORT_LIBRARY] = { "library", "library" },
};

struct prof_time time_per_call(const struct prof_function *function)
{
	uint64_t calls = function->calls > function->self_calls ? function->calls - function->self_calls : 0;
	struct prof_time time = function->wall_total;

	/* In a cycle the outermost calls cannot be counted, so this is the mean of all. */
	if (function->wall_nested_ns && function->cycle != PROF_NONE) {
		calls = function->calls;
		time.ns = u64_sum(time.ns, function->wall_nested_ns);
	}
	if (calls == 0)
		return (struct prof_time){ 0 };
	time.ns /= calls;
	time.error_ns /= calls;
	return time;
}

uint64_t sort_value(const struct prof_function *function, enum sort_key key)
{
	switch (key) {
	case SORT_CPU_SELF:
		return function->cpu_self_ns;
	case SORT_CPU_CHARGED:
		return function->cpu_charged_ns;
	case SORT_BLOCKED_SELF:
		return function->blocked_self_ns;
	case SORT_BLOCKED_TOTAL:
		return function->blocked_total_ns;
	case SORT_CPU_TOTAL:
		return function->cpu_total_ns;
	case SORT_WALL_SELF:
		return function->wall_self.ns;
	case SORT_WALL_TOTAL:
		return function->wall_total.ns;
	case SORT_WAITING:
		return function->waiting_self.ns > function->waiting_self.error_ns ? function->waiting_self.ns
		                                                                   : 0;
	case SORT_CALLS:
		return function->calls;
	case SORT_PER_CALL:
		return time_per_call(function).ns;
	case SORT_MEDIAN:
		return function->durations.median_ns;
	case SORT_P99:
		return function->durations.p99_ns;
	case SORT_LONGEST:
		return function->durations.longest_ns;
	case SORT_SAMPLES:
		return function->samples;
	default:
		return 0;
	}
}

int descending(uint64_t a, uint64_t b)
{
	return (a < b) - (a > b);
}

bool function_is_active(const struct prof_function *function)
{
	return function->calls || function->cpu_total_ns || function->blocked_total_ns ||
	       function->wall_total.ns || function->callees.count;
}

bool function_waits(const struct prof_function *function)
{
	return sort_value(function, SORT_WAITING) > 0;
}

bool selection_admits(const struct selection *selection, uint32_t function)
{
	const struct profile *profile = selection->profile;

	return selection->named[function] &&
	       !(profile->interpreter_folded && profile->functions[function].interpreter) &&
	       profile->libraries[profile->functions[function].library].selected;
}

static uint64_t sum_of(const struct profile *profile, enum sort_key key)
{
	uint64_t sum = 0;

	for (uint32_t i = 0; i < profile->function_count; i++)
		sum += sort_value(&profile->functions[i], key);
	return sum;
}

static enum sort_key best_basis(const struct profile *profile)
{
	if (profile->samples < SAMPLES_TO_RANK && sum_of(profile, SORT_WALL_SELF) > 0)
		return SORT_WALL_SELF;
	return profile->cpu_ns > 0 ? SORT_CPU_SELF : SORT_CALLS;
}

static int compare_by(const struct profile *profile, const struct prof_function *a,
                      const struct prof_function *b, enum sort_key key)
{
	if (key == SORT_NAME)
		return strcmp(a->short_name, b->short_name);
	if (key == SORT_LIBRARY)
		return strcmp(profile->libraries[a->library].name, profile->libraries[b->library].name);
	return descending(sort_value(a, key), sort_value(b, key));
}

static int compare_functions(const void *left, const void *right, void *context)
{
	const struct selection *selection = context;
	const struct prof_function *a = &selection->profile->functions[*(const uint32_t *)left];
	const struct prof_function *b = &selection->profile->functions[*(const uint32_t *)right];
	const enum sort_key keys[] = { selection->sort, selection->basis, SORT_CPU_SELF, SORT_WALL_SELF,
		                       SORT_CALLS,      SORT_CPU_TOTAL,   SORT_NAME,     SORT_LIBRARY };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		int order = compare_by(selection->profile, a, b, keys[i]);
		if (order)
			return order;
	}
	return descending(b->address, a->address);
}

void selection_sort(const struct selection *selection, enum sort_key key, uint32_t *functions, uint32_t count)
{
	struct selection order = *selection;

	order.sort = key;
	qsort_r(functions, count, sizeof *functions, compare_functions, &order);
}

uint32_t *selection_ranked_by(const struct selection *selection, enum sort_key key,
                              bool (*test)(const struct prof_function *), uint32_t *count)
{
	uint32_t *chosen = prof_alloc(selection->matching, sizeof *chosen);

	*count = 0;
	for (uint32_t i = 0; i < selection->matching; i++) {
		if (test(&selection->profile->functions[selection->functions[i]]))
			chosen[(*count)++] = selection->functions[i];
	}
	if (!selection->sort_chosen && key != selection->sort)
		selection_sort(selection, key, chosen, *count);
	return chosen;
}

int compare_sums(const struct selection *selection, const struct prof_function *a,
                 const struct prof_function *b)
{
	const enum sort_key keys[] = { selection->sort, selection->basis, SORT_CALLS, SORT_CPU_TOTAL };
	int order = 0;

	for (size_t i = 0; selection->sort < SORT_NAME && order == 0 && i < ARRAY_SIZE(keys); i++)
		order = descending(sort_value(a, keys[i]), sort_value(b, keys[i]));
	return order;
}

static void match_names(struct selection *selection, const struct selection_rules *rules)
{
	const struct profile *profile = selection->profile;

	for (size_t i = 0; i < rules->focus.count; i++)
		pattern_mark(profile, rules->focus.at[i], selection->named);
	for (size_t i = 0; i < rules->ignore.count; i++)
		pattern_mark(profile, rules->ignore.at[i], selection->ignored);
	for (uint32_t i = 0; i < profile->function_count; i++)
		selection->named[i] = (selection->named[i] || !rules->focus.count) && !selection->ignored[i];
}

/* The column whose sum is the whole of which KEY's figures are parts. */
static enum sort_key self_key_of(enum sort_key key)
{
	if (key == SORT_WALL_TOTAL || key == SORT_WAITING)
		return SORT_WALL_SELF;
	if (key == SORT_BLOCKED_TOTAL)
		return SORT_BLOCKED_SELF;
	return key == SORT_CPU_TOTAL ? SORT_CPU_SELF : key;
}

/* --min-percent goes by the sorted column where that is a share of something. */
static void choose(struct selection *selection, double min_percent)
{
	const struct profile *profile = selection->profile;
	enum sort_key key = selection->sort <= SORT_CALLS ? selection->sort : selection->share;
	uint64_t whole = sum_of(profile, self_key_of(key));

	for (uint32_t i = 0; i < profile->function_count; i++) {
		const struct prof_function *function = &profile->functions[i];

		if (selection_admits(selection, i) &&
		    percent_of(sort_value(function, key), whole) >= min_percent)
			selection->functions[selection->matching++] = i;
	}
}

static void reverse(uint32_t *items, uint32_t count)
{
	for (uint32_t i = 0; i < count / 2; i++) {
		uint32_t item = items[i];

		items[i] = items[count - 1 - i];
		items[count - 1 - i] = item;
	}
}

/* Where the runtime has rows of its own, its time is in those. */
static bool runtime_is_hidden(const struct profile *profile)
{
	bool hidden = false;

	for (uint32_t i = 0; i < profile->library_count; i++) {
		if (!(profile->libraries[i].flags & SP_LIBRARY_RUNTIME))
			continue;
		if (profile->libraries[i].selected)
			return false;
		hidden = true;
	}
	return hidden && profile->has_stacks;
}

static enum sort_key share_key(const struct profile *profile, enum sort_key basis, enum sort_key sort)
{
	if (basis != SORT_CPU_SELF || sort == SORT_CPU_SELF)
		return basis;
	return sort == SORT_CPU_CHARGED || runtime_is_hidden(profile) ? SORT_CPU_CHARGED : basis;
}

static enum sort_key sort_key_for(const struct profile *profile, const struct selection_rules *rules,
                                  enum sort_key share)
{
	if (rules->sort == SORT_DEFAULT)
		return rules->measure == PROF_MEASURE_BLOCKED ? SORT_BLOCKED_SELF : share;
	return rules->sort == SORT_WAITING && profile->has_waits ? SORT_BLOCKED_SELF : rules->sort;
}

bool measure_check(const struct profile *profile, enum prof_measure measure, struct prof_error *err)
{
	if (measure != PROF_MEASURE_CPU && !profile->has_waits)
		return prof_fail(err, profile->path, "--measure=%s needs the stacks of waits, and %s",
		                 measure_names[measure], profile->no_waits_reason);
	if (measure == PROF_MEASURE_WALL && !profile->sample_period_ns)
		return prof_fail(err, profile->path,
		                 "--measure=wall needs CPU samples; record again without SOPROF_SAMPLE=0, or "
		                 "use --measure=blocked");
	return true;
}

struct selection *selection_new(const struct profile *profile, const struct selection_rules *rules)
{
	struct selection *selection = prof_alloc(1, sizeof *selection);
	enum sort_key basis = best_basis(profile), share = share_key(profile, basis, rules->sort);

	*selection = (struct selection){
		.profile = profile,
		.functions = prof_alloc(profile->function_count, sizeof(uint32_t)),
		.kept = prof_alloc(profile->function_count, sizeof(bool)),
		.named = prof_alloc(profile->function_count, sizeof(bool)),
		.ignored = prof_alloc(profile->function_count, sizeof(bool)),
		.sort_chosen = rules->sort != SORT_DEFAULT,
		.sort = sort_key_for(profile, rules, share),
		.share = share,
		.measure = rules->measure,
		.basis = basis,
		.whole = sum_of(profile, basis),
	};
	match_names(selection, rules);
	choose(selection, rules->min_percent);
	selection_sort(selection, selection->sort, selection->functions, selection->matching);
	if (rules->reverse)
		reverse(selection->functions, selection->matching);

	selection->count = rules->top && rules->top < selection->matching ? rules->top : selection->matching;
	selection->narrowed = selection->count < profile->function_count;
	for (uint32_t i = 0; i < selection->count; i++)
		selection->kept[selection->functions[i]] = true;
	return selection;
}

void selection_free(struct selection *selection)
{
	if (!selection)
		return;
	free(selection->functions);
	free(selection->kept);
	free(selection->named);
	free(selection->ignored);
	free(selection);
}

bool selection_has_arc(const struct selection *selection, const struct prof_arc *arc)
{
	return selection->kept[arc->caller] || selection->kept[arc->callee];
}
