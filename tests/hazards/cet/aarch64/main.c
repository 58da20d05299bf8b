/* Where the CPU has BTI, the library is protected by it, and still is once it has been patched. */
#include "../../check.h"
#include <signal.h>
#include <stdint.h>
#include <sys/auxv.h>

#define BTI_C 0xd503245f
#define PACIASP 0xd503233f
#define HAS2_BTI (1 << 17)

long work(long), through(long (*)(long), long);

static void on_illegal_instruction(int signal)
{
	_exit(7);
}

static int call_past_landing_pad(void)
{
	pid_t child = fork();

	if (child == 0) {
		signal(SIGILL, on_illegal_instruction);
		_exit(((long (*)(long))((uintptr_t)work + 4))(0) != MIX(0));
	}
	return reap(child);
}

int main(void)
{
	long (*volatile pointer)(long) = work;
	long (*volatile signing)(long (*)(long), long) = through;

	CHECK(*(const uint32_t *)pointer == BTI_C && *(const uint32_t *)signing == PACIASP);
	REPEAT(work, 900);
	REPEAT(pointer, 1000);
	for (long i = 0; i < 100; i++)
		CHECK(signing(pointer, i) == MIX(i + 1000) + 1);
	CHECK(!(getauxval(AT_HWCAP2) & HAS2_BTI) || call_past_landing_pad() == 7);
	puts("ok");
}
