#include "../check.h"
#include "../common/code.h"
#include <sys/file.h>

/* The wrapper sets the number, enters the kernel and compares the result. None of that refers to an address.
 */
#ifdef __x86_64__
#define LANDING_PAD 0xfa1e0ff3
static const uint8_t answer[13] = { 0xb8, 42, 0, 0, 0, 0xc3, 0xcc, 0xcc, 0xcc, 0xcc, 0xcc, 0xcc, 0xcc };
static const uint8_t far_jump[] = { 0xff, 0x25, 0, 0, 0, 0 };
#else
#define LANDING_PAD 0xd503201f
static const uint32_t answer[] = { 0x52800540, 0xd65f03c0, 0 };
static const uint32_t far_jump[] = { 0x58000051, 0xd65f0220 };
#endif

long work(long);

static char *after_landing_pad(char *code)
{
	uint32_t first;

	memcpy(&first, code, sizeof first);
	return first == LANDING_PAD || first == 0xd503245f ? code + sizeof first : code;
}

int main(void)
{
	int (*wrapper)(int, int) = dlsym(RTLD_NEXT, "flock"), fd = open("main", O_RDONLY);
	char *start = after_landing_pad((char *)wrapper), *rest = start + sizeof answer;
	char *page = (char *)((uintptr_t)start & -(uintptr_t)getpagesize());
	char *copy = mmap(NULL, 64, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK(wrapper(fd, LOCK_SH) == 0);
	CHECK(mprotect(page, rest - page, PROT_READ | PROT_WRITE | PROT_EXEC) == 0);
	memcpy(mempcpy(mempcpy(copy, start, sizeof answer), far_jump, sizeof far_jump), &rest, sizeof rest);
	memcpy(start, answer, sizeof answer);
	CHECK(mprotect(page, rest - page, PROT_READ | PROT_EXEC) == 0);
	CHECK(mprotect(copy, 64, PROT_READ | PROT_EXEC) == 0);
	__builtin___clear_cache(start, rest);
	__builtin___clear_cache(copy, copy + 64);

	CHECK(wrapper(fd, LOCK_UN) == 42);
	CHECK(((__typeof__(wrapper))copy)(fd, LOCK_UN) == 0 &&
	      ((__typeof__(wrapper))copy)(-1, LOCK_UN) == -1);
	REPEAT(work, 100);
	puts("ok");
}
