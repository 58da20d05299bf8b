#include "../check.h"
#include <sys/resource.h>

long work(long), call_widely(void);

int main(void)
{
	puts("started");
	REPEAT(work, 100);
	CHECK(setrlimit(LIMIT, &(struct rlimit){ 0, 0 }) == 0);
	call_widely();
	use_cpu(20);
	puts("ok");
}
