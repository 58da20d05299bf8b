#include "../check.h"
#include <errno.h>
#include <fenv.h>

int swap_errno(int);

int main(void)
{
	CHECK(errno == 0);
	fesetround(FE_UPWARD);
	feclearexcept(FE_ALL_EXCEPT);
	for (int i = 0; i < 50000; i++) {
		errno = 1000 + i;
		CHECK(swap_errno(i) == 1000 + i);
		CHECK(errno == i);
	}
	CHECK(fetestexcept(FE_ALL_EXCEPT) == 0);
	CHECK(fegetround() == FE_UPWARD);
	puts("ok");
}
