/* Looks for jumps into the bytes that patches will cover. Decoding a whole library takes too long, so a
 * vector scan finds every run of bytes that would be such a jump, and only those are decoded. */
#include "src/arch/x86_64/stub.h"

#include "src/base/memory.h"
#include "src/base/string.h"
#include "src/base/sys.h"
#include "src/setup/settings.h"

/* Only the loader calls this file, and it expects vector registers to change. */
#ifdef __clang__
#pragma clang attribute push(__attribute__((target("sse2"))), apply_to = function)
#else
#pragma GCC target("sse2")
#endif

#include <emmintrin.h>

enum {
	VECTOR = 16,
	BLOCK = 64,
	BATCH = 2048,
	LARGE_CODE = 2 << 20,
	GIVEN_UP_PARTS = 300,
	SHORT_REACH = 128,
	TABLE_MAX = 2048,
	PREFETCH_AHEAD = 4,
	FILTER_BITS_PER_PROBE = 128,
};

struct survey {
	struct probe_set *set;
	struct object *object;
	/* Two bits for each address, modulo its size: a jump there matters, and a call there matters. */
	uint64_t *filter;
	size_t filter_mask;
	/* Where decoding stopped, so that the next question about the same function goes on from there. */
	uintptr_t decoded_from, decoded_to;
	bool aligned_calls_matter, saw_table;
};

static bool is_planned(const struct probe *probe)
{
	return probe->moved && (!probe->reason || probe->reason == SP_FUNCTION_NOT_CHOSEN);
}

/* Whether TARGET is an instruction that the patch hides. The function's entry is none. */
static bool is_hidden_by(const struct probe *probe, uintptr_t target)
{
	size_t offset = target - patch_site(probe);

	return target != probe->address && offset < JUMP_SIZE && probe->entrances >> offset & 1;
}

static struct probe *probe_near(const struct survey *survey, uintptr_t target)
{
	size_t rank = probe_rank(survey->set, target);
	struct probe *probe = rank ? &survey->set->probes[rank - 1] : NULL;

	return probe && is_planned(probe) && (target == probe->address || is_hidden_by(probe, target)) ? probe
	                                                                                               : NULL;
}

/* The nearest address at or before AT where an instruction is known to start. */
static uintptr_t known_boundary(const struct survey *survey, uintptr_t at)
{
	const struct eh_frame *frames = &survey->object->frames;
	size_t fde_rank = eh_frame_rank(frames, at), rank = probe_rank(survey->set, at);
	uintptr_t boundary = object_segment_at(survey->object, at, PF_X).start;
	struct eh_fde fde;

	if (fde_rank && eh_frame_fde_at(frames, fde_rank - 1, &fde))
		boundary = larger(boundary, fde.end <= at ? fde.end : fde.start);
	return larger(boundary, rank ? survey->set->probes[rank - 1].address : 0);
}

/* Whether a branch ends at END and leads to TARGET; in doubt, it does. OPCODE is where the scan saw it. */
static bool is_real_branch(struct survey *survey, uintptr_t opcode, uintptr_t end, uintptr_t target)
{
	uintptr_t from = known_boundary(survey, opcode),
	          limit = object_segment_at(survey->object, opcode, PF_X).end;
	uintptr_t at =
	        from == survey->decoded_from && survey->decoded_to <= opcode ? survey->decoded_to : from;
	struct x86_instruction instruction;

	for (;; at += instruction.length) {
		if (!x86_decode((const uint8_t *)at, limit - at, &instruction))
			return true;
		if (at + instruction.length > opcode)
			break;
	}
	survey->decoded_from = from;
	survey->decoded_to = at;
	return at + instruction.length == end && x86_branches(&instruction) &&
	       x86_branch_target(&instruction, at) == target;
}

/* Whether PROBE's function has a conditional jump to the code around SOURCE, as it has to its cold part. */
static bool branches_to(const struct survey *survey, const struct probe *probe, uintptr_t source)
{
	uintptr_t end = probe->address + probe->size;
	struct x86_instruction instruction;
	struct eh_fde fde = { 0 };

	for (uintptr_t at = probe->address; decode_original(NULL, at, end, &instruction);
	     at += instruction.length) {
		uintptr_t target = x86_branch_target(&instruction, at);

		if (instruction.flow != X86_JUMP_IF || target - probe->address < probe->size)
			continue;
		if ((fde.end || eh_frame_find(&survey->object->frames, source, &fde)) &&
		    target - fde.start < fde.end - fde.start)
			return true;
	}
	return false;
}

