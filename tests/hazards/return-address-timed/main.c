#include "../check.h"

const char *at_once(long), *from_frame(long), *after_work(long), *by_tail_call(long);

int main(void)
{
	for (long i = 0; i < 300; i++) {
		CHECK(strcmp(at_once(i), "main") == 0);
		CHECK(strcmp(from_frame(i), "main") == 0);
		CHECK(strcmp(after_work(i), "main") == 0);
		CHECK(strcmp(by_tail_call(i), "main") == 0);
	}
	puts("ok");
}
