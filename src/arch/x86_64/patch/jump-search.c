/* Looks for jumps into the bytes that patches will cover. Decoding a whole library takes too long, so a scan
 * finds the bytes that would be such a jump, and only those are decoded.
 *
 * Even the scan is slow on a large library, so there it goes only where such a jump can come from. A
 * compiler jumps into a function only from that function and its cold part. Assembly may jump anywhere in its
 * own file, so all code near a function that might be assembly is scanned too. */
#include "src/arch/x86_64/patch/incoming-jumps.h"
#include "src/arch/x86_64/patch/scan.h"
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

struct jump_search {
	struct incoming_jumps incoming;
	struct scan scan;
	/* Two bits for each address, modulo its size: a jump there matters, and a call there matters. A
	 * second half has the same by another hash, which weeds out the false hits. */
	uint64_t *filter;
	size_t filter_mask;
	bool whole;           /* all code is scanned */
	uintptr_t scanned_to; /* otherwise, how far the code near assembly has been */
	bool relocated_tables;
};

static size_t filter_bit(const struct jump_search *search, uintptr_t target, bool call)
{
	/* Entries are aligned, so fold in higher bits. */
	return ((target ^ target >> 20) * 2 + call) & search->filter_mask;
}

static size_t second_filter_bit(const struct jump_search *search, uintptr_t target, bool call)
{
	return search->filter_mask + 1 +
	       ((target * 2 + call) * 0x9e3779b97f4a7c15ULL >> 32 & search->filter_mask);
}

static void set_bit(uint64_t *words, size_t bit)
{
	words[bit / 64] |= 1ULL << bit % 64;
}

static bool bit_is_set(const uint64_t *words, size_t bit)
{
	return words[bit / 64] >> bit % 64 & 1;
}

static void filter_add(struct jump_search *search, uintptr_t target, bool call)
{
	set_bit(search->filter, filter_bit(search, target, call));
	set_bit(search->filter, second_filter_bit(search, target, call));
}

static inline bool filter_has(const struct jump_search *search, uintptr_t target, bool call)
{
	return UNLIKELY(bit_is_set(search->filter, filter_bit(search, target, call))) &&
	       bit_is_set(search->filter, second_filter_bit(search, target, call));
}

static bool hides_instructions(const struct probe *probe)
{
	return probe->skip || probe->flow & ((1 << JUMP_SIZE) - 2);
}

static bool may_be_entered_by_assembly(const struct jump_search *search, const struct probe *probe)
{
	return search->whole || (!(probe->flags & PROBE_IN_PROLOGUE) && hides_instructions(probe) &&
	                         !probe_is_mangled(search->incoming.object, probe));
}

static void filter_add_probe(struct jump_search *search, const struct probe *probe)
{
	if (search->whole)
		filter_add(search, probe->address, false);
	if (probe->flow & FLOW_LEAVES_FLAGS)
		filter_add(search, probe->address, true);
	for (uintptr_t target = patch_site(probe); target < patch_site(probe) + JUMP_SIZE; target++)
		if (is_hidden_by(probe, target)) {
			filter_add(search, target, false);
			filter_add(search, target, true);
		}
}

static bool make_filter(struct jump_search *search, const struct probe_set *set)
{
	size_t bits = 4096, count = 0;

	for (size_t i = 0; i < set->count; i++)
		count += may_be_entered_by_assembly(search, &set->probes[i]);
	while (bits < count * FILTER_BITS_PER_PROBE &&
	       bits < 2 * (set->object->code.end - set->object->code.start))
		bits *= 2;
	if (!(search->filter = memory_scratch(2 * bits / 8)))
		return false;
	memset(search->filter, 0, 2 * bits / 8);
	search->filter_mask = bits - 1;
	for (size_t i = 0; i < set->count; i++)
		if (is_planned(&set->probes[i]) && may_be_entered_by_assembly(search, &set->probes[i]))
			filter_add_probe(search, &set->probes[i]);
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

__attribute__((noinline)) static void consider_far_branch(struct jump_search *search, uintptr_t at)
{
	struct branch branch = far_branch_at(at);
	struct probe *probe = range_holds(search->incoming.object->code, branch.target)
	                              ? incoming_jumps_probe_at(&search->incoming, branch.target)
	                              : NULL;

	if (probe)
		incoming_jumps_consider(&search->incoming, probe, &branch);
}

/* The inner loop runs millions of times, so it does not branch on the kind of opcode. */
static void find_far_branches(struct jump_search *search, struct address_range code)
{
	struct scan *scan = &search->scan;

	while (scan_next(scan, &code))
		for (size_t i = 0; i < scan->count; i++) {
			const uint8_t *opcode = (const uint8_t *)scan->code.start + scan->found[i];
			uintptr_t target =
			        (uintptr_t)opcode + JUMP_SIZE + (uintptr_t)(intptr_t)load_i32(opcode + 1);

			if (filter_has(search, target, *opcode == 0xe8))
				consider_far_branch(search, (uintptr_t)opcode);
		}
}

/* Finds the far jumps into PROBE from CODE. Returns what may be its cold part, which they also lead to. */
static struct address_range find_far_loops(struct jump_search *search, struct probe *probe,
                                           struct address_range code)
{
	const struct object *object = search->incoming.object;
	struct scan *scan = &search->scan;
	struct eh_fde cold = { 0 };

	while (scan_next(scan, &code))
		for (size_t i = 0; i < scan->count; i++) {
			struct branch branch = far_branch_at(scan->code.start + scan->found[i]);

			if (leads_into(probe, branch.target))
				incoming_jumps_consider(&search->incoming, probe, &branch);
			else if (branch.flow == X86_JUMP_IF && !cold.end &&
			         branch.target - probe->address >= probe->size &&
			         range_holds(scan->segment, branch.target) &&
			         !eh_frame_find(&object->frames, branch.target, &cold))
				cold.end = 0;
		}
	return cold.end && cold.start >= scan->segment.start ? (struct address_range){ cold.start, cold.end }
	                                                     : (struct address_range){ 0 };
}

static struct address_range around(const struct jump_search *search, uintptr_t address, size_t reach)
{
	struct address_range segment = search->scan.segment;

	return (struct address_range){ address - smaller(reach, address - segment.start),
		                       smaller(address + reach, segment.end) };
}

static void find_short_jumps(struct jump_search *search, struct probe *probe, bool from_outside)
{
	struct scan *scan = &search->scan;

	scan->code = around(search, probe->address, SHORT_REACH + ENDBR_SIZE + JUMP_SIZE);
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
			incoming_jumps_consider(&search->incoming, probe, &branch);
	}
}

