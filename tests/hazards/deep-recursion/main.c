#include "../check.h"

long ping(long);

int main(void)
{
	CHECK(ping(99999) == 50000 * 1000L + 49999);
	puts("ok");
}
