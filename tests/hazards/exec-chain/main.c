#include "../check.h"
#include <pthread.h>

long work(long), through(long (*)(long), long);

static char next[16];
static char *arguments[] = { "main", next, NULL };

static void *exec_in_thread(void *unused)
{
	execv(HERE "main", arguments);
	return NULL;
}

static long replace(long x)
{
	pthread_t thread;

	switch (x % 4) {
	case 0:
		execl(HERE "main", "main", next, NULL);
		break;
	case 1:
		fexecve(open(HERE "main", O_RDONLY | O_CLOEXEC), arguments, environ);
		break;
	case 2:
		setenv("PATH", "/missing:" HERE, 1);
		execvp("main", arguments);
		break;
	default:
		CHECK(pthread_create(&thread, NULL, exec_in_thread, NULL) == 0);
		pthread_join(thread, NULL);
	}
	return 0;
}

int main(int argc, char **argv)
{
	int step = argc > 1 ? atoi(argv[1]) : 0;

	REPEAT(work, 100);
	use_cpu(5);
	CHECK(execl("/missing", "missing", NULL) == -1);
	if (step < 12) {
		snprintf(next, sizeof next, "%d", step + 1);
		CHECK(chdir(step % 2 ? "/" : HERE) == 0);
		CHECK(through(replace, step) && !"exec failed");
	}
	puts("ok");
}