static void consider_branch(struct survey *survey, struct probe *probe, uintptr_t opcode, uintptr_t end,
                            uintptr_t target, enum x86_flow flow)
{
	bool from_inside = opcode - probe->address < probe->size;

	if (target == probe->address && flow == X86_CALL) {
		if (probe->entrances & ENTRANCE_LEAVES_FLAGS &&
		    flags_fate(end, object_segment_at(survey->object, opcode, PF_X).end) == FLAGS_READ)
			probe->reason = SP_IMMOVABLE_INSTRUCTION;
	} else if (target == probe->address && !from_inside) {
		/* A tail call, unless it enters a cold part or comes back from one. */
		if (flow == X86_JUMP_IF && !(probe->flags & PROBE_NAMED) &&
		    is_real_branch(survey, opcode, end, target))
			probe->reason = SP_NOT_A_FUNCTION;
		else if (end - opcode >= JUMP_SIZE && !(probe->flags & PROBE_IN_PROLOGUE) &&
		         branches_to(survey, probe, opcode))
			probe->reason = SP_JUMPED_INTO;
	} else if (is_real_branch(survey, opcode, end, target)) {
		if (from_inside && flow != X86_CALL)
			probe->entrances |= ENTRANCE_LOOP;
		else
			probe->reason = SP_JUMPED_INTO;
	}
}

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

static bool make_filter(struct survey *survey)
{
	size_t bits = 4096;

	while (bits < survey->set->count * FILTER_BITS_PER_PROBE &&
	       bits < 2 * (survey->object->code.end - survey->object->code.start))
		bits *= 2;
	if (!(survey->filter = memory_scratch(bits / 8)))
		return false;
	memset(survey->filter, 0, bits / 8);
	survey->filter_mask = bits - 1;
	for (const struct probe *probe = survey->set->probes;
	     probe < survey->set->probes + survey->set->count; probe++) {
		if (!is_planned(probe))
			continue;
		filter_add(survey, probe->address, false);
		if (probe->entrances & ENTRANCE_LEAVES_FLAGS)
			filter_add(survey, probe->address, true);
		for (uintptr_t target = patch_site(probe); target < patch_site(probe) + JUMP_SIZE; target++)
			if (is_hidden_by(probe, target)) {
				filter_add(survey, target, false);
				filter_add(survey, target, true);
			}
	}
	return true;
}

static __m128i load(uintptr_t at)
{
	return _mm_loadu_si128((const __m128i *)at);
}

static __m128i equals(__m128i bytes, uint8_t mask, uint8_t value)
{
	return _mm_cmpeq_epi8(_mm_and_si128(bytes, _mm_set1_epi8((char)mask)), _mm_set1_epi8((char)value));
}

static uint64_t bits_of(__m128i matches)
{
	return (unsigned)_mm_movemask_epi8(matches);
}

/* AT holds the last byte of an opcode that a 32-bit distance follows, or of something like one. */
static inline void consider_far_branch(struct survey *survey, uintptr_t at)
{
	uint8_t opcode = *(const uint8_t *)at;
	uintptr_t target = at + JUMP_SIZE + (uintptr_t)(intptr_t)load_i32((const void *)(at + 1));

	if (LIKELY(!filter_has(survey, target, opcode == 0xe8)) || !range_holds(survey->object->code, target))
		return;
	struct probe *probe = probe_near(survey, target);

	if (probe)
		consider_branch(survey, probe, at, at + JUMP_SIZE, target,
		                opcode == 0xe8   ? X86_CALL
		                : opcode == 0xe9 ? X86_JUMP
		                                 : X86_JUMP_IF);
}

