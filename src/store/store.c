#include "src/store/store.h"

#include "src/base/memory.h"
#include "src/base/startup.h"
#include "src/base/string.h"
#include "src/base/sys.h"
#include "src/base/text.h"
#include "src/setup/platform.h"
#include "src/setup/run.h"
#include "src/store/run-cache.h"
#include "src/store/spare-room.h"

#include <sys/file.h>

enum {
	RECLAIMED_MAX = 64, /* at a time, but for the run's first process */
	FIRST_CHUNK = 16 << 10,
	LEAST_GROWTH = 64 << 10,
	RESERVE = 4 << 20,
};

/* A mapped part of the file. The last one may be plain memory, for what no longer fits. */
struct chunk {
	struct chunk *next;
	uint8_t *bytes;
	size_t size;
	size_t cursor; /* a record starts here; more may follow it */
	uint64_t offset;
	bool in_file;
};

static struct {
	struct chunk *first, *current;
	struct sp_header *header;
	const char *path;
	uint64_t device, inode;
	bool sealed, lost, locked;
} * store;

/* A forked child inherits this, and notes there if it cannot make a file of its own. */
static struct sp_header *ancestor;

bool store_start(void)
{
	store = memory_per_process(sizeof *store);
	return store;
}

struct sp_header *store_header(void)
{
	return LOAD(store->header);
}

const char *store_path(void)
{
	return store->path;
}

static void lose_this_process(void)
{
	if (!store->lost && ancestor && !LOAD(ancestor->checksum))
		ADD(ancestor->lost[SP_LOST_CHILDREN], 1);
	store->lost = true;
}

void store_lose(enum sp_loss loss)
{
	if (store->header && !store->sealed)
		ADD(store->header->lost[loss], 1);
	else if (!store->header && loss == SP_LOST_CALL_SITES)
		lose_this_process();
}

/* The tmpfs of Linux 6.1 undoes it for any pending signal, and a quick timer would win every time. */
static long allocate(int fd, uint64_t offset, size_t size)
{
	long result = SYS(fallocate, fd, 0, offset, size);

	if (result != -EINTR)
		return result;
	uint64_t signals = sys_block_signals_if_room();

	result = SYS(fallocate, fd, 0, offset, size);
	sys_restore_signals(signals);
	return result;
}

/* Without blocks behind it, a write to the mapping would raise SIGBUS on a full disk. */
static long reserve_blocks(int fd, uint64_t offset, size_t size)
{
	static const uint8_t zeros[4096];
	long result = sys_file_size_allowed(offset + size) ? allocate(fd, offset, size) : -EFBIG;
	struct stat status = { 0 };

	if (result != -EOPNOTSUPP)
		return result;
	/* Appending cannot overwrite what a thread that grew the file first has stored. */
	SYS(fcntl, fd, F_SETFL, O_APPEND);
	while ((result = SYS(fstat, fd, &status)) == 0 && (uint64_t)status.st_size < offset + size)
		if ((result = SYS(write, fd, zeros, sizeof zeros)) <= 0)
			return result ? result : -ENOSPC;
	return result;
}

static long map_chunk(struct chunk *chunk, int fd)
{
	long result = reserve_blocks(fd, chunk->offset, chunk->size);

	if (result == 0)
		result = SYS(mmap, NULL, chunk->size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, chunk->offset);
	chunk->in_file = result > 0;
	chunk->bytes = chunk->in_file ? (uint8_t *)result : NULL;
	return result;
}

static int open_again(void)
{
	struct stat status = { 0 };
	int fd = store->path ? sys_open(store->path, O_RDWR | O_NOFOLLOW | O_NONBLOCK, 0) : -1;

	if (fd < 0 ||
	    (SYS(fstat, fd, &status) == 0 && status.st_dev == store->device && status.st_ino == store->inode))
		return fd;
	SYS(close, fd);
	return -1;
}

