#include "../check.h"

long work(long);

int main(void)
{
	REPEAT(work, 1000);
	char *volatile block = malloc(192 << 20);
	CHECK(block);
	REPEAT(work, 1000);
	puts("ok");
}
