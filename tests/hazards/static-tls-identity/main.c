#include "../check.h"
#include <sys/auxv.h>
#include <sys/prctl.h>

long bump(long);

int main(int argc, char **argv)
{
	char name[16];

	CHECK(bump(0) == 1000);
	CHECK(prctl(PR_GET_NAME, name) == 0);
	printf("%s %s\n", name, (char *)getauxval(AT_EXECFN));
	for (int i = 0; i < argc; i++)
		printf("[%s]\n", argv[i]);
	for (char **setting = environ; *setting; setting++)
		if (strncmp(*setting, "LD_AUDIT=", 9) && strncmp(*setting, "SOPROF_", 7))
			puts(*setting);
}
