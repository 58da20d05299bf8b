/* Wall times. The estimates for a function and its callees are made independently, and may contradict each
 * other. The one with the larger error then gives way. */
#include "libprof/derive/wall.h"

#include <math.h>

#include "libprof/derive/stack-time.h"
#include "libprof/derive/steps.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

static double unclamped_self(const struct call_times *times)
{
	const struct estimate *total = &times->total;
	/* Calls that were never timed are taken to divide like the rest. */
	double stretch = 1 + fmax(total->untimed, 0) / fmax(total->covered, 1);

	return (fmax(total->ns, 0) + times->recursive_ns - times->children.ns) * stretch;
}

static struct prof_time self_of_timed_calls(const struct call_times *times, struct prof_time total)
{
	if (!total.known)
		return total;

	struct prof_time children = estimate_time(&times->children);
	double measured = fmax(times->total.ns, 0);
	/* The file has no error for recursive calls: take them to be as well known as the outer ones. */
	double levels = 1 + fabs(times->recursive_ns) / fmax(measured, 1);
	double error = (double)total.error_ns * levels + (double)children.error_ns;

	return (struct prof_time){
		.ns = u64_min(u64_round(unclamped_self(times)), total.ns),
		.error_ns = u64_min(u64_round(error), u64_sum(total.ns, total.error_ns)),
		.known = true,
		.estimated = total.estimated || children.estimated,
	};
}

static unsigned traits_of(const struct prof_function *f, bool recurs)
{
	return (f->flags & SP_FUNCTION_TAIL_CALLS ? STACKS_MAY_MISS : 0) |
	       (recurs || f->cycle != PROF_NONE ? CALLS_MAY_NEST : 0);
}

/* Narrowing an estimate to MOST_NS lowers it, but not below the time that was measured to be blocked. */
static struct prof_time within(struct prof_time time, const struct stack_time *stacks, uint64_t most_ns)
{
	uint64_t least_ns = u64_min(u64_min(u64_round(stacks->blocked_ns), time.ns), most_ns);

	time = prof_time_within(time, most_ns);
	if (time.ns < least_ns) {
		time.ns = least_ns;
		time.error_ns = most_ns - least_ns;
	}
	return time;
}

struct prof_time wall_total(const struct prof_function *f, const struct call_times *times)
{
	struct prof_time time = estimate_time(&times->total);

	if (times->has_stacks && !estimate_is_complete(&times->total))
		time = time_from_stacks(&times->stack_total, time, times->total.timed_ns,
		                        traits_of(f, times->recursive_ns >= 1));
	return within(time, &times->stack_total, times->life_ns);
}

struct prof_time wall_of_arc(const struct profile *p, const struct prof_arc *arc, const struct arc_sums *sums)
{
	struct prof_time time = estimate_time(&sums->time);

	if (!sums->has_stacks || estimate_is_complete(&sums->time))
		return time;
	return time_from_stacks(&sums->stacks, time, sums->time.timed_ns,
	                        traits_of(&p->functions[arc->callee], false) |
	                                (arc->tail_call ? STACKS_MAY_MISS : 0));
}

static bool self_is_from_timed_calls(const struct call_times *times)
{
	return !times->has_stacks || (estimate_is_complete(&times->total) &&
	                              estimate_is_complete(&times->children) && !times->above_untimed);
}

struct prof_time wall_self(const struct prof_function *f, const struct call_times *times,
                           struct prof_time total)
{
	if (self_is_from_timed_calls(times))
		return self_of_timed_calls(times, total);

	bool missed = stacks_missed(&times->stack_total, total);
	struct prof_time self =
	        time_from_stacks(&times->stack_self, self_of_timed_calls(times, estimate_time(&times->total)),
	                         0, traits_of(f, false) & ~(missed ? 0 : STACKS_MAY_MISS));

