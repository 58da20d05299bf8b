/* tests/lib/unit.h: cmocka with the headers that it needs, and seeded random numbers. */
#ifndef TESTS_UNIT_UNIT_H
#define TESTS_UNIT_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "libprof/util/memory.h"

#define UNUSED_STATE void **state __attribute__((unused))

/* A test named after a row of a table, which it finds in *state. */
#define ROW_TEST(title, function, row)                                                                       \
	((struct CMUnitTest){ .name = (title), .test_func = (function), .initial_state = (void *)(row) })

/* SplitMix64: the same numbers with every C library. */
static inline uint64_t random_next(uint64_t *seed)
{
	uint64_t value = *seed += 0x9e3779b97f4a7c15;

	value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
	value = (value ^ value >> 27) * 0x94d049bb133111eb;
	return value ^ value >> 31;
}

static inline uint64_t random_below(uint64_t *seed, uint64_t limit)
{
	return random_next(seed) % limit;
}

#endif
