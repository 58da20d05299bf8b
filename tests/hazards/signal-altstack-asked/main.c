#include "../check.h"
#include <errno.h>
#include <signal.h>

long work(long);

int main(void)
{
	static char memory[256 << 10];
	const stack_t own = { .ss_sp = memory, .ss_size = sizeof memory },
	              tiny = { .ss_sp = memory, .ss_size = 1 };
	stack_t before, found;

	REPEAT(work, 100);
	while (clock() < CLOCKS_PER_SEC / 4) {
		CHECK(sigaltstack(NULL, &found) == 0 && found.ss_flags & SS_DISABLE);
		CHECK(sigaltstack(&own, &before) == 0 && before.ss_flags & SS_DISABLE);
		CHECK(sigaltstack(&before, &found) == 0 && found.ss_sp == memory);
	}
	CHECK(sigaltstack(&tiny, &found) == -1 && errno == ENOMEM);
	puts("ok");
}
