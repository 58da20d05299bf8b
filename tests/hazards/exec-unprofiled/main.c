#include "../check.h"

long work(long);

int main(int argc, char **argv)
{
	if (argc > 1)
		return 7;
	for (int i = 0; i < 40; i++) {
		pid_t child = fork();
		CHECK(child >= 0);
		if (child == 0) {
			REPEAT(work, 100);
			use_cpu(1 + i % 5);
			execle(HERE "main", "main", "child", NULL, (char *[]){ NULL });
		}
		CHECK(child > 0 && reap(child) == 7);
	}
	puts("ok");
}
