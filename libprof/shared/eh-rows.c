/* libprof/shared/eh-rows.c: runs the call frame instructions of a CIE and an FDE. */
#include "libprof/shared/eh-frame.h"

#include "libprof/shared/eh-cursor.h"

/* DW_CFA_* */
enum instruction {
	NOP = 0x00,
	SET_LOC = 0x01,
	ADVANCE_LOC1 = 0x02,
	ADVANCE_LOC2 = 0x03,
	ADVANCE_LOC4 = 0x04,
	OFFSET_EXTENDED = 0x05,
	RESTORE_EXTENDED = 0x06,
	UNDEFINED = 0x07,
	SAME_VALUE = 0x08,
	REGISTER = 0x09,
	REMEMBER_STATE = 0x0a,
	RESTORE_STATE = 0x0b,
	DEF_CFA = 0x0c,
	DEF_CFA_REGISTER = 0x0d,
	DEF_CFA_OFFSET = 0x0e,
	DEF_CFA_EXPRESSION = 0x0f,
	EXPRESSION = 0x10,
	OFFSET_EXTENDED_SF = 0x11,
	DEF_CFA_SF = 0x12,
	DEF_CFA_OFFSET_SF = 0x13,
	VAL_OFFSET = 0x14,
	VAL_OFFSET_SF = 0x15,
	VAL_EXPRESSION = 0x16,
	AARCH64_NEGATE_RA_STATE = 0x2d,
	GNU_ARGS_SIZE = 0x2e,
	GNU_NEGATIVE_OFFSET_EXTENDED = 0x2f,
	/* These three hold an operand in their low bits. */
	ADVANCE_LOC = 0x40,
	OFFSET = 0x80,
	RESTORE = 0xc0,
	OPERAND_MASK = 0x3f,
};

static inline int32_t narrow(struct eh_cursor *c, uint64_t value)
{
	if ((int64_t)value != (int32_t)value)
		eh_fail(c);
	return (int32_t)value;
}

static inline uint64_t scaled(const struct eh_walk *walk, uint64_t factor)
{
	return factor * (uint64_t)(int64_t)walk->fde.data_align;
}

/* Skips an expression and returns its name. */
static inline uint64_t take_expression(const struct eh_walk *walk, struct eh_cursor *c)
{
	uint64_t offset = (uint64_t)(c->at - walk->frame->start);

	eh_skip(c, eh_uleb(c));
	return offset;
}

static inline void set_rule(struct eh_walk *walk, uint64_t reg, enum eh_rule_kind kind, int32_t value)
{
	if (reg >= EH_REGISTERS)
		return;
	walk->row.kind[reg] = kind;
	walk->row.value[reg] = value;
	/* A CIE sets few rules, so this is cheaper than a copy of the row after it. */
	if (walk->in_cie) {
		walk->initial.kind[reg] = kind;
		walk->initial.value[reg] = value;
	}
}

static inline void restore_rule(struct eh_walk *walk, uint64_t reg)
{
	if (reg >= EH_REGISTERS)
		return;

	enum eh_rule_kind kind = walk->initial.kind[reg];

	set_rule(walk, reg, kind, kind == EH_SAME ? 0 : walk->initial.value[reg]);
}

/* The instructions whose first operand is the register that they describe. */
static void change_register(struct eh_walk *walk, struct eh_cursor *c, enum instruction instruction)
{
	uint64_t reg = eh_uleb(c), value = 0;
	enum eh_rule_kind kind;

	switch (instruction) {
	case RESTORE_EXTENDED:
		restore_rule(walk, reg);
		return;
	case UNDEFINED:
		kind = EH_UNDEFINED;
		break;
	case SAME_VALUE:
		kind = EH_SAME;
		break;
	case REGISTER:
		value = eh_uleb(c);
		kind = value < EH_REGISTERS ? EH_IN_REGISTER : EH_UNDEFINED;
		break;
	case OFFSET_EXTENDED:
	case OFFSET_EXTENDED_SF:
		kind = EH_AT_OFFSET;
		value = scaled(walk, eh_leb(c, instruction == OFFSET_EXTENDED_SF));
		break;
	case GNU_NEGATIVE_OFFSET_EXTENDED:
		kind = EH_AT_OFFSET;
		value = -scaled(walk, eh_uleb(c));
		break;
	case VAL_OFFSET:
	case VAL_OFFSET_SF:
		kind = EH_IS_OFFSET;
		value = scaled(walk, eh_leb(c, instruction == VAL_OFFSET_SF));
		break;
	case EXPRESSION:
	case VAL_EXPRESSION:
		kind = instruction == EXPRESSION ? EH_AT_EXPRESSION : EH_IS_EXPRESSION;
		value = take_expression(walk, c);
		break;
	default:
		eh_fail(c);
		return;
	}
	set_rule(walk, reg, kind, narrow(c, value));
}

