/* Looks for jumps into the bytes that patches will cover. Decoding a whole library takes too long, so a scan
 * finds the bytes that would be such a jump, and only those are decoded.
 *
 * Even the scan is slow on a large library, so there it goes only where such a jump can come from. A
 * compiler jumps into a function only from that function and its cold part. Assembly may jump anywhere in its
 * own file, so all code near a function that might be assembly is scanned too. */
#include "src/arch/x86_64/entrances.h"
#include "src/arch/x86_64/scan.h"
#include "src/base/memory.h"
#include "src/base/string.h"
#include "src/base/sys.h"
#include "src/setup/settings.h"

enum {
	LARGE_CODE = 2 << 20,
	ASSEMBLY_REACH = 64 << 10,
	SHORT_REACH = 128,
	CACHE_LINE = 64,
	PREFETCH_AHEAD = 6,
	FILTER_BITS_PER_PROBE = 128,
};

struct survey {
	struct entrances entrances;
	struct scan scan;
	/* Two bits for each address, modulo its size: a jump there matters, and a call there matters. */
	uint64_t *filter;
	size_t filter_mask;
	bool whole;           /* all code is scanned */
	uintptr_t scanned_to; /* otherwise, how far the code near assembly has been */
	bool relocated_tables;
};

static size_t filter_bit(const struct survey *survey, uintptr_t target, bool call)
{
	/* Entries are aligned, so fold in higher bits. */
	return ((target ^ target >> 20) * 2 + call) & survey->filter_mask;
}

static void filter_add(struct survey *survey, uintptr_t target, bool call)
{
	size_t bit = filter_bit(survey, target, call);

	survey->filter[bit / 64] |= 1ULL << bit % 64;
}

static bool filter_has(const struct survey *survey, uintptr_t target, bool call)
{
	size_t bit = filter_bit(survey, target, call);

	return survey->filter[bit / 64] >> bit % 64 & 1;
}

static bool hides_instructions(const struct probe *probe)
{
	return probe->skip || probe->entrances & ((1 << JUMP_SIZE) - 2);
}

static bool may_be_entered_by_assembly(const struct survey *survey, const struct probe *probe)
{
	return survey->whole || (!(probe->flags & PROBE_IN_PROLOGUE) && hides_instructions(probe) &&
	                         !probe_is_mangled(survey->entrances.object, probe));
}

static void filter_add_probe(struct survey *survey, const struct probe *probe)
{
	if (survey->whole)
		filter_add(survey, probe->address, false);
	if (probe->entrances & ENTRANCE_LEAVES_FLAGS)
		filter_add(survey, probe->address, true);
	for (uintptr_t target = patch_site(probe); target < patch_site(probe) + JUMP_SIZE; target++)
		if (is_hidden_by(probe, target)) {
			filter_add(survey, target, false);
			filter_add(survey, target, true);
		}
}

static bool make_filter(struct survey *survey, const struct probe_set *set)
{
	size_t bits = 4096, count = 0;

	for (size_t i = 0; i < set->count; i++)
		count += may_be_entered_by_assembly(survey, &set->probes[i]);
	while (bits < count * FILTER_BITS_PER_PROBE &&
	       bits < 2 * (set->object->code.end - set->object->code.start))
		bits *= 2;
	if (!(survey->filter = memory_scratch(bits / 8)))
		return false;
	memset(survey->filter, 0, bits / 8);
	survey->filter_mask = bits - 1;
	for (size_t i = 0; i < set->count; i++)
		if (is_planned(&set->probes[i]) && may_be_entered_by_assembly(survey, &set->probes[i]))
			filter_add_probe(survey, &set->probes[i]);
	return true;
}

static struct branch far_branch_at(uintptr_t at)
{
	uint8_t opcode = *(const uint8_t *)at;

	return (struct branch){ at, at + JUMP_SIZE,
		                at + JUMP_SIZE + (uintptr_t)(intptr_t)load_i32((const void *)(at + 1)),
		                opcode == 0xe8   ? X86_CALL
		                : opcode == 0xe9 ? X86_JUMP
		                                 : X86_JUMP_IF };
}

/* Scans the next piece of CODE and takes it off. False when none is left. */
static bool scan_next(struct scan *scan, struct address_range *code)
{
	if (code->start >= code->end)
		return false;
	scan->code = (struct address_range){ code->start, smaller(code->end, code->start + SCAN_MAX) };
	code->start = scan->code.end;
	scan_far_branches(scan);
	return true;
}

static void find_far_branches(struct survey *survey, struct address_range code)
{
	struct scan *scan = &survey->scan;

	while (scan_next(scan, &code))
		for (size_t i = 0; i < scan->count; i++) {
			struct branch branch = far_branch_at(scan->code.start + scan->found[i]);
			struct probe *probe;

			if (UNLIKELY(filter_has(survey, branch.target, branch.flow == X86_CALL)) &&
			    range_holds(survey->entrances.object->code, branch.target) &&
			    (probe = entrances_probe_at(&survey->entrances, branch.target)))
				entrances_consider(&survey->entrances, probe, &branch);
		}
}

/* Finds the far jumps into PROBE from CODE. Returns what may be its cold part, which they also lead to. */
static struct address_range find_far_loops(struct survey *survey, struct probe *probe,
                                           struct address_range code)
{
	const struct object *object = survey->entrances.object;
	struct scan *scan = &survey->scan;
	struct eh_fde cold = { 0 };

