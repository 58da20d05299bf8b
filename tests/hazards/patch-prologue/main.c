#include "../check.h"

long entry(long);

int main(void)
{
	REPEAT(entry, 100);
	puts("ok");
}
