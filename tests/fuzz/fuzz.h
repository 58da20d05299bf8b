/* tests/fuzz/fuzz.h: what the libFuzzer targets share. Each *.c here that defines the entry point is one. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "libprof/read/load.h"

/* Unlike assert(), never compiled out. */
#define REQUIRE(condition) ((condition) ? (void)0 : abort())

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* DATA up to its first NUL, as a string to be freed. It has no spare byte, so an overrun shows. */
static inline char *fuzz_text(const uint8_t *data, size_t size)
{
	return strndup((const char *)data, size);
}

/* Loads DATA as the file NAME. What is accepted must be a sound model that every view can show. */
void fuzz_load(const char *name, const uint8_t *data, size_t size, struct prof_options options);

#endif
