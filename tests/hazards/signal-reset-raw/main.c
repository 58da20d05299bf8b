#include "../check.h"

#include <sys/syscall.h>

long work(long);

int main(void)
{
	const unsigned long by_default[4] = { 0 };

	for (int number = 1; number <= 64; number++)
		syscall(SYS_rt_sigaction, number, by_default, NULL, 8);
	REPEAT(work, 1000);
	use_cpu(100);
	puts("ok");
}
