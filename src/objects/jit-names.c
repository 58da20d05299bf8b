#include "src/objects/jit-names.h"

#include "libprof/shared/perf-map.h"
#include "src/base/clock.h"
#include "src/base/memory.h"
#include "src/base/string.h"
#include "src/base/text.h"
#include "src/objects/functions.h"
#include "src/store/store.h"

struct room {
	struct perf_map_reader reader;
	char block[16 << 10];
	uint64_t addresses[];
};

static struct object jit_object = { .name = SP_JIT_LIBRARY,
	                            .path = "",
	                            .flags = SP_LIBRARY_ANONYMOUS | SP_LIBRARY_JIT };

static void add_name(void *context __attribute__((unused)), const struct perf_map_entry *entry)
{
	size_t length = strlen(entry->name);
	sp_ref library = library_record(&jit_object), ref;
	struct sp_function *record =
	        library ? store_add(offsetof(struct sp_function, names) + length + 2, SP_LOST_RECORDS, &ref)
	                : NULL;

	if (!record)
		return;
	record->address = entry->start;
	record->size = entry->size;
	record->library = library;
	record->reason = SP_LIBRARY_NOT_CHOSEN;
	memcpy(record->names, entry->name, length);
	store_finish(record, SP_FUNCTION, 0);
}

static void read_map(int fd, const struct function *points, size_t size)
{
	size_t count = 0;

	for (const struct function *point = points; point; point = point->next_generated)
		count++;

	size_t room_size = sizeof(struct room) + count * sizeof(uint64_t);
	struct room *room = memory_map(room_size);
	long got;

	if (!room)
		return;
	room->reader.addresses = room->addresses;
	room->reader.found = add_name;
	for (const struct function *point = points; point; point = point->next_generated)
		room->addresses[room->reader.count++] = point->address;
	perf_map_sort(room->addresses, count);
	for (; size && (got = SYS(read, fd, room->block, smaller(size, sizeof room->block))) > 0;
	     size -= (size_t)got)
		perf_map_feed(&room->reader, room->block, (size_t)got);
	memory_unmap(room, room_size);
}

void jit_names_record(void)
{
	const struct function *points = functions_in_generated_code();
	char path[32];
	struct text text = TEXT_IN(path);
	struct stat status = { 0 };

	if (!points)
		return;
	TEXT_ADD(&text, PERF_MAP_PREFIX);
	text_add_number(&text, store_header()->pid, 10, 1);
	TEXT_ADD(&text, PERF_MAP_SUFFIX);

	int fd = sys_open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY, 0);

	if (fd < 0)
		return;

	const char *objection =
	        SYS(fstat, fd, &status) != 0 || !S_ISREG(status.st_mode)
	                ? "it is not a regular file"
	                : perf_map_objection(status.st_uid, (uint64_t)status.st_size,
	                                     (uint64_t)status.st_mtim.tv_sec * NS_PER_SECOND +
	                                             (uint64_t)status.st_mtim.tv_nsec,
	                                     (uint32_t)SYS(geteuid), store_header()->start_unix_ns);

	if (objection)
		store_text(SP_TEXT_WARNING, TEXT_LIST(path, " was not read: ", objection));
	else
		read_map(fd, points, (size_t)status.st_size);
	SYS(close, fd);
}
