#include "../check.h"
#include <dlfcn.h>

const char *caller_name(void)
{
	Dl_info info;
	if (dladdr(__builtin_return_address(0), &info) && info.dli_sname)
		return info.dli_sname;
	return "unknown";
}
