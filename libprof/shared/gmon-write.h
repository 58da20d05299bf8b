/* libprof/shared/gmon-write.h: writes one library's profile for stock gprof: a *.gmon, and a *.syms for
 * `gprof -S`. Freestanding: no libc, no allocation, no floating point. All addresses are link-time addresses.
 *
 * The *.gmon: gmon_begin, then gmon_time and gmon_arc in any order; repeated entries add up.
 * The *.syms: gmon_syms_begin, then gmon_symbol in any order for every function that the *.gmon mentions. */
#ifndef LIBPROF_SHARED_GMON_WRITE_H
#define LIBPROF_SHARED_GMON_WRITE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Names in a *.syms file that are no function's. */
#define GMON_OUTSIDE_NAME "<outside>"
#define GMON_OTHER_CODE_NAME "<other-code>"
#define GMON_END_PREFIX "<end-of-" /* then the library's name and ">" */

enum gmon_layout {
	GMON_VERSION = 1,
	GMON_HEADER_SPARE = 12,
	GMON_DIMENSION_SIZE = 15,
	GMON_TAG_HISTOGRAM = 0,
	GMON_TAG_ARC = 1,
	GMON_TAG_BLOCKS = 2,
	GMON_OWN_BIN_WIDTH = 2, /* our histograms have one bin, whose last byte lies in its function */
};

struct gmon_library {
	const char *name; /* a function without a symbol is called NAME+0xADDRESS */
	/* DT_INIT, or 0 if it is not known. gprof drops an arc that starts in no symbol, so calls from
	 * outside start here, and are counted even without the *.syms. */
	uint64_t init;
	uint64_t code_end;
	uint8_t address_size; /* the ELF file's: 4 or 8 */
	bool big_endian;
};

/* Fill in the first three fields and zero the rest. */
struct gmon_writer {
	const struct gmon_library *library;
	bool (*write)(void *context, const void *bytes, size_t size); /* gets small pieces: buffer them */
	void *context;
	bool failed; /* stays set once `write` has returned false: write everything, then test once */
	uint32_t rate;
};

/* Whether a file's self times are CPU times from samples, as gprof's are, however few those were. Only with
 * sampling off are they the wall times of timed calls, less their counted callees. */
static inline bool gmon_times_are_sampled(uint64_t sample_period_ns)
{
	return sample_period_ns != 0;
}

/* TOTAL_NS is at least the sum of the times to come. It sets the resolution: a microsecond up to 71 minutes,
 * coarser beyond, so that no bin of gprof's wraps and the file stays small. */
void gmon_begin(struct gmon_writer *w, uint64_t total_ns);

/* Adds self time to the function at ADDRESS; 0 means the library's code outside any known function. */
void gmon_time(struct gmon_writer *w, uint64_t address, uint64_t ns);

/* Adds calls between two functions' entries; a CALLER of 0 means any code outside the library. */
void gmon_arc(struct gmon_writer *w, uint64_t caller, uint64_t callee, uint64_t calls);

void gmon_syms_begin(struct gmon_writer *w);

/* SYMBOL is mangled, or NULL or empty if there is none. */
void gmon_symbol(struct gmon_writer *w, uint64_t address, const char *symbol);

#endif
