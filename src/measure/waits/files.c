#include "src/measure/waits/files.h"

#include "src/base/memory.h"
#include "src/base/string.h"
#include "src/base/sys.h"
#include "src/base/text.h"
#include "src/measure/waits/socket-name.h"
#include "src/store/store.h"

enum {
	FILES_MAX = 4096,
	PAGE_DESCRIPTORS = 256,
	DESCRIPTOR_PAGES = 512, /* about a higher descriptor the kernel is asked each time */
};

static struct {
	struct trie *by_name;
	unsigned count;
	struct file **descriptors[DESCRIPTOR_PAGES];
} * files;

/* In place of a file, until the connection has been named. */
static struct file accepted;

bool files_start(void)
{
	files = memory_per_process(sizeof *files);
	return files;
}

static struct file **place_of(unsigned fd)
{
	struct file **page = fd < DESCRIPTOR_PAGES * PAGE_DESCRIPTORS
	                             ? LOAD(files->descriptors[fd / PAGE_DESCRIPTORS])
	                             : NULL;

	return page ? &page[fd % PAGE_DESCRIPTORS] : NULL;
}

static void remember(unsigned fd, struct file *file)
{
	if (fd < DESCRIPTOR_PAGES * PAGE_DESCRIPTORS && !place_of(fd)) {
		struct file **none = NULL,
		            **page = memory_per_process(PAGE_DESCRIPTORS * sizeof(struct file *));

		SWAP_IF(files->descriptors[fd / PAGE_DESCRIPTORS], none, page);
	}
	struct file **place = place_of(fd);

	if (place)
		PUBLISH(*place, file);
}

struct file *file_known_for(int fd)
{
	struct file **place = place_of((unsigned)fd), *file = place ? LOAD(*place) : NULL;

	return file == &accepted ? NULL : file;
}

void files_forget(unsigned first, unsigned last)
{
	for (unsigned fd = first; fd <= last && fd < DESCRIPTOR_PAGES * PAGE_DESCRIPTORS; fd++) {
		struct file **place = place_of(fd);

		if (place)
			PUBLISH(*place, NULL);
		else
			fd |= PAGE_DESCRIPTORS - 1;
	}
}

void files_note_accepted(int fd)
{
	remember((unsigned)fd, &accepted);
}

static void read_link(int fd, struct text *name)
{
	static const char deleted[] = " (deleted)";
	char bytes[40];
	struct text link = TEXT_IN(bytes);

	TEXT_ADD(&link, "/proc/thread-self/fd/");
	text_add_number(&link, (unsigned)fd, 10, 0);
	long length = SYS(readlinkat, AT_FDCWD, bytes, name->bytes, name->capacity - 1);

	name->length = length > 0 ? (size_t)length : 0;
	name->bytes[name->length] = '\0';
	if (name->length >= sizeof deleted &&
	    strcmp(name->bytes + name->length - strlen(deleted), deleted) == 0)
		name->bytes[name->length -= strlen(deleted)] = '\0';
}

static enum sp_file_kind find_name(int fd, struct text *name)
{
	static const char streams[][12] = { " (stdin)", " (stdout)", " (stderr)" };
	struct file **place = place_of((unsigned)fd);
	bool was_accepted = place && LOAD(*place) == &accepted;

	if (!was_accepted)
		read_link(fd, name);
	if (name->length && name->bytes[0] == '/')
		return SP_FILE_PATH;
	if (name->length && starts_with(name->bytes, "pipe:")) {
		TEXT_ADD(name, (unsigned)fd < ARRAY_SIZE(streams) ? streams[fd] : "");
		return SP_FILE_PIPE;
	}
	if ((!name->length || starts_with(name->bytes, "socket:")) && socket_name(fd, was_accepted, name))
		return SP_FILE_SOCKET;
	if (!name->length) {
		TEXT_ADD(name, "descriptor ");
		text_add_number(name, (unsigned)fd, 10, 0);
	}
	return SP_FILE_OTHER;
}

/* Two names are taken for one if two different sums of them agree. */
static void hash_name(const char *name, uint64_t key[2])
{
	key[0] = key[1] = 0;
	for (; *name; name++) {
		key[0] = sp_checksum_step(key[0], (uint8_t)*name);
		key[1] = key[1] * 0x100000001b3ULL + (uint8_t)*name;
	}
}

static struct file *add_file(const char *name, enum sp_file_kind kind, const uint64_t key[2])
{
	struct file *file = memory_per_process(sizeof *file);
	size_t size = strlen(name) + 1;
	struct sp_file *record = file ? store_add(sizeof *record + size, SP_LOST_WAITS, &file->ref) : NULL;

	if (!record)
		return NULL;
	memcpy(record->name, name, size);
	store_finish(record, SP_FILE, kind);
	return trie_add(&files->by_name, &file->node, key[0], key[1]);
}

static struct file *pool(void)
{
	static const uint64_t key[2] = { 0, 0 };
	struct file *file = trie_find(&files->by_name, key[0], key[1]);

	return file ? file : add_file("<other files>", SP_FILE_POOL, key);
}

struct file *file_find(int fd, char room[static PATH_MAX])
{
	struct text name = { .bytes = room, .capacity = PATH_MAX };
	enum sp_file_kind kind = find_name(fd, &name);
	uint64_t key[2];

	hash_name(room, key);
	struct file *file = trie_find(&files->by_name, key[0], key[1]);

	if (!file)
		file = LOAD(files->count) < FILES_MAX && ADD(files->count, 1) < FILES_MAX
		               ? add_file(room, kind, key)
		               : pool();
	remember((unsigned)fd, file);
	return file;
}
