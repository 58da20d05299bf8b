#include "../check.h"

long work(long), outer(long);

int main(void)
{
	REPEAT(work, 1000);
	REPEAT(outer, 500);
	puts("ok");
}
