#include "libprof/read/jit-names.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libprof/shared/perf-map.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"
#include "libprof/util/system.h"

enum {
	/* A map that was written this long after the last sign of life is another process's. */
	AFTERLIFE_SECONDS = 10,
};

/* Both streams write to memory. */
struct names {
	FILE *records, *lines;
	sp_ref library;
};

uint64_t *jit_addresses(const struct recording *r, uint32_t *count)
{
	uint64_t *addresses = NULL;

	*count = 0;
	for (uint32_t i = 0; i < r->lists[SP_FUNCTION].count; i++) {
		const struct sp_function *function = recording_item(r, SP_FUNCTION, i);

		if (function->record.flags & SP_FUNCTION_POINT &&
		    recording_library_flags(r, function) & SP_LIBRARY_ANONYMOUS)
			*PROF_APPEND(addresses, *count) = function->address;
	}
	perf_map_sort(addresses, *count);
	return addresses;
}

/* RECORD's first HEAD_SIZE bytes are followed by TEXT and an empty string. */
static void put_record(FILE *out, struct sp_record *record, size_t head_size, const char *text)
{
	static const char zeros[2 + SP_ALIGN];
	size_t used = head_size + strlen(text);

	record->size = (uint32_t)((used + 2 + SP_ALIGN - 1) / SP_ALIGN * SP_ALIGN);
	fwrite(record, 1, head_size, out);
	fputs(text, out);
	fwrite(zeros, 1, record->size - used, out);
}

static void add_entry(void *context, const struct perf_map_entry *entry)
{
	struct names *names = context;
	struct sp_function record = { .record.type = SP_FUNCTION,
		                      .address = entry->start,
		                      .size = entry->size,
		                      .library = names->library };

	put_record(names->records, &record.record, offsetof(struct sp_function, names), entry->name);
	fprintf(names->lines, "%" PRIx64 " %" PRIx32 " %s\n", entry->start, entry->size, entry->name);
}

static bool ran_here(const struct recording *r)
{
	char host[HOST_NAME_MAX + 1] = "";

	return gethostname(host, HOST_NAME_MAX) == 0 && strcmp(host, recording_text(r, SP_TEXT_HOST)) == 0;
}

/* The file's owner is the user as whom the process started. */
static const char *objection_to(int fd, const struct recording *r, const char *path)
{
	const struct sp_header *h = recording_header(r);
	struct stat map, profile;

	if (fstat(fd, &map) != 0 || stat(path, &profile) != 0 || !S_ISREG(map.st_mode))
		return "it is not a regular file";
	if (unix_ns_of(map.st_mtim) >
	    u64_sum(u64_sum(h->start_unix_ns, r->seen_ns), AFTERLIFE_SECONDS * NS_PER_SECOND))
		return "it was written after the process had ended";
	return perf_map_objection(map.st_uid, (uint64_t)map.st_size, unix_ns_of(map.st_mtim), profile.st_uid,
	                          h->start_unix_ns);
}

/* After exec the map is the next program's. */
static int open_perf_map(const struct recording *r, const char *path, struct names *names)
{
	AUTO_FREE char *map =
	        prof_format(PERF_MAP_PREFIX "%" PRIu32 PERF_MAP_SUFFIX, recording_header(r)->pid);
	int fd = ran_here(r) && recording_header(r)->end != SP_END_EXEC ? open(map, OPEN_FLAGS | O_NOFOLLOW)
	                                                                : -1;
	const char *objection = fd < 0 ? NULL : objection_to(fd, r, path);

	if (!objection)
		return fd;

	AUTO_FREE char *warning = prof_format("%s was not read: %s", map, objection);
	struct sp_record record = { .type = SP_TEXT, .flags = SP_TEXT_WARNING };

	put_record(names->records, &record, sizeof record, warning);
	close(fd);
	return -1;
}

static void read_map(int fd, struct perf_map_reader *reader)
{
	char block[16 << 10];
	ssize_t size;

	for (size_t done = 0; done < PERF_MAP_SIZE_MAX && (size = read(fd, block, sizeof block)) > 0;
	     done += (size_t)size)
		perf_map_feed(reader, block, (size_t)size);
	close(fd);
}

/* The folder may be read-only, and then the names last as long as /tmp does. */
static void keep(const char *path, const char *lines, size_t size)
{
	AUTO_FREE char *draft = prof_format("%s.%d", path, (int)getpid());
	int fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);

	if (fd < 0)
		return;

	bool written = write(fd, lines, size) == (ssize_t)size;

	if (close(fd) != 0 || !written || rename(draft, path) != 0)
		unlink(draft);
}

static void append_records(struct recording *r, const char *path, const char *records, size_t size)
{
	struct recording longer = { .size = r->size + size, .running = r->running, .seen_ns = r->seen_ns };
	struct prof_error unused;

	if (longer.size > RECORDING_SIZE_MAX)
		return;
	longer.bytes = prof_alloc(longer.size, 1);
	memcpy(longer.bytes, r->bytes, r->size);
	memcpy(longer.bytes + r->size, records, size);
	recording_free(r);
	*r = longer;
	recording_index(r, path, &unused);
}

void jit_names_add(struct recording *r, const char *path)
{
	uint32_t count = 0;
	AUTO_FREE uint64_t *addresses =
	        recording_header(r)->checksum || r->damage ? NULL : jit_addresses(r, &count);

	if (!count)
		return;

	AUTO_FREE char *kept_path = prof_format("%s" PERF_MAP_SUFFIX, path);
	AUTO_FREE char *records = NULL;
	AUTO_FREE char *lines = NULL;
	size_t records_size, lines_size;
	struct names names = { open_memstream(&records, &records_size), open_memstream(&lines, &lines_size),
		               (sp_ref)(r->size / SP_ALIGN) };
	struct sp_library library = { .record = { .type = SP_LIBRARY,
		                                  .flags = SP_LIBRARY_JIT | SP_LIBRARY_ANONYMOUS } };

	if (!names.records || !names.lines)
		prof_out_of_memory();
	put_record(names.records, &library.record, offsetof(struct sp_library, names), SP_JIT_LIBRARY);

	int kept = file_open_regular(kept_path), fd = kept >= 0 ? kept : open_perf_map(r, path, &names);

	if (fd >= 0)
		read_map(fd, &(struct perf_map_reader){ addresses, count, add_entry, .context = &names });
	if (fclose(names.records) != 0 || fclose(names.lines) != 0)
		prof_out_of_memory();
	if (kept < 0 && lines_size && !r->running)
		keep(kept_path, lines, lines_size);
	append_records(r, path, records, records_size);
}
