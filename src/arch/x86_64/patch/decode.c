/* src/arch/x86_64/patch/decode.c: an instruction's shape follows from its opcode's row in a table. Opcodes
 * that are unassigned inside a regular map are given that map's shape: they trap wherever they are moved. */
#include "src/arch/x86_64/patch/decode.h"

enum immediate {
	NO_IMMEDIATE,
	IMMEDIATE_8,
	IMMEDIATE_16,
	IMMEDIATE_32,
	IMMEDIATE_16_32,    /* by operand size */
	IMMEDIATE_16_32_64, /* by operand size */
	IMMEDIATE_ADDRESS,
	IMMEDIATE_16_AND_8,
	IMMEDIATE_8_AND_8,
};

/* A shape is an enum immediate, an enum x86_flow and these bits. */
enum {
	IMMEDIATE_MASK = 0x0f,
	FLOW_SHIFT = 4,
	FLOW_MASK = 0x0f,
	MODRM = 1 << 8,
	REGISTERS_ONLY = 1 << 9, /* ModRM never names memory */
	GROUP = 1 << 10,         /* ModRM or a prefix completes the shape */
	PREFIX = 1 << 11,
	ESCAPE = 1 << 12, /* leads to another map */
	INVALID = 1 << 13,
};

/* Two-letter names keep the tables in the 16 columns of the processor manuals. */
enum {
	NO = NO_IMMEDIATE,
	IB = IMMEDIATE_8,
	IZ = IMMEDIATE_16_32,
	IV = IMMEDIATE_16_32_64,
	IA = IMMEDIATE_ADDRESS,
	EN = IMMEDIATE_16_AND_8,
	MR = MODRM,
	MB = MODRM | IB,
	MZ = MODRM | IZ,
	RR = MODRM | REGISTERS_ONLY,
	GR = GROUP | MR,
	GB = GROUP | MB,
	GZ = GROUP | MZ,
	J1 = X86_JUMP << FLOW_SHIFT | IMMEDIATE_8,
	J4 = X86_JUMP << FLOW_SHIFT | IMMEDIATE_32,
	C1 = X86_JUMP_IF << FLOW_SHIFT | IMMEDIATE_8,
	C4 = X86_JUMP_IF << FLOW_SHIFT | IMMEDIATE_32,
	LP = X86_JUMP_OTHER << FLOW_SHIFT | IMMEDIATE_8,
	CA = X86_CALL << FLOW_SHIFT | IMMEDIATE_32,
	RT = X86_RETURN << FLOW_SHIFT,
	RW = RT | IMMEDIATE_16,
	ST = X86_STOP << FLOW_SHIFT,
	SW = ST | IMMEDIATE_16,
	SM = ST | MODRM,
	PF = PREFIX,
	ES = ESCAPE,
	XX = INVALID,
};

