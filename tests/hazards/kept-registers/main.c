#include "../check.h"

_Bool survives_call(void);

int main(void)
{
	for (int i = 0; i < 20000; i++)
		CHECK(survives_call());
	puts("ok");
}
