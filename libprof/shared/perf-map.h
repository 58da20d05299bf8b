/* libprof/shared/perf-map.h: reads /tmp/perf-PID.map, in which a JIT names its code: on each line a start and
 * a size in hex, then the name. The text is untrusted. Freestanding, with no allocation. */
#ifndef LIBPROF_SHARED_PERF_MAP_H
#define LIBPROF_SHARED_PERF_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PERF_MAP_PREFIX "/tmp/perf-"
#define PERF_MAP_SUFFIX ".map"

enum {
	PERF_MAP_SIZE_MAX = 256 << 20,
	PERF_MAP_LINE_MAX = 1024, /* the rest of a name is left out */
};

struct perf_map_entry {
	uint64_t start;
	uint32_t size;
	const char *name; /* not empty; good until the callback returns */
};

/* Set the first four members, and zero the rest. */
struct perf_map_reader {
	const uint64_t *addresses; /* sorted; only entries that cover one are passed on */
	size_t count;
	void (*found)(void *context, const struct perf_map_entry *entry);
	void *context;
	size_t length;
	char line[PERF_MAP_LINE_MAX + 1];
};

/* Takes the next SIZE bytes. A line counts once its newline has come; one that makes no sense is skipped. */
void perf_map_feed(struct perf_map_reader *reader, const char *bytes, size_t size);

void perf_map_sort(uint64_t *addresses, size_t count);

/* How many of the sorted ADDRESSES lie below ADDRESS. */
size_t perf_map_rank(const uint64_t *addresses, size_t count, uint64_t address);

/* Why a regular file that was last written at WRITTEN_NS cannot be the map of a process of USER's that
 * started at START_NS, as a phrase; NULL if it can. Anyone may write to /tmp, and pids are used again. */
const char *perf_map_objection(uint32_t owner, uint64_t size, uint64_t written_ns, uint32_t user,
                               uint64_t start_ns);

#endif
