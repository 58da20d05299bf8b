/* libprof/elf/elf-file.h: the functions of an ELF file of any CPU, class and byte order. The file is only
 * read, never loaded. Addresses are link-time ones. What is returned lives until elf_file_close. */
#ifndef LIBPROF_ELF_ELF_FILE_H
#define LIBPROF_ELF_ELF_FILE_H

#include "libprof/model/model.h"
#include "libprof/model/options.h"
#include "libprof/util/error.h"

struct elf_file;

struct elf_facts {
	const char *path;
	const char *name;     /* the soname, else the file's name */
	const char *build_id; /* in hex, or "" */
	uint64_t file_size;
	int64_t file_mtime;
	uint16_t machine;
	uint8_t address_size; /* 4 or 8 */
	bool big_endian;
	bool is_program;
	uint64_t code_start, code_end; /* of the executable segments, not rounded */
};

struct elf_function {
	uint64_t address;
	uint32_t size;
	unsigned flags;           /* SP_FUNCTION_EXPORTED, SP_FUNCTION_PLT */
	const char *const *names; /* unversioned, best first; none for a function that only .eh_frame knows */
	uint32_t name_count;
};

/* SEARCH says where debug data may be, and must outlive the file. Returns NULL on failure. */
struct elf_file *elf_file_open(const char *path, const struct prof_search *search, struct prof_error *err);
void elf_file_close(struct elf_file *file);

const struct elf_facts *elf_file_facts(const struct elf_file *file);

/* Whether FILE is the build that LIBRARY was: by build-id, or lacking one by size and time of change. */
bool elf_file_is_build_of(const struct elf_file *file, const struct prof_library *library);

/* The function that covers ADDRESS, by symbols (debug files and MiniDebugInfo too), PLT entries and
 * .eh_frame; or NULL. An address is never charged to a symbol that ends before it. */
const struct elf_function *elf_file_function_at(struct elf_file *file, uint64_t address);

/* All of them, in order of address and not overlapping. */
const struct elf_function *elf_file_functions(struct elf_file *file, size_t *count);

/* Whether it has more names than the exported ones. */
bool elf_file_has_symbol_table(struct elf_file *file);

/* Whether it has DWARF, in itself or in a debug file. */
bool elf_file_has_debug_data(struct elf_file *file);

/* Adds the file to P as a library whose calls are counted, and returns it. */
uint32_t elf_file_add_library(const struct elf_file *file, struct profile *p);

/* Adds the function that covers ADDRESS to P, with its names; if none does, LIBRARY's unbounded function. */
uint32_t elf_file_add_function(struct elf_file *file, struct profile *p, uint32_t library, uint64_t address);

#endif
