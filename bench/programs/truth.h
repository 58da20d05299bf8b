/* libtruth.so: functions whose cost is known. Each takes and returns the value of one long chain of
 * multiplications, so that the CPU cannot overlap two calls. A step is about a nanosecond. */
#ifndef BENCH_TRUTH_H
#define BENCH_TRUTH_H

typedef unsigned long chain;
typedef chain computation(chain value, long steps);

/* STEPS steps each. They differ only in name. */
computation brief, medium, lengthy, uneven;

/* STEPS steps, after a sleep if SLEEP_US is not 0. */
chain may_block(chain value, long steps, long sleep_us);

/* STEPS steps of its own, twice as many in medium and as many in brief. */
computation parent;

/* Calls a function that does nothing COUNT times. */
void parent_of_empty(long count);

#endif
