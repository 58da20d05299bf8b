#include "../check.h"

long ping(long, long);

int main(void)
{
	CHECK(ping(9999999, 0) == 5000000 * 1000L + 4999999);
	puts("ok");
}
