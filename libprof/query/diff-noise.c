#include "libprof/query/diff-noise.h"

#include <math.h>
#include <sys/param.h>

#include "libprof/util/numbers.h"

/* A profile has thousands of rows, and none should pass for a change by chance. */
static const double DEVIATIONS = 3.5;
/* What caches, clock speed and neighbours do to the same code from one run to the next. */
static const double DRIFT = 0.10;
/* A change below this share of the run, or this many nanoseconds, is a page fault or an interrupt. */
static const double SMALLEST_SHARE = 0.01, SMALLEST_NS = 2e6;
/* A function that is on a CPU for less of its wall time than this waits by its own choice. */
static const double BLOCKING_CPU_SHARE = 0.03;
/* For how many sample periods it must do so. A short function may just have lost its CPU, but hardly twice.
 */
static const double PERIODS_TO_BLOCK_ONCE = 40, PERIODS_TO_BLOCK_TWICE = 5;
/* How late a sleeper may get its CPU back. */
static const double WAKE_UP_NS = 4e6;

struct evidence {
	bool known;
	double before, after, noise;
};

/* Whether CPU_NS is next to nothing in a wall time that would have got PERIODS samples. */
static bool hardly_ran(const struct profile *profile, uint64_t wall_ns, uint64_t cpu_ns, double periods)
{
	double wall = (double)wall_ns, period = (double)profile->sample_period_ns;

	return period > 0 && wall > periods * period && (double)cpu_ns < BLOCKING_CPU_SHARE * wall;
}

static struct run_noise measure_run(const struct profile *profile)
{
	struct run_noise run = { profile, MAX(profile->cpu_ns, profile->user_ns + profile->system_ns), 0, 0 };

	for (uint32_t i = 0; i < profile->thread_count; i++) {
		const struct prof_thread *thread = &profile->threads[i];

		if (thread->calls)
			run.off_cpu_ns += u64_sub(u64_sub(thread->end_ns, thread->start_ns),
			                          thread->user_ns + thread->system_ns);
	}
	for (uint32_t i = 0; i < profile->function_count; i++) {
		const struct prof_function *function = &profile->functions[i];
		uint64_t asleep = u64_sub(function->wall_self.ns,
		                          function->wall_self.error_ns + function->cpu_total_ns);

		if (hardly_ran(profile, function->wall_self.ns, function->cpu_total_ns,
		               PERIODS_TO_BLOCK_TWICE))
			run.blocked_ns += asleep;
	}
	return run;
}

struct noise_model noise_model_for(const struct profile *before, const struct profile *after)
{
	return (struct noise_model){ measure_run(before), measure_run(after) };
}

/* On a busy machine samples come late, and each stands for several periods. */
static double sample_weight(const struct profile *profile)
{
	return (double)MAX(profile->sample_period_ns,
	                   profile->samples ? profile->cpu_ns / profile->samples : 0);
}

/* Samples come at a steady rate. So while many short calls are hit by chance, the count within one long call
 * is off by less than one, and only what it spent in its callees is left to chance. */
static double sampling_variance(const struct run_noise *run, const struct diff_side *side, bool is_sum)
{
	double period = sample_weight(run->profile);
	double own = (double)side->cpu_self_ns / period;
	double by_calls =
	        (double)side->calls / 4 + (double)u64_sub(side->cpu_total_ns, side->cpu_self_ns) / period;
	double rest = (double)u64_sub(run->profile->cpu_ns, side->cpu_self_ns) / period;
	double periods = MIN(own, own * rest / MAX(own + rest, 1) + run->profile->thread_count / 4.0);

	if (!is_sum && side->counted == PROF_COUNTED_EXACT && run->profile->has_stacks)
		periods = MIN(periods, by_calls);
	return (periods + 0.5) * period * period;
}

static double with_drift(const struct noise_model *model, double before, double measurement_noise)
{
	double smallest = MAX(SMALLEST_NS, SMALLEST_SHARE * (double)model->before.cpu_ns);

	return hypot(hypot(DRIFT * before, smallest), measurement_noise);
}

static struct evidence by_samples(const struct noise_model *model, const struct diff_row *row, bool is_sum)
{
	struct evidence evidence = { .before = (double)row->before.cpu_self_ns,
		                     .after = (double)row->after.cpu_self_ns };

