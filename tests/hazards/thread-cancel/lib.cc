#include "../check.h"
#include "../cxx-exception/api.h"
#include <pthread.h>

extern "C" {

void block(void)
{
	for (;;)
		pause();
}

void leave(void)
{
	pthread_exit(PTHREAD_CANCELED);
}

void guarded(void (*step)(void), long *destroyed)
{
	Guard guard{ destroyed };
	step();
}
}
