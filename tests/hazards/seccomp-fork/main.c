#include "../check.h"
#include "../common/filter.h"

long work(long);

int main(void)
{
	forbid(FORBIDDEN);
	pid_t child = fork();
	REPEAT(work, 100);
	if (!child)
		_exit(0);
	CHECK(reap(child) == 0);
	puts("ok");
}
