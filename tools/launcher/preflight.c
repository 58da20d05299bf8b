#include "tools/launcher/preflight.h"

#include <elf.h>
#include <fcntl.h>
#include <link.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "libprof/shared/unrecordable.h"
#include "libprof/util/memory.h"

/* The linker's name for this program's own ELF header. */
extern const ElfW(Ehdr) __ehdr_start;

/* Why running PATH would put the loader in secure mode, where it ignores LD_AUDIT; else NULL. */
static const char *privilege_problem(const char *path)
{
	struct stat file;
	struct statvfs mount;

	if (stat(path, &file) != 0 || prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1 ||
	    (statvfs(path, &mount) == 0 && (mount.f_flag & ST_NOSUID)))
		return NULL;
	return unrecordable_by_privilege(file.st_mode & S_ISUID && file.st_uid != getuid(),
	                                 file.st_mode & S_ISGID && file.st_mode & S_IXGRP &&
	                                         file.st_gid != getgid(),
	                                 getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0);
}

/* Returns PATH's problem. If it is a script, leaves its interpreter in INTERPRETER instead. */
static const char *inspect(const char *path, char interpreter[SCRIPT_LINE_MAX])
{
	struct program_start start = { .size = 0 };
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	ssize_t size = fd < 0 ? 0 : pread(fd, start.text, sizeof start.text, 0);

	if (fd >= 0)
		close(fd);
	start.size = size > 0 ? (size_t)size : 0;
	if (script_interpreter(&start, interpreter))
		return NULL;

	AUTO_FREE char *real = realpath(path, NULL);
	const char *problem = unrecordable_by_format(&start, real ? real : path, __ehdr_start.e_machine);

	return problem ? problem : privilege_problem(path);
}

char *preflight_check(const char *path)
{
	char interpreters[SCRIPT_DEPTH_MAX][SCRIPT_LINE_MAX] = { "" };
	const char *file = path;

	for (int depth = 0; depth < SCRIPT_DEPTH_MAX && *file; file = interpreters[depth++]) {
		const char *problem = inspect(file, interpreters[depth]);

		if (problem && depth == 0)
			return prof_format("%s cannot be profiled: it %s", path, problem);
		if (problem)
			return prof_format("%s cannot be profiled: its interpreter %s %s", path, file,
			                   problem);
	}
	return NULL;
}
