/* For the cases that change, drop or hide the code of libcase.so. */
#include <dlfcn.h>
#include <link.h>
#include <stdint.h>
#include <sys/mman.h>

struct code {
	char *start; /* whole pages */
	size_t size;
	off_t offset; /* in the file */
};

static inline int find_code_in(struct dl_phdr_info *library, size_t unused, void *found)
{
	for (int i = 0; strstr(library->dlpi_name, "libcase") && i < library->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
		size_t page = getpagesize(), skew = segment->p_vaddr % page;

		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
			*(struct code *)found =
			        (struct code){ (char *)(library->dlpi_addr + segment->p_vaddr - skew),
				               (segment->p_filesz + skew + page - 1) / page * page,
				               segment->p_offset - skew };
	}
	return 0;
}

static inline struct code library_code(void)
{
	struct code code = { 0 };

	dl_iterate_phdr(find_code_in, &code);
	CHECK(code.start);
	return code;
}

/* Overwrites code, as a mocking framework does. */
static inline void put_code(void *where, const void *bytes, size_t size)
{
	void *page = (void *)((uintptr_t)where & -(uintptr_t)getpagesize());

	CHECK(mprotect(page, 1, PROT_READ | PROT_WRITE | PROT_EXEC) == 0);
	memcpy(where, bytes, size);
	__builtin___clear_cache(where, (char *)where + size);
	CHECK(mprotect(page, 1, PROT_READ | PROT_EXEC) == 0);
}
