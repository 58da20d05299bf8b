#include "../check.h"
#include <sys/prctl.h>

enum {
	SET_MDWE = 65,
	REFUSE_EXEC_GAIN = 1
};

/* Runs its arguments, if any, under the restriction. */
int main(int argc, char **argv)
{
	if (prctl(SET_MDWE, REFUSE_EXEC_GAIN, 0, 0, 0) != 0)
		return 1;
	return argc > 1 ? execvp(argv[1], argv + 1) : 0;
}
