#include "libprof/query/imbalance.h"

#include <fnmatch.h>
#include <sys/param.h>

#include "libprof/util/memory.h"

/* A rank stands out if it is this far from the mean: of the function, and of the whole job's duration. */
static const double SHARE_OF_MEAN = 0.1, SHARE_OF_JOB = 0.02;

static bool is_message_passing(const struct prof_library *library)
{
	static const char *const globs[] = {
		"libmpi*",         "libopen-pal*", "libopen-rte*", "mca_*",       "libmca_*",  "libpmi*",
		"libuc[mpst].so*", "libfabric*",   "libpsm*",      "libibverbs*", "libhcoll*", "libnccl*",
	};

	for (size_t i = 0; i < ARRAY_SIZE(globs); i++) {
		if (fnmatch(globs[i], library->soname, 0) == 0)
			return true;
	}
	return false;
}

/* Marks the functions from which, or to which, calls lead to or from message passing. To be freed. */
static bool *reach(const struct profile *profile, const bool *passes_messages, bool upwards)
{
	bool *reached = prof_alloc(profile->function_count, sizeof *reached);
	AUTO_FREE uint32_t *queue = prof_alloc(profile->function_count, sizeof *queue);
	uint32_t count = 0;

	for (uint32_t i = 0; i < profile->function_count; i++) {
		reached[i] = passes_messages[profile->functions[i].library];
		if (reached[i])
			queue[count++] = i;
	}
	for (uint32_t done = 0; done < count; done++) {
		const struct prof_function *function = &profile->functions[queue[done]];
		struct prof_indexes arcs = upwards ? function->callers : function->callees;

		for (uint32_t i = 0; i < arcs.count; i++) {
			const struct prof_arc *arc = &profile->arcs[arcs.at[i]];
			uint32_t next = upwards ? arc->caller : arc->callee;

			if (!reached[next])
				queue[count++] = next;
			reached[next] = true;
		}
	}
	return reached;
}

static uint64_t distance(const struct slowest_rank *candidate)
{
	return MAX(candidate->ns, candidate->mean_ns) - MIN(candidate->ns, candidate->mean_ns);
}

static void consider(struct slowest_rank *best, const struct profile *profile, struct slowest_rank candidate)
{
	double gap = (double)distance(&candidate);
	uint64_t noise =
	        candidate.evidence == RANK_COMPUTES_LONGEST ? prof_cpu_error_ns(profile, candidate.ns) : 0;

	if (distance(&candidate) > MAX(distance(best), noise) &&
	    gap > SHARE_OF_MEAN * (double)candidate.mean_ns &&
	    gap > SHARE_OF_JOB * (double)profile->elapsed_ns)
		*best = candidate;
}

static struct slowest_rank longest(uint32_t function, enum rank_evidence evidence,
                                   const struct prof_spread *spread)
{
	return (struct slowest_rank){ spread->max_rank, function, evidence, spread->max, spread->mean };
}

struct slowest_rank find_slowest_rank(const struct profile *profile)
{
	struct slowest_rank best[] = { { .rank = SP_NO_RANK },
		                       { .rank = SP_NO_RANK },
		                       { .rank = SP_NO_RANK } };

	if (profile->ranks < 2)
		return best[0];

	AUTO_FREE bool *passes_messages = prof_alloc(profile->library_count, sizeof(bool));
	for (uint32_t i = 0; i < profile->library_count; i++)
		passes_messages[i] = is_message_passing(&profile->libraries[i]);
	AUTO_FREE bool *above = reach(profile, passes_messages, true);
	AUTO_FREE bool *below = reach(profile, passes_messages, false);

	for (uint32_t i = 0; i < profile->function_count; i++) {
		const struct prof_function *function = &profile->functions[i];
		const struct prof_rank_spread *ranks = function->ranks;

		if (ranks && passes_messages[function->library]) {
			const struct prof_spread *wall = &ranks->wall_total_ns;
			consider(&best[RANK_WAITS_LEAST], profile,
			         (struct slowest_rank){ wall->min_rank, i, RANK_WAITS_LEAST, wall->min,
			                                wall->mean });
		} else if (ranks && !below[i] &&
		           !(profile->libraries[function->library].flags & SP_LIBRARY_RECORDER)) {
			/* Time that includes a wait for other ranks says nothing about this one. */
			consider(&best[RANK_COMPUTES_LONGEST], profile,
			         longest(i, RANK_COMPUTES_LONGEST, &ranks->cpu_self_ns));
			if (!above[i])
				consider(&best[RANK_TAKES_LONGEST], profile,
				         longest(i, RANK_TAKES_LONGEST, &ranks->wall_total_ns));
		}
	}
	/* CPU time is the firmest evidence, since ranks that share a core stretch each other's wall time. */
	size_t firmest = 0;
	while (firmest < RANK_WAITS_LEAST && best[firmest].rank == SP_NO_RANK)
		firmest++;
	return best[firmest];
}
