#include "../check.h"
#include "../common/code.h"

long work(long);

int main(void)
{
	struct code code = library_code();
	char *copy = mmap(NULL, code.size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	REPEAT(work, 100);
	memcpy(copy, code.start, code.size);
	__builtin___clear_cache(copy, copy + code.size);
	CHECK(mprotect(copy, code.size, PROT_READ | PROT_EXEC) == 0);
	CHECK(mremap(copy, code.size, code.size, MREMAP_MAYMOVE | MREMAP_FIXED, code.start) == code.start);
	REPEAT(work, 900);
	puts("ok");
}
