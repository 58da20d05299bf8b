/* src/store/process.h: the life of the profiled process, as its profile's header tells it. */
#ifndef SRC_STORE_PROCESS_H
#define SRC_STORE_PROCESS_H

#include "libprof/shared/format.h"

#include <stdbool.h>

/* At start-up. False, after saying why, if there can be no profile. ON_OPEN adds the records that every new
 * file of this process and its forks starts with. */
bool process_start(void (*on_open)(void));

/* For the header: what a counted and a timed call cost, in its units. */
void process_set_costs(uint32_t count_cost, uint32_t timed_cost);

/* For the header, also of forked children. */
void process_set_waits(enum sp_waits state);

/* System calls are no longer watched, if they were. Returns the state before. */
enum sp_waits process_give_up_waits(void);

/* In a forked child. Does nothing the second time. */
void process_forked(void);

/* Whether the caller is the process that the profile describes, and not a child that shares its memory. */
bool process_is_caller(void);

/* A forked child makes its file only when it has something to record: most go straight to exec.
 * Call with signals blocked, before adding a record and before a second thread can. */
void process_open_profile(void);

uint64_t process_age_ns(void);

/* Brings the header's clock up to date, and with WITH_CPU_TIME the kernel's figures. */
void process_update(bool with_cpu_time);

/* Notes how the process seems about to end. */
void process_expect_end(enum sp_end end);

bool process_is_forked(void);

/* Whether the caller has a profile that is not yet complete. */
bool process_is_recording(void);

/* Writes the header for the last time. STATUS is -1 if it is not known. */
void process_end(int status);

#endif