	while (scan_next(scan, &code))
		for (size_t i = 0; i < scan->count; i++) {
			struct branch branch = far_branch_at(scan->code.start + scan->found[i]);

			if (leads_into(probe, branch.target))
				entrances_consider(&survey->entrances, probe, &branch);
			else if (branch.flow == X86_JUMP_IF && !cold.end &&
			         branch.target - probe->address >= probe->size &&
			         range_holds(scan->segment, branch.target) &&
			         !eh_frame_find(&object->frames, branch.target, &cold))
				cold.end = 0;
		}
	return cold.end && cold.start >= scan->segment.start ? (struct address_range){ cold.start, cold.end }
	                                                     : (struct address_range){ 0 };
}

static struct address_range around(const struct survey *survey, uintptr_t address, size_t reach)
{
	struct address_range segment = survey->scan.segment;

	return (struct address_range){ address - smaller(reach, address - segment.start),
		                       smaller(address + reach, segment.end) };
}

static void find_short_jumps(struct survey *survey, struct probe *probe, bool from_outside)
{
	struct scan *scan = &survey->scan;

	scan->code = around(survey, probe->address, SHORT_REACH + ENDBR_SIZE + JUMP_SIZE);
	if (!from_outside)
		scan->code = (struct address_range){ probe->address,
			                             smaller(scan->code.end, probe->address + probe->size) };
	scan_short_jumps(scan, (struct address_range){ probe->address, patch_site(probe) + JUMP_SIZE });
	for (size_t i = 0; i < scan->count; i++) {
		const uint8_t *bytes = (const uint8_t *)scan->code.start + scan->found[i];
		uintptr_t at = (uintptr_t)bytes;
		struct branch branch = { at, at + 2, at + 2 + (uintptr_t)(intptr_t)(int8_t)bytes[1],
			                 bytes[0] == 0xeb ? X86_JUMP : X86_JUMP_IF };

		if (leads_into(probe, branch.target))
			entrances_consider(&survey->entrances, probe, &branch);
	}
}

static void survey_probe(struct survey *survey, struct probe *probe, bool everywhere)
{
	struct address_range code = { probe->address, probe->address + probe->size };
	bool by_assembly = may_be_entered_by_assembly(survey, probe);

	if (!survey->whole && probe->flags & PROBE_IN_PROLOGUE)
		return;
	if (!range_holds(survey->scan.segment, probe->address))
		survey->scan.segment = object_segment_at(survey->entrances.object, probe->address, PF_X);
	find_short_jumps(survey, probe,
	                 by_assembly && (hides_instructions(probe) || !(probe->flags & PROBE_NAMED)));
	if (!survey->whole)
		find_far_loops(survey, probe, find_far_loops(survey, probe, code));
	if (!survey->whole && by_assembly && everywhere) {
		struct address_range near = around(survey, probe->address, ASSEMBLY_REACH);

		find_far_branches(survey,
		                  (struct address_range){ larger(near.start, survey->scanned_to), near.end });
		survey->scanned_to = near.end;
	}
	if (!(probe->flags & PROBE_IN_PROLOGUE) &&
	    scan_for_switch(code, survey->scan.segment, survey->entrances.object->bias))
		survey->relocated_tables |= entrances_consider_tables(&survey->entrances, probe);
}

static void find_relocated_labels(struct survey *survey, const struct object *object)
{
	const Elf64_Rela *relocation = object_pointer(object, DT_RELA);
	size_t count = relocation ? object_value(object, DT_RELASZ) / sizeof *relocation : 0;

	for (; count--; relocation++) {
		uintptr_t target = object->bias + (uintptr_t)relocation->r_addend;
		bool possible = ELF64_R_TYPE(relocation->r_info) == ARCH_RELOC_RELATIVE &&
		                filter_has(survey, target, true);
		struct probe *probe = possible ? entrances_probe_at(&survey->entrances, target) : NULL;

		if (probe && target != probe->address)
			probe->reason = SP_JUMPED_INTO;
	}
}

void arch_survey(struct probe_set *set, bool everywhere)
{
	static struct survey survey;
	struct object *object = set->object;
	struct probe *end = set->probes + set->count;

	survey.entrances = (struct entrances){ .set = set, .object = object };
	survey.scan.segment = (struct address_range){ 0 };
	survey.whole = everywhere &&
	               (settings.scope == SP_SCOPE_ALL || object->code.end - object->code.start < LARGE_CODE);
	survey.scanned_to = 0;
	survey.relocated_tables = false;
	bool filtered = !everywhere || make_filter(&survey, set);

	for (size_t i = 0; filtered && survey.whole && i < object->segment_count; i++)
		if (object->segments[i].p_type == PT_LOAD && object->segments[i].p_flags & PF_X) {
			survey.scan.segment =
			        object_segment_at(object, object->bias + object->segments[i].p_vaddr, PF_X);
			find_far_branches(&survey, survey.scan.segment);
		}
	for (struct probe *probe = set->probes; probe < end; probe++) {
		for (size_t at = 0; end - probe > PREFETCH_AHEAD && at <= SHORT_REACH; at += CACHE_LINE)
			__builtin_prefetch((const void *)(probe[PREFETCH_AHEAD].address + at));
		if (is_planned(probe) && !filtered)
			probe->reason = SP_NO_MEMORY;
		if (is_planned(probe))
			survey_probe(&survey, probe, everywhere);
	}
	if (survey.relocated_tables && everywhere)
		find_relocated_labels(&survey, object);
	for (struct probe *probe = set->probes; probe < end; probe++)
		if (is_planned(probe) && probe->entrances & ENTRANCE_LOOP && !plan_copy(probe))
			probe->reason = SP_JUMPED_INTO;
}