/* clang-format off */
static const uint16_t one_byte_shapes[256] = {
	/*       0   1   2   3   4   5   6   7   8   9   a   b   c   d   e   f */
	/* 0 */ MR, MR, MR, MR, IB, IZ, XX, XX, MR, MR, MR, MR, IB, IZ, XX, ES,
	/* 1 */ MR, MR, MR, MR, IB, IZ, XX, XX, MR, MR, MR, MR, IB, IZ, XX, XX,
	/* 2 */ MR, MR, MR, MR, IB, IZ, PF, XX, MR, MR, MR, MR, IB, IZ, PF, XX,
	/* 3 */ MR, MR, MR, MR, IB, IZ, PF, XX, MR, MR, MR, MR, IB, IZ, PF, XX,
	/* 4 */ PF, PF, PF, PF, PF, PF, PF, PF, PF, PF, PF, PF, PF, PF, PF, PF,
	/* 5 */ NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO,
	/* 6 */ XX, XX, ES, MR, PF, PF, PF, PF, IZ, MZ, IB, MB, NO, NO, NO, NO,
	/* 7 */ C1, C1, C1, C1, C1, C1, C1, C1, C1, C1, C1, C1, C1, C1, C1, C1,
	/* 8 */ MB, MZ, XX, MB, MR, MR, MR, MR, MR, MR, MR, MR, MR, MR, MR, ES,
	/* 9 */ NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, XX, NO, NO, NO, NO, NO,
	/* a */ IA, IA, IA, IA, NO, NO, NO, NO, IB, IZ, NO, NO, NO, NO, NO, NO,
	/* b */ IB, IB, IB, IB, IB, IB, IB, IB, IV, IV, IV, IV, IV, IV, IV, IV,
	/* c */ MB, MB, RW, RT, ES, ES, GB, GZ, EN, NO, SW, ST, ST, IB, XX, ST,
	/* d */ MR, MR, MR, MR, XX, ES, XX, NO, MR, MR, MR, MR, MR, MR, MR, MR,
	/* e */ LP, LP, LP, LP, IB, IB, IB, IB, CA, J4, XX, J1, NO, NO, NO, NO,
	/* f */ PF, ST, PF, PF, ST, NO, GB, GZ, NO, NO, NO, NO, NO, NO, GR, GR,
};

static const uint16_t two_byte_shapes[256] = {
	/*       0   1   2   3   4   5   6   7   8   9   a   b   c   d   e   f */
	/* 0 */ MR, MR, MR, MR, XX, NO, NO, ST, NO, NO, XX, ST, XX, MR, NO, MB,
	/* 1 */ MR, MR, MR, MR, MR, MR, MR, MR, MR, MR, MR, MR, MR, MR, MR, MR,
	/* 2 */ RR, RR, RR, RR, XX, XX, XX, XX, MR, MR, MR, MR, MR, MR, MR, MR,
	/* 3 */ NO, NO, NO, NO, ST, ST, XX, NO, ES, XX, ES, XX, XX, XX, XX, XX,
	/* 4 */ MR, MR, MR, MR, MR, MR, MR, MR, MR, MR, MR, MR, MR, MR, MR, MR,
	/* 5 */ MR, MR, MR, MR, MR, MR, MR, MR, MR, MR, MR, MR, MR, MR, MR, MR,
	/* 6 */ MR, MR, MR, MR, MR, MR, MR, MR, MR, MR, MR, MR, MR, MR, MR, MR,
	/* 7 */ MB, MB, MB, MB, MR, MR, MR, NO, GR, MR, XX, XX, MR, MR, MR, MR,
	/* 8 */ C4, C4, C4, C4, C4, C4, C4, C4, C4, C4, C4, C4, C4, C4, C4, C4,
	/* 9 */ MR, MR, MR, MR, MR, MR, MR, MR, MR, MR, MR, MR, MR, MR, MR, MR,
	/* a */ NO, NO, NO, MR, MB, MR, RR, RR, NO, NO, ST, MR, MB, MR, MR, MR,
	/* b */ MR, MR, MR, MR, MR, MR, MR, MR, MR, SM, MB, MR, MR, MR, MR, MR,
	/* c */ MR, MR, MB, MR, MB, MB, MB, MR, NO, NO, NO, NO, NO, NO, NO, NO,
	/* d */ MR, MR, MR, MR, MR, MR, MR, MR, MR, MR, MR, MR, MR, MR, MR, MR,
	/* e */ MR, MR, MR, MR, MR, MR, MR, MR, MR, MR, MR, MR, MR, MR, MR, MR,
	/* f */ MR, MR, MR, MR, MR, MR, MR, MR, MR, MR, MR, MR, MR, MR, MR, SM,
};

/* Opcode ff, by ModRM's reg field. */
static const uint16_t group_5_shapes[8] = {
	MR, MR, MR | X86_CALL_INDIRECT << FLOW_SHIFT, SM, MR | X86_JUMP_INDIRECT << FLOW_SHIFT, SM, MR, XX,
};
/* clang-format on */