	self = within(self, &times->stack_self, u64_sum(total.ns, total.error_ns));
	self.error_ns += u64_sub(self.ns, total.ns);
	self.ns = u64_min(self.ns, total.ns);
	return self;
}

/* Whether all that F calls lies inside its total, once. */
static bool holds_its_callees(const struct profile *p, uint32_t function)
{
	const struct prof_function *f = &p->functions[function];

	return f->counted == PROF_COUNTED_EXACT && f->wall_total.known;
}

/* With recursion, or after a tail call, the time of one arc may lie inside that of another. */
static bool adds_up(const struct profile *p, const struct prof_arc *arc)
{
	return !arc->tail_call && p->functions[arc->caller].cycle == PROF_NONE &&
	       p->store->function_sums[arc->caller].times.recursive_ns < 1;
}

static struct prof_time sum_of_callees(const struct profile *p, const struct prof_function *f)
{
	struct prof_time sum = { 0 };

	for (uint32_t i = 0; i < f->callees.count; i++)
		if (adds_up(p, &p->arcs[f->callees.at[i]]))
			prof_time_add(&sum, p->arcs[f->callees.at[i]].wall);
	return sum;
}

/* A change beyond a time's own error shows that the error was too small. */
static void move_time(struct prof_time *time, uint64_t ns)
{
	uint64_t change = ns > time->ns ? ns - time->ns : time->ns - ns;

	time->estimated |= change > time->error_ns && change > time->ns / 100;
	time->error_ns = u64_max(time->error_ns, change);
	time->ns = ns;
}

static void raise_to_callees(struct profile *p, struct prof_function *f)
{
	struct prof_time callees = sum_of_callees(p, f);
	uint64_t old_ns = f->wall_total.ns, excess = u64_sub(callees.ns, old_ns);
	uint64_t their_part =
	        u64_share(excess, callees.error_ns, u64_sum(callees.error_ns, f->wall_total.error_ns));
	uint64_t rise = u64_sub(excess, u64_min(their_part, callees.error_ns));

	if (!rise)
		return;
	move_time(&f->wall_total, old_ns + rise);
	for (uint32_t i = 0; i < f->callers.count; i++) {
		struct prof_time *wall = &p->arcs[f->callers.at[i]].wall;

		if (wall->ns)
			move_time(wall, u64_sum(wall->ns, u64_share(rise, wall->ns, old_ns)));
	}
}

static void lower_arc(struct profile *p, struct prof_arc *arc, uint64_t cut)
{
	struct prof_time *total = &p->functions[arc->callee].wall_total;

	move_time(&arc->wall, arc->wall.ns - cut);
	move_time(total, u64_sub(total->ns, cut));
}

static void lower_callees(struct profile *p, const struct prof_function *f)
{
	struct prof_time callees = sum_of_callees(p, f);
	uint64_t excess = u64_sub(callees.ns, f->wall_total.ns), left = excess;

	/* First in proportion to the errors; then whatever remains, from wherever there is time. */
	for (int pass = 0; pass < 2; pass++) {
		for (uint32_t i = 0; left && i < f->callees.count; i++) {
			struct prof_arc *arc = &p->arcs[f->callees.at[i]];
			uint64_t cut =
			        pass ? left
			             : u64_min(left, u64_share(excess, arc->wall.error_ns, callees.error_ns));

			if (!adds_up(p, arc))
				continue;
			cut = u64_min(cut, arc->wall.ns);
			lower_arc(p, arc, cut);
			left -= cut;
		}
	}
}

static bool is_measured(const struct profile *p, const struct prof_arc *arc)
{
	return estimate_is_complete(&p->store->arc_sums[arc - p->arcs].time);
}

/* Stacks agree with each other, so a time from them is too low only where few samples met callees that were
 * timed. */
