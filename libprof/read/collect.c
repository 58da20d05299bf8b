/* Fetches what killed processes left in the staging place that libprof/shared/staging.h describes. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libprof/read/file.h"
#include "libprof/read/folder.h"
#include "libprof/read/runs.h"
#include "libprof/util/memory.h"
#include "libprof/util/staged.h"

enum {
	COPY_STEP = 1 << 24,
};

static bool copy_contents(int from, int to)
{
	struct stat status;
	ssize_t count;

	while ((count = sendfile(to, from, NULL, COPY_STEP)) != 0)
		if (count < 0 && errno != EINTR)
			return false;
	if (fstat(from, &status) == 0)
		fchmod(to, status.st_mode & ACCESSPERMS);
	return fsync(to) == 0;
}

/* The file appears under its name only when it is whole. */
static bool deliver(int from, const char *run, const char *name)
{
	AUTO_FREE char *target = path_join(run, name);
	AUTO_FREE char *draft = path_join(run, ".collecting-XXXXXX");

	if (access(target, F_OK) == 0)
		return true;

	int to = mkostemp(draft, O_CLOEXEC);

	if (to < 0)
		return false;

	bool copied = copy_contents(from, to);
	bool done = close(to) == 0 && copied && rename(draft, target) == 0;
	int cause = errno;

	if (!done)
		unlink(draft);
	errno = cause;
	return done;
}

static bool collect_file(const char *place, const char *run, const char *name, struct prof_collected *result,
                         struct prof_error *err)
{
	AUTO_FREE char *path = path_join(place, name);
	int fd = file_open_regular(path);
	bool done = true;

	if (fd < 0)
		return true;
	if (file_is_live(fd)) {
		result->running++;
	} else if (deliver(fd, run, name)) {
		result->copied++;
		unlink(path);
	} else {
		done = prof_fail(err, path, "cannot be copied to %s: %s; mend that and collect again", run,
		                 strerror(errno));
	}
	close(fd);
	return done;
}

static bool collect_from(const char *place, const char *run, struct prof_collected *result,
                         struct prof_error *err)
{
	struct folder files;
	bool done = true;

	folder_read(&files, place);
	for (size_t i = 0; done && i < files.count; i++)
		done = collect_file(place, run, folder_name(&files, i), result, err);
	folder_free(&files);
	rmdir(place);
	return done;
}

static bool collect_run(const char *run, struct prof_collected *result, struct prof_error *err)
{
	char *places[STAGED_PLACES_MAX];
	int count = staged_places(run, places);
	bool done = true;

	for (int i = 0; i < count; i++) {
		done = done && collect_from(places[i], run, result, err);
		free(places[i]);
	}
	return done;
}

bool prof_collect(const char *folder, struct prof_collected *result, struct prof_error *err)
{
	AUTO_FREE char *path = realpath(folder, NULL);
	struct folder runs;

	*result = (struct prof_collected){ 0 };
	if (!path || !folder_read(&runs, path))
		return prof_fail(err, folder, "cannot be listed: %s; name the job's output folder",
		                 strerror(errno));

	bool done = collect_run(path, result, err);

	for (size_t i = 0; done && i < runs.count; i++) {
		AUTO_FREE char *run = path_join(path, folder_name(&runs, i));

		done = collect_run(run, result, err);
	}
	folder_free(&runs);
	return done;
}
