#include "../check.h"
#include <stdint.h>
#include <unwind.h>

long through(long (*)(long), long);

static uintptr_t sp_at_call, seen;
static long caller(long);

/* For a frame, _Unwind_GetCFA gives its stack pointer at the call. LuaJIT's personality routine
 * finds its lua_State at a fixed offset from that. */
static _Unwind_Reason_Code step(struct _Unwind_Context *context, void *unused)
{
	if (_Unwind_GetRegionStart(context) == (uintptr_t)caller)
		seen = _Unwind_GetCFA(context);
	return _URC_NO_REASON;
}

static long walk(long x)
{
	_Unwind_Backtrace(step, NULL);
	return x;
}

KEEP static long caller(long x)
{
#ifdef __x86_64__
	__asm__ volatile("mov %%rsp, %0" : "=m"(sp_at_call));
#else
	__asm__ volatile("mov %0, sp" : "=r"(sp_at_call));
#endif
	x = through(walk, x);
	NOT_TAIL();
	return x;
}

int main(void)
{
	for (long i = 0; i < 10; i++) {
		CHECK(caller(i) == i + 1);
		if (seen != sp_at_call)
			dprintf(2, "call %ld: CFA is off by %ld\n", i, (long)(seen - sp_at_call));
		CHECK(seen == sp_at_call);
	}
	puts("ok");
}
