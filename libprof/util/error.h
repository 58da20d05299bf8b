/* libprof/util/error.h: an error as a value. It names the file, the cause and the next step; only tools/
 * prints it. */
#ifndef LIBPROF_UTIL_ERROR_H
#define LIBPROF_UTIL_ERROR_H

#include <stdbool.h>

struct prof_error {
	char message[1024]; /* one line, no final stop; may hold any bytes that a path or a profile does */
};

/* Fills ERR with "PATH: message", or the message alone if PATH is NULL, and returns false. */
bool prof_fail(struct prof_error *err, const char *path, const char *format, ...)
        __attribute__((format(printf, 3, 4)));

#endif
