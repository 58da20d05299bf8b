/* Reads the program's code for what the recorder must know about a function or a call. */
#include "src/arch/x86_64/stub.h"

#include "src/base/string.h"
#include "src/base/sys.h"

enum {
	TAIL_CALLS_FOLLOWED = 4,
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

/* ROW is NULL for code without unwind data, where only the two usual forms can be told. */
static bool touches_return_address(const struct x86_instruction *instruction, const struct eh_row *row,
                                   bool pushed)
{
	bool pops = !instruction->map && (instruction->opcode & 0xf8) == 0x58;
	bool on_top =
	        row ? !row->cfa_is_expression && row->cfa_register == ARCH_DWARF_SP && row->cfa_value == 8
	            : !pushed;

	if (pops)
		return on_top;
	/* A locked no-op on the top of the stack is a fence. */
	if (!instruction->has_memory || instruction->index != X86_NO_REGISTER || x86_is_lea(instruction) ||
	    instruction->prefixes & X86_LOCK || x86_is_padding(instruction))
		return false;
	if (!row || row->cfa_is_expression)
		return (instruction->base == X86_RBP && instruction->displacement == 8) ||
		       (on_top && instruction->base == X86_RSP && !instruction->displacement);
	return instruction->displacement == row->cfa_value - 8 &&
	       ((instruction->base == X86_RSP && row->cfa_register == ARCH_DWARF_SP) ||
	        (instruction->base == X86_RBP && row->cfa_register == ARCH_DWARF_FP));
}

struct inspection {
	struct object *object;
	struct address_range functions[1 + TAIL_CALLS_FOLLOWED];
	size_t count;
};

/* A counted function looks after its own return address; another sees that of the one that jumps to it. */
static void follow(struct inspection *inspection, uintptr_t target)
{
	const struct probe *probe = probe_covering(inspection->object, target);
	static struct eh_fde fde;

	if (inspection->count == ARRAY_SIZE(inspection->functions) || (probe && !probe->reason) ||
	    object_plt_at(inspection->object, target) ||
	    !eh_frame_find(&inspection->object->frames, target, &fde))
		return;
	for (size_t i = 0; i < inspection->count; i++)
		if (range_holds(inspection->functions[i], target))
			return;
	inspection->functions[inspection->count++] = (struct address_range){ fde.start, fde.end };
}

static unsigned inspect_one(struct inspection *inspection, struct address_range code)
{
	static struct eh_walk walk;
	static struct eh_fde fde;
	const struct object *object = inspection->object;
	const struct probe *probe = probe_covering(object, code.start);
	uintptr_t limit = object_segment_at(object, code.start, PF_R | PF_X).end;
	bool has_rows = eh_frame_find(&object->frames, code.start, &fde) &&
	                eh_walk_start(&walk, &object->frames, &fde);
	struct x86_instruction instruction;
	unsigned found = 0;
	bool pushed = false;

	for (uintptr_t at = code.start; at < code.end && decode_original(probe, at, limit, &instruction);
	     at += instruction.length) {
		uintptr_t target = x86_branch_target(&instruction, at);
		bool on_stack = instruction.has_memory
		                        ? instruction.base == X86_RSP || instruction.base == X86_RBP
		                        : (instruction.opcode & 0xf8) == 0x58;

		if (on_stack &&
		    touches_return_address(&instruction, has_rows && eh_walk_to(&walk, at) ? &walk.row : NULL,
		                           pushed))
			return found | ARCH_READS_RETURN_ADDRESS;
		pushed |= !instruction.map &&
		          ((instruction.opcode & 0xf8) == 0x50 || instruction.modrm == 0xec);
		if (instruction.flow == X86_JUMP_INDIRECT)
			found |= ARCH_MAKES_TAIL_CALLS;
		if ((instruction.flow == X86_JUMP || instruction.flow == X86_JUMP_IF) &&
		    !range_holds(code, target)) {
			found |= ARCH_MAKES_TAIL_CALLS;
			follow(inspection, target);
		}
	}
	return found;
}

unsigned arch_inspect_function(struct object *object, uintptr_t start, uintptr_t end)
{
	static struct inspection inspection;
	unsigned found = 0;

	inspection = (struct inspection){ object, { { start, end } }, 1 };
	for (size_t i = 0; i < inspection.count; i++)
		found |= inspect_one(&inspection, inspection.functions[i]);
	return found;
}

/* What the GOT slot holds that the call or jump at AT goes through; 0 if the program may change it. */
static uintptr_t through_slot(const struct object *object, uintptr_t at, bool of_plt)
{
	uintptr_t slot = at + 6 + (uintptr_t)(intptr_t)load_i32((const void *)(at + 2));

	if (slot % 8 || !object_segment_at(object, slot, PF_R).end ||
	    (!of_plt && !range_holds(object->relro, slot)))
		return 0;
	uintptr_t target = *(const uintptr_t *)slot;

	return object_plt_at(object, target) ? 0 : target;
}

static uintptr_t through_plt(const struct object *object, uintptr_t at)
{
	uintptr_t limit = object_segment_at(object, at, PF_R).end;
	struct x86_instruction instruction;

	if (decode_original(NULL, at, limit, &instruction) && x86_is_endbr64(&instruction))
		at += instruction.length;
	if (!decode_original(NULL, at, limit, &instruction) || instruction.flow != X86_JUMP_INDIRECT ||
	    !x86_is_rip_relative(&instruction))
		return 0;
	return through_slot(object, at + instruction.length - 6, true);
}

uintptr_t arch_call_target(struct object *object, uintptr_t return_address)
{
	const uint8_t *end = (const uint8_t *)return_address;
	struct address_range segment = object_segment_at(object, return_address - 1, PF_R | PF_X);
	const struct probe *caller = probe_covering(object, return_address - 1);
	struct x86_instruction instruction;

	if (!segment.end || return_address - segment.start < 6)
		return 0;
	if (end[-6] == 0xff && end[-5] == 0x15)
		return through_slot(object, return_address - 6, false);
	if (!decode_original(caller, return_address - JUMP_SIZE, return_address, &instruction) ||
	    instruction.flow != X86_CALL)
		return 0;
	uintptr_t target = x86_branch_target(&instruction, return_address - JUMP_SIZE);
	size_t rank = eh_frame_rank(&object->frames, target);

	if (object_plt_at(object, target))
		return through_plt(object, target);
	/* Those five bytes might be the end of an indirect call, so believe only a function's start. */
	return rank && eh_frame_code_at(&object->frames, rank - 1) == target ? target : 0;
}