enum {
	REX_B = 1,
	REX_X = 2,
	REX_W = 8,
	REX2_B = 0x10, /* for APX's registers r16 to r31 */
	REX2_X = 0x20,
	/* The decoder reads without checks, but never further than this. */
	FURTHEST_READ = 40,
};

static inline unsigned modrm_reg(uint8_t modrm)
{
	return modrm >> 3 & 7;
}

static inline int64_t load_signed(const uint8_t *at, unsigned size)
{
	uint64_t word;
	unsigned unused = 64 - 8 * size;

	__builtin_memcpy(&word, at, sizeof word);
	return (int64_t)(word << unused) >> unused;
}

static inline uint8_t prefix_bit(uint8_t byte)
{
	switch (byte) {
	case 0x64:
	case 0x65:
		return X86_FS_OR_GS;
	case 0x66:
		return X86_OPERAND_SIZE;
	case 0x67:
		return X86_ADDRESS_SIZE;
	case 0xf0:
		return X86_LOCK;
	case 0xf2:
		return X86_REPNE;
	case 0xf3:
		return X86_REP;
	default:
		return 0;
	}
}

/* Returns their length. A REX byte counts only if it comes last. */
static inline unsigned read_prefixes(const uint8_t *code, struct x86_instruction *in)
{
	unsigned at = 0;

	for (; one_byte_shapes[code[at]] == PREFIX && at < X86_MAX_LENGTH; at++) {
		if ((code[at] & 0xf0) == 0x40) {
			in->rex = code[at];
		} else {
			in->rex = 0;
			in->prefixes |= prefix_bit(code[at]);
		}
	}
	return at;
}

static unsigned apx_shape(uint8_t opcode)
{
	switch (opcode) {
	case 0x24: /* shld */
	case 0x2c: /* shrd */
	case 0x6b:
	case 0x80:
	case 0x83:
	case 0xc0 ... 0xc1:
		return MB;
	case 0x69:
	case 0x81:
		return MZ;
	case 0xf6 ... 0xf7:
		return one_byte_shapes[opcode];
	default:
		return MR;
	}
}

static unsigned vector_shape(uint8_t escape, uint8_t map, uint8_t opcode)
{
	bool evex = escape == 0x62;

	if (escape == 0x8f)
		return map == 8 ? MB : map == 9 ? MR : map == 10 ? MODRM | IMMEDIATE_32 : XX;
	if (map == 1 && opcode == 0x77) /* vzeroupper and vzeroall */
		return evex ? XX : NO;
	if (map == 1)
		return two_byte_shapes[opcode] == MB ? MB : MR;
	if (map == 2 || map == 5 || (evex && map == 6))
		return MR;
	if (map == X86_APX_MAP)
		return evex ? apx_shape(opcode) : XX;
	return map == 3 ? MB : map == 7 ? MODRM | IMMEDIATE_32 : XX;
}

/* CODE is at a VEX, EVEX or XOP prefix. Returns the length up to the end of the opcode. */
static unsigned read_vector_opcode(const uint8_t *code, struct x86_instruction *in, unsigned *shape,
                                   unsigned *extension)
{
	unsigned length = code[0] == 0xc5 ? 2 : code[0] == 0x62 ? 4 : 3;

	in->map = code[0] == 0xc5 ? 1 : code[1] & (code[0] == 0x62 ? 0x07 : 0x1f);
	in->opcode = code[length];
	*extension = code[0] == 0xc5 ? 0 : (code[1] >> 5 ^ 7) & (REX_X | REX_B);
	*shape = vector_shape(code[0], in->map, in->opcode);
	if (in->rex || in->prefixes & (X86_LOCK | X86_REP | X86_REPNE | X86_OPERAND_SIZE))
		*shape = INVALID;
	if (code[0] == 0x62)
		*extension |= (code[1] & 8 ? REX2_B : 0) | (code[2] & 4 ? 0 : REX2_X);
	if (in->map == X86_APX_MAP) {
		static const uint8_t implied[] = { 0, X86_OPERAND_SIZE, X86_REP, X86_REPNE };

		in->prefixes |= implied[code[2] & 3];
		in->rex = code[2] & 0x80 ? REX_W : 0;
	}
	in->prefixes |= X86_VECTOR;
	return length + 1;
}

