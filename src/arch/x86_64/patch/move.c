/* Displaces a function's first instructions to its stub. */
#include "src/arch/x86_64/patch/stub.h"

#include "src/base/string.h"
#include "src/base/sys.h"

enum {
	JUMP_IF_SIZE = 6,
	COPY_MAX = 1024,
	PROLOGUE_MAX = 20,
	PROLOGUE_STEP_MAX = 7,
	FLAGS_LOOKAHEAD = 24,
	/* A moved call: call over its real return address; drop what that pushed; push the real one. The call
	 * only keeps the CPU's stack of returns at the right depth. */
	CALL_LITERAL_AT = 5,
	CALL_DROP_AT = 13,
	CALL_JUMP_AT = 24,
};

bool decode_original(const struct probe *probe, uintptr_t at, uintptr_t end,
                     struct x86_instruction *instruction)
{
	uintptr_t site = probe && probe->flags & PROBE_PATCHED ? patch_site(probe) : 0;
	uint8_t bytes[X86_MAX_LENGTH];
	size_t size = smaller(end - at, sizeof bytes);

	if (at >= end)
		return false;
	if (at - site >= JUMP_SIZE)
		return x86_decode((const uint8_t *)at, end - at, instruction);
	for (size_t i = 0; i < size; i++)
		bytes[i] =
		        at + i - site < JUMP_SIZE ? probe->original[at + i - site] : ((const uint8_t *)at)[i];
	return x86_decode(bytes, size, instruction);
}

static bool is_call(const struct x86_instruction *instruction)
{
	return instruction->flow == X86_CALL || instruction->flow == X86_CALL_INDIRECT;
}

static size_t moved_size(const struct x86_instruction *instruction)
{
	switch (instruction->flow) {
	case X86_JUMP:
		return JUMP_SIZE;
	case X86_JUMP_IF:
		return JUMP_IF_SIZE;
	case X86_CALL:
		return CALL_JUMP_AT + JUMP_SIZE;
	case X86_CALL_INDIRECT:
		return CALL_JUMP_AT + instruction->length;
	default:
		return instruction->length;
	}
}

/* A system call is cancelled and restarted by its address, and a trap is reported by it. */
static bool can_move(const struct x86_instruction *instruction)
{
	if (instruction->flow == X86_CALL_INDIRECT && instruction->has_memory && instruction->base == X86_RSP)
		return false;
	if (instruction->prefixes & X86_ADDRESS_SIZE && x86_is_rip_relative(instruction))
		return false;
	if (instruction->prefixes & X86_OPERAND_SIZE && x86_branches(instruction) && !(instruction->rex & 8))
		return false;
	return !x86_enters_kernel(instruction) && instruction->flow != X86_STOP &&
	       instruction->flow != X86_JUMP_OTHER;
}

static bool extends_frame(const struct x86_instruction *instruction)
{
	return !instruction->map && ((instruction->opcode & 0xf8) == 0x50 ||
	                             ((instruction->opcode | 2) == 0x83 && instruction->modrm == 0xec &&
	                              instruction->rex == 0x48));
}

/* Shifts by a constant, multiplications and bit scans leave each flag set anew or undefined. */
static bool spoils_flags(const struct x86_instruction *instruction)
{
	unsigned operation = instruction->modrm >> 3 & 7;

	if (instruction->prefixes & X86_VECTOR || instruction->map > 1)
		return false;
	if (instruction->map)
		return instruction->opcode == 0xaf || (instruction->opcode | 1) == 0xbd;
	switch (instruction->opcode | 1) {
	case 0x69:
	case 0x6b:
		return instruction->opcode & 1;
	case 0xc1:
		return operation >= 4 && instruction->immediate & 31;
	case 0xd1:
	case 0xf7:
		return operation >= 4;
	default:
		return false;
	}
}

enum flags_fate flags_fate(uintptr_t at, uintptr_t limit)
{
	struct x86_instruction instruction;

