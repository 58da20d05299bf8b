/* What binfmt_misc starts for an aarch64 program: PROGRAM ARGV0 ARGUMENT... It is linked statically and hands
 * the loader's variables to qemu as options, so that the host's loader never sees them. QEMU is the command.
 */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

extern char **environ;

/* The name that fexecve gives is gone by now, but the kernel has opened the file. */
static char *program_path(void)
{
	static char path[PATH_MAX];
	char link[32];
	int fd = (int)getauxval(AT_EXECFD);

	snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
	if (readlink(link, path, sizeof path - 1) > 0)
		close(fd);
	return path;
}

int main(int argc, char **argv)
{
	static char *const qemu[] = { QEMU };
	size_t used = sizeof qemu / sizeof *qemu, count = 0, kept = 0;

	while (environ[count])
		count++;
	char **command = calloc(used + 2 * count + (size_t)argc + 1, sizeof *command);

	if (argc < 3 || !command)
		return 127;
	memcpy(command, qemu, sizeof qemu);
	for (size_t i = 0; i < count; i++) {
		if (strncmp(environ[i], "LD_", 3) == 0) {
			command[used++] = "-E";
			command[used++] = environ[i];
		} else {
			environ[kept++] = environ[i];
		}
	}
	environ[kept] = NULL;
	command[used++] = "-0";
	command[used++] = argv[2];
	command[used++] = program_path();
	memcpy(command + used, argv + 3, (size_t)(argc - 3) * sizeof *command);
	execv(command[0], command);
	perror(command[0]);
	free(command);
	return 127;
}
