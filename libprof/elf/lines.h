/* libprof/elf/lines.h: source lines and inlined calls, from DWARF. */
#ifndef LIBPROF_ELF_LINES_H
#define LIBPROF_ELF_LINES_H

#include "libprof/elf/elf-file.h"

struct line_reader;

/* NULL if FILE has no debug data. Close it before FILE. */
struct line_reader *lines_open(struct elf_file *file);
void lines_close(struct line_reader *reader);

/* Sets LINE's file and line for ADDRESS, with strings from P; `file` is NULL if there is none. */
void lines_find(struct line_reader *reader, struct profile *p, uint64_t address, struct prof_line *line);

/* Sets LINE's inlined calls for ADDRESS. Equal chains give one pointer. */
void lines_find_inlined(struct line_reader *reader, struct profile *p, uint64_t address,
                        struct prof_line *line);

#endif
