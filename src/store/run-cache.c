#include "src/store/run-cache.h"

#include "libprof/shared/format.h"
#include "src/base/sys.h"
#include "src/setup/run.h"

#include <sys/uio.h>

static const char *path_beside(const char *profile)
{
	return run_host_file(profile, ".cache-");
}

size_t run_cache_read(const char *profile, uint64_t key, void *words, size_t room)
{
	int fd = run.first ? -1 : sys_open(path_beside(profile), O_RDONLY | O_NOFOLLOW | O_NONBLOCK, 0);
	uint64_t checksum = 0;
	struct iovec parts[] = { { &checksum, sizeof checksum }, { words, room } };
	struct stat status = { 0 };
	long size = 0;

	if (fd < 0)
		return 0;
	if (SYS(fstat, fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_uid == SYS(geteuid) &&
	    !(status.st_mode & (S_IWGRP | S_IWOTH)))
		size = SYS(readv, fd, parts, ARRAY_SIZE(parts)) - (long)sizeof checksum;
	SYS(close, fd);
	return size > 0 && size % 8 == 0 && checksum == sp_checksum_add(key, words, (size_t)size / 8)
	               ? (size_t)size
	               : 0;
}

void run_cache_write(const char *profile, uint64_t key, const void *words, size_t size)
{
	int fd = run.first || !sys_file_size_allowed(sizeof key + size)
	                 ? -1
	                 : sys_open(path_beside(profile), O_WRONLY | O_CREAT | O_EXCL, 0644);

	if (fd < 0)
		return;
	uint64_t checksum = sp_checksum_add(key, words, size / 8);
	struct iovec parts[] = { { &checksum, sizeof checksum }, { (void *)words, size } };

	SYS(writev, fd, parts, ARRAY_SIZE(parts));
	SYS(close, fd);
}

void run_cache_remove(const char *profile)
{
	SYS(unlinkat, AT_FDCWD, path_beside(profile), 0);
}
