/* src/arch/x86_64/patch/decode-kinds.c: questions about a decoded instruction. */
#include "src/arch/x86_64/patch/decode.h"

enum {
	/* The eight arithmetic operations, in opcodes below 0x40 and in ModRM after 80, 81 and 83. */
	ADC = 2,
	SBB = 3,
	CMP = 7,
	/* In ModRM after the shift opcodes, and after f6 and f7. */
	RCL = 2,
	RCR = 3,
	TEST = 0,
	NEG = 3,
};

static unsigned operation(const struct x86_instruction *in)
{
	return (in->opcode < 0x40 ? in->opcode : in->modrm) >> 3 & 7;
}

bool x86_is_padding(const struct x86_instruction *in)
{
	if (in->prefixes & (X86_LOCK | X86_REP | X86_REPNE | X86_VECTOR))
		return false;
	if (in->map == 1)
		return in->opcode == 0x1f;
	/* With a B bit of REX or REX2, opcode 90 exchanges two registers. */
	return in->map == 0 && (in->opcode == 0xcc || (in->opcode == 0x90 && !(in->rex & 0x11)));
}

bool x86_is_endbr64(const struct x86_instruction *in)
{
	return in->map == 1 && in->opcode == 0x1e && in->modrm == 0xfa && in->prefixes == X86_REP;
}

static bool one_byte_reads_flags(const struct x86_instruction *in)
{
	switch (in->opcode) {
	case 0x00 ... 0x3f:
	case 0x80 ... 0x83:
		return operation(in) == ADC || operation(in) == SBB;
	case 0xc0 ... 0xc1:
	case 0xd0 ... 0xd3:
		return operation(in) == RCL || operation(in) == RCR;
	case 0xda ... 0xdb: /* fcmovcc */
		return in->modrm >= 0xc0 && in->modrm < 0xe0;
	case 0x70 ... 0x7f: /* jcc */
	case 0x9c:          /* pushf */
	case 0x9f:          /* lahf */
	case 0xe0 ... 0xe1: /* loopne, loope */
	case 0xf5:          /* cmc */
		return true;
	default:
		return false;
	}
}

/* Here cmp and test are conditional. */
static bool apx_reads_flags(const struct x86_instruction *in)
{
	switch (in->opcode) {
	case 0x00 ... 0x3f:
	case 0x80 ... 0x83:
		return operation(in) == CMP || one_byte_reads_flags(in);
	case 0xc0 ... 0xc1:
	case 0xd0 ... 0xd3:
		return one_byte_reads_flags(in);
	case 0xf6 ... 0xf7:
		return operation(in) <= TEST + 1;
	case 0x66: /* adcx and adox, or wrss */
		return in->prefixes & (X86_OPERAND_SIZE | X86_REP);
	case 0x40 ... 0x4f: /* cmovcc, cfcmovcc, setcc */
	case 0x84 ... 0x85:
		return true;
	default:
		return false;
	}
}

bool x86_reads_flags(const struct x86_instruction *in)
{
	unsigned row = in->opcode >> 4;

	if (in->prefixes & X86_VECTOR)
		return in->map == X86_APX_MAP && apx_reads_flags(in);
	if (in->map == 0)
		return one_byte_reads_flags(in);
	if (in->map == 1) /* cmovcc, jcc, setcc. Not syscall, which only carries the flags through r11. */
		return row == 4 || row == 8 || row == 9;
	/* adcx and adox */
	return in->map == 2 && in->opcode == 0xf6 && in->prefixes & (X86_OPERAND_SIZE | X86_REP);
}

static bool one_byte_replaces_flags(const struct x86_instruction *in)
{
	switch (in->opcode) {
	case 0x00 ... 0x3f: /* arithmetic */
	case 0x80 ... 0x85: /* arithmetic, test */
	case 0x9d:          /* popf */
	case 0xa8 ... 0xa9: /* test */
		return true;
	case 0xf6 ... 0xf7:
		return operation(in) == TEST || operation(in) == NEG;
	default:
		return false;
	}
}

bool x86_replaces_flags(const struct x86_instruction *in)
{
	if (in->map == 0)
		return one_byte_replaces_flags(in);
	if (in->map != 1)
		return false;
	switch (in->opcode) {
	case 0x2e ... 0x2f: /* ucomiss, comiss and their kin */
		return true;
	case 0xb0 ... 0xb1: /* cmpxchg */
	case 0xb8:          /* popcnt */
	case 0xc0 ... 0xc1: /* xadd */
		return !(in->prefixes & X86_VECTOR);
	default:
		return false;
	}
}
