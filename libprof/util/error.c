#include "libprof/util/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
	LONGEST_PATH = 400, /* so that a long path never crowds out the cause */
};

bool prof_fail(struct prof_error *err, const char *path, const char *format, ...)
{
	size_t used = 0;
	va_list arguments;

	if (path) {
		size_t length = strlen(path);
		size_t skipped = length > LONGEST_PATH ? length - LONGEST_PATH : 0;

		used = (size_t)snprintf(err->message, sizeof err->message, "%s%s: ", skipped ? "..." : "",
		                        path + skipped);
	}
	va_start(arguments, format);
	vsnprintf(err->message + used, sizeof err->message - used, format, arguments);
	va_end(arguments);
	return false;
}
