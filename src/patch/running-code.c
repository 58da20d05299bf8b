#include "src/patch/running-code.h"

#include "src/arch/patch.h"
#include "src/base/startup.h"
#include "src/base/string.h"
#include "src/base/sys.h"

#include <linux/prctl.h>

bool running_code_takes_one_store(uintptr_t at, const uint8_t *bytes, size_t size)
{
	size_t first_part = smaller(round_up(at + 1, sizeof(uint64_t)) - at, size);
	const uint8_t *old = (const uint8_t *)at;

	return memcmp(old, bytes, first_part) == 0 ||
	       memcmp(old + first_part, bytes + first_part, size - first_part) == 0;
}

bool running_code_has_one_thread(void)
{
	struct stat tasks = { 0 };

	/* A folder has two links, and one for each folder in it. */
	return SYS(newfstatat, AT_FDCWD, "/proc/self/task", &tasks, 0) == 0 && tasks.st_nlink == 3;
}

/* Under an emulator that file may show the memory at other addresses. */
static bool shows_own_memory(int fd)
{
	static uint64_t mark = 0x736f70726f66;
	uint64_t seen = 0;

	return SYS(pread64, fd, &seen, sizeof seen, &mark) == sizeof seen && seen == mark;
}

/* The kernel writes as it would for a debugger: no page becomes writable, but it may take several stores. */
static bool write_through_proc(uintptr_t at, const uint8_t *bytes, size_t size)
{
	static bool refused;
	int fd = refused ? -1 : sys_open("/proc/self/mem", O_RDWR, 0);

	refused = fd < 0 || !shows_own_memory(fd) || SYS(pwrite64, fd, bytes, size, at) != (long)size;
	if (fd >= 0)
		SYS(close, fd);
	return !refused;
}

static void store_words(uintptr_t at, const uint8_t *bytes, size_t size)
{
	for (uintptr_t word = round_down(at, sizeof(uint64_t)); word < at + size; word += sizeof(uint64_t)) {
		uintptr_t from = larger(word, at), to = smaller(word + sizeof(uint64_t), at + size);
		uint64_t value = *(const uint64_t *)word;

		memcpy((uint8_t *)&value + (from - word), bytes + (from - at), to - from);
		if (value != *(const uint64_t *)word)
			PUBLISH(*(uint64_t *)word, value);
	}
}

/* A seccomp filter may kill for a page that is writable and executable at once. */
static bool write_in_place(int protection, uintptr_t at, const uint8_t *bytes, size_t size)
{
	uintptr_t start = round_down(at, startup.page_size), length = at + size - start;

	if (SYS(prctl, PR_GET_SECCOMP) != 0 || SYS(mprotect, start, length, protection | PROT_WRITE) != 0)
		return false;
	store_words(at, bytes, size);
	arch_flush_code(at, at + size);
	SYS(mprotect, start, length, protection);
	return true;
}

bool running_code_write(const struct object *object, uintptr_t at, const uint8_t *bytes, size_t size,
                        bool alone)
{
	return (alone && write_through_proc(at, bytes, size)) ||
	       write_in_place(PROT_READ | PROT_EXEC | (object ? arch_code_protection(object) : 0), at, bytes,
	                      size);
}