static void raise_to_timed_callees(struct profile *p, struct prof_function *f)
{
	uint64_t least_ns = 0, old_ns = f->wall_total.ns;

	for (uint32_t i = 0; i < f->callees.count; i++) {
		const struct prof_arc *arc = &p->arcs[f->callees.at[i]];

		if (adds_up(p, arc))
			u64_add(&least_ns,
			        u64_sub(arc->wall.ns, is_measured(p, arc) ? 0 : arc->wall.error_ns));
	}
	f->wall_total.ns = u64_max(old_ns, least_ns);
	for (uint32_t i = 0; f->wall_total.ns > old_ns && i < f->callers.count; i++) {
		struct prof_arc *arc = &p->arcs[f->callers.at[i]];

		if (arc->calls && !is_measured(p, arc))
			u64_add(&arc->wall.ns,
			        u64_share(f->wall_total.ns - old_ns, old_ns ? arc->wall.ns : arc->calls,
			                  old_ns ?: f->calls));
	}
}

/* What mostly differs is when the thread had a core, and the samples are as good as before: errors shrink
 * too. */
static void shrink(struct prof_time *time, uint64_t cut_ns)
{
	uint64_t ns = u64_sub(time->ns, cut_ns);

	time->error_ns =
	        time->error_ns < time->ns / 2 ? u64_share(time->error_ns, ns, time->ns) : time->error_ns;
	time->ns = ns;
}

/* The part of ARC's time that was not measured; with BEYOND_STACKS, only what its stacks do not bear out. */
static uint64_t unmeasured_ns(const struct profile *p, const struct prof_arc *arc, bool beyond_stacks)
{
	const struct arc_sums *sums = &p->store->arc_sums[arc - p->arcs];
	double firm_ns = fmax(sums->time.timed_ns, beyond_stacks ? sums->stacks.ns : sums->stacks.blocked_ns);

	return adds_up(p, arc) && !is_measured(p, arc) ? u64_sub(arc->wall.ns, u64_round(firm_ns)) : 0;
}

/* Only the estimated part of the callees' time gives way. */
static void shrink_callees(struct profile *p, const struct prof_function *f, bool beyond_stacks)
{
	uint64_t excess = u64_sub(sum_of_callees(p, f).ns, f->wall_total.ns), all = 0;

	for (uint32_t i = 0; excess && i < f->callees.count; i++)
		u64_add(&all, unmeasured_ns(p, &p->arcs[f->callees.at[i]], beyond_stacks));
	for (uint32_t i = 0; all && i < f->callees.count; i++) {
		struct prof_arc *arc = &p->arcs[f->callees.at[i]];
		const struct call_times *times = &p->store->function_sums[arc->callee].times;
		struct prof_time *total = &p->functions[arc->callee].wall_total;
		uint64_t cut = u64_share(u64_min(excess, all), unmeasured_ns(p, arc, beyond_stacks), all);

		shrink(&arc->wall, cut);
		shrink(total,
		       u64_min(cut, u64_sub(total->ns, u64_round(fmax(times->total.timed_ns,
		                                                      times->stack_total.blocked_ns)))));
	}
}

static void reconcile(struct profile *p, const uint32_t *callees_first)
{
	for (uint32_t i = 0; i < p->function_count; i++) {
		const struct call_times *times = &p->store->function_sums[callees_first[i]].times;

		if (!holds_its_callees(p, callees_first[i]))
			continue;
		if (!times->has_stacks)
			raise_to_callees(p, &p->functions[callees_first[i]]);
		else if (!estimate_is_complete(&times->total))
			raise_to_timed_callees(p, &p->functions[callees_first[i]]);
	}
	for (uint32_t i = p->function_count; i-- > 0;) {
		if (!holds_its_callees(p, callees_first[i]))
			continue;
		if (p->store->function_sums[callees_first[i]].times.has_stacks) {
			shrink_callees(p, &p->functions[callees_first[i]], true);
			shrink_callees(p, &p->functions[callees_first[i]], false);
		} else {
			lower_callees(p, &p->functions[callees_first[i]]);
		}
	}
}

