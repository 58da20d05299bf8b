/* Two threads pass one byte back and forth through pipes: little but system calls that block. */
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum {
	ROUNDS = 150000
};

static int there[2], back[2];

static void pass(int to)
{
	if (write(to, "x", 1) != 1)
		abort();
}

static void await(int from)
{
	char byte;

	if (read(from, &byte, 1) != 1)
		abort();
}

static void *answer(void *unused)
{
	for (int i = 0; i < ROUNDS; i++) {
		await(there[0]);
		pass(back[1]);
	}
	return unused;
}

int main(void)
{
	pthread_t thread;

	if (pipe(there) || pipe(back) || pthread_create(&thread, NULL, answer, NULL))
		return 1;
	for (int i = 0; i < ROUNDS; i++) {
		pass(there[1]);
		await(back[0]);
	}
	return pthread_join(thread, NULL);
}
