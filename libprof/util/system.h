/* libprof/util/system.h: paths, files and the clock. */
#ifndef LIBPROF_UTIL_SYSTEM_H
#define LIBPROF_UTIL_SYSTEM_H

#include <fcntl.h>
#include <stdint.h>
#include <time.h>

/* For open(): reading that waits for no FIFO and takes no terminal. */
#define OPEN_FLAGS (O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)

/* A descriptor for reading PATH if it is a regular file, else -1. */
int file_open_regular(const char *path);

uint64_t unix_ns_of(struct timespec time);
uint64_t unix_now_ns(void);

/* FOLDER/NAME, to free(). */
char *path_join(const char *folder, const char *name);

const char *path_name(const char *path);

#endif