/* CODE is at a REX2 prefix, which also stands for the escape 0f. Rows without registers do not take it. */
static unsigned rex2_shape(const uint8_t *code, struct x86_instruction *in)
{
	unsigned row = 1U << (code[2] >> 4), shape;
	bool follows_rex = in->rex;

	in->map = code[1] >> 7;
	in->rex = code[1] | 0x80;
	in->opcode = code[2];
	shape = (in->map ? two_byte_shapes : one_byte_shapes)[code[2]];
	if (follows_rex)
		return XX;
	if (!in->map && code[2] == 0xa1 && !(in->rex & REX_W)) /* jmpabs, which is the same anywhere */
		return X86_JUMP_INDIRECT << FLOW_SHIFT | IMMEDIATE_ADDRESS;
	if (!in->map && code[2] == 0x8f) /* pop */
		return MR;
	if (shape & (PREFIX | ESCAPE) || row & (in->map ? 1 << 3 | 1 << 8 : 1 << 7 | 1 << 0xa | 1 << 0xe))
		return XX;
	return shape;
}

/* CODE is at an escape. Returns the length up to the end of the opcode. */
static inline unsigned read_long_opcode(const uint8_t *code, struct x86_instruction *in, unsigned *shape,
                                        unsigned *extension)
{
	if (code[0] == 0x0f && two_byte_shapes[code[1]] != ESCAPE) {
		in->map = 1;
		in->opcode = code[1];
		*shape = two_byte_shapes[code[1]];
		return 2;
	}
	if (code[0] == 0x0f) {
		in->map = code[1] == 0x38 ? 2 : 3;
		in->opcode = code[2];
		*shape = code[1] == 0x38 ? MR : MB;
		return 3;
	}
	if (code[0] == 0xd5) {
		*shape = rex2_shape(code, in);
		*extension = in->rex;
		return 3;
	}
	if (code[0] == 0x8f && modrm_reg(code[1]) == 0) { /* pop, not XOP */
		*shape = MR;
		return 1;
	}
	return read_vector_opcode(code, in, shape, extension);
}

static inline unsigned group_shape(const struct x86_instruction *in, unsigned shape)
{
	unsigned reg = modrm_reg(in->modrm);

	switch (in->opcode) {
	case 0x78: /* after 0f: extrq and insertq, or vmread */
		return in->prefixes & (X86_OPERAND_SIZE | X86_REPNE) ? MODRM | IMMEDIATE_8_AND_8 : MR;
	case 0xc6: /* mov, or xabort */
		return reg == 0 || in->modrm == 0xf8 ? shape : XX;
	case 0xc7: /* mov, or xbegin */
		return reg == 0 ? shape : in->modrm == 0xf8 ? MZ | X86_JUMP_OTHER << FLOW_SHIFT : XX;
	case 0xfe:
		return reg < 2 ? shape : XX;
	case 0xff:
		return group_5_shapes[reg];
	default: /* f6 and f7, where only test has an immediate */
		return reg < 2 ? shape : MR;
	}
}

/* AT is just past ModRM. Returns the offset past the displacement. */
static inline unsigned read_memory_operand(const uint8_t *code, unsigned at, unsigned extension,
                                           struct x86_instruction *in)
{
	unsigned mod = in->modrm >> 6, base = in->modrm & 7;
	unsigned size = mod == 2 ? 4 : mod;
	uint8_t without_base = X86_RIP;

