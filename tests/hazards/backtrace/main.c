#include "../check.h"
#include <dlfcn.h>
#include <execinfo.h>

long outer(long (*)(long), long);

static long look(long x)
{
	static const char *const callers[] = { "inner", "middle", "outer", "main" };
	void *frames[32];
	int depth = backtrace(frames, 32), found = 0;

	for (int i = 0; i < depth && found < 4; i++) {
		Dl_info info;
		if (dladdr(frames[i], &info) && info.dli_sname && !strcmp(info.dli_sname, callers[found]))
			found++;
	}
	CHECK(found == 4);
	return x;
}

int main(void)
{
	for (long i = 0; i < 100; i++)
		CHECK(outer(look, i) == i + 3003);
	puts("ok");
}
