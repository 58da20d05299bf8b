#include "../check.h"

long framed(long), leaf(long);

int main(void)
{
	REPEAT(framed, 1000);
	REPEAT(leaf, 1000);
	puts("ok");
}
