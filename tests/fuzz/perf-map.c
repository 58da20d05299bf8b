/* A JIT's map of its code, fed in pieces whose size the first byte gives. */
#include "libprof/shared/perf-map.h"
#include "tests/fuzz/fuzz.h"

static const uint64_t addresses[] = { 0, 0x10, 0x1000, 0x7f0000001000, UINT64_MAX - 1 };

static void check(void *context, const struct perf_map_entry *entry)
{
	size_t length = strlen(entry->name);
	bool covers = false;

	for (size_t i = 0; i < sizeof addresses / sizeof *addresses; i++)
		covers |= addresses[i] >= entry->start && addresses[i] - entry->start < entry->size;
	REQUIRE(covers && length && length < PERF_MAP_LINE_MAX && !strchr(entry->name, '\n'));
	*(uint64_t *)context = *(uint64_t *)context * 31 + entry->start + entry->size + length;
}

static uint64_t digest(const char *text, size_t size, size_t step)
{
	uint64_t sum = 0;
	struct perf_map_reader reader = { addresses, sizeof addresses / sizeof *addresses, check,
		                          .context = &sum };

	for (size_t at = 0; at < size; at += step)
		perf_map_feed(&reader, text + at, size - at < step ? size - at : step);
	return sum;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size)
		REQUIRE(digest((const char *)data, size, data[0] + 1U) ==
		        digest((const char *)data, size, size));
	return 0;
}
