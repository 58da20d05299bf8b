#include "../check.h"

long entry(long), exported_step(long);

int main(void)
{
	REPEAT(entry, 1000);
	REPEAT(exported_step, 500);
	puts("ok");
}
