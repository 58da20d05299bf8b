/* glibc's LD_PROFILE files: a histogram, then a table of arcs whose addresses are offsets from its low end.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "libprof/elf/demangle.h"
#include "libprof/read/file.h"
#include "libprof/read/legacy/input.h"
#include "libprof/shared/gmon-write.h"
#include "libprof/util/memory.h"

#define SUFFIX ".profile"
#define REASON_PLT "LD_PROFILE counts only calls through a PLT"
#define REASON_MERGED "LD_PROFILE may have added a neighbour's calls, and counts only calls through a PLT"

/* glibc's constants. */
enum {
	CODE_BYTES_PER_BIN = 4,
	ARCS_PER_100_BYTES = 3,
	FEWEST_ARCS = 50,
	MOST_ARCS = 1 << 20,
	SMALLEST_PAGE = 4 << 10,
	LARGEST_PAGE = 64 << 10,
};

struct arc {
	uint64_t from, to; /* offsets; `from` is a return address, or 0 for outside the library */
	uint32_t calls;
};

struct arc_table {
	struct arc *arcs; /* sorted by callee */
	size_t count;
	uint64_t base;
};

static bool has_these_bounds(struct elf_file *binary, const struct histogram *h)
{
	const struct elf_facts *facts = elf_file_facts(binary);

	for (uint64_t page = SMALLEST_PAGE; page <= LARGEST_PAGE; page *= 2)
		if (h->low == (facts->code_start & -page) &&
		    h->high == ((facts->code_end + page - 1) & -page))
			return true;
	return false;
}

/* The loader calls the file SONAME.profile. Returns that soname, to be freed, or NULL. */
static char *soname_of(const char *path)
{
	const char *name = path_name(path);
	const char *suffix = strstr(name, SUFFIX);

	return suffix && suffix > name ? prof_format("%.*s", (int)(suffix - name), name) : NULL;
}

static uint32_t table_capacity(const struct histogram *h)
{
	uint64_t capacity = (h->high - h->low) * ARCS_PER_100_BYTES / 100;

	return capacity < FEWEST_ARCS ? FEWEST_ARCS : capacity > MOST_ARCS ? MOST_ARCS : (uint32_t)capacity;
}

static int compare_arcs(const void *left, const void *right)
{
	const struct arc *a = left, *b = right;

	if (a->to != b->to)
		return a->to < b->to ? -1 : 1;
	return (a->from > b->from) - (a->from < b->from);
}

/* Once the table is full, the stored count goes up by one for each call that finds no room. */
static uint32_t take_arc_count(struct legacy_input *in, const struct histogram *h)
{
	uint64_t tag = cursor_number(&in->cursor, 4);
	uint32_t stored = (uint32_t)cursor_number(&in->cursor, 4), capacity = table_capacity(h);

	if (in->cursor.overrun)
		return 0;
	if (tag != GMON_TAG_ARC) {
		prof_warn(in->profile,
		          "%s: its arc table is damaged, so all calls are lost; record a new run", in->path);
		return 0;
	}
	if (stored <= capacity)
		return stored;
	prof_warn(in->profile,
	          "%s: its arc table overflowed and at least %" PRIu32
	          " calls were lost, so the counts are too "
	          "low; every run adds to the file, so delete it and run again",
	          in->path, stored - capacity);
	return capacity;
}

static struct arc_table take_arcs(struct legacy_input *in, const struct histogram *h)
{
	struct arc_table table = { .base = h->low };
	struct cursor *c = &in->cursor;
	uint32_t damaged = 0;

	for (uint32_t left = take_arc_count(in, h); left && !c->overrun; left--) {
		struct arc arc;

		arc.from = cursor_number(c, in->address_size);
		arc.to = cursor_number(c, in->address_size);
		arc.calls = (uint32_t)cursor_number(c, 4);
		if (arc.from >= h->high - h->low || arc.to >= h->high - h->low)
			damaged++;
		else if (arc.calls)
			*PROF_APPEND(table.arcs, table.count) = arc;
	}
	if (c->overrun)
		prof_warn(in->profile,
		          "%s: it is cut short, so calls are lost; copy it again or record a new run",
		          in->path);
	if (damaged)
		prof_warn(in->profile, "%s: %" PRIu32 " damaged arcs were left out, so calls are lost",
		          in->path, damaged);
	if (table.count)
		qsort(table.arcs, table.count, sizeof *table.arcs, compare_arcs);
	return table;
}

