/* libprof/read/legacy/input.h: what the readers in this folder share. */
#ifndef LIBPROF_READ_LEGACY_INPUT_H
#define LIBPROF_READ_LEGACY_INPUT_H

#include "libprof/elf/elf-file.h"
#include "libprof/model/builder.h"
#include "libprof/util/cursor.h"

/* A file that is being read. */
struct legacy_input {
	struct profile *profile;
	const char *path;
	const struct prof_options *options;
	struct prof_error *err;
	struct cursor cursor; /* starts after the header, in the file's byte order */
	unsigned address_size;
	struct elf_file *binary; /* NULL until it is found; legacy_read closes it */
	uint32_t library;
};

/* BIN_COUNT bins split [low, high) evenly. */
struct histogram {
	uint64_t low, high;
	uint32_t bin_count;
	uint32_t rate;      /* ticks a second */
	struct cursor bins; /* fewer than bin_count if the file is cut short */
};

/* The address size that puts the word "seconds" where a histogram has it, or 0. C is at the record's fields.
 */
unsigned histogram_address_size(struct cursor c);

/* Takes a histogram's fields and bins. Returns false if the fields are cut short or make no sense; if only
 * the bins are cut short, it just sets the cursor's overrun. */
bool histogram_take(struct legacy_input *in, struct histogram *h);

uint64_t histogram_tick_ns(const struct histogram *h);

/* Charges each bin's ticks to the binary's function that has most of its bytes. */
void histogram_add(struct legacy_input *in, const struct histogram *h);

/* Whether BINARY can be the one whose run filled H. */
typedef bool binary_test(struct elf_file *binary, const struct histogram *h);

/* Sets in->binary to the first ELF file that passes FITS and is called options->library or, failing that,
 * GUESS, which may be NULL. Looks here, beside the profile, and where the loader would. */
bool binary_find(struct legacy_input *in, const char *guess, binary_test *fits, const struct histogram *h);

/* Makes in->binary the profile's library. */
void binary_adopt(struct legacy_input *in);

/* Judges the binary by how many of the file's ARCS are MISFITS, which end where it has no function to be
 * called: a few get a warning, many are an error. */
bool binary_judge_misfits(struct legacy_input *in, size_t misfits, size_t arcs);

/* Gives REASON, why calls may be missing, to each function of the library that has none yet. */
void legacy_set_reason(struct legacy_input *in, const char *reason);

bool ld_profile_read(struct legacy_input *in);
bool gmon_read(struct legacy_input *in);

#endif
