/* Every SVE register is an argument or must be kept. A system call would clear them, and end streaming mode.
 */
#include "../../check.h"
#include <stdint.h>
#include <sys/auxv.h>

enum {
	HAS_SVE = 1 << 22,
	HAS2_SME = 1 << 23,
	WORDS = 34 * 256 / 8,
};

size_t call_with_state(const uint64_t *before, uint64_t *after, long streaming);

static uint64_t before[WORDS], after[WORDS];

static void check_call(long streaming)
{
	size_t length = call_with_state(before, after, streaming), lanes = length / 8;
	const uint8_t *active = (const uint8_t *)before + 32 * length;

	CHECK(length && memcmp(before + lanes, after + lanes, 33 * length) == 0);
	for (size_t i = 0; i < lanes; i++)
		CHECK(after[i] == before[i] + (active[i] & 1 ? before[lanes + i] : 0));
}

int main(int argc, char **argv)
{
	long has_sme = getauxval(AT_HWCAP2) & HAS2_SME;

	if (argc > 1)
		return !(getauxval(AT_HWCAP) & HAS_SVE);
	for (size_t i = 0; i < WORDS; i++)
		before[i] = (i + 1) * 0x9e3779b97f4a7c15;
	/* A process's first call is sure to make the recorder ask the kernel for something. */
	for (long streaming = 0; streaming < 2; streaming++) {
		pid_t child = fork();

		for (int i = 0; child == 0 && i < 25000; i++)
			check_call(streaming && has_sme);
		if (child == 0)
			exit(0);
		CHECK(child > 0 && reap(child) == 0);
	}
	puts("ok");
}
