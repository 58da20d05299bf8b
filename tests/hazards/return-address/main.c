#include "../check.h"

const char *caller_name(void);

int main(void)
{
	for (int i = 0; i < 100; i++)
		CHECK(strcmp(caller_name(), "main") == 0);
	puts("ok");
}