	for (int i = 0; i < FLAGS_LOOKAHEAD && decode_original(NULL, at, limit, &instruction); i++) {
		if (x86_reads_flags(&instruction))
			return FLAGS_READ;
		if (x86_replaces_flags(&instruction) || spoils_flags(&instruction) || is_call(&instruction))
			return FLAGS_REPLACED;
		if (instruction.flow != X86_NEXT)
			break;
		at += instruction.length;
	}
	return FLAGS_LEFT;
}

/* The stub does not keep the flags. Compilers never expect that of a function, but a cold part or assembly
 * may. */
static enum sp_reason plan_flags(struct probe *probe, uintptr_t limit)
{
	if (probe->flags & PROBE_EXPORTED && probe->flags & PROBE_IN_PROLOGUE)
		return SP_EXACT;
	enum flags_fate fate = flags_fate(probe->address, limit);

	if (fate == FLAGS_READ)
		return probe->flags & PROBE_NAMED ? SP_IMMOVABLE_INSTRUCTION : SP_NOT_A_FUNCTION;
	if (fate == FLAGS_LEFT)
		probe->flow |= FLOW_LEAVES_FLAGS;
	return SP_EXACT;
}

bool is_padding(uintptr_t at, uintptr_t needed, uintptr_t limit)
{
	struct x86_instruction instruction;

	for (; at < needed; at += instruction.length)
		if (!decode_original(NULL, at, limit, &instruction) || !x86_is_padding(&instruction))
			return false;
	return true;
}

enum sp_reason plan_displacement(struct probe *probe, size_t least, uintptr_t limit)
{
	uintptr_t site = patch_site(probe), at = site, end = smaller(probe->address + probe->size, limit);
	struct x86_instruction instruction = { 0 };
	bool straight = true, anchored = false;

	while (at < site + least && at < end && x86_falls_through(&instruction)) {
		/* A call in the middle would return into the patch. */
		if (is_call(&instruction))
			return SP_IMMOVABLE_INSTRUCTION;
		if (!x86_decode((const uint8_t *)at, limit - at, &instruction) ||
		    at + instruction.length > end)
			return SP_UNKNOWN_INSTRUCTION;
		if (!can_move(&instruction) || (instruction.flow == X86_CALL && !instruction.immediate))
			return SP_IMMOVABLE_INSTRUCTION;
		straight &= instruction.flow == X86_NEXT;
		anchored |= x86_is_rip_relative(&instruction);
		probe->flow |= at - site < JUMP_SIZE ? 1U << (at - site) : 0;
		probe->moved_size += moved_size(&instruction);
		at += instruction.length;
	}
	probe->moved = (uint16_t)(at - site);
	if (straight && !anchored)
		probe->flags |= PROBE_PLAIN_START;
	if (x86_falls_through(&instruction) && !is_call(&instruction))
		probe->moved_size += JUMP_SIZE;
	if (at < site + JUMP_SIZE) {
		if (x86_falls_through(&instruction) || site + JUMP_SIZE > limit ||
		    !is_padding(larger(at, end), site + JUMP_SIZE, limit))
			return SP_TOO_SHORT;
		/* Only a jump can reach what follows. */
		probe->flow |= (1U << JUMP_SIZE) - (1U << (at - site));
	} else if (straight && (extends_frame(&instruction) ||
	                        (probe->flow > 1 && decode_original(NULL, at, end, &instruction) &&
	                         extends_frame(&instruction)))) {
		probe->flags |= PROBE_IN_PROLOGUE;
	}
	return SP_EXACT;
}

/* The length of a push, a move between registers or a `sub $n, %rsp`; 0 for anything else. */
static size_t prologue_step(const uint8_t *code, bool *extends)
{
	size_t prefix = code[0] == 0x41;

	*extends = true;
	if ((code[prefix] & 0xf8) == 0x50)
		return prefix + 1;
	if (code[0] == 0x48 && (code[1] | 2) == 0x83 && code[2] == 0xec)
		return code[1] == 0x83 ? 4 : 7;
	*extends = false;
	prefix = (code[0] & 0xf0) == 0x40;
	return code[prefix] == 0x89 && code[prefix + 1] >= 0xc0 ? prefix + 2 : 0;
}

