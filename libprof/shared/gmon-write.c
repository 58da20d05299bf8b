#include "libprof/shared/gmon-write.h"

enum {
	NS_PER_SECOND = 1000000000,
	FINEST_RATE = 1000000,
	/* gprof reads a *.syms line into 1,024 bytes and takes what is left for the next line. */
	NAME_LIMIT = 960,
	/* Every count of 2^32 takes a record, so a damaged count must not decide the file's size. */
	ARC_REPEAT_LIMIT = 1 << 16,
};

static void put(struct gmon_writer *w, const void *bytes, size_t size)
{
	if (!w->failed && size && !w->write(w->context, bytes, size))
		w->failed = true;
}

#define PUT_LITERAL(w, text) put(w, text, sizeof(text) - 1)

static void put_number(struct gmon_writer *w, uint64_t value, unsigned size)
{
	uint8_t bytes[sizeof value];

	for (unsigned i = 0; i < size; i++, value >>= 8)
		bytes[w->library->big_endian ? size - 1 - i : i] = (uint8_t)value;
	put(w, bytes, size);
}

static void put_address(struct gmon_writer *w, uint64_t address)
{
	put_number(w, address, w->library->address_size == 4 ? 4 : 8);
}

/* Code in no known function gets a made-up one, just past the real ones. */
static uint64_t other_code(const struct gmon_library *library)
{
	return (library->code_end + 1) & ~(uint64_t)1;
}

/* gprof wants the ranges of histograms equal or disjoint, which aligned single bins always are. */
static void put_bin(struct gmon_writer *w, uint64_t address, uint16_t ticks)
{
	static const char dimension[GMON_DIMENSION_SIZE] = "seconds";
	uint64_t low = address - address % GMON_OWN_BIN_WIDTH;

	put_number(w, GMON_TAG_HISTOGRAM, 1);
	put_address(w, low);
	put_address(w, low + GMON_OWN_BIN_WIDTH);
	put_number(w, 1, 4);
	put_number(w, w->rate, 4);
	put(w, dimension, sizeof dimension);
	PUT_LITERAL(w, "s");
	put_number(w, ticks, 2);
}

void gmon_begin(struct gmon_writer *w, uint64_t total_ns)
{
	static const uint8_t spare[GMON_HEADER_SPARE];

	w->rate = FINEST_RATE;
	while (w->rate > 1 && total_ns / (NS_PER_SECOND / w->rate) >= UINT32_MAX)
		w->rate /= 10;
	PUT_LITERAL(w, "gmon");
	put_number(w, GMON_VERSION, 4);
	put(w, spare, sizeof spare);
	/* Without any histogram `gprof -p` fails. */
	put_bin(w, other_code(w->library), 0);
}

void gmon_time(struct gmon_writer *w, uint64_t address, uint64_t ns)
{
	uint64_t tick_ns = NS_PER_SECOND / w->rate;
	uint64_t ticks = ns / tick_ns + (ns % tick_ns >= tick_ns / 2);

	if (ticks > UINT32_MAX)
		ticks = UINT32_MAX;
	while (ticks && !w->failed) {
		uint16_t part = ticks < UINT16_MAX ? (uint16_t)ticks : UINT16_MAX;

		put_bin(w, address ? address : other_code(w->library), part);
		ticks -= part;
	}
}

void gmon_arc(struct gmon_writer *w, uint64_t caller, uint64_t callee, uint64_t calls)
{
	if (calls / UINT32_MAX > ARC_REPEAT_LIMIT)
		w->failed = true;
	while (calls && !w->failed) {
		uint32_t part = calls < UINT32_MAX ? (uint32_t)calls : UINT32_MAX;

		put_number(w, GMON_TAG_ARC, 1);
		put_address(w, caller ? caller : w->library->init);
		put_address(w, callee ? callee : other_code(w->library));
		put_number(w, part, 4);
		calls -= part;
	}
}

static void put_hex(struct gmon_writer *w, uint64_t value)
{
	char digits[2 * sizeof value];
	size_t start = sizeof digits;

	do {
		digits[--start] = "0123456789abcdef"[value % 16];
		value /= 16;
	} while (value);
	put(w, digits + start, sizeof digits - start);
}

/* gprof ends a name at white space, and prints control characters as they are. */
static void put_name(struct gmon_writer *w, const char *name)
{
	size_t start = 0, i;

	for (i = 0; name[i] && i < NAME_LIMIT; i++) {
		if ((uint8_t)name[i] > ' ' && name[i] != 0x7f)
			continue;
		put(w, name + start, i - start);
		PUT_LITERAL(w, "_");
		start = i + 1;
	}
	put(w, name + start, i - start);
}

static void put_symbol(struct gmon_writer *w, uint64_t address, const char *symbol)
{
	put_hex(w, address);
	PUT_LITERAL(w, " T ");
	if (symbol && *symbol) {
		put_name(w, symbol);
	} else {
		put_name(w, w->library->name);
		PUT_LITERAL(w, "+0x");
		put_hex(w, address);
	}
	PUT_LITERAL(w, "\n");
}

void gmon_syms_begin(struct gmon_writer *w)
{
	put_symbol(w, w->library->init, GMON_OUTSIDE_NAME);
	put_symbol(w, other_code(w->library), GMON_OTHER_CODE_NAME);
	/* gprof sorts the symbols and gives the last one no time. */
	put_hex(w, other_code(w->library) + GMON_OWN_BIN_WIDTH);
	PUT_LITERAL(w, " T " GMON_END_PREFIX);
	put_name(w, w->library->name);
	PUT_LITERAL(w, ">\n");
}

void gmon_symbol(struct gmon_writer *w, uint64_t address, const char *symbol)
{
	if (address && address != w->library->init)
		put_symbol(w, address, symbol);
}
