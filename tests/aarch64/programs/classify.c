/* Reads lines of an address and a word, in hexadecimal, and prints what the aarch64 decoder makes of each. */
#include "src/arch/aarch64/patch/decode.h"

#include <inttypes.h>
#include <stdio.h>

static const char *const kinds[] = {
	[A64_PLAIN] = "plain",
	[A64_JUMP] = "jump",
	[A64_JUMP_IF] = "jump-if",
	[A64_CALL] = "call",
	[A64_ADDRESS] = "address",
	[A64_PAGE] = "page",
	[A64_LITERAL] = "literal",
	[A64_JUMP_INDIRECT] = "jump-indirect",
	[A64_CALL_INDIRECT] = "call-indirect",
	[A64_RETURN] = "return",
	[A64_TRAP] = "trap",
	[A64_LANDING_PAD] = "landing-pad",
	[A64_SIGN] = "sign",
	[A64_STRIP] = "strip",
	[A64_ANCHORED] = "anchored",
};

static void describe(uintptr_t at, uint32_t word)
{
	struct a64_instruction instruction = a64_decode(word, at);
	struct a64_access access;
	struct a64_sum sum;

	if (a64_branches(&instruction) && !a64_may_branch(word))
		puts("overlooked");
	else if (instruction.kind >= A64_JUMP && instruction.kind <= A64_LITERAL)
		printf("%s %" PRIxPTR "\n", kinds[instruction.kind], instruction.target);
	else if (a64_decode_access(word, &access))
		printf("%s %u %u %u %u %d%s%s\n", access.loads ? "load" : "store", access.size, access.first,
		       access.second, access.base, access.displacement, access.indexed ? " indexed" : "",
		       access.moves_base ? " moves" : "");
	else if (a64_decode_sum(word, &sum))
		printf("%s %u %u %d\n", sum.compares ? "compare" : "sum", sum.result, sum.source, sum.addend);
	else if (a64_moved_register(word) != A64_NO_REGISTER)
		printf("move %u\n", a64_moved_register(word));
	else
		puts(kinds[instruction.kind]);
}

int main(void)
{
	uintptr_t at;
	uint32_t word;

	while (scanf("%" SCNxPTR " %" SCNx32, &at, &word) == 2)
		describe(at, word);
	return 0;
}
