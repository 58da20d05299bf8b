/* src/store/store.h: this process's profile, a file that grows by shared mappings. No descriptor is kept.
 * Adding a record takes no lock. The recorder never reads a pointer or a bound back from the file. */
#ifndef SRC_STORE_STORE_H
#define SRC_STORE_STORE_H

#include "src/setup/sealed-profile.h"

#include <stdbool.h>

/* Once, at start-up. */
bool store_start(void);

/* Makes the file, with a copy of HEADER. If that fails, records go to memory that nobody reads. */
bool store_open(const struct sp_header *header);

/* NULL until store_open has been called in this process. */
struct sp_header *store_header(void);

/* NULL unless there is a file. */
const char *store_path(void);

/* Zeroed room for a record of SIZE bytes. If the file is full it lies elsewhere, *REF is 0 and LOSS is noted.
 * NULL only when memory has run out too. */
void *store_add(size_t size, enum sp_loss loss, sp_ref *ref);

/* Makes a record visible to readers. */
void store_finish(void *record, enum sp_type type, unsigned flags);

/* Adds one text made of STRINGS, a list that ends in NULL. */
void store_text(enum sp_text_kind kind, const char *const *strings);

void store_lose(enum sp_loss loss);

/* Grows the file now, because the process is about to lose access to it. Needs the lock. */
void store_reserve(void);

/* Removes the file, because the process is about to start again. */
void store_discard(void);

/* Ends recording and writes the checksum. SHARED says that calls may still be counted afterwards. */
bool store_seal(bool shared, struct sealed_profile *image);

#endif