static void set_self_time(struct profile *p, uint32_t function)
{
	struct prof_function *f = &p->functions[function];
	const struct call_times *times = &p->store->function_sums[function].times;

	f->wall_self = wall_self(f, times, f->wall_total);
	if (holds_its_callees(p, function) && self_is_from_timed_calls(times))
		f->wall_self.ns =
		        u64_min(f->wall_self.ns, u64_sub(f->wall_total.ns, sum_of_callees(p, f).ns));
}

static uint64_t leeway_of(const struct prof_function *f)
{
	return f->wall_self.estimated ? u64_min(f->wall_self.ns, f->wall_self.error_ns) : 0;
}

/* Before they are clamped at 0, the self times of timed calls add up to the time of the outermost calls.
 * Returns what clamping added. */
static double clamped_ns(const struct profile *p)
{
	double excess = 0;

	for (uint32_t i = 0; i < p->function_count; i++) {
		const struct call_times *times = &p->store->function_sums[i].times;

		if (p->functions[i].wall_self.known && self_is_from_timed_calls(times))
			excess += (double)p->functions[i].wall_self.ns - unclamped_self(times);
	}
	return excess;
}

/* Takes that out of the self times, within their errors, and whatever else would make them outlast the run.
 */
static void trim_self_times(struct profile *p)
{
	uint64_t leeway = 0, sum = 0;

	for (uint32_t i = 0; i < p->function_count; i++) {
		u64_add(&leeway, leeway_of(&p->functions[i]));
		u64_add(&sum, p->functions[i].wall_self.ns);
	}

	uint64_t excess = u64_max(u64_round(clamped_ns(p)), u64_sub(sum, p->thread_time_ns));

	for (uint32_t i = 0; i < p->function_count; i++) {
		struct prof_function *f = &p->functions[i];

		f->wall_self.ns -= u64_min(leeway_of(f), u64_share(excess, leeway_of(f), leeway));
	}
}

/* The errors of thousands of small functions would add up to more than the run, where their samples together
 * tell the sum well. */
static void sum_libraries(struct profile *p)
{
	AUTO_FREE struct stack_time *stacks = prof_alloc(p->library_count, sizeof *stacks);
	AUTO_FREE bool *from_stacks = prof_alloc(p->library_count, sizeof *from_stacks);

	for (uint32_t i = 0; i < p->function_count; i++) {
		const struct call_times *times = &p->store->function_sums[i].times;
		uint32_t library = p->functions[i].library;

		prof_time_add(&p->libraries[library].wall_self, p->functions[i].wall_self);
		stack_time_add(&stacks[library], &times->stack_self);
		from_stacks[library] |= !self_is_from_timed_calls(times);
	}
	for (uint32_t i = 0; i < p->library_count; i++) {
		struct prof_time *sum = &p->libraries[i].wall_self;
		struct prof_time sampled = time_from_stacks(&stacks[i], (struct prof_time){ 0 }, 0, 0);
		uint64_t distance = u64_max(u64_sub(sum->ns, sampled.ns), u64_sub(sampled.ns, sum->ns));

		if (from_stacks[i] && sampled.known)
			sum->error_ns = u64_min(sum->error_ns, u64_sum(sampled.error_ns, distance));
		sum->error_ns = u64_min(sum->error_ns, u64_sub(p->thread_time_ns, sum->ns));
	}
}

