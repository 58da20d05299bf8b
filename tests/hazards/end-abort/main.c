#include "../check.h"

long work(long);
void finish(void);

int main(void)
{
	REPEAT(work, 1000);
	finish();
	CHECK(!"still running");
}
