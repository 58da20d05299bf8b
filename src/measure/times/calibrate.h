/* src/measure/times/calibrate.h: measures what the probes cost on this machine, so that it can be taken out
 * of times. */
#ifndef SRC_MEASURE_TIMES_CALIBRATE_H
#define SRC_MEASURE_TIMES_CALIBRATE_H

#include <stdint.h>

enum {
	COST_FRACTION_BITS = 8
};

/* In ticks, beyond what a call of an empty function costs without the recorder. */
extern struct probe_costs {
	uint64_t count;  /* a call that passes untimed, with COST_FRACTION_BITS */
	uint64_t timed;  /* a timed call, to its caller */
	uint64_t inside; /* the part of that between its own two clock readings */

} probe_costs;

/* Needs the lock, and takes some 50 microseconds the first time. */
void calibrate_once(void);

#endif
