/* src/measure/samples/missed.h: CPU time that no tick of the kernel has met. On a crowded core a thread can
 * run between the ticks for a third of a second. The sample that ends such a gap says no more about it than
 * its neighbours do, so they all share it. Signals must be blocked. */
#ifndef SRC_MEASURE_SAMPLES_MISSED_H
#define SRC_MEASURE_SAMPLES_MISSED_H

#include "src/measure/samples/samples.h"

enum {
	MISSED_NEIGHBOURS = 16 /* on each side of a gap */
};

struct missed {
	struct neighbour {
		struct sample sample;
		uint64_t periods; /* that ticks met */
	} recent[MISSED_NEIGHBOURS];
	uint64_t count;      /* of all samples */
	uint64_t owed;       /* periods that are kept for the coming samples */
	uint64_t instalment; /* of those, for each period that a tick meets */
};

/* Takes a sample for MET periods, after a gap of UNMET more. */
void missed_add_sample(struct missed *missed, struct thread *thread, const void *signal_context, uint64_t met,
                       uint64_t unmet);

/* For when no sample may follow. Returns whether the UNMET periods since the last one found a place. */
bool missed_add_last(struct missed *missed, struct thread *thread, uint64_t unmet);

#endif
