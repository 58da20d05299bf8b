#include "../check.h"

#include <dlfcn.h>

void *who(int);

int main(void)
{
	Dl_info caller, self;

	CHECK(dladdr(who(0), &caller) && dladdr(main, &self));
	CHECK(caller.dli_fbase == self.dli_fbase);
	puts("ok");
}
