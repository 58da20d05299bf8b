#include "libprof/util/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void (*prof_out_of_memory)(void) = abort;

static void *checked(void *memory)
{
	if (!memory) {
		prof_out_of_memory();
		abort();
	}
	return memory;
}

void prof_free_pointer(void *pointer_to_pointer)
{
	void *pointer;

	memcpy(&pointer, pointer_to_pointer, sizeof pointer);
	free(pointer);
}

void *prof_alloc(size_t count, size_t size)
{
	return checked(calloc(count ? count : 1, size));
}

void *prof_resize(void *items, size_t count, size_t size)
{
	return checked(reallocarray(items, count ? count : 1, size));
}

void *prof_grow(void *items, size_t count, size_t size)
{
	/* The capacity is the next power of two, so it need not be stored. */
	if ((count & (count - 1)) == 0)
		items = prof_resize(items, count * 2, size);
	memset((char *)items + count * size, 0, size);
	return items;
}

char *prof_vformat(const char *format, va_list arguments)
{
	char *text;

	return checked(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *prof_format(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = prof_vformat(format, arguments);
	va_end(arguments);
	return text;
}
