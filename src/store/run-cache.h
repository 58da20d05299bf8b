/* src/store/run-cache.h: one hidden file beside the profiles, in which a process leaves what it has worked
 * out for the run's later processes. The run's first process does not use it, and removes it. Needs the lock.
 */
#ifndef SRC_STORE_RUN_CACHE_H
#define SRC_STORE_RUN_CACHE_H

#include <stddef.h>
#include <stdint.h>

/* Returns the size of what this user has stored under KEY, or 0 if there is no such thing, whole, that fits
 * ROOM. */
size_t run_cache_read(const char *profile, uint64_t key, void *words, size_t room);

/* The first to write wins. SIZE is a multiple of 8. */
void run_cache_write(const char *profile, uint64_t key, const void *words, size_t size);

void run_cache_remove(const char *profile);

#endif
