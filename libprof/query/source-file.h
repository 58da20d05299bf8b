/* libprof/query/source-file.h: finds and reads the source files that debug data names. */
#ifndef LIBPROF_QUERY_SOURCE_FILE_H
#define LIBPROF_QUERY_SOURCE_FILE_H

#include "libprof/model/model.h"
#include "libprof/model/options.h"
#include "libprof/util/error.h"

struct source_file {
	char *path;   /* where it was found; NULL if it was not */
	char **lines; /* line n is lines[n - 1], with its tabs as spaces and no line end */
	uint32_t line_count;
	int64_t mtime;
};

/* Tries ever shorter tails of PATH in each of FOLDERS, then PATH under SYSROOT (which may be NULL), then
 * PATH. */
struct source_file source_file_read(const char *path, struct prof_strings folders, const char *sysroot);
void source_file_free(struct source_file *file);

#endif
