/* libprof/util/memory.h: allocation that does not fail. Readers bound every size by the bytes that they were
 * given, so running out of memory is no fault of the input: it calls prof_out_of_memory. */
#ifndef LIBPROF_UTIL_MEMORY_H
#define LIBPROF_UTIL_MEMORY_H

#include <stdarg.h>
#include <stddef.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

/* ITEMS may be NULL if there are none, and C allows no sum with NULL. */
/* NOLINTBEGIN(bugprone-macro-parentheses): TYPE and ITEM declare a variable */
#define FOR_EACH(type, item, items, count)                                                                   \
	for (type *item = (count) ? (items) : NULL, *item##_end = item ? item + (count) : NULL;              \
	     item != item##_end; item++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Frees a pointer variable at the end of its scope. */
#define AUTO_FREE __attribute__((cleanup(prof_free_pointer)))
void prof_free_pointer(void *pointer_to_pointer);

/* Must not return. It starts as abort(); a tool sets one that explains and exits. */
extern void (*prof_out_of_memory)(void);

/* COUNT zeroed items, to free(). Never NULL. */
void *prof_alloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *prof_resize(void *items, size_t count, size_t size) __attribute__((returns_nonnull));

/* ITEMS is NULL or has only ever been grown by this call, and holds COUNT items. Returns it with item COUNT
 * added and zeroed. */
void *prof_grow(void *items, size_t count, size_t size) __attribute__((returns_nonnull));

/* Appends a zeroed item to an array that prof_grow keeps, and yields its address. */
#define PROF_APPEND(items, count) ((items) = prof_grow(items, count, sizeof *(items)), &(items)[(count)++])

/* A string to free(). */
char *prof_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
char *prof_vformat(const char *format, va_list arguments)
        __attribute__((format(printf, 1, 0), returns_nonnull));

#endif
