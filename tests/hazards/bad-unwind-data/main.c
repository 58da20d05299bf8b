#include "../check.h"

void wild_frame(long), endless_frame(long);

int main(void)
{
	for (int i = 0; i < 10; i++) {
		wild_frame(10000000);
		endless_frame(10000000);
	}
	puts("ok");
}
