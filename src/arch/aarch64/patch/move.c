/* Displaces a function's first instruction to its stub, with the branches that loop back to it. */
#include "src/arch/aarch64/patch/stub.h"

#include "src/arch/aarch64/patch/encode.h"
#include "src/base/sys.h"

enum {
	JUMP_IF_SIZE = 3 * A64_SIZE,
	SCRATCH_FRAME = 16,
	IS_VECTOR = 1 << 26,
	LINKS = 1 << 21, /* what tells blr from br */
	PREFETCH = 3,
	PAGE_REACH = 1 << 30, /* well within that of adrp, from any stub */
};

struct a64_instruction decode_original(const struct probe *probe, uintptr_t at)
{
	uint32_t word;

	if (probe && probe->flags & PROBE_PATCHED && at == patch_site(probe))
		__builtin_memcpy(&word, probe->original, sizeof word);
	else
		word = word_at(at);
	return a64_decode(word, at);
}

static bool has_no_result(const struct a64_instruction *instruction)
{
	uint32_t word = instruction->word;

	if (instruction->kind == A64_LITERAL)
		return !(word & IS_VECTOR) && (word >> 30 == PREFETCH || a64_rd(word) == A64_SP);
	return instruction->kind == A64_ADDRESS && a64_rd(word) == A64_SP;
}

/* What write_instruction() takes, with the jump back. */
static size_t moved_size(const struct a64_instruction *instruction)
{
	if (has_no_result(instruction))
		return 2 * A64_SIZE;
	switch (instruction->kind) {
	case A64_JUMP:
		return A64_SIZE;
	case A64_JUMP_IF:
		return JUMP_IF_SIZE;
	case A64_CALL:
	case A64_CALL_INDIRECT:
	case A64_ADDRESS:
		return 3 * A64_SIZE;
	case A64_LITERAL:
		return (instruction->word & IS_VECTOR ? 6 : 4) * A64_SIZE;
	default:
		return 2 * A64_SIZE;
	}
}

static enum sp_reason reason_against(const struct a64_instruction *instruction, uintptr_t site)
{
	uint32_t word = instruction->word;

	switch (instruction->kind) {
	case A64_LANDING_PAD:
		return SP_JUMPED_INTO;
	/* A system call is cancelled and restarted by its address, and a trap is reported by it. */
	case A64_TRAP:
	case A64_ANCHORED:
		return SP_IMMOVABLE_INSTRUCTION;
	/* x30 is set before the jump, so it can be neither the target nor the key's modifier. */
	case A64_CALL_INDIRECT:
		return a64_rn(word) == A64_LR || a64_rd(word) == A64_LR ? SP_IMMOVABLE_INSTRUCTION : SP_EXACT;
	case A64_PAGE:
		return instruction->target - site + PAGE_REACH < 2UL * PAGE_REACH ? SP_EXACT
		                                                                  : SP_IMMOVABLE_INSTRUCTION;
	default:
		return SP_EXACT;
	}
}

static bool makes_frame(uint32_t word)
{
	struct a64_access access;
	struct a64_sum sum;

	if (a64_decode_access(word, &access))
		return access.base == A64_SP && access.moves_base && access.displacement < 0;
	return a64_decode_sum(word, &sum) && !sum.compares && sum.result == A64_SP && sum.addend < 0;
}

void arch_plan_entry(struct probe *probe, uintptr_t limit)
{
	size_t size = smaller(probe->size, limit - probe->address);

	if (probe->address % A64_SIZE || size < A64_SIZE) {
		probe->reason = SP_UNKNOWN_INSTRUCTION;
		return;
	}
	enum a64_kind first = decode_original(NULL, probe->address).kind;

	probe->skip = first == A64_LANDING_PAD || first == A64_SIGN ? A64_SIZE : 0;
	if (size < (size_t)probe->skip + A64_SIZE) {
		probe->reason = SP_TOO_SHORT;
		return;
	}
	struct a64_instruction displaced = decode_original(NULL, patch_site(probe));
	enum sp_reason reason = reason_against(&displaced, patch_site(probe));

	if (reason) {
		probe->reason = reason;
		return;
	}
	probe->flags |= (first == A64_SIGN ? PROBE_SIGNED : 0) | (size < probe->size ? PROBE_OVERLAPS : 0) |
	                (makes_frame(displaced.word) ? PROBE_IN_PROLOGUE : 0);
	probe->moved = A64_SIZE;
	probe->moved_size = (uint16_t)moved_size(&displaced);
	__builtin_memcpy(probe->original, &displaced.word, A64_SIZE);
}

bool plan_loop(struct probe *probe, const struct a64_instruction *branch)
{
	if (probe->flow == LOOPS_MAX)
		return false;
	probe->flow++;
	probe->moved_size += branch->kind == A64_JUMP_IF ? JUMP_IF_SIZE : 0;
	return true;
}

