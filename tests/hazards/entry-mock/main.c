#include "../check.h"
#include "../common/code.h"

long work(long);

static long stand_in(long x)
{
	return -x;
}

/* The old bytes are read while the code is still read-only, so they may hold a patch. */
static void replace_for_one_call(const void *bytes, size_t size, long argument, long result)
{
	void *entry = dlsym(RTLD_DEFAULT, "work");
	char saved[16];

	memcpy(saved, entry, size);
	put_code(entry, bytes, size);
	CHECK(work(argument) == result || !result);
	put_code(entry, saved, size);
}

int main(void)
{
#ifdef __x86_64__
	/* movabs $target, %rax; jmp *%rax */
	struct __attribute__((packed)) {
		uint16_t load;
		void *target;
		uint16_t jump;
	} jump = { 0xb848, stand_in, 0xe0ff };
	const uint8_t do_nothing = 0xc3;
#else
	/* ldr x16, target; br x16 */
	struct {
		uint32_t load, jump;
		void *target;
	} jump = { 0x58000050, 0xd61f0200, stand_in };
	const uint32_t do_nothing = 0xd65f03c0;
#endif

	REPEAT(work, CALLS);
#ifdef SHORT
	replace_for_one_call(&do_nothing, sizeof do_nothing, 5, 0);
#else
	replace_for_one_call(&jump, sizeof jump, 5, -5);
#endif
	REPEAT(work, 100);
	puts("ok");
}
