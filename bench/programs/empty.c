/* libempty.so: the cheapest function there is. */
#include <unistd.h>

void empty(void)
{
}

/* LD_PROFILE ignores a library that has no PLT slot. */
int needs_a_slot(void)
{
	return getpid() + 1;
}
