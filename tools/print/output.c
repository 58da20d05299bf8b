#include "tools/print/output.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libprof/util/memory.h"

enum {
	BUFFER_SIZE = 1 << 16,
	UNFINISHED_MAX = 4,
};

struct output {
	FILE *stream;
	int fd;
	int error;       /* of the first write that failed */
	char *name;      /* for messages */
	char *temporary; /* NULL if we write to the destination itself */
	char *destination;
	char buffer[BUFFER_SIZE];
};

/* The temporary files to remove if the program ends early. */
static const char *volatile unfinished[UNFINISHED_MAX];

static void remove_unfinished(void)
{
	for (size_t i = 0; i < UNFINISHED_MAX; i++) {
		if (unfinished[i])
			unlink(unfinished[i]);
	}
}

static void remove_unfinished_and_die(int number)
{
	remove_unfinished();
	signal(number, SIG_DFL);
	raise(number);
}

static void guard_against_early_end(void)
{
	static const int signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };
	static bool guarded;

	if (guarded)
		return;
	guarded = true;
	atexit(remove_unfinished);
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		if (signal(signals[i], remove_unfinished_and_die) == SIG_IGN)
			signal(signals[i], SIG_IGN);
	}
}

static void replace_unfinished(const char *old_path, const char *new_path)
{
	for (size_t i = 0; i < UNFINISHED_MAX; i++) {
		if (unfinished[i] == old_path) {
			unfinished[i] = new_path;
			return;
		}
	}
}

static ssize_t write_all(void *cookie, const char *bytes, size_t size)
{
	struct output *output = cookie;

	for (size_t done = 0; done < size && !output->error;) {
		ssize_t written = write(output->fd, bytes + done, size - done);

		if (written >= 0)
			done += written;
		else if (errno == EAGAIN)
			poll(&(struct pollfd){ .fd = output->fd, .events = POLLOUT }, 1, -1);
		else if (errno != EINTR)
			output->error = errno;
	}
	return size;
}

static mode_t mode_for_new_file(void)
{
	mode_t mask = umask(0);

	umask(mask);
	return 0666 & ~mask;
}

/* Opens a file in the destination's folder, so that rename() can replace it in one step. */
static int open_temporary(struct output *output, const char *path, mode_t mode)
{
	output->destination = realpath(path, NULL);
	if (!output->destination)
		output->destination = prof_format("%s", path);

	const char *slash = strrchr(output->destination, '/');
	int folder_length = slash ? slash + 1 - output->destination : 0;
	char *temporary = prof_format("%.*s.soprof-report.XXXXXX", folder_length, output->destination);

	guard_against_early_end();
	int fd = mkostemp(temporary, O_CLOEXEC);
	if (fd < 0) {
		free(temporary);
		return -1;
	}
	output->temporary = temporary;
	replace_unfinished(NULL, temporary);
	/* A file system without modes refuses, and the report is as good without. */
	(void)fchmod(fd, mode);
	return fd;
}

static int open_path(struct output *output, const char *path)
{
	struct stat status;

	if (stat(path, &status) != 0)
		return open_temporary(output, path, mode_for_new_file());
	/* Renaming would replace a device or a pipe, or a file that someone has open for us. */
	if (!S_ISREG(status.st_mode) || strncmp(path, "/dev/std", strlen("/dev/std")) == 0 ||
	    strncmp(path, "/dev/fd/", strlen("/dev/fd/")) == 0)
		return open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
	if (access(path, W_OK) != 0)
		return -1;
	return open_temporary(output, path, status.st_mode & 0777);
}

static void release(struct output *output)
{
	if (output->temporary)
		replace_unfinished(output->temporary, NULL);
	free(output->temporary);
	free(output->destination);
	free(output->name);
	free(output);
}

struct output *output_open(const char *path, struct prof_error *err)
{
	struct output *output = prof_alloc(1, sizeof *output);

	/* Both would end the program before it could choose its exit status. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);

	output->name = prof_format("%s", path ? path : "standard output");
	output->fd = path ? open_path(output, path) : dup(STDOUT_FILENO);
	if (output->fd < 0) {
		prof_fail(err, output->name, "cannot be written: %s; name another file with -o",
		          strerror(errno));
		release(output);
		return NULL;
	}
	output->stream = fopencookie(output, "w", (cookie_io_functions_t){ .write = write_all });
	if (!output->stream)
		prof_out_of_memory();
	setvbuf(output->stream, output->buffer, _IOFBF, sizeof output->buffer);
	return output;
}

FILE *output_stream(const struct output *output)
{
	return output->stream;
}

int output_descriptor(const struct output *output)
{
	return output->fd;
}

bool output_flush(struct output *output)
{
	fflush(output->stream);
	return !output->error;
}

/* Returns the first error. A network file system may report a full disk only now. */
static int close_stream(struct output *output)
{
	fclose(output->stream);
	if (close(output->fd) != 0 && !output->error)
		return errno;
	return output->error == EPIPE ? 0 : output->error;
}

bool output_finish(struct output *output, struct prof_error *err)
{
	int error = close_stream(output);

	if (!error && output->temporary && rename(output->temporary, output->destination) != 0)
		error = errno;
	if (error && output->temporary)
		unlink(output->temporary);
	if (error)
		prof_fail(err, output->name, "writing failed: %s; make room, or name another file with -o",
		          strerror(error));
	release(output);
	return !error;
}

void output_discard(struct output *output)
{
	close_stream(output);
	if (output->temporary)
		unlink(output->temporary);
	release(output);
}