/* ALIGNING holds, for each place, the low four bits of the distance that would lead to an aligned address. */
static inline uint64_t far_opcodes(uintptr_t at, __m128i aligning)
{
	__m128i bytes = load(at), low_bits = _mm_and_si128(load(at + 1), _mm_set1_epi8(15));
	__m128i calls = _mm_andnot_si128(_mm_cmpeq_epi8(low_bits, aligning), equals(bytes, 0xff, 0xe8));
	__m128i conditional = _mm_and_si128(equals(bytes, 0xf0, 0x80), equals(load(at - 1), 0xff, 0x0f));

	return bits_of(_mm_or_si128(_mm_or_si128(calls, equals(bytes, 0xff, 0xe9)), conditional));
}

/* Lists a batch's candidates first, four at a time and needed or not, since a loop over the bits of each
 * word would be mispredicted every time. */
static void scan_batch(struct survey *survey, uintptr_t start, size_t size)
{
	static uint16_t found[BATCH + 4];
	__m128i aligning = survey->aligned_calls_matter
	                           ? _mm_set1_epi8(-1)
	                           : _mm_setr_epi8(11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0, 15, 14, 13, 12);
	size_t count = 0;

	for (size_t offset = 0; offset < size; offset += BLOCK) {
		uintptr_t at = start + offset;
		uint64_t bits = far_opcodes(at, aligning) | far_opcodes(at + 16, aligning) << 16 |
		                far_opcodes(at + 32, aligning) << 32 | far_opcodes(at + 48, aligning) << 48;

		__builtin_prefetch((const void *)(at + BATCH));
		do {
#pragma GCC unroll 4
			for (int i = 0; i < 4; i++) {
				found[count] =
				        (uint16_t)(offset + (unsigned)__builtin_ctzll(bits | 1ULL << 63));
				count += bits != 0;
				bits &= bits - 1;
			}
		} while (bits);
	}
	for (size_t i = 0; i < count; i++)
		consider_far_branch(survey, start + found[i]);
}

static void scan_far_branches(struct survey *survey, struct address_range code)
{
	for (uintptr_t at = code.start; at + JUMP_SIZE <= code.end;) {
		const uint8_t *byte = (const uint8_t *)at;
		size_t size = smaller(round_down(code.end - at - (JUMP_SIZE - 1), BLOCK), BATCH);

		if (size && at > code.start && at % VECTOR == 0) {
			scan_batch(survey, at, size);
			at += size;
			continue;
		}
		if ((*byte & 0xfe) == 0xe8 || (at > code.start && byte[-1] == 0x0f && (*byte & 0xf0) == 0x80))
			consider_far_branch(survey, at);
		at++;
	}
}

static bool hides_aligned_address(const struct probe *probe)
{
	return is_planned(probe) && !(probe->flags & PROBE_IN_PROLOGUE) &&
	       is_hidden_by(probe, round_up(probe->address + 1, VECTOR));
}

/* Most candidates are calls of aligned functions. A large library is spared those if hardly any patch hides
 * an aligned address where a call could enter, and those few are given up. Its exported functions are then
 * trusted to follow the ABI, in which no flag survives a call. */
static bool aligned_calls_matter(struct probe_set *set)
{
	size_t count = 0;

	if (settings.scope == SP_SCOPE_ALL || set->object->code.end - set->object->code.start < LARGE_CODE)
		return true;
	for (size_t i = 0; i < set->count; i++)
		count += hides_aligned_address(&set->probes[i]);
	if (count > set->count / GIVEN_UP_PARTS)
		return true;
	for (size_t i = 0; count && i < set->count; i++)
		if (hides_aligned_address(&set->probes[i]))
			set->probes[i].reason = SP_JUMPED_INTO;
	return false;
}

static void consider_short_branch(struct survey *survey, struct probe *probe, uintptr_t at)
{
	const uint8_t *bytes = (const uint8_t *)at;
	uintptr_t target = at + 2 + (uintptr_t)(intptr_t)(int8_t)bytes[1];
	bool jumps = bytes[0] == 0xeb, may_jump = (bytes[0] & 0xf0) == 0x70 || (bytes[0] & 0xfc) == 0xe0;

	if ((jumps || may_jump) && (target == probe->address || is_hidden_by(probe, target)))
		consider_branch(survey, probe, at, at + 2, target, jumps ? X86_JUMP : X86_JUMP_IF);
}

