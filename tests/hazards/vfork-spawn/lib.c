#include "../check.h"
#include <spawn.h>

long work(long x)
{
	return MIX(x);
}

KEEP void become(char **argv)
{
	execv(argv[0], argv);
	_exit(127);
}

pid_t start_by_vfork(char **argv)
{
	pid_t pid = vfork();
	if (pid == 0)
		become(argv);
	return pid;
}

pid_t start_by_spawn(char **argv)
{
	pid_t pid;
	return posix_spawn(&pid, argv[0], NULL, NULL, argv, environ) ? -1 : pid;
}
