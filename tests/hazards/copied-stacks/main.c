#include "../check.h"
#include <ucontext.h>

enum {
	FIBERS = 4,
	ROUNDS = 100,
	STACK = 1 << 15
};

long visit(void (*)(void), long), visit_negated(void (*)(void), long);

static ucontext_t scheduler, fibers[FIBERS];
static char stack[STACK], saved[FIBERS][STACK];
static int current, finished;

static void yield(void)
{
	swapcontext(&fibers[current], &scheduler);
}

static void body(void)
{
	int id = current;
	for (int i = 0; i < ROUNDS; i++) {
		if ((id + i) % 2)
			CHECK(visit(yield, id + i) == MIX(id + i));
		else
			CHECK(visit_negated(yield, id + i) == -MIX(id + i));
	}
	finished++;
}

int main(void)
{
	for (int i = 0; i < FIBERS; i++) {
		getcontext(&fibers[i]);
		fibers[i].uc_stack = (stack_t){ .ss_sp = stack, .ss_size = STACK };
		fibers[i].uc_link = &scheduler;
		makecontext(&fibers[i], body, 0);
		memcpy(saved[i], stack, STACK);
	}
	for (int turn = 0; finished < FIBERS; turn++) {
		current = turn % FIBERS;
		memcpy(stack, saved[current], STACK);
		swapcontext(&scheduler, &fibers[current]);
		memcpy(saved[current], stack, STACK);
	}
	puts("ok");
}
