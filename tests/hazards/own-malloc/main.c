#include "../check.h"
#include <pthread.h>
#include <stdatomic.h>

extern atomic_long allocations;
long work(long);

static void *run(void *unused)
{
	long before = allocations;
	REPEAT(work, 1000);
	CHECK(allocations == before);
	return NULL;
}

int main(void)
{
	long before = allocations;
	pthread_t thread;

	for (int i = 0; i < 100; i++) {
		char *text = realloc(strdup("text"), 100);
		CHECK(strcmp(text, "text") == 0);
		free(text);
	}
	CHECK(allocations == before + 200);
	run(NULL);
	CHECK(pthread_create(&thread, NULL, run, NULL) == 0);
	pthread_join(thread, NULL);
	puts("ok");
}
