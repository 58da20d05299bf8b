#include "tools/launcher/say.h"

#include <stdio.h>
#include <stdlib.h>

#include "libprof/util/memory.h"

__attribute__((format(printf, 1, 0))) static void say_list(const char *format, va_list arguments)
{
	AUTO_FREE char *message = prof_vformat(format, arguments);

	fprintf(stderr, "soprof: %s\n", message);
}

void say(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say_list(format, arguments);
	va_end(arguments);
}

void say_and_exit(int status, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say_list(format, arguments);
	va_end(arguments);
	exit(status);
}
