#include "../check.h"

long juggle(const long *);

int main(void)
{
	for (long i = 0; i < 100; i++)
		CHECK(juggle((long[]){ i, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10 }) == 1000000 + 2 * (i + 55) + 11000);
	puts("ok");
}
