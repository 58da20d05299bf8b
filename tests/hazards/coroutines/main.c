#include "../check.h"
#include <pthread.h>
#include <ucontext.h>

enum {
	FIBERS = 16,
	ROUNDS = 20
};

long visit(void (*)(void), long), visit_negated(void (*)(void), long);

static ucontext_t scheduler, fibers[FIBERS];
static char stacks[FIBERS][1 << 16];
static int current, finished;

static void yield(void)
{
	swapcontext(&fibers[current], &scheduler);
}

static void body(void)
{
	int id = current;
	for (int i = 0; i < ROUNDS; i++) {
		if (id % 2)
			CHECK(visit(yield, id + i) == MIX(id + i));
		else
			CHECK(visit_negated(yield, id + i) == -MIX(id + i));
	}
	finished++;
}

static void *resume_all(void *round)
{
	for (int i = 0; i < FIBERS; i++) {
		current = (i * 7 + (long)round * 3) % FIBERS;
		swapcontext(&scheduler, &fibers[current]);
	}
	return NULL;
}

int main(void)
{
	for (int i = 0; i < FIBERS; i++) {
		getcontext(&fibers[i]);
		fibers[i].uc_stack = (stack_t){ .ss_sp = stacks[i], .ss_size = sizeof stacks[i] };
		fibers[i].uc_link = &scheduler;
		makecontext(&fibers[i], body, 0);
	}
	for (long round = 0; round <= ROUNDS; round++) {
		pthread_t thread;
		if (round < ROUNDS / 2 || round % 2) {
			resume_all((void *)round);
		} else {
			CHECK(pthread_create(&thread, NULL, resume_all, (void *)round) == 0);
			pthread_join(thread, NULL);
		}
	}
	CHECK(finished == FIBERS);
	puts("ok");
}
