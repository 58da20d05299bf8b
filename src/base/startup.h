/* src/base/startup.h: what the kernel gave the process. Valid from la_version on. The program may later
 * change or overwrite the strings, so copy what must last. */
#ifndef SRC_BASE_STARTUP_H
#define SRC_BASE_STARTUP_H

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct startup {
	int argc;
	char **argv, **envp;
	Elf64_auxv_t *auxv;
	size_t page_size;
	bool other_auditors;
};

extern struct startup startup;

/* NULL if NAME is not set. */
const char *startup_variable(const char *name);

/* 0 if the kernel gave none. */
uintptr_t startup_value(uint64_t type);

#endif
