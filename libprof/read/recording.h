/* libprof/read/recording.h: one process's *.soprof file in memory, checked. Once it has been indexed, every
 * listed record is whole, its strings end, and its references lead to listed records of the right type. */
#ifndef LIBPROF_READ_RECORDING_H
#define LIBPROF_READ_RECORDING_H

#include "libprof/shared/format.h"
#include "libprof/util/error.h"

enum {
	RECORDING_SIZE_MAX = SP_FILE_MAX,
	RECORDING_TYPES = SP_LONG_CALLS + 1,
};

struct record_list {
	sp_ref *refs; /* in the file's order */
	uint32_t count;
};

struct recording {
	uint8_t *bytes; /* owned, from malloc */
	size_t size;
	bool running;     /* the process held its lock when it was read */
	uint64_t seen_ns; /* from its start to its last sign of life, or to the reading if it was running */

	/* Set by recording_index. */
	const char *damage; /* what is wrong with the file, as a phrase; or NULL */
	uint32_t dropped;   /* records that failed their checks */
	struct record_list lists[RECORDING_TYPES];
	uint32_t *ordinals; /* by reference: 1 + the record's place in its list, or 0 */
};

bool recording_has_magic(const void *bytes, size_t size);

/* Checks the header, which is all that BYTES need hold. */
bool recording_check_header(const char *path, const void *bytes, size_t size, struct prof_error *err);

/* Given the first SIZE bytes of a file with a sound header, whether they hold all its records. *RESUME starts
 * as 0 and saves going through the same records again. */
bool recording_is_whole(const uint8_t *bytes, size_t size, size_t *resume);

/* Checks R's bytes, drops their unused tail and lists the sound records. Fails only for a bad header. */
bool recording_index(struct recording *r, const char *path, struct prof_error *err);

/* Leaves R all zeros. */
void recording_free(struct recording *r);

static inline const struct sp_header *recording_header(const struct recording *r)
{
	return (const struct sp_header *)r->bytes;
}

static inline const void *recording_at(const struct recording *r, sp_ref ref)
{
	return r->bytes + (size_t)ref * SP_ALIGN;
}

/* Record I of the list for TYPE. */
static inline const void *recording_item(const struct recording *r, enum sp_type type, uint32_t i)
{
	return recording_at(r, r->lists[type].refs[i]);
}

/* The place of a listed record in its list. */
static inline uint32_t recording_ordinal(const struct recording *r, sp_ref ref)
{
	return r->ordinals[ref] - 1;
}

/* Those of a listed function's library. */
static inline unsigned recording_library_flags(const struct recording *r, const struct sp_function *function)
{
	return ((const struct sp_library *)recording_at(r, function->library))->record.flags;
}

/* The listed record at REF if it is of TYPE, else NULL. R may be NULL. */
const void *recording_find(const struct recording *r, sp_ref ref, enum sp_type type);

/* The last text of KIND, or "". */
const char *recording_text(const struct recording *r, enum sp_text_kind kind);

double recording_ns_per_tick(const struct recording *r);

/* A reading of the recorder's CLOCK, and a thread's end or last sign of life, as times since the start. */
uint64_t recording_time(const struct recording *r, uint64_t clock);
uint64_t recording_thread_end(const struct recording *r, const struct sp_thread *thread);

/* By the place of a context: the reference of its thread. Returns them to free(). */
sp_ref *recording_threads_of_contexts(const struct recording *r);

/* What to take of WAIT's brief or LENGTHY calls if the kernel was asked about none of them. */
bool recording_wait_usually_sleeps(const struct sp_wait *wait, bool lengthy);

/* False for a file of version 1. */
bool recording_has_history(const struct recording *r);

/* Whether seen_ns is the true end of the process, or the present, and not just its last sign of life. */
bool recording_end_is_known(const struct recording *r);

/* How the process ended, in words. */
void recording_ending(const struct recording *r, char *text, size_t size);

#endif
