#include "../check.h"
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>

long work(long);

static int entries(const char *path)
{
	DIR *folder = opendir(path);
	int count = -2;

	CHECK(folder);
	while (readdir(folder))
		count++;
	closedir(folder);
	return count;
}

int main(void)
{
	int descriptors = entries("/proc/self/fd");

	CHECK(dlerror() == NULL);
	CHECK(dlsym(RTLD_DEFAULT, "no_such_symbol") == NULL);
	REPEAT(work, 20000);
	CHECK(dlerror() != NULL); /* the error is still there to be read */

	CHECK(entries("/proc/self/fd") == descriptors);
	CHECK(entries("/proc/self/task") == 1);
	CHECK(waitpid(-1, NULL, WNOHANG | __WALL) == -1 && errno == ECHILD);
	for (int signal = 1; signal < NSIG; signal++) {
		struct sigaction action;
		if (sigaction(signal, NULL, &action) == 0)
			CHECK(action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN);
	}
	puts("ok");
}
