/* libprof/read/legacy/syms.h: reads a *.syms file, the names that `gprof -S` takes. */
#ifndef LIBPROF_READ_LEGACY_SYMS_H
#define LIBPROF_READ_LEGACY_SYMS_H

#include <stddef.h>
#include <stdint.h>

enum sym_kind {
	SYM_FUNCTION,
	SYM_OUTSIDE,    /* stands for callers in other libraries */
	SYM_OTHER_CODE, /* stands for code in no known function */
	SYM_END,
};

struct sym {
	uint64_t address;
	enum sym_kind kind;
	char *name; /* NULL for a function that had no symbol */
};

struct syms {
	struct sym *at; /* in order of address */
	size_t count;
	char *library; /* NULL unless soprof wrote the file */
};

/* Lines that gprof would skip are skipped. */
struct syms syms_parse(const char *text, size_t size);

/* Parses the *.syms beside the *.gmon at GMON_PATH. The result is empty if there is none. */
struct syms syms_beside(const char *gmon_path);

/* The symbol at exactly ADDRESS, or NULL. */
const struct sym *syms_find(const struct syms *syms, uint64_t address);

void syms_free(struct syms *syms);

/* The path of the *.syms that belongs to GMON_PATH, to be freed: its ".gmon", if any, becomes ".syms". */
char *syms_path(const char *gmon_path);

#endif
