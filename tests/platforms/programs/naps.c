/* usage: naps SECONDS
 * Works and sleeps in quick turns until it has used that much CPU time. Fails if a sleep was interrupted. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

int main(int argc, char **argv)
{
	clock_t end = (clock_t)(atof(argv[argc - 1]) * CLOCKS_PER_SEC);
	int interrupted = 0;

	while (clock() < end) {
		for (int round = 0; round < 100; round++) {
			for (volatile int i = 0; i < 10000; i++)
				continue;
			interrupted += nanosleep(&(struct timespec){ .tv_nsec = 1000 }, NULL) != 0;
		}
	}
	printf("%d sleeps were interrupted\n", interrupted);
	return interrupted != 0;
}
