#include "../check.h"

long work(long);
pid_t start_by_vfork(char **), start_by_spawn(char **);

int main(int argc, char **argv)
{
	char *child[] = { argv[0], "child", NULL };

	if (argc > 1) {
		REPEAT(work, 100);
		return 7;
	}
	for (int i = 0; i < 10; i++) {
		pid_t pid = i < 5 ? start_by_vfork(child) : start_by_spawn(child);
		CHECK(pid > 0 && reap(pid) == 7);
		REPEAT(work, 10);
	}
	puts("ok");
}
