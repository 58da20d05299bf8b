#include "../check.h"
#include "../common/code.h"

int main(void)
{
	long (*work)(long) = dlsym(dlopen("libcase.so", RTLD_NOW), "work");
	struct code code = library_code();

	REPEAT(work, 100);
#ifdef BY_MAPPING
	CHECK(mmap(code.start, code.size, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED,
	           open(HERE "libcase.so", O_RDONLY), code.offset) == code.start);
#else
	CHECK(madvise(code.start, code.size, MADV_DONTNEED) == 0);
#endif
	REPEAT(work, 900);
	puts("ok");
}