static void scan_short_branches(struct survey *survey, struct probe *probe, struct address_range code)
{
	size_t span = probe->skip + JUMP_SIZE;
	/* From before the function, a jump matters only if the patch hides an instruction or may be in a cold
	 * part. */
	bool look_back = probe->skip || (probe->entrances & 0x1e) || !(probe->flags & PROBE_NAMED);
	uintptr_t at = look_back ? probe->address - smaller(SHORT_REACH + 1, probe->address - code.start)
	                         : probe->address;
	uintptr_t end = smaller(probe->address + span + SHORT_REACH, code.end - 1);
	__m128i distances =
	        _mm_add_epi8(_mm_setr_epi8(2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17),
	                     _mm_set1_epi8((char)(at - probe->address)));

	if (!look_back)
		end = smaller(end, probe->address + probe->size);
	for (; at < end && at + VECTOR < code.end; at += VECTOR) {
		__m128i bytes = load(at), offsets = _mm_add_epi8(load(at + 1), distances);
		__m128i lands =
		        _mm_cmpeq_epi8(_mm_min_epu8(offsets, _mm_set1_epi8((char)(span - 1))), offsets);
		__m128i jumps = _mm_or_si128(equals(bytes, 0xf0, 0x70), equals(bytes, 0xf4, 0xe0));

		for (uint64_t found = bits_of(_mm_and_si128(lands, jumps)); found; found &= found - 1)
			consider_short_branch(survey, probe, at + (unsigned)__builtin_ctzll(found));
		distances = _mm_add_epi8(distances, _mm_set1_epi8(VECTOR));
	}
	for (; at < end; at++)
		consider_short_branch(survey, probe, at);
}

/* TARGET's address is taken. Where that is OWNER's own entry, it is for a loop. */
static void consider_address(struct survey *survey, uintptr_t target, const struct probe *owner)
{
	struct probe *probe = filter_has(survey, target, !owner) ? probe_near(survey, target) : NULL;

	if (probe && (target != probe->address || probe == owner))
		probe->reason = SP_JUMPED_INTO;
}

/* Reads what may be a jump table, of distances from its start or of addresses, until it stops making sense.
 */
static void consider_table(struct survey *survey, const struct probe *owner, uintptr_t table)
{
	const struct object *object = survey->object;
	uintptr_t end = smaller(object_segment_at(object, table, PF_R).end, table + 8UL * TABLE_MAX);

	for (uintptr_t at = table; at + 4 <= end; at += 4) {
		uintptr_t target = table + (uintptr_t)(intptr_t)load_i32((const void *)at);

		if (!range_holds(object->code, target))
			break;
		consider_address(survey, target, owner);
	}
	for (uintptr_t at = table; at % 8 == 0 && at + 8 <= end; at += 8) {
		uintptr_t target = object->bias + *(const uintptr_t *)at;

		if (target - owner->address >= owner->size)
			break;
		consider_address(survey, target, owner);
	}
}

/* Whether BYTES may be a jump through a register or a table. Most are the end of a negative distance. */
static bool looks_like_indirect_jump(const uint8_t *bytes)
{
	bool offset_fits = (bytes[1] & 0xc0) == 0xc0 || (bytes[1] & 0xc0) == 0 ||
	                   bytes[(bytes[1] & 7) == X86_RSP ? 3 : 2] % 8 == 0;

	return bytes[0] == 0xff && (bytes[1] & 0x38) == 0x20 && bytes[1] != 0x25 && offset_fits &&
	       (bytes[1] != 0x66 || bytes[2] != 0x90);
}

static bool may_jump_indirectly(const struct probe *probe, uintptr_t limit)
{
	uintptr_t end = probe->address + probe->size;

	if (end + VECTOR + 4 > limit)
		return true;
	for (uintptr_t at = probe->address; at < end; at += VECTOR) {
		uint64_t found = bits_of(
		        _mm_and_si128(equals(load(at), 0xff, 0xff), equals(load(at + 1), 0x38, 0x20)));

		for (found &= (1ULL << smaller(end - at, VECTOR)) - 1; found; found &= found - 1)
			if (looks_like_indirect_jump((const uint8_t *)at + __builtin_ctzll(found)))
				return true;
	}
	return false;
}

