/* The gmon files that soprof writes. Every address in one is a function's entry, and the *.syms beside it
 * names them, so the library itself may be absent or rebuilt. */
#include <stdlib.h>
#include <string.h>

#include "libprof/read/legacy/gmon-records.h"
#include "libprof/read/legacy/syms.h"
#include "libprof/shared/gmon-write.h"
#include "libprof/util/memory.h"

#define REASON "a gmon file does not say which calls were watched"

/* A multiple of the usual sampling periods. */
static const uint64_t LONGEST_PERIOD_NS = 20000000;

struct own_file {
	struct legacy_input *in;
	struct syms syms; /* empty if the binary has to give the names */
	uint64_t code_end;
	size_t unnamed; /* addresses that the *.syms lacks */
};

/* The first histogram is an empty one, just past the code. */
static bool ends_at_the_first_bin(struct elf_file *binary, const struct histogram *h)
{
	return h->low - elf_file_facts(binary)->code_end < GMON_OWN_BIN_WIDTH;
}

static bool binary_agrees_with_syms(const struct own_file *file)
{
	for (size_t i = 0; i < file->syms.count; i++) {
		const struct sym *sym = &file->syms.at[i];
		const struct elf_function *function = elf_file_function_at(file->in->binary, sym->address);

		if (sym->name && (!function || function->address != sym->address))
			return false;
	}
	return true;
}

/* With a *.syms the binary only adds its path and source lines. */
static bool add_library(struct own_file *file, const struct histogram *first)
{
	struct legacy_input *in = file->in;
	bool found = binary_find(in, file->syms.library, ends_at_the_first_bin, first);

	if (found && binary_agrees_with_syms(file)) {
		binary_adopt(in);
		return true;
	}
	if (!file->syms.count)
		return false;
	const struct prof_library library = { .name = file->syms.library,
		                              .path = "",
		                              .build_id = "",
		                              .code_end = first->low,
		                              .flags = SP_LIBRARY_CHOSEN };

	in->library = prof_add_library(in->profile, &library);
	return true;
}

static uint32_t add_other_code(const struct own_file *file)
{
	return prof_add_function(file->in->profile, file->in->library, 0, 0, SP_FUNCTION_UNBOUNDED);
}

static uint32_t add_from_syms(struct own_file *file, uint64_t address)
{
	struct profile *p = file->in->profile;
	const struct sym *sym = syms_find(&file->syms, address);

	file->unnamed += !sym;
	if (sym && sym->kind == SYM_OUTSIDE)
		return prof_add_outside(p);
	uint32_t function = prof_add_function(p, file->in->library, address, 0, 0);

	if (sym && sym->name)
		prof_add_name(p, function, sym->name);
	return function;
}

static uint32_t add_function(struct own_file *file, uint64_t address)
{
	struct legacy_input *in = file->in;

	if (address >= file->code_end)
		return add_other_code(file);
	if (file->syms.count)
		return add_from_syms(file, address);
	return elf_file_add_function(in->binary, in->profile, in->library, address);
}

/* Calls from outside start at 0 or at _init, which a stripped library does not name. */
static uint32_t add_caller(struct own_file *file, uint64_t address)
{
	if (!file->syms.count && address < file->code_end) {
		const struct elf_function *function = elf_file_function_at(file->in->binary, address);

		if (!function || (function->name_count && strcmp(function->names[0], "_init") == 0))
			return prof_add_outside(file->in->profile);
	}
	return add_function(file, address);
}

/* A bin starts at an even address, so its function may start at the second byte. */
static uint64_t entry_in_bin(const struct own_file *file, uint64_t low)
{
	if (file->syms.count)
		return syms_find(&file->syms, low + 1) ? low + 1 : low;
	const struct elf_function *function = elf_file_function_at(file->in->binary, low + 1);

	return function && function->address == low + 1 ? low + 1 : low;
}

/* Sums the run of records for one bin that starts at *NEXT, and moves past it. */
static uint64_t take_bin_ns(const struct gmon_records *records, size_t *next)
{
	const struct histogram *first = &records->histograms[*next];
	uint64_t ticks = 0;

	for (; *next < records->histogram_count && records->histograms[*next].low == first->low; ++*next) {
		struct cursor bins = records->histograms[*next].bins;

		ticks += cursor_number(&bins, 2);
	}
	return ticks * histogram_tick_ns(first);
}

/* The file counts in microseconds, however seldom the run was sampled. Taking those for samples would promise
 * a precision that the times do not have, so take the longest period that they are all multiples of. */
static uint64_t sample_period(const struct gmon_records *records)
{
	uint64_t period = LONGEST_PERIOD_NS;

	for (size_t next = 0; next < records->histogram_count;) {
		for (uint64_t ns = take_bin_ns(records, &next); ns;) {
			uint64_t rest = period % ns;

			period = ns;
			ns = rest;
		}
	}
	return period;
}

static void add_times(struct own_file *file, const struct gmon_records *records)
{
	struct profile *p = file->in->profile;
	uint64_t period = sample_period(records);

	for (size_t next = 0; next < records->histogram_count;) {
		uint64_t entry = entry_in_bin(file, records->histograms[next].low);
		uint64_t ns = take_bin_ns(records, &next);

		if (!ns)
			continue;
		p->sample_period_ns = period;
		prof_add_flat_samples(p, add_function(file, entry), entry, ns / period, ns);
	}
}

static void add_arcs(struct own_file *file, const struct gmon_records *records)
{
	for (size_t i = 0; i < records->arc_count; i++) {
		const struct gmon_arc *arc = &records->arcs[i];
		uint32_t caller = add_caller(file, arc->from);
		uint32_t callee = add_function(file, arc->to);

		prof_add_calls(file->in->profile, caller, callee, false, arc->calls);
	}
}

bool gmon_add_own(struct legacy_input *in, const struct gmon_records *records)
{
	struct own_file file = { .in = in,
		                 .syms = syms_beside(in->path),
		                 .code_end = records->histograms->low };
	const struct sym *marker = syms_find(&file.syms, file.code_end);

	/* Names that were written for another library would be wrong names. */
	if (!file.syms.library || !marker || marker->kind != SYM_OTHER_CODE) {
		syms_free(&file.syms);
		file.syms = (struct syms){ 0 };
	}
	bool added = add_library(&file, records->histograms);

	if (added) {
		add_arcs(&file, records);
		add_times(&file, records);
		legacy_set_reason(in, REASON);
	}
	if (file.unnamed)
		prof_warn(in->profile,
		          "%s: the .syms file beside it lacks some of its functions; copy both again",
		          in->path);
	syms_free(&file.syms);
	return added;
}