/* Most functions start like this, and are planned without the decoder. */
static bool plan_common_prologue(struct probe *probe, uintptr_t limit)
{
	const uint8_t *code = (const uint8_t *)patch_site(probe);
	size_t moved = 0, starts = 0;
	bool extends = false;

	if (patch_site(probe) + PROLOGUE_MAX > smaller(limit, probe->address + probe->size))
		return false;
	for (size_t at = 0, length; at <= PROLOGUE_MAX - PROLOGUE_STEP_MAX && !(moved && extends);
	     at += length) {
		if (!(length = prologue_step(code + at, &extends)))
			return false;
		starts |= at < JUMP_SIZE ? 1U << at : 0;
		if (!moved && at + length >= JUMP_SIZE)
			moved = at + length;
	}
	if (!extends)
		return false;
	probe->moved = (uint16_t)moved;
	probe->moved_size = (uint16_t)(moved + JUMP_SIZE);
	probe->flow = (uint8_t)starts;
	probe->flags |= PROBE_IN_PROLOGUE | PROBE_PLAIN_START;
	return true;
}

void arch_plan_entry(struct probe *probe, uintptr_t limit)
{
	static const uint8_t endbr64[ENDBR_SIZE] = { 0xf3, 0x0f, 0x1e, 0xfa };

	if (probe->size > ENDBR_SIZE &&
	    __builtin_memcmp((const void *)probe->address, endbr64, ENDBR_SIZE) == 0)
		probe->skip = ENDBR_SIZE;
	enum sp_reason reason =
	        plan_common_prologue(probe, limit) ? SP_EXACT : plan_displacement(probe, JUMP_SIZE, limit);

	if (!reason)
		reason = plan_flags(probe, limit);
	/* Another entry lies inside it, so a copy of it would not be the only way through. */
	if (!reason && probe->address + probe->size > limit)
		probe->flow |= FLOW_OTHER_ENTRY;
	if (reason)
		probe->reason = reason;
	else
		__builtin_memcpy(probe->original, (const void *)patch_site(probe), JUMP_SIZE);
}

/* Nothing may lead from the copy back into the original, whose loop would run into the patch. */
static bool can_copy(const struct probe *probe, const struct x86_instruction *instruction, uintptr_t at)
{
	bool stays = x86_branch_target(instruction, at) - probe->address < probe->size;

	if (is_call(instruction) ||
	    (!can_move(instruction) && !(instruction->flow == X86_JUMP_OTHER && stays)))
		return false;
	if (instruction->flow == X86_JUMP_INDIRECT)
		return x86_is_rip_relative(instruction);
	return !x86_branches(instruction) || stays ||
	       (instruction->flow == X86_JUMP && instruction->length >= JUMP_SIZE);
}

bool plan_copy(struct probe *probe)
{
	uintptr_t end = probe->address + probe->size;
	struct x86_instruction instruction = { 0 };
	bool open_ended = true;

	if (probe->size > COPY_MAX || probe->flow & FLOW_OTHER_ENTRY ||
	    probe->address + probe->size < patch_site(probe) + JUMP_SIZE)
		return false;
	for (uintptr_t at = probe->address; at < end; at += instruction.length) {
		if (!decode_original(NULL, at, end, &instruction) || !can_copy(probe, &instruction, at))
			return false;
		open_ended = x86_falls_through(&instruction) && (open_ended || !x86_is_padding(&instruction));
	}
	if (open_ended)
		return false;
	probe->flags |= PROBE_COPIED;
	probe->moved_size = (uint16_t)probe->size;
	return true;
}

static void copy_instruction(uint8_t *to, uintptr_t from, const struct x86_instruction *instruction)
{
	for (size_t i = 0; i < instruction->length; i++)
		to[i] = ((const volatile uint8_t *)from)[i];
	if (x86_is_rip_relative(instruction))
		store_i32(to + instruction->displacement_at,
		          (int32_t)(instruction->displacement + (int64_t)(from - (uintptr_t)to)));
}