/* After reconciling. */
static void limit_totals(struct profile *p)
{
	for (uint32_t i = 0; i < p->function_count; i++) {
		const struct call_times *times = &p->store->function_sums[i].times;

		p->functions[i].wall_total =
		        within(p->functions[i].wall_total, &times->stack_total, times->life_ns);
	}
	for (uint32_t i = 0; i < p->arc_count; i++) {
		struct prof_time *wall = &p->arcs[i].wall;
		const struct prof_time *whole = &p->functions[p->arcs[i].callee].wall_total;

		if (!p->store->arc_sums[i].has_stacks) {
			*wall = prof_time_within(*wall, p->thread_time_ns);
			continue;
		}
		*wall = within(*wall, &p->store->arc_sums[i].stacks, u64_sum(whole->ns, whole->error_ns));
		wall->error_ns += u64_sub(wall->ns, whole->ns);
		wall->ns = u64_min(wall->ns, whole->ns);
	}
}

static struct prof_time waiting_of(const struct profile *p, struct prof_time wall, uint64_t cpu_ns)
{
	/* A stack that was cut short may have had the function in it. */
	uint64_t cpu_error_ns = u64_sum(prof_cpu_error_ns(p, cpu_ns), p->cpu_cut_ns);

	if (!wall.known)
		return wall;

	uint64_t ns = u64_sub(wall.ns, cpu_ns);

	return (struct prof_time){
		ns, u64_min(u64_sum(wall.error_ns, cpu_error_ns), u64_sub(p->thread_time_ns, ns)), true, true
	};
}

/* By function: the CPU time for which it was the innermost timed function, without soprof's own. */
static uint64_t *cpu_of_self_times(const struct profile *p)
{
	uint64_t *ns = prof_alloc(p->function_count, sizeof *ns);
	AUTO_FREE uint32_t *owners = prof_alloc(p->context_count, sizeof *owners);

	for (uint32_t i = 0; i < p->context_count; i++) {
		const struct prof_context *node = &p->contexts[i];

		if (p->functions[node->function].wall_total.known)
			owners[i] = node->function;
		else
			owners[i] = node->parent == PROF_NONE ? PROF_NONE : owners[node->parent];
		if (owners[i] != PROF_NONE && !prof_in_recorder(p, node->function))
			u64_add(&ns[owners[i]], node->self_ns);
	}
	return ns;
}

static void set_waiting_times(struct profile *p)
{
	AUTO_FREE uint64_t *self_cpu_ns = cpu_of_self_times(p);

	for (uint32_t i = 0; i < p->function_count; i++) {
		struct prof_function *f = &p->functions[i];
		const struct function_sums *sums = &p->store->function_sums[i];
		/* Format 1 takes all of soprof's time out of wall times. */
		uint64_t cpu_ns =
		        u64_sub(f->cpu_total_ns, sums->times.has_stacks ? 0 : sums->cpu_recorder_ns);

		f->waiting = waiting_of(p, f->wall_total, cpu_ns);
		/* Stacks miss a function that has left by a tail call, though its time runs on. */
		f->waiting.ns = u64_min(f->waiting.ns, p->store->function_sums[i].off_cpu_ns);
		f->waiting_self = waiting_of(p, f->wall_self, self_cpu_ns[i]);
		f->waiting_self.ns = u64_min(f->waiting_self.ns, f->waiting.ns);
	}
}

void wall_finish(struct profile *p, const uint32_t *callees_first)
{
	const struct prof_store *store = p->store;

	for (uint32_t i = 0; i < p->arc_count; i++)
		p->arcs[i].wall = wall_of_arc(p, &p->arcs[i], &store->arc_sums[i]);
	for (uint32_t i = 0; i < p->function_count; i++) {
		p->functions[i].wall_total = wall_total(&p->functions[i], &store->function_sums[i].times);
		p->functions[i].wall_nested_ns = u64_round(store->function_sums[i].times.recursive_ns);
		p->functions[i].durations = duration_histogram_summary(store->function_sums[i].histogram);
	}
	reconcile(p, callees_first);
	limit_totals(p);
	for (uint32_t i = 0; i < p->function_count; i++)
		set_self_time(p, i);
	trim_self_times(p);
	sum_libraries(p);
	if (p->sample_period_ns && !store->partly_unsampled)
		set_waiting_times(p);
}
