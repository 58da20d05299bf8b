#include "../check.h"

#pragma GCC visibility push(hidden)
void only_ret(void);
long count_to(long), shift_below_16(long), load_seed(void), add_1001(long), add_1000(long);
#pragma GCC visibility pop

long entry(long x)
{
	only_ret();
	CHECK(count_to(x + 5) == x + 5);
	CHECK(shift_below_16(1024 + x) == 8);
	CHECK(load_seed() == 42);
	CHECK(add_1001(x) == x + 1001);
	CHECK(add_1000(x) == x + 1000);
	return MIX(x);
}
