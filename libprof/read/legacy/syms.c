#include "libprof/read/legacy/syms.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "libprof/read/file.h"
#include "libprof/shared/gmon-write.h"
#include "libprof/util/memory.h"

enum {
	LINE_SIZE = 1024, /* gprof's */
	FILE_SIZE_LIMIT = 1 << 30,
};

static bool ends_with(const char *text, const char *end)
{
	size_t length = strlen(text), end_length = strlen(end);

	return length >= end_length && strcmp(text + length - end_length, end) == 0;
}

static void add_symbol(struct syms *syms, uint64_t address, const char *name)
{
	AUTO_FREE char *made_up = prof_format("+0x%" PRIx64, address);
	struct sym *sym = PROF_APPEND(syms->at, syms->count);
	const size_t prefix = strlen(GMON_END_PREFIX);

	sym->address = address;
	if (strcmp(name, GMON_OUTSIDE_NAME) == 0) {
		sym->kind = SYM_OUTSIDE;
	} else if (strcmp(name, GMON_OTHER_CODE_NAME) == 0) {
		sym->kind = SYM_OTHER_CODE;
	} else if (strncmp(name, GMON_END_PREFIX, prefix) == 0 && ends_with(name, ">")) {
		sym->kind = SYM_END;
		free(syms->library);
		syms->library = prof_format("%.*s", (int)(strlen(name) - prefix - 1), name + prefix);
	} else if (!ends_with(name, made_up)) {
		sym->name = prof_format("%s", name);
	}
}

/* "HEXADDRESS T NAME" */
static void parse_line(struct syms *syms, char *line)
{
	char *rest;
	uint64_t address = strtoull(line, &rest, 16);

	if (rest == line || (strncmp(rest, " T ", 3) != 0 && strncmp(rest, " t ", 3) != 0))
		return;
	char *name = rest + 3;

	name[strcspn(name, " \t\r")] = '\0';
	if (*name)
		add_symbol(syms, address, name);
}

static int compare_syms(const void *left, const void *right)
{
	const struct sym *a = left, *b = right;

	return (a->address > b->address) - (a->address < b->address);
}

struct syms syms_parse(const char *text, size_t size)
{
	struct syms syms = { 0 };

	for (size_t start = 0; start < size;) {
		const char *newline = memchr(text + start, '\n', size - start);
		char line[LINE_SIZE];

		if (!newline) /* a name that is cut short would be a wrong name */
			break;
		size_t length = (size_t)(newline - text) - start;
		size_t kept = length < sizeof line ? length : sizeof line - 1;

		memcpy(line, text + start, kept);
		line[kept] = '\0';
		parse_line(&syms, line);
		start += length + 1;
	}
	if (syms.count)
		qsort(syms.at, syms.count, sizeof *syms.at, compare_syms);
	return syms;
}

char *syms_path(const char *gmon_path)
{
	size_t stem = strlen(gmon_path) - (ends_with(gmon_path, ".gmon") ? strlen(".gmon") : 0);

	return prof_format("%.*s.syms", (int)stem, gmon_path);
}

struct syms syms_beside(const char *gmon_path)
{
	AUTO_FREE char *path = syms_path(gmon_path);
	struct recording file = { 0 };
	struct prof_error ignored;
	struct stat status;
	struct syms syms = { 0 };

	if (stat(path, &status) == 0 && status.st_size <= FILE_SIZE_LIMIT &&
	    file_read_start(path, (size_t)status.st_size, &file, &ignored))
		syms = syms_parse((const char *)file.bytes, file.size);
	recording_free(&file);
	return syms;
}

const struct sym *syms_find(const struct syms *syms, uint64_t address)
{
	const struct sym key = { .address = address };

	return syms->count ? bsearch(&key, syms->at, syms->count, sizeof key, compare_syms) : NULL;
}

void syms_free(struct syms *syms)
{
	for (size_t i = 0; i < syms->count; i++)
		free(syms->at[i].name);
	free(syms->at);
	free(syms->library);
}
