#include "../check.h"
#include <errno.h>
#include <stdint.h>
#include <sys/prctl.h>

enum {
	CREATE_RULESET = 444,
	RESTRICT_SELF = 446,
	ALL_ACCESS = (1 << 13) - 1,
};

#define TIMES_4(code) code code code code
#define TIMES_64(code) TIMES_4(TIMES_4(TIMES_4(code)))

long work(long);

int main(void)
{
	uint64_t handled = ALL_ACCESS;
	long rules = syscall(CREATE_RULESET, &handled, sizeof handled, 0), sum = 0;

	/* A kernel may lack it. */
	if (rules >= 0) {
		CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && syscall(RESTRICT_SELF, rules, 0) == 0);
		CHECK(open("main", O_RDONLY) == -1 && errno == EACCES);
	}
	TIMES_64(TIMES_64(sum += work(1);))
	CHECK(sum == 4096 * MIX(1));
	puts("ok");
}
