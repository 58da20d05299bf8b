#include "../check.h"

long interpret(const unsigned char *, long), gcd(long, long);
void **last_node(void **);

int main(void)
{
	void *last = NULL, *middle = &last, *first = &middle;

	for (long i = 1; i <= 100; i++) {
		CHECK(interpret((unsigned char[]){ 0, 1, 0, 0, 2, 3, 4, 5, 6 }, i) == (((i + 3) * 5 - 7) ^ 64)
		                                                                              << 1);
		CHECK(last_node(&first) == &last);
		CHECK(gcd(55 * i, 34 * i) == i);
	}
	puts("ok");
}
