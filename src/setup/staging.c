#include "src/setup/staging.h"

#include "libprof/shared/staging.h"
#include "src/base/memory.h"
#include "src/base/startup.h"
#include "src/base/string.h"
#include "src/base/sys.h"
#include "src/setup/folder.h"
#include "src/setup/process-tree.h"

#include <dirent.h>
#include <linux/limits.h>
#include <sys/file.h>

struct delivery {
	int from, to;
	const struct sealed_profile *image;
	bool leftovers;
	long error;
	char stem[NAME_MAX + 2]; /* of the process's profile, between two dots as its gmon files have it */
	char temporary[NAME_MAX + 1];
	_Alignas(struct dirent64) char entries[8192];
};

static const char *stage_under(const char *root, const char *run_folder)
{
	size_t size = strlen(root) + strlen(file_name_of(run_folder)) + 64;
	struct text path = { .bytes = memory_inherited(size), .capacity = size };
	struct stat status = { 0 };

	if (!path.bytes || folder_private(&path, root, true) != 0 || folder_status(run_folder, &status) != 0)
		return NULL;
	return staging_place(path.bytes, size, root, (uint32_t)SYS(geteuid), status.st_ino,
	                     file_name_of(run_folder))
	               ? path.bytes
	               : NULL;
}

static const char *stage_if_remote(const char *run_folder)
{
	static const char roots[][12] = { STAGING_ROOTS };

	if (!folder_is_remote(run_folder))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(roots); i++) {
		const char *stage = folder_is_remote(roots[i]) ? NULL : stage_under(roots[i], run_folder);

		if (stage)
			return stage;
	}
	COMPLAIN(COMPLAINT_SETTINGS, run_folder,
	         " is on a network file system, which may slow the program, and no local folder is writable. "
	         "Name one in " STAGING_VARIABLE);
	return NULL;
}

const char *staging_choose(const char *run_folder)
{
	const char *setting = startup_variable(STAGING_VARIABLE);

	if (!setting || !*setting || strcmp(setting, "auto") == 0)
		return stage_if_remote(run_folder);
	if (strcmp(setting, "off") == 0)
		return NULL;

	const char *stage = stage_under(setting, run_folder);

	if (stage)
		return stage;
	COMPLAIN(COMPLAINT_SETTINGS, STAGING_VARIABLE "=", setting,
	         " is not auto, off or the absolute path of a writable folder; using auto");
	return stage_if_remote(run_folder);
}

static long copy_bytes(int to, int from)
{
	struct stat status = { 0 };
	long result = SYS(fstat, from, &status);

	if (result == 0 && !sys_file_size_allowed((uint64_t)status.st_size))
		return -EFBIG;
	for (int64_t offset = 0; result >= 0 && offset < status.st_size;)
		if ((result = SYS(sendfile, to, from, &offset, status.st_size - offset)) == 0)
			return -EIO;
	return result < 0 ? result : 0;
}

/* Readers see a whole file or none. Two processes may move one file: they write the same bytes. */
static long move_file(struct delivery *d, int from, const char *name)
{
	int to = (int)SYS(openat, d->to, d->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);

	if (to < 0)
		return to;

	long copied = copy_bytes(to, from);
	long closed = SYS(close, to); /* where NFS reports a failed write */
	long result = copied ? copied : closed;

	if (result == 0)
		result = SYS(renameat, d->to, d->temporary, d->to, name);
	if (result == 0)
		SYS(unlinkat, d->from, name, 0);
	else
		SYS(unlinkat, d->to, d->temporary, 0);
	return result;
}

/* The pid is asked first, because a process that is starting does not hold its lock yet. */
static bool is_left_over(int fd)
{
	char start[offsetof(struct sp_header, parent_pid)];

	if (SYS(pread64, fd, start, sizeof start, 0) != sizeof start ||
	    memcmp(start, SP_MAGIC, strlen(SP_MAGIC)) != 0)
		return false;

	long pid = load_i32(start + offsetof(struct sp_header, pid));

	return pid > 0 && (pid == SYS(getpid) || SYS(kill, pid, 0) == -ESRCH) &&
	       SYS(flock, fd, LOCK_SH | LOCK_NB) == 0;
}

static void deliver_if_due(struct delivery *d, const char *name)
{
	bool is_own = strcmp(name, file_name_of(d->image->path)) == 0 || strstr(name, d->stem);

	if (name[0] == '.' || !(is_own || d->leftovers))
		return;

	int fd = (int)SYS(openat, d->from, name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
	long result = fd < 0 ? fd : is_own || is_left_over(fd) ? move_file(d, fd, name) : 0;

	if (fd >= 0)
		SYS(close, fd);
	if (result != 0 && fd != -ENOENT)
		d->error = result;
}

static void deliver_all(struct delivery *d)
{
	const char *profile = file_name_of(d->image->path);
	struct text stem = TEXT_IN(d->stem), temporary = TEXT_IN(d->temporary);
	long size;

	TEXT_ADD(&stem, ".");
	text_add_bytes(&stem, profile, strlen(profile) - strlen(SP_SUFFIX));
	TEXT_ADD(&stem, ".");
	TEXT_ADD(&temporary, d->stem, "part");
	while ((size = SYS(getdents64, d->from, d->entries, sizeof d->entries)) > 0) {
		for (long at = 0; at < size;) {
			const struct dirent64 *entry = (const void *)(d->entries + at);

			deliver_if_due(d, entry->d_name);
			at += entry->d_reclen;
		}
	}
}

long staging_deliver(const char *stage, const char *run_folder, const struct sealed_profile *image,
                     bool leftovers)
{
	struct delivery *d = memory_per_process(sizeof *d);

	if (!d)
		return -ENOMEM;
	d->image = image;
	d->leftovers = leftovers;
	d->from = sys_open(stage, O_RDONLY | O_DIRECTORY | O_NOFOLLOW, 0);
	if (d->from < 0)
		return d->from;
	d->to = sys_open(run_folder, O_PATH | O_DIRECTORY | O_NOFOLLOW, 0);
	if (d->to >= 0) {
		deliver_all(d);
		SYS(close, d->to);
	}
	SYS(close, d->from);
	SYS(unlinkat, AT_FDCWD, stage, AT_REMOVEDIR);
	return d->to < 0 ? d->to : d->error;
}
