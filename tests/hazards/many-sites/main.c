#include "../check.h"

long call_widely(void);

int main(void)
{
	for (int i = 0; i < 3; i++)
		CHECK(call_widely() == MIX(2));
	puts("ok");
}
