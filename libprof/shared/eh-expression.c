/* libprof/shared/eh-expression.c: evaluates the DWARF expressions of unwind rules. */
#include "libprof/shared/eh-frame.h"

#include "libprof/shared/eh-cursor.h"

enum {
	STACK_DEPTH = 16,
	STEP_LIMIT = 512, /* an expression can loop */
};

/* DW_OP_* */
enum operation {
	ADDR = 0x03,
	DEREF = 0x06,
	CONST1U = 0x08,
	CONST1S = 0x09,
	CONST2U = 0x0a,
	CONST2S = 0x0b,
	CONST4U = 0x0c,
	CONST4S = 0x0d,
	CONST8U = 0x0e,
	CONST8S = 0x0f,
	CONSTU = 0x10,
	CONSTS = 0x11,
	DUP = 0x12,
	DROP = 0x13,
	OVER = 0x14,
	PICK = 0x15,
	SWAP = 0x16,
	ROT = 0x17,
	ABS = 0x19,
	AND = 0x1a,
	DIV = 0x1b,
	MINUS = 0x1c,
	MOD = 0x1d,
	MUL = 0x1e,
	NEG = 0x1f,
	NOT = 0x20,
	OR = 0x21,
	PLUS = 0x22,
	PLUS_UCONST = 0x23,
	SHL = 0x24,
	SHR = 0x25,
	SHRA = 0x26,
	XOR = 0x27,
	BRA = 0x28,
	EQ = 0x29,
	GE = 0x2a,
	GT = 0x2b,
	LE = 0x2c,
	LT = 0x2d,
	NE = 0x2e,
	SKIP = 0x2f,
	LIT0 = 0x30,
	LIT31 = 0x4f,
	BREG0 = 0x70,
	BREG31 = 0x8f,
	BREGX = 0x92,
	DEREF_SIZE = 0x94,
	NOP = 0x96,
};

/* Any fault, in the stack or in the machine too, fails the cursor and so ends the expression. */
struct evaluation {
	struct eh_cursor code;
	const uint8_t *start;
	const struct eh_machine *machine;
	unsigned depth;
	uint64_t stack[STACK_DEPTH];
};

static void push(struct evaluation *e, uint64_t value)
{
	if (e->depth == STACK_DEPTH)
		eh_fail(&e->code);
	else
		e->stack[e->depth++] = value;
}

static uint64_t pop(struct evaluation *e)
{
	return e->depth ? e->stack[--e->depth] : eh_fail(&e->code);
}

static uint64_t pick(struct evaluation *e, unsigned below_top)
{
	return below_top < e->depth ? e->stack[e->depth - 1 - below_top] : eh_fail(&e->code);
}

/* Moves the top entry under the next COUNT. */
static void sink(struct evaluation *e, unsigned count)
{
	if (count >= e->depth) {
		eh_fail(&e->code);
		return;
	}
	for (unsigned at = e->depth - 1; count > 0; count--, at--) {
		uint64_t top = e->stack[at];

		e->stack[at] = e->stack[at - 1];
		e->stack[at - 1] = top;
	}
}

static uint64_t register_plus_offset(struct evaluation *e, uint64_t reg)
{
	if (reg >= EH_REGISTERS || !(e->machine->known >> reg & 1))
		return eh_fail(&e->code);
	return e->machine->registers[reg] + eh_sleb(&e->code);
}

static uint64_t load(struct evaluation *e, unsigned size)
{
	uint64_t address = pop(e), word;

	if (e->code.failed || size == 0 || size > sizeof word ||
	    !e->machine->read(e->machine->context, address, &word))
		return eh_fail(&e->code);
	return word & UINT64_MAX >> (64 - 8 * size);
}

static void branch(struct evaluation *e, bool taken)
{
	ptrdiff_t distance = (int16_t)eh_u16(&e->code);

	if (!taken || e->code.failed)
		return;
	if (distance < e->start - e->code.at || distance > e->code.end - e->code.at)
		eh_fail(&e->code);
	else
		e->code.at += distance;
}

static uint64_t divide(struct evaluation *e, uint64_t a, uint64_t b)
{
	if (b == UINT64_MAX) /* the lowest number divided by -1 would trap */
		return -a;
	return b ? (uint64_t)((int64_t)a / (int64_t)b) : eh_fail(&e->code);
}

