#include "../check.h"
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

long work(long);

int main(void)
{
	struct stat status;
	close(2);
	int data = open("data", O_RDWR | O_CREAT | O_TRUNC, 0600); /* becomes descriptor 2 */
	/* Stands for a full disk: the child's profile cannot be made. */
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 4096, 4096 });
	if (fork() == 0)
		exit(work(1) != MIX(1));
	CHECK(reap(-1) == 0);
	fstat(data, &status);
	printf("data has %ld bytes\n", (long)status.st_size);
	REPEAT(work, 1);
}