/* Threads that race here map the same offset, and all but one undo it. */
static struct chunk *chunk_after(struct chunk *last, size_t needed)
{
	struct chunk *winner = LOAD(last->next);
	struct chunk *chunk = winner ? NULL : memory_per_process(sizeof *chunk);

	if (!chunk)
		return winner;
	chunk->offset = last->offset + last->size;
	chunk->size = round_up(larger(larger(needed, LEAST_GROWTH), chunk->offset / 4), startup.page_size);
	int fd = last->in_file && chunk->offset + chunk->size <= SP_FILE_MAX ? open_again() : -1;

	if (fd >= 0) {
		map_chunk(chunk, fd);
		SYS(close, fd);
	}
	if (!chunk->bytes)
		chunk->bytes = memory_per_process(chunk->size);
	if (!chunk->bytes)
		return NULL;
	if (SWAP_IF(last->next, winner, chunk))
		return chunk;
	if (chunk->in_file)
		memory_unmap(chunk->bytes, chunk->size);
	return winner;
}

/* The lock lasts as long as this mapping, which no child inherits, and tells readers that the process runs.
 */
static void show_life(void)
{
	int fd = open_again();

	if (fd < 0)
		return;
	void *page = SYS(flock, fd, LOCK_EX | LOCK_NB) == 0 ? sys_map(NULL, 1, PROT_NONE, MAP_SHARED, fd, 0)
	                                                    : NULL;

	store->locked = page && SYS(madvise, page, 1, MADV_DONTFORK) == 0;
	SYS(close, fd);
}

static bool create_file(struct chunk *chunk, const struct sp_header *header)
{
	struct stat status = { 0 };
	int fd = run_create_profile(header->pid, &store->path);

	if (fd < 0)
		return false;
	long result = map_chunk(chunk, fd);

	SYS(fstat, fd, &status);
	SYS(close, fd);
	store->device = status.st_dev;
	store->inode = status.st_ino;
	if (!chunk->in_file) {
		SAY(store->path, ": ", sys_error_text(result),
		    "; this process is not profiled. Make room, or set SOPROF_OUTPUT to another folder");
		store_discard();
	}
	return chunk->in_file;
}

bool store_open(const struct sp_header *header)
{
	struct chunk *chunk = memory_per_process(sizeof *chunk);

	if (!chunk)
		return false;
	chunk->size = round_up(FIRST_CHUNK, startup.page_size);
	chunk->cursor = sizeof *header;
	if (!create_file(chunk, header)) {
		lose_this_process();
		store->path = NULL;
		if (!(chunk->bytes = memory_per_process(chunk->size)))
			return false;
	}
	struct sp_header *stored = (struct sp_header *)chunk->bytes;
	uint64_t magic;

	*stored = *header;
	if (chunk->in_file) {
		ancestor = stored;
		show_life();
	}
	/* The magic comes last. Readers try the lock only once it is there, so they are never in the way. */
	memcpy(&magic, SP_MAGIC, sizeof magic);
	PUBLISH(*(uint64_t *)chunk->bytes, magic);
	store->first = store->current = chunk;
	PUBLISH(store->header, stored);
	return chunk->in_file;
}

/* Claims room by writing its size, so that readers can step over a record that is never finished. */
static struct sp_record *claim(struct chunk *chunk, size_t size)
{
	for (size_t at = LOAD(chunk->cursor); at < chunk->size;) {
		struct sp_record *record = (struct sp_record *)(chunk->bytes + at);
		uint32_t found = 0, wanted = (uint32_t)smaller(size, chunk->size - at);

		if (!SWAP_IF(record->size, found, wanted)) {
			at += round_up(found, SP_ALIGN);
			continue;
		}
		PUBLISH(chunk->cursor, at + wanted);
		return wanted == size ? record : NULL;
	}
	return NULL;
}