static void search_around_probe(struct jump_search *search, struct probe *probe, bool everywhere)
{
	struct address_range code = { probe->address, probe->address + probe->size };
	bool by_assembly = may_be_entered_by_assembly(search, probe);

	if (!search->whole && probe->flags & PROBE_IN_PROLOGUE)
		return;
	if (!range_holds(search->scan.segment, probe->address))
		search->scan.segment = object_segment_at(search->incoming.object, probe->address, PF_X);
	find_short_jumps(search, probe,
	                 by_assembly && (hides_instructions(probe) || !(probe->flags & PROBE_NAMED)));
	if (!search->whole)
		find_far_loops(search, probe, find_far_loops(search, probe, code));
	if (!search->whole && by_assembly && everywhere) {
		struct address_range near = around(search, probe->address, ASSEMBLY_REACH);

		find_far_branches(search,
		                  (struct address_range){ larger(near.start, search->scanned_to), near.end });
		search->scanned_to = near.end;
	}
	if (!(probe->flags & PROBE_IN_PROLOGUE) &&
	    scan_for_switch(code, search->scan.segment, search->incoming.object->bias))
		search->relocated_tables |= incoming_jumps_consider_tables(&search->incoming, probe);
}

static void find_relocated_labels(struct jump_search *search, const struct object *object)
{
	const Elf64_Rela *relocation = object_pointer(object, DT_RELA);
	size_t count = relocation ? object_value(object, DT_RELASZ) / sizeof *relocation : 0;

	for (; count--; relocation++) {
		uintptr_t target = object->bias + (uintptr_t)relocation->r_addend;
		bool possible = ELF64_R_TYPE(relocation->r_info) == ARCH_RELOC_RELATIVE &&
		                filter_has(search, target, true);
		struct probe *probe = possible ? incoming_jumps_probe_at(&search->incoming, target) : NULL;

		if (probe && target != probe->address)
			probe->reason = SP_JUMPED_INTO;
	}
}

void arch_check_incoming_jumps(struct probe_set *set, bool everywhere)
{
	static struct jump_search search;
	struct object *object = set->object;
	struct probe *end = set->probes + set->count;

	search.incoming = (struct incoming_jumps){ .set = set, .object = object };
	search.scan.segment = (struct address_range){ 0 };
	search.whole = everywhere &&
	               (settings.scope == SP_SCOPE_ALL || object->code.end - object->code.start < LARGE_CODE);
	search.scanned_to = 0;
	search.relocated_tables = false;
	bool filtered = !everywhere || make_filter(&search, set);

	for (size_t i = 0; filtered && search.whole && i < object->segment_count; i++)
		if (object->segments[i].p_type == PT_LOAD && object->segments[i].p_flags & PF_X) {
			search.scan.segment =
			        object_segment_at(object, object->bias + object->segments[i].p_vaddr, PF_X);
			find_far_branches(&search, search.scan.segment);
		}
	for (struct probe *probe = set->probes; probe < end; probe++) {
		for (size_t at = 0; end - probe > PREFETCH_AHEAD && at <= SHORT_REACH; at += CACHE_LINE)
			__builtin_prefetch((const void *)(probe[PREFETCH_AHEAD].address + at));
		if (is_planned(probe) && !filtered)
			probe->reason = SP_NO_MEMORY;
		if (is_planned(probe))
			search_around_probe(&search, probe, everywhere);
	}
	if (search.relocated_tables && everywhere)
		find_relocated_labels(&search, object);
	for (struct probe *probe = set->probes; probe < end; probe++)
		if (is_planned(probe) && probe->flow & FLOW_LOOPS_BACK && !plan_copy(probe))
			probe->reason = SP_JUMPED_INTO;
}
