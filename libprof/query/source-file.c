#include "libprof/query/source-file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "libprof/util/memory.h"

enum {
	SOURCE_BYTES_MAX = 256 << 20,
	TAB_COLUMNS = 4,
};

static char *with_spaces(const char *line)
{
	size_t length = strcspn(line, "\r\n"), column = 0;
	AUTO_FREE char *wide = prof_alloc(length + 1, TAB_COLUMNS);

	for (size_t i = 0; i < length; i++) {
		do
			wide[column++] = line[i] == '\t' ? ' ' : line[i];
		while (line[i] == '\t' && column % TAB_COLUMNS);
	}
	return prof_format("%s", wide);
}

/* Debug data may name anything, a device or a pipe too. */
static bool try_path(struct source_file *file, const char *folder, const char *tail)
{
	AUTO_FREE char *path = prof_format("%s%s%s", folder, *folder && *tail != '/' ? "/" : "", tail);
	AUTO_FREE char *line = NULL;
	size_t capacity = 0;
	struct stat status;

	if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0 ||
	    status.st_size > SOURCE_BYTES_MAX)
		return false;
	FILE *stream = fopen(path, "re");
	if (!stream)
		return false;
	while (getline(&line, &capacity, stream) > 0)
		*PROF_APPEND(file->lines, file->line_count) = with_spaces(line);
	fclose(stream);
	file->path = prof_format("%s", path);
	file->mtime = status.st_mtime;
	return true;
}

struct source_file source_file_read(const char *path, struct prof_strings folders, const char *sysroot)
{
	struct source_file file = { 0 };

	for (size_t i = 0; i < folders.count; i++) {
		for (const char *tail = path; *tail; tail = strchrnul(tail + 1, '/')) {
			if (try_path(&file, folders.at[i], tail))
				return file;
		}
	}
	if (!sysroot || !try_path(&file, sysroot, path))
		try_path(&file, "", path);
	return file;
}

void source_file_free(struct source_file *file)
{
	for (uint32_t i = 0; i < file->line_count; i++)
		free(file->lines[i]);
	free(file->lines);
	free(file->path);
}