static size_t count_misfits(struct elf_file *binary, const struct arc_table *table)
{
	size_t misfits = 0;

	for (size_t i = 0; i < table->count; i++) {
		uint64_t entry = table->base + table->arcs[i].to;
		const struct elf_function *callee = elf_file_function_at(binary, entry);

		misfits += !callee || callee->address != entry;
	}
	return misfits;
}

static unsigned merge_block_size(const struct legacy_input *in)
{
	return 4 * in->address_size;
}

/* glibc looks an arc up by its return address and the callee's block, never by the callee itself. Returns
 * another exported function that starts in ENTRY's block, or NULL. */
static const struct elf_function *exported_neighbour(const struct legacy_input *in, uint64_t entry)
{
	uint64_t block = entry - entry % merge_block_size(in);

	for (uint64_t address = block; address - block < merge_block_size(in); address++) {
		const struct elf_function *function = elf_file_function_at(in->binary, address);

		if (function && address != entry && function->address == address && function->name_count &&
		    function->flags & SP_FUNCTION_EXPORTED)
			return function;
	}
	return NULL;
}

static void warn_of_merging(struct legacy_input *in, size_t merged, const char *example,
                            const char *neighbour)
{
	AUTO_FREE char *example_name = demangle_short(example);
	AUTO_FREE char *neighbour_name = demangle_short(neighbour);

	prof_warn(in->profile,
	          "%s: %zu %s may have been merged with a neighbour's, such as %s's with %s's: LD_PROFILE "
	          "cannot tell calls from outside apart if their targets start in one block of %u bytes",
	          in->path, merged, merged == 1 ? "count" : "counts", example_name, neighbour_name,
	          merge_block_size(in));
}

/* All callers outside the library have the one return address 0, so their calls are those that merge. */
static void mark_merged(struct legacy_input *in, const struct arc_table *table)
{
	const char *first = NULL, *first_neighbour = NULL;
	size_t merged = 0;

	for (size_t i = 0; i < table->count; i++) {
		const struct arc *arc = &table->arcs[i];
		uint64_t entry = table->base + arc->to;

		if (arc->from || (i && compare_arcs(arc, arc - 1) == 0))
			continue;
		const struct elf_function *callee = elf_file_function_at(in->binary, entry);
		const struct elf_function *neighbour = exported_neighbour(in, entry);

		if (!neighbour || !callee || !callee->name_count)
			continue;
		prof_set_watched(in->profile,
		                 elf_file_add_function(in->binary, in->profile, in->library, entry),
		                 REASON_MERGED);
		if (!merged++) {
			first = callee->names[0];
			first_neighbour = neighbour->names[0];
		}
	}
	if (merged)
		warn_of_merging(in, merged, first, first_neighbour);
}

static void add_arcs(struct legacy_input *in, const struct arc_table *table)
{
	struct profile *p = in->profile;
	bool repeats = false;

	for (size_t i = 0; i < table->count; i++) {
		const struct arc *arc = &table->arcs[i];
		uint32_t callee = elf_file_add_function(in->binary, p, in->library, table->base + arc->to);
		/* A call that ends its function has a return address in the next one. */
		uint32_t caller = arc->from ? elf_file_add_function(in->binary, p, in->library,
		                                                    table->base + arc->from - 1)
		                            : prof_add_outside(p);

		prof_add_calls(p, caller, callee, false, arc->calls);
		repeats |= i && compare_arcs(arc, arc - 1) == 0;
	}
	if (repeats)
		prof_warn(p,
		          "%s: it seems to sum several runs or processes, since LD_PROFILE adds to an "
		          "existing file; "
		          "delete it first to see one run",
		          in->path);
}

bool ld_profile_read(struct legacy_input *in)
{
	AUTO_FREE char *soname = soname_of(in->path);
	struct histogram h;

	cursor_take(&in->cursor, 1, 4);
	if (!histogram_take(in, &h) || h.high - h.low != (uint64_t)h.bin_count * CODE_BYTES_PER_BIN)
		return prof_fail(
		        in->err, in->path,
		        "is an LD_PROFILE file with a damaged header; delete it and record a new run");
	if (!binary_find(in, soname, has_these_bounds, &h))
		return false;

	struct arc_table table = take_arcs(in, &h);
	bool same_build = binary_judge_misfits(in, count_misfits(in->binary, &table), table.count);

	if (same_build) {
		binary_adopt(in);
		mark_merged(in, &table);
		add_arcs(in, &table);
		histogram_add(in, &h);
		legacy_set_reason(in, REASON_PLT);
	}
	free(table.arcs);
	return same_build;
}
