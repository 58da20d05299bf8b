/* src/measure/times/pace.h: chooses which calls SOPROF_TIMING=auto times, and measures what that choice costs
 * in certainty.
 *
 * A site times one call in `period`, at random, and that call stands for those since the last. The period
 * is the thread's stride divided by the site's root-mean-square duration, which gives the least variance
 * for a given number of timed calls; the stride keeps that number within a budget. Long calls that pass
 * untimed are the business of src/measure/times/strays.h. */
#ifndef SRC_MEASURE_TIMES_PACE_H
#define SRC_MEASURE_TIMES_PACE_H

#include <stdbool.h>
#include <stdint.h>

enum {
	PACE_PERIOD_MAX = 8192,
	PACE_WARM_SITES = 12,
};

struct thread;
struct counter;
struct frame;

/* All times are in ticks. */
struct site_pace {
	uint32_t period;
	uint8_t timed;
	uint8_t rehearsals;        /* timed calls still to come that stand only for themselves */
	bool thinned;              /* its period has been above 1 */
	bool watched;              /* its latest timed call was in a vigil */
	uint32_t put_off;          /* the weight that waits for the call after the rehearsals */
	uint32_t calm;             /* timed calls since one was near the longest */
	unsigned __int128 squares; /* of the distances from the mean */
	uint64_t weight, sum;
	uint64_t found;     /* time in calls that are left out of those, because the sampler finds them */
	uint64_t longest;   /* fades if nothing near it comes again */
	uint64_t recent;    /* fades with each timed call */
	uint64_t last_end;  /* of its latest timed call */
	uint64_t preempted; /* the thread's, then */
	uint64_t spacing;   /* from one of its calls to the next, lately */

	uint64_t seen, claimed; /* the time in its untimed calls, by the samples and by the timed calls */
	uint64_t sighted;       /* the number of the untimed call that the sampler last saw */
	uint64_t alarm;         /* how much it has seen of that call, if it is a long one */
	uint64_t blamed;        /* the part of its doubt that came from the thread's blocks */
	uint32_t blames;
	uint8_t blamed_for, cleared_of; /* kinds of gap; it is cleared once one was seen outside it */
};

/* A time that a thread spent off the CPU or out of sight, and when that came to light. */
struct absence {
	uint64_t length, noticed, waits;
	bool sampled; /* so it is known which call it fell in */
};

struct thread_pace {
	uint64_t stride;
	uint64_t random;
	uint32_t thinned; /* how many of its sites are */
	uint32_t spent;   /* timed calls since `checked` */
	uint64_t checked, born;
	uint64_t sampled;        /* the clock at its latest sample */
	int64_t credit, reserve; /* what is left of the two budgets */
	uint64_t vigil;          /* calls to time whatever their period, to find where the thread blocks */
	uint64_t suspected;      /* when the latest block that a site was blamed for came to light */
	uint64_t verdict;        /* when a site was last convicted or cleared */
	uint32_t suspicions, patience;
	bool recurring;
	struct absence block, preemption;
	uint64_t preempted; /* in all */
	uint64_t polled, polled_cpu_ns, polled_waits;
};

extern struct pace_limits {
	uint64_t gap;    /* a time without clock readings that is worth a look */
	uint64_t lapse;  /* the same, where few sites are hot and clock readings come close together */
	uint64_t sample; /* the sampler's period, or 0 */
	uint64_t brief, youth;
	uint64_t least_stride, greatest_stride, greatest_vigil;
} pace_limits;

/* Once the clock's rate is known. */
void pace_start(void);
void pace_start_thread(struct thread_pace *pace);

/* A call that would stand for WEIGHT is about to be timed. Sets the next countdown, and returns the
 * weight that it gets: the rest is left to a later one. */
uint64_t pace_enter(struct thread *thread, struct counter *counter, uint64_t weight);

/* FRAME has ended. Returns how many calls it may stand for: fewer than its weight, if it was unusual. */
uint64_t pace_observe(struct thread *thread, const struct frame *frame, int64_t duration, uint64_t now);

int64_t pace_mean(const struct site_pace *pace);

/* With few hot sites the way through the recorder stays in the caches, and costs only what was calibrated. */
static inline bool pace_stays_warm(const struct thread_pace *pace)
{
	return pace->thinned <= PACE_WARM_SITES;
}

#endif
