#include "tools/launcher/preflight.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "libprof/util/memory.h"

/* The kernel's limits for #! lines. */
enum {
	SCRIPT_LINE_MAX = 256,
	SCRIPT_DEPTH_MAX = 5
};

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
	if ((file.st_mode & S_ISUID) && file.st_uid != getuid())
		return "is setuid, so the loader ignores LD_AUDIT; run soprof as its owner, or on a copy of "
		       "it";
	if ((file.st_mode & S_ISGID) && (file.st_mode & S_IXGRP) && file.st_gid != getgid())
		return "is setgid, so the loader ignores LD_AUDIT; run soprof in its group, or on a copy of "
		       "it";
	if (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0)
		return "has file capabilities, so the loader ignores LD_AUDIT; run soprof as root, or on a "
		       "copy "
		       "of it";
	return NULL;
}

/* Returns false if the program names no loader. */
static bool read_loader(int fd, const ElfW(Ehdr) * header, char loader[PATH_MAX])
{
	for (size_t i = 0; i < header->e_phnum; i++) {
		ElfW(Phdr) segment;

		if (pread(fd, &segment, sizeof segment, (off_t)(header->e_phoff + i * sizeof segment)) !=
		    sizeof segment)
			return true; /* damaged, which exec will report */
		if (segment.p_type == PT_INTERP)
			return pread(fd, loader, PATH_MAX - 1, (off_t)segment.p_offset) != 0;
	}
	return false;
}

static bool is_loader(const char *path)
{
	AUTO_FREE char *real = realpath(path, NULL);

	return real && strncmp(basename(real), "ld-", strlen("ld-")) == 0;
}

static const char *elf_problem(int fd, const char *path, const ElfW(Ehdr) * header)
{
	char loader[PATH_MAX] = "";

	if (header->e_ident[EI_CLASS] == ELFCLASS32)
		return "is a 32-bit program, and the recorder is 64-bit; profile a 64-bit build";
	if (header->e_machine != __ehdr_start.e_machine)
		return "is for another CPU than this recorder; set LD_AUDIT to a libsoprof.so built for that "
		       "CPU";
	if (!read_loader(fd, header, loader) && !is_loader(path))
		return "is statically linked, so it loads neither libraries nor the recorder; link it "
		       "dynamically, or use perf";
	if (strstr(loader, "ld-musl"))
		return "uses musl, whose loader has no LD_AUDIT; profile a build against glibc";
	return NULL;
}

/* Returns PATH's problem. If it is a script, leaves its interpreter in INTERPRETER instead. */
static const char *inspect(const char *path, char interpreter[SCRIPT_LINE_MAX])
{
	union {
		ElfW(Ehdr) elf;
		char text[SCRIPT_LINE_MAX];
	} start = { .text = "" };
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	ssize_t size = fd < 0 ? -1 : pread(fd, &start, sizeof start - 1, 0);
	const char *problem = NULL;

	if (size > 2 && strncmp(start.text, "#!", 2) == 0) {
		const char *name = start.text + 2 + strspn(start.text + 2, " \t");

		*(char *)mempcpy(interpreter, name, strcspn(name, " \t\n")) = '\0';
	} else {
		if (size >= (ssize_t)sizeof start.elf && memcmp(start.text, ELFMAG, SELFMAG) == 0)
			problem = elf_problem(fd, path, &start.elf);
		if (!problem)
			problem = privilege_problem(path);
	}
	if (fd >= 0)
		close(fd);
	return problem;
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