	if (!model->before.profile->sample_period_ns || !model->after.profile->sample_period_ns)
		return evidence;
	double variance = sampling_variance(&model->before, &row->before, is_sum) +
	                  sampling_variance(&model->after, &row->after, is_sum);
	evidence.known = evidence.before + evidence.after > 0;
	evidence.noise = with_drift(model, evidence.before, DEVIATIONS * sqrt(variance));
	return evidence;
}

/* It says nothing new where no time is charged, and nothing at all for a function of the runtime. */
static struct evidence by_charged_samples(const struct noise_model *model, const struct diff_row *row,
                                          bool is_sum)
{
	struct diff_row charged = *row;

	if (!model->before.profile->has_stacks || !model->after.profile->has_stacks ||
	    row->before.cpu_charged_ns < row->before.cpu_self_ns ||
	    row->after.cpu_charged_ns < row->after.cpu_self_ns ||
	    (row->before.cpu_charged_ns == row->before.cpu_self_ns &&
	     row->after.cpu_charged_ns == row->after.cpu_self_ns))
		return (struct evidence){ 0 };
	charged.before.cpu_self_ns = row->before.cpu_charged_ns;
	charged.after.cpu_self_ns = row->after.cpu_charged_ns;
	return by_samples(model, &charged, is_sum);
}

/* The most of SIDE's blocked time that is not the code's doing. An idle wait lasts as long as the run. A wait
 * for someone else's work lasts longer when that one has no core, and another program is taken to fare like
 * this one. */
static double possible_hold_up(const struct run_noise *run, const struct diff_side *side)
{
	const struct prof_states *states = &run->profile->states;
	uint64_t like_this = u64_share(side->dependent_ns, states->no_core_ns,
	                               u64_sum(states->no_core_ns, states->running_ns));

	return (double)side->idle_ns + (double)MIN(side->dependent_ns, MAX(states->no_core_ns, like_this));
}

static bool have_waits(const struct noise_model *model)
{
	return model->before.profile->has_waits && model->after.profile->has_waits;
}

static struct evidence by_waits(const struct noise_model *model, const struct diff_row *row)
{
	struct evidence evidence = { .before = (double)row->before.blocked_self_ns,
		                     .after = (double)row->after.blocked_self_ns };

	evidence.known = have_waits(model) && evidence.before + evidence.after > 0;
	evidence.noise = with_drift(model, evidence.before + (double)row->before.cpu_charged_ns, 0) +
	                 (evidence.after > evidence.before ? possible_hold_up(&model->after, &row->after)
	                                                   : possible_hold_up(&model->before, &row->before));
	return evidence;
}

/* Where waits were recorded, the time without a core is known and need not be guessed. */
static double measured_delay(const struct run_noise *run, const struct diff_side *side)
{
	const struct prof_states *states = &run->profile->states;
	/* Its wall time holds the waits of uncounted callees too, which are charged to these. */
	double others =
	        MIN((double)u64_sub(side->wall_self.ns, u64_sum(side->blocked_self_ns, side->cpu_charged_ns)),
	            (double)u64_sub(states->blocked_ns, side->blocked_self_ns));

	return MIN((double)side->wall_self.ns,
	           (double)states->no_core_ns + possible_hold_up(run, side) + others);
}

static bool seems_to_block(const struct run_noise *run, const struct diff_side *side, double periods)
{
	return hardly_ran(run->profile, side->wall_self.ns, side->cpu_total_ns, periods);
}

/* The most of SIDE's wall time that may be the machine's doing. */
static double possible_delay(const struct run_noise *run, const struct diff_side *side, bool blocks_in_both)
{
	const struct profile *profile = run->profile;
	double wall = (double)side->wall_self.ns;
	double delay = MIN((double)run->off_cpu_ns, wall);
	double cpu = (double)side->cpu_total_ns, period = (double)profile->sample_period_ns;

	if (blocks_in_both || seems_to_block(run, side, PERIODS_TO_BLOCK_ONCE))
		return MIN(MIN(delay, wall / 2), WAKE_UP_NS * (double)side->calls);
	if (!seems_to_block(run, side, PERIODS_TO_BLOCK_TWICE))
		delay = MIN(delay, (double)u64_sub(run->off_cpu_ns, run->blocked_ns));
	return period > 0 ? MIN(delay, MAX(0, wall - (double)side->cpu_self_ns) +
	                                       DEVIATIONS * sqrt(cpu * period) + 2 * period)
	                  : delay;
}

