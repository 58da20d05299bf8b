#include "src/patch/code.h"

#include "src/base/memory.h"
#include "src/base/startup.h"
#include "src/base/string.h"
#include "src/base/sys.h"
#include "src/arch/patch.h"
#include "src/patch/stub-targets.h"

#include <linux/prctl.h>
#include <unistd.h>

struct stub_targets stub_targets;

bool code_is_in_reach(struct address_range near, uintptr_t start, size_t size)
{
	return larger(near.end, start + size) - smaller(near.start, start) < ARCH_JUMP_REACH;
}

uint8_t *code_map_near(struct address_range near, size_t size)
{
	static struct page_supply supply;
	uintptr_t hint = 0;

	/* A library's neighbourhood is where the kernel looks first. The program lies elsewhere, with its
	 * heap above it, so look below. */
	if (!code_is_in_reach(near, supply.next, size))
		memory_drop_supply(&supply);
	for (size_t distance = size;; distance *= 2) {
		uint8_t *pages = memory_map_from(&supply, hint, size);

		if (!pages || code_is_in_reach(near, (uintptr_t)pages, size))
			return pages;
		memory_unmap(pages, size);
		memory_drop_supply(&supply);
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

static bool protect(const struct object *object, int protection)
{
	bool done = true;

	for (size_t i = 0; i < object->segment_count; i++) {
		struct address_range pages = object_segment_pages(object, &object->segments[i]);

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

/* Without its permission `execmod`, SELinux refuses to make a file's pages executable once they have been
 * written, and logs each attempt. Pages that stay executable meanwhile need only `execmem`, as stubs do. But
 * a seccomp filter may kill for asking that. */
static bool must_stay_executable(void)
{
	static int selinux = -1;

	if (selinux < 0)
		selinux = SYS(faccessat, AT_FDCWD, "/sys/fs/selinux/enforce", F_OK) == 0;
	return selinux && SYS(prctl, PR_GET_SECCOMP) <= 0;
}

static int usual_protection(const struct object *object)
{
	return PROT_READ | PROT_EXEC | arch_code_protection(object);
}

bool code_unlock(struct object *object)
{
	if (!new_code_is_allowed())
		return false;
	if (protect(object,
	            must_stay_executable() ? usual_protection(object) | PROT_WRITE : PROT_READ | PROT_WRITE))
		return true;
	code_lock(object);
	return false;
}

/* Puts anonymous memory with the same contents in their place. */
static bool replace_by_copy(struct address_range pages, int protection)
{
	size_t size = pages.end - pages.start;
	uint8_t *copy = memory_map(size);

	if (copy && code_seal(memcpy(copy, (const void *)pages.start, size), size) &&
	    SYS(mprotect, copy, size, protection) == 0 &&
	    SYS(mremap, copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, pages.start) == (long)pages.start) {
		arch_flush_code(pages.start, pages.end);
		return true;
	}
	memory_unmap(copy, size);
	return false;
}

static bool run_from_copies(const struct object *object)
{
	for (size_t i = 0; i < object->segment_count; i++)
		if (holds_code(&object->segments[i]) &&
		    !replace_by_copy(object_segment_pages(object, &object->segments[i]),
		                     usual_protection(object)))
			return false;
	return true;
}

void code_restore(const struct object *object, struct address_range range)
{
	int fd = object->code_is_copy ? sys_open(object->path, O_RDONLY, 0) : -1;

	for (size_t i = 0; i < object->segment_count; i++) {
		const Elf64_Phdr *segment = &object->segments[i];
		struct address_range pages = object_segment_pages(object, segment);
		uintptr_t start = larger(pages.start, range.start),
		          size = smaller(pages.end, range.end) - start;

		if (!holds_code(segment) || !ranges_overlap(pages, range))
			continue;
		if (fd >= 0)
			sys_map((void *)start, size, usual_protection(object), MAP_PRIVATE | MAP_FIXED, fd,
			        round_down(segment->p_offset, startup.page_size) + start - pages.start);
		else if (!object->code_is_copy)
			SYS(madvise, start, size, MADV_DONTNEED);
	}
	if (fd >= 0)
		SYS(close, fd);
}

bool code_lock(struct object *object)
{
	if (protect(object, usual_protection(object)))
		return true;
	object->code_is_copy = true;
	if (run_from_copies(object))
		return true;
	code_restore(object, (struct address_range){ 0, UINTPTR_MAX });
	return false;
}

bool code_leave_stub(struct registers *registers, const struct probe_set *set)
{
	const struct probe *probe = probe_of_stub(set, registers->pc);

	return set == set->object->redirects ? arch_leave_redirect(registers, (uintptr_t)set->area, probe)
	                                     : arch_leave_stub(registers, (uintptr_t)set->area, probe);
}
