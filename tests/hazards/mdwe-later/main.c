#include "../check.h"
#include <dlfcn.h>
#include <sys/prctl.h>

enum {
	SET_MDWE = 65,
	REFUSE_EXEC_GAIN = 1
};

long call_widely(void);

int main(void)
{
	CHECK(prctl(SET_MDWE, REFUSE_EXEC_GAIN, 0, 0, 0) == 0);
	call_widely();

	void *plugin = dlopen(HERE "libplugin.so", RTLD_NOW);
	CHECK(plugin);
	long (*work)(long) = (long (*)(long))dlsym(plugin, "work");
	REPEAT(work, 100);
	puts("ok");
}