static uint64_t combine(struct evaluation *e, enum operation operation)
{
	uint64_t b = pop(e);
	uint64_t a = pop(e);

	switch (operation) {
	case AND:
		return a & b;
	case OR:
		return a | b;
	case XOR:
		return a ^ b;
	case PLUS:
		return a + b;
	case MINUS:
		return a - b;
	case MUL:
		return a * b;
	case DIV:
		return divide(e, a, b);
	case MOD:
		return b ? a % b : eh_fail(&e->code);
	case SHL:
		return b < 64 ? a << b : 0;
	case SHR:
		return b < 64 ? a >> b : 0;
	case SHRA:
		return (uint64_t)((int64_t)a >> (b < 64 ? b : 63));
	case EQ:
		return a == b;
	case NE:
		return a != b;
	case GE:
		return (int64_t)a >= (int64_t)b;
	case GT:
		return (int64_t)a > (int64_t)b;
	case LE:
		return (int64_t)a <= (int64_t)b;
	case LT:
		return (int64_t)a < (int64_t)b;
	default:
		return eh_fail(&e->code);
	}
}

static uint64_t magnitude(uint64_t value)
{
	return (int64_t)value < 0 ? -value : value;
}

/* The operations that push one value. */
static uint64_t compute(struct evaluation *e, uint8_t operation)
{
	uint64_t addend;

	switch (operation) {
	case LIT0 ... LIT31:
		return operation - LIT0;
	case CONST1U:
		return eh_u8(&e->code);
	case CONST1S:
		return (uint64_t)(int8_t)eh_u8(&e->code);
	case CONST2U:
		return eh_u16(&e->code);
	case CONST2S:
		return (uint64_t)(int16_t)eh_u16(&e->code);
	case CONST4U:
		return eh_u32(&e->code);
	case CONST4S:
		return (uint64_t)(int32_t)eh_u32(&e->code);
	case ADDR:
	case CONST8U:
	case CONST8S:
		return eh_u64(&e->code);
	case CONSTU:
	case CONSTS:
		return eh_leb(&e->code, operation == CONSTS);
	case BREG0 ... BREG31:
		return register_plus_offset(e, operation - BREG0);
	case BREGX:
		return register_plus_offset(e, eh_uleb(&e->code));
	case DUP:
		return pick(e, 0);
	case OVER:
		return pick(e, 1);
	case PICK:
		return pick(e, eh_u8(&e->code));
	case DEREF:
		return load(e, sizeof(uint64_t));
	case DEREF_SIZE:
		return load(e, eh_u8(&e->code));
	case ABS:
		return magnitude(pop(e));
	case NEG:
		return -pop(e);
	case NOT:
		return ~pop(e);
	case PLUS_UCONST:
		addend = eh_uleb(&e->code);
		return pop(e) + addend;
	default:
		return combine(e, operation);
	}
}

static void step(struct evaluation *e)
{
	uint8_t operation = eh_u8(&e->code);

	switch (operation) {
	case NOP:
		break;
	case DROP:
		pop(e);
		break;
	case SWAP:
		sink(e, 1);
		break;
	case ROT:
		sink(e, 2);
		break;
	case SKIP:
		branch(e, true);
		break;
	case BRA:
		branch(e, pop(e) != 0);
		break;
	default:
		push(e, compute(e, operation));
	}
}

bool eh_evaluate(const struct eh_frame *frame, int32_t expression, const struct eh_machine *machine,
                 const uint64_t *pushed, uint64_t *result)
{
	struct eh_cursor c = { .at = frame->start, .end = frame->end };
	struct evaluation e;

	eh_skip(&c, (uint64_t)(int64_t)expression);
	e.code = eh_take(&c, eh_uleb(&c));
	e.start = e.code.at;
	e.machine = machine;
	e.depth = 0;
	if (pushed)
		push(&e, *pushed);
	for (unsigned steps = 0; e.code.at < e.code.end; steps++) {
		if (steps == STEP_LIMIT)
			return false;
		step(&e);
	}
	*result = pop(&e);
	return !e.code.failed;
}
