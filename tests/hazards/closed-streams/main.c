#include "../check.h"

long work(long);

int main(void)
{
	REPEAT(work, 1000);
	for (int fd = 0; fd < 3; fd++)
		CHECK(open("/dev/null", O_RDWR) == fd);
}
