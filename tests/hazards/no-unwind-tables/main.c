#include "../check.h"

void outer(void);

int main(void)
{
	outer();
	puts("ok");
}