	in->has_memory = true;
	if (base == X86_RSP) {
		unsigned index = modrm_reg(code[at]) | (extension & REX_X) << 2 | (extension & REX2_X) >> 1;

		in->index = index == X86_RSP ? X86_NO_REGISTER : index;
		base = code[at++] & 7;
		without_base = X86_NO_REGISTER;
	}
	if (mod == 0 && base == X86_RBP) {
		in->base = without_base;
		size = 4;
	} else {
		in->base = base | (extension & REX_B) << 3 | (extension & REX2_B);
	}
	if (size) {
		in->displacement_at = at;
		in->displacement = (int32_t)load_signed(code + at, size);
	}
	return at + size;
}

static inline bool has_16_bit_operands(const struct x86_instruction *in)
{
	return in->prefixes & X86_OPERAND_SIZE && !(in->rex & REX_W);
}

/* Returns the length of all immediates. */
static inline unsigned read_immediates(const uint8_t *code, enum immediate kind, struct x86_instruction *in)
{
	unsigned size;

	switch (kind) {
	case IMMEDIATE_8:
	case IMMEDIATE_8_AND_8:
		size = 1;
		break;
	case IMMEDIATE_16:
	case IMMEDIATE_16_AND_8:
		size = 2;
		break;
	case IMMEDIATE_16_32:
		size = has_16_bit_operands(in) ? 2 : 4;
		break;
	case IMMEDIATE_16_32_64:
		size = in->rex & REX_W ? 8 : has_16_bit_operands(in) ? 2 : 4;
		break;
	case IMMEDIATE_ADDRESS:
		size = in->prefixes & X86_ADDRESS_SIZE ? 4 : 8;
		break;
	default:
		size = 4;
	}
	in->immediate = load_signed(code, size);
	return size + (kind >= IMMEDIATE_16_AND_8);
}

/* FURTHEST_READ bytes of CODE are readable, and LIMIT of them are real. */
static bool decode(const uint8_t *restrict code, size_t limit, struct x86_instruction *restrict in)
{
	*in = (struct x86_instruction){ .base = X86_NO_REGISTER, .index = X86_NO_REGISTER };

	unsigned at = read_prefixes(code, in);
	unsigned shape = one_byte_shapes[code[at]];
	unsigned extension = in->rex;

	in->opcode = code[at];
	at += shape == ESCAPE ? read_long_opcode(code + at, in, &shape, &extension) : 1;
	if (shape & MODRM) {
		in->modrm_at = at;
		in->modrm = code[at++];
		if (shape & GROUP)
			shape = group_shape(in, shape);
		if (in->modrm < 0xc0 && !(shape & REGISTERS_ONLY))
			at = read_memory_operand(code, at, extension, in);
	}
	if (shape & IMMEDIATE_MASK)
		at += read_immediates(code + at, shape & IMMEDIATE_MASK, in);
	in->length = at;
	in->flow = shape >> FLOW_SHIFT & FLOW_MASK;

	/* Intel and AMD disagree on the length and the target of a 16-bit branch. */
	if (has_16_bit_operands(in) && in->flow != X86_NEXT && in->flow != X86_STOP)
		return false;
	return !(shape & INVALID) && at <= limit;
}

__attribute__((noinline)) static bool decode_near_end(const uint8_t *code, size_t available,
                                                      struct x86_instruction *instruction)
{
	uint8_t padded[FURTHEST_READ] = { 0 };
	size_t limit = available < X86_MAX_LENGTH ? available : X86_MAX_LENGTH;

	for (size_t i = 0; i < limit; i++)
		padded[i] = code[i];
	return decode(padded, limit, instruction);
}

bool x86_decode(const uint8_t *code, size_t available, struct x86_instruction *instruction)
{
	if (available < FURTHEST_READ)
		return decode_near_end(code, available, instruction);
	return decode(code, X86_MAX_LENGTH, instruction);
}
