#include "../check.h"
#include <poll.h>
#include <stdatomic.h>
#include <time.h>

int nap(long milliseconds)
{
	struct timespec time = { 0, milliseconds * 1000000 };
	return nanosleep(&time, NULL);
}

int poll_nothing(int milliseconds)
{
	return poll(NULL, 0, milliseconds);
}

void spin(atomic_int *stop)
{
	for (volatile long spins = 0; !*stop; spins++)
		continue;
}
