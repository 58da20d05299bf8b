#include "libprof/read/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "libprof/read/legacy/legacy.h"
#include "libprof/read/pack-format.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

enum {
	FIRST_READ = 32 << 10,
	CREATION_SECONDS_MAX = 60,
};

bool file_is_live(int fd)
{
	uint64_t magic = 0;
	struct stat status;

	/* The recorder takes its lock before it writes the magic, and must not find a reader holding it. */
	if (pread(fd, &magic, sizeof magic, 0) >= 0 && !magic)
		return fstat(fd, &status) == 0 && time(NULL) - status.st_mtime < CREATION_SECONDS_MAX;
	if (flock(fd, LOCK_SH | LOCK_NB) != 0)
		return errno == EWOULDBLOCK;
	flock(fd, LOCK_UN);
	return false;
}

static bool fail_to_read(const char *path, struct prof_error *err)
{
	if (errno == EINVAL)
		return prof_fail(err, path, "is not a regular file; move it out of the run's folder");
	return prof_fail(err, path, "cannot be read: %s; check the file and its permissions",
	                 strerror(errno));
}

/* Reads on until R holds SIZE bytes or the file ends. */
static bool read_up_to(int fd, struct recording *r, size_t size)
{
	r->bytes = prof_resize(r->bytes, size, 1);
	while (r->size < size) {
		ssize_t count = read(fd, r->bytes + r->size, size - r->size);

		if (count == 0)
			break;
		if (count < 0 && errno != EINTR)
			return false;
		r->size += count > 0 ? (size_t)count : 0;
	}
	return true;
}

static bool has_header(const struct recording *r)
{
	struct prof_error ignored;

	return recording_check_header(NULL, r->bytes, r->size, &ignored);
}

static void note_life(int fd, struct recording *r)
{
	if (!has_header(r))
		return;

	const struct sp_header *h = recording_header(r);

	r->running = h->end != SP_END_EXIT && h->end != SP_END_SIGNAL && file_is_live(fd);
	r->seen_ns = u64_max(h->elapsed_ns, r->running ? u64_sub(unix_now_ns(), h->start_unix_ns) : 0);
}

bool file_read_start(const char *path, size_t size, struct recording *r, struct prof_error *err)
{
	int fd = file_open_regular(path);
	bool done = (fd >= 0 && read_up_to(fd, r, size)) || fail_to_read(path, err);

	if (done)
		note_life(fd, r);
	if (fd >= 0)
		close(fd);
	return done;
}

static bool wants_more(const struct recording *r, size_t *resume)
{
	if (has_header(r))
		return !recording_is_whole(r->bytes, r->size, resume);
	return pack_recognise(r->bytes, r->size) || legacy_recognise(r->bytes, r->size);
}

static bool read_what_is_used(int fd, const char *path, struct recording *r, struct prof_error *err)
{
	size_t resume = 0;

	/* The last round asks for one byte too many, to see the end of a file of the largest size. */
	for (size_t size = FIRST_READ; r->size <= RECORDING_SIZE_MAX;
	     size = u64_min(2 * size, RECORDING_SIZE_MAX + 1)) {
		if (!read_up_to(fd, r, size))
			return fail_to_read(path, err);
		if (r->size < size || !wants_more(r, &resume))
			return true;
	}
	return prof_fail(err, path,
	                 "is larger than the %d MB that one profile may have; record less, with SOPROF_LIBS",
	                 RECORDING_SIZE_MAX >> 20);
}

bool file_read_profile(const char *path, struct recording *r, struct prof_error *err)
{
	int fd = open(path, OPEN_FLAGS);

	if (fd < 0)
		return fail_to_read(path, err);
	/* Only the opening must not wait: a pipe may be slow. */
	fcntl(fd, F_SETFL, 0);

	bool done = isatty(fd) ? prof_fail(err, path, "is a terminal; name a profile")
	                       : read_what_is_used(fd, path, r, err);

	if (done)
		note_life(fd, r);
	close(fd);
	return done;
}
