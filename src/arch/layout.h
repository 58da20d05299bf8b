/* src/arch/layout.h: offsets that generated code and assembly share with src/counters.h. */
#ifndef SRC_ARCH_LAYOUT_H
#define SRC_ARCH_LAYOUT_H

#define COUNTER_TAG 8
#define COUNTER_COUNTDOWN 12
#define COUNTER_CALLS 16
#define COUNTER_SIZE 32

/* The pool is this many thunks, then as many slots of the same size for their data. */
#define THUNK_COUNT 131072

#endif
