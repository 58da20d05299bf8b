#include "../check.h"
#include <asm/prctl.h>
#include <sys/syscall.h>

long work(long), through(long (*)(long), long);

static long enter_guest(long unused)
{
	return syscall(SYS_arch_prctl, ARCH_SET_FS, 4096);
}

int main(void)
{
	unsigned long own;

	CHECK(syscall(SYS_arch_prctl, ARCH_GET_FS, &own) == 0 && through(enter_guest, 0) == 1);
	REPEAT(work, 50000000);
	CHECK(syscall(SYS_arch_prctl, ARCH_SET_FS, own) == 0);
	puts("ok");
}
