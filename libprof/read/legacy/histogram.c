/* The record of PC samples, which is the same in gmon and LD_PROFILE files. */
#include <string.h>

#include "libprof/read/legacy/input.h"
#include "libprof/shared/gmon-write.h"

#define DIMENSION "seconds"

enum {
	NS_PER_SECOND = 1000000000,
	BIN_SIZE = 2,
	WIDEST_BIN_SEARCHED = 16,
};

unsigned histogram_address_size(struct cursor c)
{
	for (unsigned size = 4; size <= 8; size += 4) {
		struct cursor fields = c;

		cursor_take(&fields, 2, size + 4);
		const char *dimension = cursor_take(&fields, GMON_DIMENSION_SIZE, 1);

		if (dimension && memcmp(dimension, DIMENSION, sizeof DIMENSION) == 0)
			return size;
	}
	return 0;
}

bool histogram_take(struct legacy_input *in, struct histogram *h)
{
	struct cursor *c = &in->cursor;

	h->low = cursor_number(c, in->address_size);
	h->high = cursor_number(c, in->address_size);
	h->bin_count = (uint32_t)cursor_number(c, 4);
	h->rate = (uint32_t)cursor_number(c, 4);
	cursor_take(c, GMON_DIMENSION_SIZE + 1, 1);
	if (c->overrun || h->low >= h->high || !h->bin_count || h->bin_count > h->high - h->low || !h->rate ||
	    h->rate > NS_PER_SECOND)
		return false;

	h->bins = *c;
	if (cursor_take(c, h->bin_count, BIN_SIZE))
		h->bins.left -= c->left;
	return true;
}

uint64_t histogram_tick_ns(const struct histogram *h)
{
	return NS_PER_SECOND / h->rate;
}

/* A bin of `gcc -pg` is not a whole number of bytes wide. */
static uint64_t bin_start(const struct histogram *h, uint64_t bin)
{
	uint64_t span = h->high - h->low;

	return h->low + span / h->bin_count * bin + span % h->bin_count * bin / h->bin_count;
}

/* An address in the function that has most of [START, END), the later one of equals; else START. */
static uint64_t likeliest_address(struct elf_file *binary, uint64_t start, uint64_t end)
{
	uint64_t width = end - start < WIDEST_BIN_SEARCHED ? end - start : WIDEST_BIN_SEARCHED;
	uint64_t best = start, best_bytes = 0, bytes = 0;
	const struct elf_function *previous = NULL;

	for (uint64_t i = 0; i < width; i++) {
		const struct elf_function *function = elf_file_function_at(binary, start + i);

		bytes = function == previous ? bytes + 1 : 1;
		previous = function;
		if (function && bytes >= best_bytes) {
			best = start + i + 1 - bytes;
			best_bytes = bytes;
		}
	}
	return best;
}

void histogram_add(struct legacy_input *in, const struct histogram *h)
{
	struct cursor bins = h->bins;

	in->profile->sample_period_ns = histogram_tick_ns(h);
	for (uint64_t bin = 0; !bins.overrun; bin++) {
		uint64_t ticks = cursor_number(&bins, BIN_SIZE);

		if (!ticks)
			continue;
		uint64_t address = likeliest_address(in->binary, bin_start(h, bin), bin_start(h, bin + 1));
		uint32_t function = elf_file_add_function(in->binary, in->profile, in->library, address);

		prof_add_flat_samples(in->profile, function, address, ticks, ticks * histogram_tick_ns(h));
	}
}
