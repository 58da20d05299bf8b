/* libprof/elf/symbols.h: adds what a profile does not hold, from files that are proven to be of the build
 * that was profiled. */
#ifndef LIBPROF_ELF_SYMBOLS_H
#define LIBPROF_ELF_SYMBOLS_H

#include "libprof/model/store.h"

/* Takes missing names, and lines if they were asked for, from files of the right build. */
void symbols_resolve(struct profile *p, const struct prof_options *options);

/* The files that symbols_function_at has looked for. All zeros is none. */
struct open_files {
	struct index_map places; /* by library */
	struct elf_file **at;    /* NULL for one that was not found */
	uint32_t count;
};

/* Finds or adds the function that LIBRARY's file or debug data has at ADDRESS; or PROF_NONE. */
uint32_t symbols_function_at(struct open_files *files, struct profile *p, const struct prof_options *options,
                             uint32_t library, uint64_t address);
void open_files_close(struct open_files *files);

#endif
