#include "../check.h"
#include <setjmp.h>
#include <stdint.h>
#include <unwind.h>

long through(long (*)(long), long);

static uintptr_t sp_at_call;
static long searches;
static jmp_buf caught;

__attribute__((used)) static _Unwind_Reason_Code personality(int version, _Unwind_Action actions,
                                                             uint64_t class,
                                                             struct _Unwind_Exception *exception,
                                                             struct _Unwind_Context *context)
{
	CHECK(_Unwind_GetCFA(context) == sp_at_call);
	if (actions & _UA_SEARCH_PHASE) {
		searches++;
		return _URC_HANDLER_FOUND;
	}
	CHECK(actions & _UA_HANDLER_FRAME);
	_Unwind_SetIP(context, _Unwind_GetIP(context));
	longjmp(caught, 1);
}

static long fail(long x)
{
	static struct _Unwind_Exception exception;

	_Unwind_RaiseException(&exception);
	CHECK(!"the exception was caught");
	return x;
}

KEEP static void protect(void)
{
	uintptr_t sp;

	__asm__ volatile(".cfi_personality 0x1b, personality");
#ifdef __x86_64__
	__asm__ volatile("mov %%rsp, %0" : "=r"(sp));
#else
	__asm__ volatile("mov %0, sp" : "=r"(sp));
#endif
	sp_at_call = sp;
	through(fail, 0);
	CHECK(!"the call was left by the exception");
}

int main(void)
{
	for (volatile int i = 0; i < 10; i++)
		if (!setjmp(caught))
			protect();
	CHECK(searches == 10);
	puts("ok");
}
