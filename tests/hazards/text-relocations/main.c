#include "../check.h"

long load_answer(void);

int main(void)
{
	for (int i = 0; i < 200; i++)
		CHECK(load_answer() == 42);
	puts("ok");
}
