/* The single-step test. tracer.c steps through a scenario once, and then for each instruction on that way
 * runs a trial that stops there and is disturbed. Each trial is a thread of a worker process: see trial.c. */
#ifndef SINGLE_STEP_H
#define SINGLE_STEP_H

#include "../../../hazards/check.h"

#include <signal.h>
#include <stdbool.h>

enum action {
	CALL,           /* a handler calls the library */
	CALL_ALTERNATE, /* on an alternate stack that lies inside the thread's own, above the calls */
	JUMP,           /* a handler leaves by siglongjmp */
	JUMP_ALTERNATE,
	CANCEL, /* another thread calls pthread_cancel */
};

enum scenario_flag {
	OWN_PROCESS = 1 << 0, /* it happens once in a process */
	SIGNAL_SAFE = 1 << 1, /* the program's own instructions may be disturbed too */
	WAITS = 1 << 2,  /* it ends in a cancellation point; in any other, cancellation is asynchronous */
	SLEEPS = 1 << 3, /* for SLEEP_NS, which is a long wait to the recorder */
	COPIES_CODE = 1 << 4, /* and would copy a breakpoint with it */
	TAKES_LOCKS = 1 << 5, /* after its hook, so nothing may disturb it from there on */
};

struct scenario {
	const char *name;
	unsigned flags;
	void (*prepare)(void); /* in each trial's thread */
	void (*run)(void);
	void (*set_up)(void); /* once, before any worker starts; or NULL */
};

extern const struct scenario scenarios[];
void scenarios_start(void);

/* The one place from which scenarios and handlers call the library. */
void call_library(void);

/* Memory that the tracer shares with its workers. */
extern struct shared {
	long calls; /* as the library has counted them */
	long reads; /* of /dev/zero, that have returned */
	long calls_before_redirect;
	int thread; /* of the current trial, once it is traced */
	bool disturbed, before_wait;
} * shared;

enum {
	MARKER = SIGUSR2, /* a trial raises it before and after its scenario */
	DISTURBANCE = SIGUSR1,
	SLEEP_NS = 1100000,
};

/* What the tracer tells a worker once a trial has got to its instruction, or has missed it. */
enum command {
	JOIN = 'j',
	CANCEL_AND_JOIN = 'c', /* answered once the request has been made */
};

/* Runs one trial after another, each after a byte from the socket TRACER, and answers each with a byte. */
void work_for(int tracer, const struct scenario *scenario, enum action action);
void trial_finished(void);

long outer(long *calls, long (*callback)(long), long a, long b, long c, long d, double x, double y);
long leaves_by_tail_call(long *calls, long x);
void warm_up(long *calls);
long inner(long *calls, long x);
long calls_directly(long *calls, long x);

#endif
