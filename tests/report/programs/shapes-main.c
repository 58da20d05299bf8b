/* Calls shapes-lib.cc, under a thread name that is hostile to terminals and web pages. */
#include <sys/prctl.h>

int even(int n), fib(int n), doze(int ms), survey(int rounds);

int main(void)
{
	prctl(PR_SET_NAME, "\033[2J\n\xff\"</b>");
	for (int i = 0; i < 3; i++)
		even(10);
	fib(10);
	survey(1234);
	for (int i = 0; i < 50; i++)
		doze(i == 25 ? 60 : 0);
	return 0;
}
