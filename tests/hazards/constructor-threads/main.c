#include "../check.h"

void finish(void);

int main(void)
{
	finish();
	puts("ok");
}
