#include "src/store/spare-room.h"

#include "libprof/shared/format.h"
#include "src/base/memory.h"
#include "src/base/startup.h"
#include "src/base/string.h"
#include "src/base/sys.h"
#include "src/base/text.h"
#include "src/setup/run.h"

#include <dirent.h>
#include <sys/file.h>

size_t records_end(const uint8_t *bytes, size_t at, size_t size)
{
	while (at < size && ((const struct sp_record *)(bytes + at))->size)
		at += round_up(((const struct sp_record *)(bytes + at))->size, SP_ALIGN);
	return smaller(at, size);
}

/* A lock may not show across hosts, so each has its own list. */
static const char *list_beside(const char *profile)
{
	return run_host_file(profile, ".spare-");
}

static int open_folder(int at, const char *path)
{
	return (int)SYS(openat, at, path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

void spare_room_announce(const char *profile)
{
	const char *path = list_beside(profile);

	SYS(mkdirat, AT_FDCWD, path, 0777);
	int list = open_folder(AT_FDCWD, path);

	if (list < 0)
		return;
	SYS(mknodat, list, file_name_of(profile), S_IFREG | 0666, 0);
	SYS(close, list);
}

static void cut_to_records(int fd)
{
	struct stat status = { 0 };

	if (SYS(fstat, fd, &status) != 0 || !S_ISREG(status.st_mode) || status.st_nlink != 1 ||
	    (size_t)status.st_size < sizeof(struct sp_header))
		return;
	size_t size = round_down((size_t)status.st_size, SP_ALIGN);
	struct sp_header *header = sys_map(NULL, size, PROT_READ, MAP_SHARED, fd, 0);

	if (header && memcmp(header->magic, SP_MAGIC, sizeof header->magic) == 0 && !header->checksum) {
		size_t end =
		        records_end((const uint8_t *)header, round_up(header->header_size, SP_ALIGN), size);

		/* A size of 0 must follow the last record. */
		SYS(ftruncate, fd, smaller(round_up(end + 1, startup.page_size), size));
	}
	memory_unmap(header, size);
}

static void reclaim_if_ended(int list, int folder, const char *name)
{
	int fd = (int)SYS(openat, folder, name, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	/* Exclusive would look to a reader as if the process ran. Whoever takes the name off the list cuts.
	 */
	bool ended = fd < 0 ? fd == -ENOENT : SYS(flock, fd, LOCK_SH | LOCK_NB) == 0;

	if (ended && SYS(unlinkat, list, name, 0) == 0 && fd >= 0)
		cut_to_records(fd);
	if (fd >= 0)
		SYS(close, fd);
}

void spare_room_reclaim(const char *profile, size_t most)
{
	static char entries[2048] __attribute__((aligned(8)));
	const char *path = list_beside(profile);
	int list = open_folder(AT_FDCWD, path), folder = list < 0 ? list : open_folder(list, "..");
	long size;

	if (list < 0)
		return;
	while (folder >= 0 && most && (size = SYS(getdents64, list, entries, sizeof entries)) > 0) {
		for (long at = 0; at < size && most; most--) {
			const struct dirent64 *entry = (const void *)(entries + at);

			if (entry->d_name[0] != '.')
				reclaim_if_ended(list, folder, entry->d_name);
			at += entry->d_reclen;
		}
	}
	if (folder >= 0)
		SYS(close, folder);
	SYS(close, list);
	if (run.first)
		SYS(unlinkat, AT_FDCWD, path, AT_REMOVEDIR);
}
