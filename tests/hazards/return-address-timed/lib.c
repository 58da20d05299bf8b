#include "../check.h"
#include <alloca.h>
#include <dlfcn.h>

KEEP static const char *name_of(void *address)
{
	Dl_info info;
	return dladdr(address, &info) && info.dli_sname ? info.dli_sname : "unknown";
}

const char *at_once(long size)
{
	return name_of(__builtin_return_address(0));
}

const char *from_frame(long size)
{
	char *volatile room = alloca(size + 1);
	*room = 0;
	return name_of(__builtin_return_address(0)) + *room;
}

const char *after_work(long size)
{
	char text[300];
	if (snprintf(text, sizeof text, "%ld", size) < 0)
		return "unknown";
	return name_of(__builtin_return_address(0));
}

KEEP const char *tail_called(long size)
{
	return name_of(__builtin_return_address(0));
}

const char *by_tail_call(long size)
{
	return tail_called(size + 1000);
}
