#include "src/patch/code.h"

#include "src/base/memory.h"
#include "src/base/startup.h"
#include "src/base/sys.h"
#include "src/arch/patch.h"
#include "src/patch/stub-targets.h"

struct stub_targets stub_targets;

static bool in_reach(struct address_range near, uintptr_t start, size_t size)
{
	return larger(near.end, start + size) - smaller(near.start, start) < ARCH_JUMP_REACH;
}

uint8_t *code_map_near(struct address_range near, size_t size)
{
	uintptr_t hint = 0;

	/* A library's neighbourhood is where the kernel looks first. The program lies elsewhere, with its
	 * heap above it, so look below. */
	for (size_t distance = size;; distance *= 2) {
		uint8_t *pages = sys_map((void *)hint, size, PROT_READ | PROT_WRITE,
		                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		if (!pages || in_reach(near, (uintptr_t)pages, size))
			return pages;
		memory_unmap(pages, size);
		if (distance >= ARCH_JUMP_REACH)
			return NULL;
		hint = round_down(distance < near.start ? near.start - distance
		                                        : near.end + ARCH_JUMP_REACH / 2,
		                  startup.page_size);
	}
}

bool code_seal(uint8_t *pages, size_t size)
{
	arch_flush_code((uintptr_t)pages, (uintptr_t)pages + size);
	return SYS(mprotect, pages, size, PROT_READ | PROT_EXEC) == 0;
}

bool code_seal_or_copy(uint8_t *pages, size_t size)
{
	if (code_seal(pages, size))
		return true;
	int fd = sys_file_size_allowed(size) ? (int)SYS(memfd_create, "soprof", MFD_CLOEXEC) : -1;

	if (fd < 0)
		return false;
	bool copied = SYS(write, fd, pages, size) == (long)size &&
	              sys_map(pages, size, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED, fd, 0);

	SYS(close, fd);
	return copied;
}

static bool holds_code(const Elf64_Phdr *segment)
{
	return segment->p_type == PT_LOAD && segment->p_flags & PF_X;
}

static struct address_range pages_of(const struct object *object, const Elf64_Phdr *segment)
{
	uintptr_t start = object->bias + segment->p_vaddr;

	return (struct address_range){ round_down(start, startup.page_size),
		                       round_up(start + segment->p_memsz, startup.page_size) };
}

static bool protect(const struct object *object, int protection)
{
	bool done = true;

	for (size_t i = 0; i < object->segment_count; i++) {
		struct address_range pages = pages_of(object, &object->segments[i]);

		if (holds_code(&object->segments[i]))
			done &= SYS(mprotect, pages.start, pages.end - pages.start, protection) == 0;
	}
	return done;
}

/* A program may forbid new code at any time. Its own could then be made writable, but not executable again.
 */
static bool new_code_is_allowed(void)
{
	void *page = memory_map(startup.page_size);
	bool allowed = page && SYS(mprotect, page, startup.page_size, PROT_READ | PROT_EXEC) == 0;

	memory_unmap(page, startup.page_size);
	return allowed;
}

bool code_unlock(const struct object *object)
{
	if (!new_code_is_allowed())
		return false;
	if (protect(object, PROT_READ | PROT_WRITE))
		return true;
	code_lock(object);
	return false;
}

/* SELinux may let new code run, yet refuse a file's pages once they are changed. */
static void map_original_code(const struct object *object)
{
	int fd = sys_open(object->path, O_RDONLY, 0);

	for (size_t i = 0; i < object->segment_count && fd >= 0; i++) {
		const Elf64_Phdr *segment = &object->segments[i];
		struct address_range pages = pages_of(object, segment);

		if (holds_code(segment))
			sys_map((void *)pages.start, pages.end - pages.start,
			        PROT_READ | PROT_EXEC | arch_code_protection(object), MAP_PRIVATE | MAP_FIXED,
			        fd, round_down(segment->p_offset, startup.page_size));
	}
	if (fd >= 0)
		SYS(close, fd);
}

bool code_lock(const struct object *object)
{
	if (protect(object, PROT_READ | PROT_EXEC | arch_code_protection(object)))
		return true;
	map_original_code(object);
	return false;
}
