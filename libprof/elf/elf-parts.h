/* libprof/elf/elf-parts.h: what the files behind elf-file.h share. */
#ifndef LIBPROF_ELF_ELF_PARTS_H
#define LIBPROF_ELF_ELF_PARTS_H

#include <elfutils/libdw.h>
#include <gelf.h>

#include "libprof/elf/elf-file.h"
#include "libprof/util/pool.h"

/* An open file. All zeros is none. */
struct elf_image {
	Elf *elf;
	int fd;
	void **unpacked; /* the contents of compressed sections */
	size_t unpacked_count;
	bool bad_zstd; /* one could not be unpacked */
};

/* A name for a range of code, before those of one address are merged. */
struct elf_symbol {
	uint64_t address, size;
	uint64_t limit;   /* for a symbol with no size: the end of its section */
	const char *name; /* may end in @VERSION; NULL for an FDE */
	unsigned flags;   /* enum sp_function_flag */
	unsigned binding; /* STB_GLOBAL, STB_WEAK or STB_LOCAL */
	bool outdated;    /* it is not the default version of its name */
};

struct elf_symbols {
	struct elf_symbol *at;
	size_t count;
};

struct elf_file {
	struct elf_facts facts;
	const struct prof_search *search;
	struct pool pool;
	struct elf_image main;

	bool debug_sought;
	struct elf_image debug;

	bool functions_read;
	bool has_symbol_table;
	struct elf_function *functions;
	size_t function_count;
};

/* False unless PATH is a regular ELF file. */
bool elf_image_open(struct elf_image *image, const char *path);
void elf_image_close(struct elf_image *image);

/* NULL if it has none. End it before the image is closed. */
Dwarf *elf_image_dwarf(struct elf_image *image);

/* In hex, from POOL; or "". */
const char *elf_image_build_id(Elf *elf, struct pool *pool);

/* The section called NAME if it has contents, else NULL. */
Elf_Scn *elf_section_named(Elf *elf, const char *name, GElf_Shdr *header);

/* The separate debug file, sought on first use; or NULL. */
Elf *elf_file_debug(struct elf_file *file);

/* The path of a file of LIBRARY's build with symbols or debug data, to free(); or NULL. LINK is the name that
 * .gnu_debuglink gives, or NULL; CRC is its checksum, which serves where there is no build-id. */
char *debug_file_find(const struct prof_library *library, const char *link, uint32_t crc,
                      const struct prof_search *search);

/* Adds NAME@plt for each entry of the file's PLTs. */
void elf_add_plt_entries(struct elf_file *file, struct elf_symbols *symbols);

/* Once the functions are listed: names the entries for IFUNCs, which give only their resolver's address. */
void elf_name_indirect_entries(struct elf_file *file);

#endif
