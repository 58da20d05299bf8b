/* libprof/read/file.h: reads files that may be live, cut short at any moment, or not what their names say. So
 * it never maps them, never waits for a FIFO's writer, and reads no further than a file's first bytes call
 * for.
 */
#ifndef LIBPROF_READ_FILE_H
#define LIBPROF_READ_FILE_H

#include "libprof/read/recording.h"
#include "libprof/util/system.h"

/* Reads the first SIZE bytes of a regular file, or all if it is shorter, into R, which is all zeros. */
bool file_read_start(const char *path, size_t size, struct recording *r, struct prof_error *err);

/* Reads a profile of any kind into R, which is all zeros. Sets `running` and `seen_ns` for a *.soprof file.
 */
bool file_read_profile(const char *path, struct recording *r, struct prof_error *err);

/* Whether the process that writes the file still holds its lock, or is about to take it. */
bool file_is_live(int fd);

#endif
