#include "libprof/util/system.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

uint64_t unix_ns_of(struct timespec time)
{
	return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

uint64_t unix_now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return unix_ns_of(now);
}

char *path_join(const char *folder, const char *name)
{
	size_t length = strlen(folder);

	return prof_format("%s%s%s", folder, length && folder[length - 1] == '/' ? "" : "/", name);
}

const char *path_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

/* The path may come from a profile, and to open a device can have effects: look first. */
int file_open_regular(const char *path)
{
	struct stat status;

	if (stat(path, &status) != 0)
		return -1;
	errno = EINVAL;
	return S_ISREG(status.st_mode) ? open(path, OPEN_FLAGS) : -1;
}
