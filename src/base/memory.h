/* src/base/memory.h: zeroed memory from mmap. Takes no lock, so signal handlers may use it.
 * All but memory_map's lasts as long as the process. NULL means that there is none left. */
#ifndef SRC_BASE_MEMORY_H
#define SRC_BASE_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

bool memory_start(void);

void *memory_map(size_t size);
void *memory_map_at(uintptr_t hint, size_t size);
void memory_unmap(void *pages, size_t size);

/* The kernel allows a process some 65,000 mappings, and each library takes five. While this is set, small
 * pieces are cut from a supply, a larger mapping: neighbours of equal protection count as one. */
extern bool memory_packing;

/* Whether a piece of SIZE would come from a supply. */
bool memory_packs(size_t size);

struct page_supply {
	uintptr_t next, end;
};

/* Like memory_map, but at HINT if a new mapping is needed and that place is free. Needs the recorder's lock.
 */
void *memory_map_from(struct page_supply *supply, uintptr_t hint, size_t size);
void memory_drop_supply(struct page_supply *supply);
/* From a supply for data that can lie anywhere. */
void *memory_map_packed(size_t size);

/* Makes pages writable in one call, which costs less than a fault for each. */
void memory_populate(uintptr_t start, uintptr_t end);

/* A forked child inherits this memory. */
void *memory_inherited(size_t size);
const char *memory_copy_string(const char *text);

/* A forked child finds this memory zeroed: it describes one process and its file. */
void *memory_per_process(size_t size);

/* One buffer for the holder of the recorder's lock, not zeroed and good until the next call. Using it for
 * one library after another saves page faults. */
void *memory_scratch(size_t size);
void memory_free_scratch(void);

/* Makes sure that SIZE more bytes of each kind can be had without a system call. */
void memory_reserve(size_t size);

/* For a forked child, on kernels that did not zero the per-process memory themselves. */
void memory_wipe(void);

#endif