void *store_add(size_t size, enum sp_loss loss, sp_ref *ref)
{
	size = round_up(size, SP_ALIGN);
	*ref = 0;
	for (struct chunk *chunk = LOAD(store->current); chunk; chunk = chunk_after(chunk, size)) {
		uint8_t *record = (uint8_t *)claim(chunk, size);

		if (!record)
			continue;
		PUBLISH(store->current, chunk);
		if (chunk->in_file)
			*ref = (sp_ref)((chunk->offset + (size_t)(record - chunk->bytes)) / SP_ALIGN);
		else
			store_lose(loss);
		return record;
	}
	store_lose(loss);
	return NULL;
}

void store_finish(void *record, enum sp_type type, unsigned flags)
{
	struct sp_record *head = record;

	head->flags = (uint16_t)flags;
	PUBLISH(head->type, (uint16_t)type);
}

void store_text(enum sp_text_kind kind, const char *const *strings)
{
	size_t size = 1;
	sp_ref ref;

	for (const char *const *string = strings; *string; string++)
		size += strlen(*string);
	struct sp_text *record = store_add(sizeof *record + size, SP_LOST_RECORDS, &ref);

	if (!record)
		return;
	text_add_list(&(struct text){ .bytes = record->text, .capacity = size }, strings);
	store_finish(record, SP_TEXT, kind);
}

void store_reserve(void)
{
	struct chunk *last = LOAD(store->current);

	while (last && last->next)
		last = last->next;
	if (!last || !last->in_file || last->size - LOAD(last->cursor) >= RESERVE / 2)
		return;
	spare_room_reclaim(store->path, RECLAIMED_MAX);
	chunk_after(last, RESERVE);
	/* Under gVisor a child keeps its parent's records, and would fault once they were cut off. */
	if (store->locked && !platform.is_gvisor)
		spare_room_announce(store->path);
}

void store_discard(void)
{
	if (store->path)
		SYS(unlinkat, AT_FDCWD, store->path, 0);
}

/* Leaves running threads counting into memory that nobody reads. */
static bool detach(struct chunk *chunk)
{
	return sys_map(chunk->bytes, chunk->size, PROT_READ | PROT_WRITE,
	               MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
}

bool store_seal(bool shared, struct sealed_profile *image)
{
	struct chunk *last = store->first;

	if (!last || !last->in_file || store->sealed)
		return false;
	spare_room_reclaim(store->path, run.first ? SIZE_MAX : RECLAIMED_MAX);
	if (run.first)
		run_cache_remove(store->path);
	while (last->next && last->next->in_file)
		last = last->next;
	/* No thread may grow the file from here on. */
	for (struct chunk *none = NULL, *end = memory_per_process(sizeof *end);
	     end && !SWAP_IF(last->next, none, end) && none->in_file; none = NULL)
		last = none;

	size_t size = last->offset + last->size;
	bool in_place = !shared && last == store->first;
	int fd = in_place ? -1 : open_again();
	uint8_t *bytes = in_place ? last->bytes : NULL;

	if (fd >= 0)
		bytes = sys_map(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	for (struct chunk *chunk = store->first; bytes && shared && chunk && chunk->in_file;
	     chunk = chunk->next)
		if (!detach(chunk))
			bytes = NULL;
	if (bytes) {
		struct sp_header *header = (struct sp_header *)bytes;
		struct chunk *current = store->current->in_file ? store->current : last;

		size = records_end(bytes, current->offset + current->cursor, size);
		store->sealed = true;
		/* A thread that starts only now must not write past the file's new end. */
		PUBLISH(store->current, last->next);
		header->sealed_size = size;
		PUBLISH(header->checksum,
		        sp_checksum(sp_checksum_add(0, (const uint64_t *)bytes, size / SP_ALIGN)));
		*image = (struct sealed_profile){ store->path, header, size };
		if (fd >= 0)
			SYS(ftruncate, fd, size);
	}
	if (fd >= 0)
		SYS(close, fd);
	return bytes;
}
