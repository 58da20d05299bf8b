/* Reads the program's code for what the recorder must know about a function or a call. */
#include "src/arch/x86_64/patch/stub.h"

#include "src/patch/inspection.h"
#include "src/base/string.h"
#include "src/base/sys.h"

enum {
	DWARF_RETURN_COLUMN = 16,
};

bool arch_row_is_entry(const struct eh_row *row, unsigned return_register)
{
	if (row->cfa_is_expression || row->cfa_register != ARCH_DWARF_SP || row->cfa_value != 8 ||
	    return_register != DWARF_RETURN_COLUMN || row->kind[DWARF_RETURN_COLUMN] != EH_AT_OFFSET)
		return false;
	for (size_t i = 0; i < DWARF_RETURN_COLUMN; i++)
		if (row->kind[i] != EH_SAME)
			return false;
	return true;
}

size_t arch_resolver_choices(uintptr_t start, uintptr_t end, uintptr_t *choices, size_t capacity)
{
	struct x86_instruction instruction;
	size_t count = 0;

	for (uintptr_t at = start; count < capacity && decode_original(NULL, at, end, &instruction);
	     at += instruction.length)
		if (x86_is_lea(&instruction) && x86_is_rip_relative(&instruction))
			choices[count++] = x86_rip_target(&instruction, at);
	return count;
}

/* The bytes by which a push or a subtraction lowers the stack pointer. */
static int64_t frame_growth(const struct x86_instruction *instruction)
{
	if (instruction->map)
		return 0;
	if ((instruction->opcode & 0xf8) == 0x50)
		return 8;
	return (instruction->opcode | 2) == 0x83 && instruction->modrm == 0xec ? instruction->immediate : 0;
}

/* ROW is NULL for code without unwind data. There FRAME, what the prologue has pushed, must serve. */
static bool touches_return_address(const struct x86_instruction *instruction, const struct eh_row *row,
                                   int64_t frame)
{
	bool pops = !instruction->map && (instruction->opcode & 0xf8) == 0x58;
	bool on_top =
	        row ? !row->cfa_is_expression && row->cfa_register == ARCH_DWARF_SP && row->cfa_value == 8
	            : !frame;

	if (pops)
		return on_top;
	/* A locked no-op on the top of the stack is a fence. */
	if (!instruction->has_memory || instruction->index != X86_NO_REGISTER || x86_is_lea(instruction) ||
	    instruction->prefixes & X86_LOCK || x86_is_padding(instruction))
		return false;
	if (!row || row->cfa_is_expression)
		return (instruction->base == X86_RBP && instruction->displacement == 8) ||
		       (!row && instruction->base == X86_RSP && instruction->displacement == frame);
	return instruction->displacement == row->cfa_value - 8 &&
	       ((instruction->base == X86_RSP && row->cfa_register == ARCH_DWARF_SP) ||
	        (instruction->base == X86_RBP && row->cfa_register == ARCH_DWARF_FP));
}

unsigned arch_inspect_code(struct inspection *inspection, struct address_range code)
{
	const struct object *object = inspection->object;
	const struct probe *probe = probe_covering(object, code.start);
	uintptr_t limit = object_segment_at(object, code.start, PF_R | PF_X).end;
	struct x86_instruction instruction;
	unsigned found = 0;
	int64_t frame = 0;
	bool has_called = false;

	for (uintptr_t at = code.start; at < code.end; at += instruction.length) {
		/* What cannot be read may do anything. */
		if (!decode_original(probe, at, limit, &instruction))
			return INSPECTION_UNKNOWN;
		uintptr_t target = x86_branch_target(&instruction, at);
		bool on_stack = instruction.has_memory
		                        ? instruction.base == X86_RSP || instruction.base == X86_RBP
		                        : (instruction.opcode & 0xf8) == 0x58;

		if (on_stack && touches_return_address(&instruction, inspection_row(inspection, at), frame))
			return found | ARCH_READS_RETURN_ADDRESS;
		/* Later pushes are arguments, which are popped again. */
		has_called |= instruction.flow == X86_CALL || instruction.flow == X86_CALL_INDIRECT;
		if (!has_called || !frame)
			frame += frame_growth(&instruction);
		if (has_called || x86_enters_kernel(&instruction))
			found |= ARCH_MAKES_CALLS;
		if (instruction.flow == X86_JUMP_INDIRECT)
			found |= ARCH_MAKES_TAIL_CALLS;
		if ((instruction.flow == X86_JUMP || instruction.flow == X86_JUMP_IF) &&
		    !range_holds(code, target)) {
			found |= ARCH_MAKES_TAIL_CALLS;
			inspection_follow(inspection, target);
		}
	}
	return found;
}

uintptr_t arch_plt_slot(const struct object *object, uintptr_t at)
{
	uintptr_t limit = object_segment_at(object, at, PF_R).end;
	struct x86_instruction instruction;

	if (decode_original(NULL, at, limit, &instruction) && x86_is_endbr64(&instruction))
		at += instruction.length;
	/* mold's entries first load their number. */
	if (decode_original(NULL, at, limit, &instruction) && !instruction.map && instruction.opcode == 0xbb)
		at += instruction.length;
	if (!decode_original(NULL, at, limit, &instruction) || instruction.flow != X86_JUMP_INDIRECT ||
	    !x86_is_rip_relative(&instruction))
		return 0;
	return x86_rip_target(&instruction, at);
}

static bool may_follow_call(const struct object *object, uintptr_t return_address)
{
	struct address_range segment = object_segment_at(object, return_address - 1, PF_R | PF_X);

	return segment.end && return_address - segment.start >= FAR_JUMP_SIZE;
}

uintptr_t arch_immediate_target(const struct object *object, uintptr_t return_address)
{
	uintptr_t at = return_address - JUMP_SIZE;
	struct x86_instruction instruction;

	if (!may_follow_call(object, return_address) ||
	    !decode_original(probe_covering(object, return_address - 1), at, return_address, &instruction) ||
	    instruction.flow != X86_CALL)
		return 0;
	return x86_branch_target(&instruction, at);
}

uintptr_t arch_call_target(struct object *object, uintptr_t return_address)
{
	const uint8_t *end = (const uint8_t *)return_address;

	if (may_follow_call(object, return_address) && end[-6] == 0xff && end[-5] == 0x15) {
		uintptr_t slot = return_address + (uintptr_t)(intptr_t)load_i32(end - 4);

		/* The program may change any other. */
		return range_holds(object->relro, slot) ? inspection_slot_target(object, slot) : 0;
	}
	return inspection_follow_call(object, arch_immediate_target(object, return_address));
}
