#include "../check.h"

long work(long);

int main(void)
{
	REPEAT(work, 100);
	puts("ok");
}