static bool is_timed(const struct diff_side *side, const struct profile *profile)
{
	return side->present ? side->wall_self.known : profile->timing != SP_TIMING_OFF;
}

static struct evidence by_timed_calls(const struct noise_model *model, const struct diff_row *row)
{
	struct evidence evidence = { .before = (double)row->before.wall_self.ns,
		                     .after = (double)row->after.wall_self.ns };
	double error = hypot((double)row->before.wall_self.error_ns, (double)row->after.wall_self.error_ns);
	bool blocks = seems_to_block(&model->before, &row->before, PERIODS_TO_BLOCK_TWICE) &&
	              seems_to_block(&model->after, &row->after, PERIODS_TO_BLOCK_TWICE);
	/* Being kept waiting only ever adds time, so it can explain the larger figure alone. */
	double delay = evidence.after > evidence.before
	                       ? possible_delay(&model->after, &row->after, blocks)
	                       : possible_delay(&model->before, &row->before, blocks);

	if (have_waits(model))
		delay = evidence.after > evidence.before ? measured_delay(&model->after, &row->after)
		                                         : measured_delay(&model->before, &row->before);
	evidence.known = is_timed(&row->before, model->before.profile) &&
	                 is_timed(&row->after, model->after.profile) && evidence.before + evidence.after > 0;
	evidence.noise = with_drift(model, evidence.before, error) + delay;
	return evidence;
}

/* The change in units of its noise. */
static double strength(struct evidence evidence)
{
	return evidence.known ? fabs(evidence.after - evidence.before) / evidence.noise : -1;
}

static double coarseness(struct evidence evidence)
{
	return evidence.noise / MAX(evidence.before, evidence.after);
}

static uint64_t to_ns(double value)
{
	return value < (double)(INT64_MAX / 2) ? (uint64_t)value : INT64_MAX / 2;
}

/* The measure that shows a change most clearly. Where none does, the finest of those that cover all of its
 * work. */
static enum diff_measure best_measure(const struct evidence *all)
{
	enum diff_measure best = DIFF_BY_CPU,
	                  cpu = all[DIFF_BY_CHARGED].known ? DIFF_BY_CHARGED : DIFF_BY_CPU;

	for (enum diff_measure measure = 0; measure < DIFF_MEASURES; measure++)
		if (strength(all[measure]) > strength(all[best]))
			best = measure;
	if (strength(all[best]) > 1)
		return best;
	if (all[cpu].known && all[DIFF_BY_WALL].known)
		return coarseness(all[DIFF_BY_WALL]) < coarseness(all[cpu]) ? DIFF_BY_WALL : cpu;
	return all[cpu].known ? cpu : all[DIFF_BY_WALL].known ? DIFF_BY_WALL : best;
}

bool judge_change(const struct noise_model *model, struct diff_row *row, bool is_sum)
{
	const struct evidence all[DIFF_MEASURES] = {
		[DIFF_BY_CPU] = by_samples(model, row, is_sum),
		[DIFF_BY_WALL] = by_timed_calls(model, row),
		[DIFF_BY_CHARGED] = by_charged_samples(model, row, is_sum),
		[DIFF_BY_BLOCKED] = by_waits(model, row),
	};
	enum diff_measure measure = best_measure(all);
	struct evidence chosen = all[measure];
	double base = chosen.before > 0
	                      ? chosen.before
	                      : (double)MAX(model->before.cpu_ns, model->before.profile->elapsed_ns);

	if (!chosen.known)
		return false;
	row->measure = measure;
	row->before_ns = to_ns(chosen.before);
	row->after_ns = to_ns(chosen.after);
	row->change_ns = (int64_t)row->after_ns - (int64_t)row->before_ns;
	row->noise_ns = to_ns(chosen.noise);
	row->change_percent = 100 * (double)row->change_ns / MAX(base, 1);
	if (strength(chosen) > 1)
		row->verdict = row->change_ns > 0 ? DIFF_SLOWER : DIFF_FASTER;
	return true;
}
