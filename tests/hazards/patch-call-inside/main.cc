#include "../check.h"

extern "C" long fail(long), returns_inside(long, long (*)(long)), from_stack(long, long (*)(long));

int main()
{
	for (long i = 0; i < 600; i++) {
		try {
			CHECK((i < 300 ? returns_inside : from_stack)(i, fail) == MIX(i) + 1 && i % 2 == 0);
		} catch (long thrown) {
			CHECK(thrown == i && i % 2);
		}
	}
	puts("ok");
}
