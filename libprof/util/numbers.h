/* libprof/util/numbers.h: arithmetic on figures from files, which may hold anything. Results saturate. */
#ifndef LIBPROF_UTIL_NUMBERS_H
#define LIBPROF_UTIL_NUMBERS_H

#include <stdint.h>

#define NS_PER_MS 1000000ULL
#define NS_PER_SECOND 1000000000ULL

static inline uint64_t u64_min(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static inline uint64_t u64_max(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}

static inline uint64_t u64_sum(uint64_t a, uint64_t b)
{
	return a + u64_min(b, UINT64_MAX - a);
}

static inline void u64_add(uint64_t *sum, uint64_t part)
{
	*sum = u64_sum(*sum, part);
}

/* A - B, or 0. */
static inline uint64_t u64_sub(uint64_t a, uint64_t b)
{
	return a - u64_min(a, b);
}

static inline uint64_t u64_product(uint64_t a, uint64_t b)
{
	uint64_t product;

	return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

/* 0 for a negative VALUE or a NaN. */
static inline uint64_t u64_round(double value)
{
	if (!(value > 0))
		return 0;
	return value < 0x1p63 ? (uint64_t)(value + 0.5) : UINT64_MAX;
}

/* VALUE * PART / WHOLE, or 0 if WHOLE is. */
static inline uint64_t u64_share(uint64_t value, uint64_t part, uint64_t whole)
{
	return whole ? u64_round((double)value * ((double)part / (double)whole)) : 0;
}

/* 100 * PART / WHOLE, or 0 if WHOLE is 0. */
static inline double percent_of(uint64_t part, uint64_t whole)
{
	return whole ? 100 * (double)part / (double)whole : 0;
}

/* Negative, 0 or positive, for qsort. */
static inline int u64_compare(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

#endif
