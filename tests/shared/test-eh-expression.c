/* DWARF expressions give the values that the standard defines, and bad ones fail. */
#include "libprof/shared/eh-frame.h"
#include "tests/lib/unit.h"

#include <dwarf.h>
#include <stdlib.h>

enum {
	SP = 0x7000,
	PC = 0x102b,
	PUSHED = 100,
};

#define CODE(...)                                                                                            \
	{                                                                                                    \
		sizeof((uint8_t[]){ __VA_ARGS__ }), __VA_ARGS__                                              \
	}
#define MINUS(n) DW_OP_const1s, (uint8_t) - (n)

static const struct expression_case {
	const char *name;
	bool valid;
	int64_t result;
	uint8_t code[24];
} cases[] = {
	{ "a PLT entry after its push", true, SP + 16,
	  CODE(DW_OP_breg7, 8, DW_OP_breg16, 0, DW_OP_lit15, DW_OP_and, DW_OP_lit11, DW_OP_ge, DW_OP_lit3,
	       DW_OP_shl, DW_OP_plus) },
	{ "a realigned stack", true, ~(SP - 8) + 8,
	  CODE(DW_OP_breg7, 0x78, DW_OP_deref, DW_OP_plus_uconst, 8) },
	{ "the pushed value", true, PUSHED - 1, CODE(DW_OP_lit1, DW_OP_minus) },
	{ "a short load", true, 0xffff - SP, CODE(DW_OP_bregx, 7, 0, DW_OP_deref_size, 2) },
	{ "signed constants", true, -2 - 129,
	  CODE(DW_OP_const2s, 0xfe, 0xff, DW_OP_consts, 0xff, 0x7e, DW_OP_plus) },
	{ "signed division", true, -33, CODE(MINUS(3), DW_OP_div) },
	{ "the quotient that overflows", true, INT64_MIN,
	  CODE(DW_OP_lit1, DW_OP_const1u, 63, DW_OP_shl, MINUS(1), DW_OP_div) },
	{ "remainder", true, 2, CODE(DW_OP_lit7, DW_OP_mod) },
	{ "arithmetic shift", true, -25, CODE(DW_OP_neg, DW_OP_lit2, DW_OP_shra) },
	{ "a shift by too much", true, 0, CODE(DW_OP_dup, DW_OP_shr) },
	{ "signed comparison", true, 1, CODE(MINUS(1), DW_OP_gt) },
	{ "rotation", true, PUSHED - 1 - 2,
	  CODE(DW_OP_lit1, DW_OP_lit2, DW_OP_rot, DW_OP_minus, DW_OP_swap, DW_OP_minus) },
	{ "a loop", true, 0, CODE(DW_OP_lit1, DW_OP_minus, DW_OP_dup, DW_OP_bra, 0xfa, 0xff) },
	{ "an endless loop", false, 0, CODE(DW_OP_skip, 0xfd, 0xff) },
	{ "a branch out of it", false, 0, CODE(DW_OP_skip, 1, 0) },
	{ "division by zero", false, 0, CODE(DW_OP_lit0, DW_OP_div) },
	{ "an unknown register", false, 0, CODE(DW_OP_breg3, 0) },
	{ "unreadable memory", false, 0, CODE(DW_OP_deref) },
	{ "an empty stack", false, 0, CODE(DW_OP_drop) },
	{ "a full stack", false, 0, CODE(DW_OP_dup, DW_OP_skip, 0xfc, 0xff) },
	{ "a missing operand", false, 0, CODE(DW_OP_const4u, 1, 2) },
	{ "an unknown operation", false, 0, CODE(DW_OP_dup, DW_OP_fbreg, 0) },
};

static bool read_near_stack(void *context __attribute__((unused)), uint64_t address, uint64_t *word)
{
	*word = ~address;
	return address >= SP - 64 && address < SP + 64;
}

static bool evaluate(const uint8_t *code, size_t size, uint64_t *result)
{
	static const uint64_t registers[EH_REGISTERS] = { [7] = SP, [16] = PC }, pushed = PUSHED;
	const struct eh_machine machine = { registers, 1 << 7 | 1 << 16, read_near_stack, NULL };
	const struct eh_frame frame = { .start = code, .end = code + size };

	return eh_evaluate(&frame, 0, &machine, &pushed, result);
}

static void test_case(void **state)
{
	const struct expression_case *c = *state;
	uint64_t result;

	assert_int_equal(evaluate(c->code, c->code[0] + 1U, &result), c->valid);
	if (c->valid)
		assert_int_equal(result, c->result);
	assert_false(evaluate(c->code, c->code[0], &result));
}

/* The sanitizers watch the bounds and the arithmetic. */
static void test_random_programs(UNUSED_STATE)
{
	uint64_t seed = 5, result;
	size_t valid = 0;

	for (size_t round = 0; round < 300000; round++) {
		size_t size = 2 + random_below(&seed, 12);
		uint8_t *code = malloc(size);

		code[0] = (uint8_t)(size - 1);
		for (size_t i = 1; i < size; i++)
			code[i] = (uint8_t)random_below(&seed, random_below(&seed, 4) ? DW_OP_lit8 : 256);
		valid += evaluate(code, size, &result);
		free(code);
	}
	assert_in_range(valid, 1000, 200000);
}

int main(void)
{
	struct CMUnitTest tests[ARRAY_SIZE(cases) + 1] = { cmocka_unit_test(test_random_programs) };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		tests[i + 1] = ROW_TEST(cases[i].name, test_case, &cases[i]);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
