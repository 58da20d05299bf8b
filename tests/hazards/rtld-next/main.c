#include "../check.h"

long work(long);

int main(void)
{
	for (long i = 0; i < 1000; i++)
		CHECK(work(i + 1) == MIX(i));
	puts("ok");
}
