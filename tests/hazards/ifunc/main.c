#include "../check.h"

long work(long);
int times_resolved(void);

int main(void)
{
	REPEAT(work, 1000);
	CHECK(times_resolved() == 1);
	puts("ok");
}
