#include "../check.h"

_Bool flags_in(long, long), flags_out(long, long), flags_across(long, long);

int main(void)
{
	for (long i = 0; i < 40000; i++) {
		CHECK(flags_out(i % 3, 1) == (i % 3 < 1));
		CHECK(flags_in(i % 3, 1) == (i % 3 < 1));
		CHECK(flags_across(i % 3, 1) == (i % 3 < 1));
	}
	puts("ok");
}
