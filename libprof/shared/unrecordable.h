/* libprof/shared/unrecordable.h: why the loader will not take the recorder into a program. Each answer is the
 * rest of a sentence about it, with what to do; NULL if nothing is known to stand in the way. Freestanding.
 */
#ifndef LIBPROF_SHARED_UNRECORDABLE_H
#define LIBPROF_SHARED_UNRECORDABLE_H

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>

/* The kernel's limits for #! lines. */
enum {
	SCRIPT_LINE_MAX = 256,
	SCRIPT_DEPTH_MAX = 5,
};

/* The first bytes of a program's file. */
struct program_start {
	union {
		Elf64_Ehdr elf;
		char text[2048];
	};
	size_t size;
};

extern const char unrecordable_32_bit[];

/* If START is a script's, copies the path of its interpreter. */
bool script_interpreter(const struct program_start *start, char interpreter[SCRIPT_LINE_MAX]);

/* MACHINE is the recorder's. */
const char *unrecordable_by_format(const struct program_start *start, const char *path, unsigned machine);

/* What a process would gain by executing the file, if the mount and no_new_privs let it. */
const char *unrecordable_by_privilege(bool other_user, bool other_group, bool capabilities);

#endif
