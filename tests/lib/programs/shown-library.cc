// Has what viewers stumble over: recursion, a cycle, templates, and names that shown.py makes hostile.
#include <ctime>

#define SEPARATE __attribute__((noinline))

static inline __attribute__((always_inline)) void spin(long milliseconds)
{
	timespec start, now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
	do {
		for (volatile int i = 0; i < 50000; i = i + 1)
			;
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	} while ((now.tv_sec - start.tv_sec) * 1000 + (now.tv_nsec - start.tv_nsec) / 1000000 < milliseconds);
}

namespace shapes
{
template <typename T> struct Box {
	static SEPARATE void fill(int milliseconds, char)
	{
		spin(milliseconds);
	}
};
} // namespace shapes

extern "C" {

#define ODD(number)                                                                                          \
	static SEPARATE void odd_name_##number##_with_room_for_another(void)                                 \
	{                                                                                                    \
		spin(40 + number);                                                                           \
	}
ODD(0)
ODD(1)
ODD(2)
ODD(3)

// The program has one too.
static SEPARATE void namesake(void)
{
	spin(40);
}

void pong(int left);

SEPARATE void ping(int left)
{
	spin(10);
	if (left)
		pong(left - 1);
}

SEPARATE void pong(int left)
{
	spin(10);
	ping(left);
}

SEPARATE void descend(int left)
{
	spin(left ? 10 : 40);
	if (left)
		descend(left - 1);
}

SEPARATE void tiny(void)
{
	for (volatile int i = 0; i < 3; i = i + 1)
		;
}

SEPARATE void on_worker(void)
{
	spin(60);
	tiny();
}

SEPARATE void landing(void)
{
	spin(40);
}

// Too short for a patch, so it has a row although it never runs.
__asm__(".text\n.globl never_called, after_it\n.type never_called, %function\n.type after_it, %function\n"
        "never_called: ret\n.size never_called, .-never_called\nafter_it: ret\n.size after_it, .-after_it");

// Leaves by a tail call, so counting and sampling see different callers of landing.
SEPARATE __attribute__((optimize("O2"))) void hop(void)
{
	landing();
}

SEPARATE void on_main(int milliseconds)
{
	shapes::Box<int>::fill(milliseconds, 'x');
	ping(2);
	descend(3);
	hop();
	namesake();
	odd_name_0_with_room_for_another();
	odd_name_1_with_room_for_another();
	odd_name_2_with_room_for_another();
	odd_name_3_with_room_for_another();
}
}