/* A conditional branch does not reach from a stub to its function. */
static uint32_t *write_jump_if(uint32_t *at, const struct a64_instruction *branch, uintptr_t next,
                               uintptr_t target)
{
	at = put_relative(at, branch->word, branch->distance_bits, (uintptr_t)(at + 2));
	return put_jump(put_jump(at, next), target);
}

static uint32_t *write_literal_load(uint32_t *at, const struct a64_instruction *load)
{
	/* The same loads through a base register, by the size field. */
	static const uint32_t general[] = { 0xb9400000, 0xf9400000, 0xb9800000 };
	static const uint32_t vector[] = { 0xbd400000, 0xfd400000, 0x3dc00000 };
	unsigned to = a64_rd(load->word), size = load->word >> 30;

	if (!(load->word & IS_VECTOR))
		return put(put_address(at, to, load->target), general[size] | to << 5 | to);
	at = put_address(put_push(at, SCRATCH_FRAME), A64_IP0, load->target);
	return put_pop(put(at, vector[size] | A64_IP0 << 5 | to), SCRATCH_FRAME);
}

/* A callee returns to the original code, so that an exception finds the function's handlers. */
static uint32_t *write_instruction(uint32_t *at, const struct a64_instruction *instruction, uintptr_t site)
{
	uintptr_t next = site + A64_SIZE, target = instruction->target;
	uintptr_t branch_target = target == site ? (uintptr_t)at : target;
	unsigned result = a64_rd(instruction->word);

	if (has_no_result(instruction))
		return put_jump(put(at, A64_NOP), next);
	switch (instruction->kind) {
	case A64_JUMP:
		return put_jump(at, branch_target);
	case A64_JUMP_IF:
		return write_jump_if(at, instruction, next, branch_target);
	case A64_CALL:
		return put_jump(put_address(at, A64_LR, next), target);
	case A64_CALL_INDIRECT:
		return put(put_address(at, A64_LR, next), instruction->word & ~(uint32_t)LINKS);
	case A64_ADDRESS:
		return put_jump(put_address(at, result, target), next);
	case A64_PAGE:
		return put_jump(put_page(at, result, target), next);
	case A64_LITERAL:
		return put_jump(write_literal_load(at, instruction), next);
	default:
		return put_jump(put(at, instruction->word), next);
	}
}

/* The next branch after AT that loops back to the patch. The search for jumps has counted them. */
static uintptr_t next_loop(const struct probe *probe, uintptr_t at, struct a64_instruction *branch)
{
	do {
		at += A64_SIZE;
		*branch = decode_original(NULL, at);
	} while ((branch->kind != A64_JUMP && branch->kind != A64_JUMP_IF) ||
	         branch->target != patch_site(probe));
	return at;
}

void write_moved(uint32_t *moved, const struct probe *probe)
{
	uintptr_t from = patch_site(probe);
	struct a64_instruction instruction = decode_original(NULL, from);
	uint32_t *at = write_instruction(moved, &instruction, from);

	for (unsigned i = 0; i < probe->flow; i++) {
		from = next_loop(probe, from, &instruction);
		if (instruction.kind == A64_JUMP_IF)
			at = write_jump_if(at, &instruction, from + A64_SIZE, (uintptr_t)moved);
	}
}

void patch_loops(const struct probe *probe, uintptr_t moved)
{
	if (!probe->flow)
		return;
	uintptr_t from = patch_site(probe);
	struct a64_instruction instruction = decode_original(NULL, from);
	uintptr_t copy = moved + moved_size(&instruction);

	for (unsigned i = 0; i < probe->flow; i++) {
		from = next_loop(probe, from, &instruction);
		put_jump((uint32_t *)from, instruction.kind == A64_JUMP_IF ? copy : moved);
		arch_flush_code(from, from + A64_SIZE);
		copy += instruction.kind == A64_JUMP_IF ? JUMP_IF_SIZE : 0;
	}
}

uintptr_t moved_origin(const struct probe *probe, size_t offset, size_t *pushed)
{
	uintptr_t site = patch_site(probe);
	struct a64_instruction displaced = decode_original(probe, site);
	size_t last = moved_size(&displaced) - A64_SIZE;
	bool borrows = displaced.kind == A64_LITERAL && displaced.word & IS_VECTOR;
	bool is_done = offset == last && !a64_branches(&displaced) && displaced.kind != A64_CALL_INDIRECT;

	*pushed = borrows && offset > 0 && offset < last ? SCRATCH_FRAME : 0;
	return is_done ? site + A64_SIZE : site;
}

bool arch_stub_reaches(const struct probe_set *set, const struct probe *probe)
{
	struct a64_instruction displaced = decode_original(NULL, patch_site(probe));
	uintptr_t target = a64_branches(&displaced) ? displaced.target : probe->address;
	uintptr_t area = (uintptr_t)set->area;
	uintptr_t lowest = smaller(smaller(area, probe->address), target);
	uintptr_t highest = larger(larger(area + set->area_size, probe->address + probe->size), target);

	return highest - lowest < ARCH_JUMP_REACH;
}
