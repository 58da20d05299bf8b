/* tools/print/output.h: where a report goes. A file appears under its name only once it is whole, also if
 * the program is interrupted. A failed write is an error; a reader that has gone, as with `| head`, is not.
 */
#ifndef TOOLS_PRINT_OUTPUT_H
#define TOOLS_PRINT_OUTPUT_H

#include <stdio.h>

#include "libprof/util/error.h"

struct output;

/* PATH is NULL for standard output. Returns NULL on failure. */
struct output *output_open(const char *path, struct prof_error *err);

/* Writes to it never seem to fail: output_finish() tells. */
FILE *output_stream(const struct output *output);

/* For asking whether it is a terminal. */
int output_descriptor(const struct output *output);

/* Sends on what has been written, and says whether more would still arrive. */
bool output_flush(struct output *output);

/* Puts the file in its place. Frees OUTPUT either way. */
bool output_finish(struct output *output, struct prof_error *err);

/* Leaves an older file of that name as it was, and frees OUTPUT. */
void output_discard(struct output *output);

#endif
