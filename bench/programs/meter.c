/* usage: meter RESULT [NAME=VALUE...] COMMAND...
 * Writes the command's CPU seconds and peak resident bytes to the file RESULT, and ends as it did.
 * A child's peak starts from its parent's, so the parent has to be smaller than an interpreter. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static double seconds(struct timeval time)
{
	return time.tv_sec + time.tv_usec / 1e6;
}

int main(int argc, char **argv)
{
	char **command = argv + 2;
	struct rusage usage;
	int status;

	if (argc < 3)
		return 2;
	while (command[1] && strchr(*command, '='))
		putenv(*command++);

	pid_t child = fork();
	if (child == 0) {
		execvp(*command, command);
		perror(*command);
		_exit(127);
	}
	FILE *result = fopen(argv[1], "w");
	if (child < 0 || !result || wait4(child, &status, 0, &usage) != child) {
		perror("meter");
		return 1;
	}
	fprintf(result, "%f %ld\n", seconds(usage.ru_utime) + seconds(usage.ru_stime),
	        usage.ru_maxrss * 1024);
	fclose(result);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
