#include "truth.h"
#include <unistd.h>

static inline __attribute__((always_inline)) chain compute(chain value, long steps)
{
	while (steps--) {
		value *= 6364136223846793005UL;
		__asm__ volatile("" : "+r"(value));
	}
	return value;
}

#define SEPARATE __attribute__((noipa))

SEPARATE chain brief(chain value, long steps)
{
	return compute(value, steps);
}
SEPARATE chain medium(chain value, long steps)
{
	return compute(value, steps);
}
SEPARATE chain lengthy(chain value, long steps)
{
	return compute(value, steps);
}
SEPARATE chain uneven(chain value, long steps)
{
	return compute(value, steps);
}

chain may_block(chain value, long steps, long sleep_us)
{
	if (sleep_us)
		usleep(sleep_us);
	return compute(value, steps);
}

chain parent(chain value, long steps)
{
	return compute(brief(medium(value, 2 * steps), steps), steps);
}

SEPARATE void nothing(void)
{
}

void parent_of_empty(long count)
{
	while (count--)
		nothing();
}
