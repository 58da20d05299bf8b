/* Reads the program's code for what the recorder must know about a function or a call. */
#include "src/arch/aarch64/patch/stub.h"

#include "src/patch/inspection.h"
#include "src/base/sys.h"

bool arch_row_is_entry(const struct eh_row *row, unsigned return_register)
{
	if (row->cfa_is_expression || row->cfa_register != ARCH_DWARF_SP || row->cfa_value ||
	    row->return_address_signed || return_register != A64_LR)
		return false;
	for (size_t i = 0; i <= A64_LR; i++)
		if (row->kind[i] != EH_SAME)
			return false;
	return true;
}

size_t arch_resolver_choices(uintptr_t start, uintptr_t end, uintptr_t *choices, size_t capacity)
{
	uintptr_t pages[A64_NO_REGISTER] = { 0 };
	size_t count = 0;

	for (uintptr_t at = round_up(start, A64_SIZE); at + A64_SIZE <= end && count < capacity;
	     at += A64_SIZE) {
		struct a64_instruction instruction = decode_original(NULL, at);
		struct a64_sum sum;

		if (instruction.kind == A64_PAGE)
			pages[a64_rd(instruction.word)] = instruction.target;
		else if (instruction.kind == A64_ADDRESS)
			choices[count++] = instruction.target;
		else if (a64_decode_sum(instruction.word, &sum) && !sum.compares && pages[sum.source])
			choices[count++] = pages[sum.source] + (uintptr_t)sum.addend;
	}
	return count;
}

/* What a function's instructions so far say about its return address. */
struct tracking {
	bool left_x30; /* once it is saved, a compiler uses x30 for other things */
	bool has_frame_pointer;
};

static bool uses_x30(uint32_t word)
{
	struct a64_access access;
	struct a64_sum sum;

	if (a64_decode_access(word, &access))
		return access.base == A64_LR || (!access.loads && access.base != A64_SP &&
		                                 (access.first == A64_LR || access.second == A64_LR));
	return a64_decode_sum(word, &sum) ? sum.source == A64_LR : a64_moved_register(word) == A64_LR;
}

static void track(struct tracking *tracking, const struct a64_instruction *instruction)
{
	struct a64_access access;
	struct a64_sum sum;

	if (a64_decode_access(instruction->word, &access))
		tracking->left_x30 |= access.loads && !access.moves_base && access.first != A64_FP &&
		                      (access.first == A64_LR || access.second == A64_LR);
	else if (instruction->kind == A64_CALL || instruction->kind == A64_CALL_INDIRECT)
		tracking->left_x30 = true;
	else if (!a64_may_branch(instruction->word))
		tracking->left_x30 |= a64_rd(instruction->word) == A64_LR;
	if (a64_decode_sum(instruction->word, &sum) && sum.result == A64_FP)
		tracking->has_frame_pointer = sum.source == A64_SP;
}

/* Whether ACCESS loads the saved return address into a register other than x30. ROW may be NULL. */
static bool loads_saved_copy(const struct a64_access *access, const struct tracking *tracking,
                             const struct eh_row *row)
{
	int32_t saved_at = 8;

	if (access->base != A64_FP || !tracking->has_frame_pointer) {
		if (!row || row->cfa_is_expression || row->cfa_register != access->base ||
		    row->kind[A64_LR] != EH_AT_OFFSET)
			return false;
		saved_at = row->cfa_value + row->value[A64_LR];
	}
	if (access->displacement == saved_at)
		return access->first != A64_LR;
	return access->displacement + 8 == saved_at && access->second != A64_NO_REGISTER &&
	       access->second != A64_LR;
}

static bool may_load_saved_copy(uint32_t word, struct a64_access *access)
{
	return a64_decode_access(word, access) && access->loads && access->size == 8 && !access->indexed &&
	       (access->base == A64_SP || access->base == A64_FP);
}

unsigned arch_inspect_code(struct inspection *inspection, struct address_range code)
{
	const struct object *object = inspection->object;
	const struct probe *probe = probe_covering(object, code.start);
	uintptr_t end = smaller(code.end, object_segment_at(object, code.start, PF_R | PF_X).end);
	struct tracking tracking = { 0 };
	unsigned found = 0;

	for (uintptr_t at = round_up(code.start, A64_SIZE); at + A64_SIZE <= end; at += A64_SIZE) {
		struct a64_instruction instruction = decode_original(probe, at);
		struct a64_access access;

		/* Compilers strip the signature for __builtin_return_address, whether they sign or not. */
		if (instruction.kind == A64_STRIP || (!tracking.left_x30 && uses_x30(instruction.word)) ||
		    (may_load_saved_copy(instruction.word, &access) &&
		     loads_saved_copy(&access, &tracking, inspection_row(inspection, at))))
			return found | ARCH_READS_RETURN_ADDRESS;
		track(&tracking, &instruction);
		if (instruction.kind == A64_CALL || instruction.kind == A64_CALL_INDIRECT ||
		    instruction.kind == A64_TRAP)
			found |= ARCH_MAKES_CALLS;
		if (instruction.kind == A64_JUMP_INDIRECT)
			found |= ARCH_MAKES_TAIL_CALLS;
		/* A jump out of the object is a loop that was pointed at the stub. */
		if ((instruction.kind == A64_JUMP || instruction.kind == A64_JUMP_IF) &&
		    !range_holds(code, instruction.target) && range_holds(object->code, instruction.target)) {
			found |= ARCH_MAKES_TAIL_CALLS;
			inspection_follow(inspection, instruction.target);
		}
	}
	return found;
}

uintptr_t arch_plt_slot(const struct object *object, uintptr_t at)
{
	struct a64_access load;

	if (at + 3 * A64_SIZE > object_segment_at(object, at, PF_R).end)
		return 0;
	if (decode_original(NULL, at).kind == A64_LANDING_PAD)
		at += A64_SIZE;
	struct a64_instruction page = decode_original(NULL, at);

	if (page.kind != A64_PAGE || !a64_decode_access(word_at(at + A64_SIZE), &load) || !load.loads ||
	    load.base != a64_rd(page.word))
		return 0;
	return page.target + (uintptr_t)load.displacement;
}

uintptr_t arch_immediate_target(const struct object *object, uintptr_t return_address)
{
	uintptr_t at = return_address - A64_SIZE;

	if (at % A64_SIZE || !object_segment_at(object, at, PF_R | PF_X).end)
		return 0;
	struct a64_instruction call = decode_original(probe_covering(object, at), at);

	return call.kind == A64_CALL ? call.target : 0;
}

uintptr_t arch_call_target(struct object *object, uintptr_t return_address)
{
	return inspection_follow_call(object, arch_immediate_target(object, return_address));
}
