#include "../check.h"

long work(long);
void outer(void);

int main(void)
{
	long (*volatile address)(long) = work;

	outer();
	puts(address ? "ok" : "null");
}
