/* Checks a profile's figures against each other. */
#include <inttypes.h>

#include "libprof/derive/steps.h"
#include "libprof/model/reasons.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

enum {
	ENOUGH_SAMPLES = 100,
	TOLERANCE_PERCENT = 10,
	CUT_STACKS_PERCENT = 5,
	VERY_SHORT_NS = 20,
	KERNEL_TICK_MS = 10, /* at most; the kernel's figures move in such steps */
};

static double seconds(uint64_t ns)
{
	return (double)ns / NS_PER_SECOND;
}

static void check_losses(struct profile *p)
{
	for (unsigned kind = 0; kind < SP_LOSS_KINDS; kind++)
		if (p->lost[kind])
			prof_warn(p, "%" PRIu64 " %s", p->lost[kind], loss_text(kind));
}

static void check_against_kernel(struct profile *p)
{
	uint64_t sampled = p->store->checked_cpu_ns, kernel = p->store->checked_kernel_ns;
	uint64_t slack =
	        u64_sum(u64_share(kernel, TOLERANCE_PERCENT, 100), u64_product(p->sample_period_ns, 4));

	u64_add(&slack, NS_PER_MS * 2 * KERNEL_TICK_MS);
	if (u64_sub(kernel, sampled) > slack)
		prof_warn(
		        p,
		        "samples account for %.2f s of CPU time but the kernel counted %.2f s, so CPU times "
		        "are "
		        "too low; the rest went to threads or processes too short to sample, or to start-up",
		        seconds(sampled), seconds(kernel));
	else if (u64_sub(sampled, kernel) > slack)
		prof_warn(p,
		          "samples account for %.2f s of CPU time but the kernel counted only %.2f s, so CPU "
		          "times "
		          "are too high; threads that live for less than one sample can cause this",
		          seconds(sampled), seconds(kernel));
}

static void check_samples(struct profile *p)
{
	if (p->history.ranged && p->samples < ENOUGH_SAMPLES) {
		/* A stall is looked at for its waits. */
		if (p->cpu_ns > p->elapsed_ns / 2)
			prof_warn(p,
			          "the range holds only %" PRIu64 " CPU sample%s, so its CPU times are rough",
			          p->samples, p->samples == 1 ? "" : "s");
	} else if (!p->samples)
		prof_warn(p, "no CPU sample was taken, so CPU times are not known; run for longer");
	else if (p->samples < ENOUGH_SAMPLES)
		prof_warn(p,
		          "only %" PRIu64 " CPU sample%s taken, too few to trust CPU times; run for longer%s",
		          p->samples, p->samples == 1 ? " was" : "s were",
		          p->has_stacks && p->sample_period_ns > KERNEL_TICK_MS * NS_PER_MS
		                  ? " or raise SOPROF_SAMPLE"
		                  : "");
	else if (p->cpu_cut_ns > u64_share(p->cpu_ns, CUT_STACKS_PERCENT, 100))
		prof_warn(p,
		          "%" PRIu64
		          "%% of the sampled stacks were cut short by code without unwind data or by "
		          "their depth, so the CPU totals of outer functions are too low",
		          u64_share(100, p->cpu_cut_ns, p->cpu_ns));
}

/* A function cannot use more CPU time than passes while it runs, nor take longer than that and its thread's
 * waits. Returns by how much it seems to. Stacks miss a callee's tail calls, so only a very short one is held
 * to the second. */
static uint64_t disagreement_of(const struct profile *p, uint32_t function)
{
	const struct prof_function *f = &p->functions[function];
	uint64_t cpu_ns = u64_sub(f->cpu_total_ns, p->store->function_sums[function].cpu_recorder_ns);
	uint64_t slack = u64_sum(f->wall_total.error_ns, u64_sum(prof_cpu_error_ns(p, cpu_ns),
	                                                         u64_share(cpu_ns, TOLERANCE_PERCENT, 100)));

	/* A time from stacks is the samples' own. */
	if (f->counted != PROF_COUNTED_EXACT || !f->wall_total.known ||
	    p->store->function_sums[function].times.has_stacks)
		return 0;
	if (cpu_ns > f->wall_total.ns)
		return u64_sub(cpu_ns - f->wall_total.ns, slack);
	if (f->wall_total.ns > u64_product(f->calls, VERY_SHORT_NS) || p->store->partly_unsampled ||
	    p->cpu_cut_ns > slack)
		return 0;
	return u64_sub(f->wall_total.ns - cpu_ns,
	               u64_sum(slack, p->store->function_sums[function].off_cpu_ns));
}

static void check_against_timing(struct profile *p)
{
	const struct prof_function *worst = NULL;
	uint64_t worst_ns = 0;
	uint32_t count = 0;

	for (uint32_t i = 0; i < p->function_count; i++) {
		uint64_t ns = p->libraries[p->functions[i].library].selected ? disagreement_of(p, i) : 0;

		count += ns != 0;
		if (ns > worst_ns) {
			worst_ns = ns;
			worst = &p->functions[i];
		}
	}
	if (!worst)
		return;

	AUTO_FREE char *others = prof_format(" and %" PRIu32 " more", count - 1);

	prof_warn(p,
	          "timed calls and samples disagree for %s%s: its calls took %.3f s but samples found %.3f s "
	          "of "
	          "CPU time in them; trust the samples%s",
	          worst->short_name, count > 1 ? others : "", seconds(worst->wall_total.ns),
	          seconds(worst->cpu_total_ns),
	          p->timing == SP_TIMING_AUTO && worst->cpu_total_ns > worst->wall_total.ns
	                  ? ", or record with SOPROF_TIMING=every"
	                  : "");
}

static void check_waits(struct profile *p)
{
	if (p->has_waits && p->store->processes_without_waits)
		prof_warn(p, "waits and files leave out %" PRIu32 " of the processes: %s",
		          p->store->processes_without_waits, p->no_waits_reason);

	uint64_t cut_ns = 0;

	for (uint32_t i = p->first_context; i != PROF_NONE; i = p->contexts[i].next_sibling)
		u64_add(&cut_ns, p->contexts[i].cut ? p->contexts[i].blocked_total_ns : 0);
	if (cut_ns > u64_share(p->states.life_ns, CUT_STACKS_PERCENT, 100))
		prof_warn(
		        p,
		        "%.3f s of waits have stacks that were cut short, as too deep, too varied to unwind "
		        "cheaply or without unwind data, so the blocked totals of outer functions are too "
		        "low",
		        seconds(cut_ns));
}

static void check_resolution(struct profile *p)
{
	if (p->history.ranged && p->process_count &&
	    p->history.resolution_ns > u64_share(p->elapsed_ns, TOLERANCE_PERCENT, 100))
		prof_warn(p,
		          "the run's history has a resolution of %.3f s, which is coarse for this range: of "
		          "CPU time and shorter waits, it holds one sample for each such stretch",
		          seconds(p->history.resolution_ns));
}

void warnings_finish(struct profile *p)
{
	check_resolution(p);
	check_losses(p);
	check_waits(p);
	if (p->sample_period_ns) {
		if (p->store->unsampled_processes)
			prof_warn(p,
			          "CPU times leave out %" PRIu32
			          " of the processes, recorded with SOPROF_SAMPLE=0; calls and wall times "
			          "cover all",
			          p->store->unsampled_processes);
		check_against_kernel(p);
		check_samples(p);
		check_against_timing(p);
	}
	if (p->store->warnings_left_out)
		*PROF_APPEND(p->warnings, p->warning_count) = prof_intern_format(
		        p, "%" PRIu32 " more warnings are not shown", p->store->warnings_left_out);
}