/* The callee returns to the original code, so that an exception finds the function's handlers. */
static void write_call(uint8_t *to, uintptr_t from, const struct x86_instruction *instruction)
{
	/* clang-format off */
	static const uint8_t start[CALL_JUMP_AT] = {
		0xe8, 8, 0, 0, 0,			/* call 1f */
		0, 0, 0, 0, 0, 0, 0, 0,			/* 0: the return address */
		0x48, 0x8d, 0x64, 0x24, 8,		/* 1: lea 8(%rsp), %rsp */
		0xff, 0x35, 0xed, 0xff, 0xff, 0xff,	/* push 0b(%rip) */
	};
	/* clang-format on */
	uintptr_t return_address = from + instruction->length;

	__builtin_memcpy(to, start, sizeof start);
	__builtin_memcpy(to + CALL_LITERAL_AT, &return_address, sizeof return_address);
	to += CALL_JUMP_AT;
	if (instruction->flow == X86_CALL) {
		write_jump(to, x86_branch_target(instruction, from));
	} else {
		copy_instruction(to, from, instruction);
		to[instruction->modrm_at] ^= (0x2 ^ 0x4) << 3; /* call to jmp */
	}
}

static void write_copy(uint8_t *to, const struct probe *probe)
{
	struct x86_instruction instruction;

	for (size_t at = 0;
	     decode_original(NULL, probe->address + at, probe->address + probe->size, &instruction);
	     at += instruction.length) {
		uintptr_t target = x86_branch_target(&instruction, probe->address + at);
		uint8_t *end = to + at + instruction.length;

		copy_instruction(to + at, probe->address + at, &instruction);
		if (x86_branches(&instruction) && target - probe->address >= probe->size)
			store_i32(end - 4, (int32_t)(target - (uintptr_t)end));
	}
}

void write_moved(uint8_t *to, const struct probe *probe)
{
	uintptr_t at = patch_site(probe), end = at + probe->moved;
	struct x86_instruction instruction = { 0 };

	if (probe->flags & PROBE_COPIED) {
		write_copy(to, probe);
		return;
	}
	if (probe->flags & PROBE_PLAIN_START) {
		memcpy(to, (const void *)at, probe->moved);
		write_jump(to + probe->moved, end);
		return;
	}
	for (; at < end && decode_original(NULL, at, end, &instruction); at += instruction.length) {
		if (is_call(&instruction)) {
			write_call(to, at, &instruction);
		} else if (instruction.flow == X86_JUMP) {
			write_jump(to, x86_branch_target(&instruction, at));
		} else if (instruction.flow == X86_JUMP_IF) {
			write_jump(to + 1, x86_branch_target(&instruction, at));
			to[0] = 0x0f;
			to[1] = 0x80 | (instruction.opcode & 15);
		} else {
			copy_instruction(to, at, &instruction);
		}
		to += moved_size(&instruction);
	}
	if (x86_falls_through(&instruction) && !is_call(&instruction))
		write_jump(to, end);
}

uintptr_t moved_origin(const struct probe *probe, size_t offset, size_t *pushed)
{
	uintptr_t at = patch_site(probe), end = at + probe->moved;
	struct x86_instruction instruction;

	*pushed = 0;
	if (probe->flags & PROBE_COPIED)
		return probe->address + offset;
	if (probe->flags & PROBE_PLAIN_START)
		return at + smaller(offset, probe->moved);
	/* The instruction that reaches past the patch is the last, so its start is all that matters. */
	if (!may(MAY_READ_CODE))
		end = at + JUMP_SIZE;
	for (; decode_original(probe, at, end, &instruction); at += instruction.length) {
		if (offset < moved_size(&instruction)) {
			if (is_call(&instruction) && (offset == CALL_DROP_AT || offset == CALL_JUMP_AT))
				*pushed = 8;
			break;
		}
		offset -= moved_size(&instruction);
	}
	return at;
}
