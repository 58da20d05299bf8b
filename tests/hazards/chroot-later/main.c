#include "../check.h"

long work(long), call_widely(void);

int main(void)
{
	REPEAT(work, 100);
	CHECK(chroot("empty") == 0 && chdir("/") == 0);
	for (int i = 0; i < 2; i++)
		call_widely();
	use_cpu(20);
	CHECK(access("soprof.out", F_OK) != 0);
	puts("ok");
}
