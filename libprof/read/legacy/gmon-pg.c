/* The gmon.out of a program that was built with `gcc -pg`. */
#include "libprof/read/legacy/gmon-records.h"

#define DEFAULT_PROGRAM "a.out" /* as in gprof */
#define REASON "gcc -pg counts only calls within the program, to functions compiled with it"

enum {
	BOUND_ROUNDING = 8
};

/* The histogram ends at `etext`: after the last function, and within the executable segment. */
static bool ends_with_the_code(struct elf_file *binary, const struct histogram *h)
{
	const struct elf_facts *facts = elf_file_facts(binary);
	size_t count;
	const struct elf_function *functions = elf_file_functions(binary, &count);

	return h->high > facts->code_start && h->high < facts->code_end + BOUND_ROUNDING &&
	       (!count || functions[count - 1].address < h->high);
}

/* The return address was rounded down to two words, which can take it out of its function. Only the first
 * bytes of that span are likely: a function that starts later has to call mcount before anything else. */
static uint64_t caller_address(const struct legacy_input *in, uint64_t rounded)
{
	if (elf_file_function_at(in->binary, rounded + 1))
		return rounded + 1;
	if (elf_file_function_at(in->binary, rounded - 1))
		return rounded - 1;
	return rounded + 2 * (uint64_t)in->address_size - 1;
}

bool gmon_add_pg(struct legacy_input *in, const struct gmon_records *records)
{
	struct profile *p = in->profile;
	size_t misfits = 0;

	if (!binary_find(in, DEFAULT_PROGRAM, ends_with_the_code, records->histograms))
		return false;
	for (size_t i = 0; i < records->arc_count; i++)
		misfits += !elf_file_function_at(in->binary, records->arcs[i].to);
	if (!binary_judge_misfits(in, misfits, records->arc_count))
		return false;

	binary_adopt(in);
	for (size_t i = 0; i < records->arc_count; i++) {
		const struct gmon_arc *arc = &records->arcs[i];
		uint32_t caller =
		        elf_file_add_function(in->binary, p, in->library, caller_address(in, arc->from));
		uint32_t callee = elf_file_add_function(in->binary, p, in->library, arc->to);

		prof_add_calls(p, caller, callee, false, arc->calls);
	}
	for (size_t i = 0; i < records->histogram_count; i++)
		histogram_add(in, &records->histograms[i]);
	legacy_set_reason(in, REASON);
	return true;
}