/* A table's address is loaded by lea, or is part of an indexed operand in code at a fixed address. */
static bool may_load_table(const struct survey *survey, const struct probe *probe)
{
	uintptr_t at = probe->address, end = at + probe->size;

	for (; survey->object->bias && at + 1 < end; at++)
		if (*(const uint8_t *)at == 0x8d && (((const uint8_t *)at)[1] & 0xc7) == 0x05)
			return true;
	return !survey->object->bias;
}

static void scan_jump_tables(struct survey *survey, struct probe *probe, uintptr_t limit)
{
	uintptr_t at = probe->address, end = at + probe->size;
	struct x86_instruction instruction;
	bool jumps = false;

	if (probe->flags & PROBE_IN_PROLOGUE || !may_jump_indirectly(probe, limit))
		return;
	survey->saw_table = true;
	if (!may_load_table(survey, probe))
		return;
	for (; at < end && !jumps; at += instruction.length) {
		if (!x86_decode((const uint8_t *)at, limit - at, &instruction)) {
			probe->reason = SP_UNKNOWN_INSTRUCTION;
			return;
		}
		jumps = instruction.flow == X86_JUMP_INDIRECT && !x86_is_rip_relative(&instruction);
	}
	for (at = probe->address; jumps && decode_original(NULL, at, end, &instruction);
	     at += instruction.length) {
		uintptr_t address = x86_is_rip_relative(&instruction) ? x86_rip_target(&instruction, at)
		                                                      : (uint32_t)instruction.displacement;

		if (!instruction.has_memory ||
		    !(x86_is_lea(&instruction) || instruction.index != X86_NO_REGISTER) ||
		    !range_holds(survey->object->image, address))
			continue;
		consider_address(survey, address, probe);
		consider_table(survey, probe, address);
	}
}

/* A table of labels may be empty until it is relocated. */
static void scan_relocations(struct survey *survey)
{
	const Elf64_Rela *relocation = object_pointer(survey->object, DT_RELA);
	size_t count = relocation ? object_value(survey->object, DT_RELASZ) / sizeof *relocation : 0;

	for (; count--; relocation++)
		if (ELF64_R_TYPE(relocation->r_info) == ARCH_RELOC_RELATIVE)
			consider_address(survey, survey->object->bias + (uintptr_t)relocation->r_addend,
			                 NULL);
}

static void prefetch_around(uintptr_t address)
{
	for (uintptr_t at = address - SHORT_REACH; at <= address + SHORT_REACH; at += BLOCK)
		__builtin_prefetch((const void *)at);
}

void arch_survey(struct probe_set *set, bool everywhere)
{
	struct survey survey = { .set = set,
		                 .object = set->object,
		                 .aligned_calls_matter = !everywhere || aligned_calls_matter(set) };
	struct probe *end = set->probes + set->count;
	struct address_range segment = { 0 };
	bool filtered = make_filter(&survey);

	for (size_t i = 0; filtered && everywhere && i < set->object->segment_count; i++) {
		const Elf64_Phdr *header = &set->object->segments[i];

		if (header->p_type == PT_LOAD && header->p_flags & PF_X)
			scan_far_branches(
			        &survey,
			        object_segment_at(set->object, set->object->bias + header->p_vaddr, PF_X));
	}
	for (struct probe *probe = set->probes; probe < end; probe++) {
		if (is_planned(probe) && !filtered)
			probe->reason = SP_NO_MEMORY;
		if (!is_planned(probe))
			continue;
		if (!everywhere)
			scan_far_branches(&survey, (struct address_range){ probe->address,
			                                                   probe->address + probe->size });
		if (!range_holds(segment, probe->address))
			segment = object_segment_at(set->object, probe->address, PF_X);
		if (end - probe > PREFETCH_AHEAD)
			prefetch_around(probe[PREFETCH_AHEAD].address);
		scan_short_branches(&survey, probe, segment);
		scan_jump_tables(&survey, probe, segment.end);
	}
	if (survey.saw_table && everywhere)
		scan_relocations(&survey);
	for (struct probe *probe = set->probes; probe < end; probe++)
		if (is_planned(probe) && probe->entrances & ENTRANCE_LOOP && !plan_copy(probe))
			probe->reason = SP_JUMPED_INTO;
}

#ifdef __clang__
#pragma clang attribute pop
#endif
