/* What the CPU can do. */
#include "src/arch/arch.h"

#include "src/base/startup.h"
#include "src/base/string.h"
#include "src/base/sys.h"

#include <cpuid.h>

void arch_start(void)
{
}

bool arch_ticks_are_steady(void)
{
	enum {
		INVARIANT_TSC = 1 << 8
	};
	unsigned a, b, c, d;

	/* Every x86-64 CPU has this leaf, and a virtual machine makes asking first slow. */
	__cpuid(0x80000007, a, b, c, d);
	return d & INVARIANT_TSC;
}

void arch_flush_code(uintptr_t start __attribute__((unused)), uintptr_t end __attribute__((unused)))
{
}

/* They are off unless glibc.cpu.hwcaps names them, without a minus. */
bool arch_shadow_stacks_requested(const char *tunables)
{
	return strstr(tunables, "=SHSTK") || strstr(tunables, ",SHSTK");
}

/* Linux 5.16 */
enum {
	GET_STATE_PERMISSION = 0x1022,
	REQUEST_STATE_PERMISSION = 0x1023,
	TILE_DATA = 1 << 18,
};

/* AT_MINSIGSTKSZ includes AMX's tiles, though only a process that has asked for them can have any. */
size_t arch_signal_frame_size(void)
{
	enum {
		WITH_AVX_512 = 3632,
		WITH_AMX = 11952,
	};
	size_t most = startup_value(AT_MINSIGSTKSZ);
	uint64_t permitted = 0;

	SYS(arch_prctl, GET_STATE_PERMISSION, &permitted);
	return permitted & TILE_DATA ? larger(most, WITH_AMX)
	                             : smaller(larger(most, WITH_AVX_512 / 2), WITH_AVX_512);
}

bool arch_asks_for_more_state(uintptr_t request)
{
	return (int)request == REQUEST_STATE_PERMISSION;
}
