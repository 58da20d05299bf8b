#include "../check.h"

pid_t split(void)
{
	pid_t child = fork();
	CHECK(child >= 0);
	return child;
}