/* Hand-written code names a register alone after an expression, and means the offset from before it. */
static inline void set_cfa_register(struct eh_walk *walk, struct eh_cursor *c)
{
	uint64_t reg = eh_uleb(c);

	walk->row.cfa_register = (uint8_t)(reg < EH_REGISTERS ? reg : eh_fail(c));
	walk->row.cfa_is_expression = false;
	walk->row.cfa_value = walk->cfa_offset;
}

static inline void set_cfa_offset(struct eh_walk *walk, struct eh_cursor *c, bool is_factored)
{
	walk->cfa_offset = narrow(c, is_factored ? scaled(walk, eh_sleb(c)) : eh_uleb(c));
	if (!walk->row.cfa_is_expression)
		walk->row.cfa_value = walk->cfa_offset;
}

static bool remember_state(struct eh_walk *walk)
{
	if (walk->remembered_count == EH_REMEMBERED_ROWS)
		return false;
	walk->remembered[walk->remembered_count++] = walk->row;
	return true;
}

static bool restore_state(struct eh_walk *walk)
{
	if (walk->remembered_count == 0)
		return false;
	walk->row = walk->remembered[--walk->remembered_count];
	if (!walk->row.cfa_is_expression)
		walk->cfa_offset = walk->row.cfa_value;
	return true;
}

static inline void change_row(struct eh_walk *walk, struct eh_cursor *c, uint8_t instruction)
{
	switch (instruction) {
	case NOP:
		break;
	case OFFSET ... OFFSET + OPERAND_MASK:
		set_rule(walk, instruction & OPERAND_MASK, EH_AT_OFFSET, narrow(c, scaled(walk, eh_uleb(c))));
		break;
	case RESTORE ... RESTORE + OPERAND_MASK:
		restore_rule(walk, instruction & OPERAND_MASK);
		break;
	case DEF_CFA:
	case DEF_CFA_SF:
		set_cfa_register(walk, c);
		set_cfa_offset(walk, c, instruction == DEF_CFA_SF);
		break;
	case DEF_CFA_REGISTER:
		set_cfa_register(walk, c);
		break;
	case DEF_CFA_OFFSET:
	case DEF_CFA_OFFSET_SF:
		set_cfa_offset(walk, c, instruction == DEF_CFA_OFFSET_SF);
		break;
	case DEF_CFA_EXPRESSION:
		walk->row.cfa_is_expression = true;
		walk->row.cfa_value = narrow(c, take_expression(walk, c));
		break;
	case REMEMBER_STATE:
	case RESTORE_STATE:
		if (!(instruction == REMEMBER_STATE ? remember_state(walk) : restore_state(walk)))
			eh_fail(c);
		break;
	case AARCH64_NEGATE_RA_STATE:
		walk->row.return_address_signed = !walk->row.return_address_signed;
		break;
	case GNU_ARGS_SIZE:
		eh_uleb(c);
		break;
	default:
		change_register(walk, c, instruction);
	}
}

/* Runs instructions until the row for PC is complete, and notes where it ends. */
static bool run(struct eh_walk *walk, const uint8_t *program_end, uintptr_t pc)
{
	struct eh_cursor c = { .at = walk->at, .end = program_end };
	uintptr_t location = walk->row_end;
	uint64_t unit = walk->fde.code_align;

	while (location <= pc && c.at < c.end) {
		uint8_t instruction = *c.at++;

		if ((instruction & ~OPERAND_MASK) == ADVANCE_LOC)
			location += unit * (instruction & OPERAND_MASK);
		else if (instruction == NOP || instruction > ADVANCE_LOC4)
			change_row(walk, &c, instruction);
		else if (instruction == ADVANCE_LOC1)
			location += unit * eh_u8(&c);
		else if (instruction == ADVANCE_LOC2)
			location += unit * eh_u16(&c);
		else if (instruction == ADVANCE_LOC4)
			location += unit * eh_u32(&c);
		else
			location = eh_pointer(&c, walk->fde.pointer_encoding);
	}
	walk->at = c.at;
	walk->row_end = location > pc && location < walk->fde.end ? location : walk->fde.end;
	if (c.failed) /* so that later calls fail too */
		walk->fde.end = walk->fde.start;
	return !c.failed;
}

bool eh_walk_start(struct eh_walk *walk, const struct eh_frame *frame, const struct eh_fde *fde)
{
	__builtin_memset(&walk->row, EH_SAME, offsetof(struct eh_row, value));
	__builtin_memset(&walk->initial, EH_SAME, offsetof(struct eh_row, value));
	walk->frame = frame;
	walk->fde = *fde;
	walk->remembered_count = 0;
	walk->cfa_offset = 0;
	walk->row_end = fde->start;
	walk->at = fde->cie_program;
	walk->in_cie = true;

	bool sound = run(walk, fde->cie_program_end, UINTPTR_MAX);

	walk->row_end = fde->start;
	walk->at = fde->program;
	walk->in_cie = false;
	return sound;
}

bool eh_walk_to(struct eh_walk *walk, uintptr_t pc)
{
	if (pc < walk->fde.start || pc >= walk->fde.end)
		return false;
	return pc < walk->row_end || run(walk, walk->fde.program_end, pc);
}
