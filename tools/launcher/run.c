#include "tools/launcher/run.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "libprof/shared/format.h"
#include "libprof/shared/job.h"
#include "libprof/shared/run-name.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"
#include "libprof/util/staged.h"
#include "tools/launcher/say.h"

static const char *setting(const char *variable)
{
	const char *value = getenv(variable);

	return value && *value ? value : NULL;
}

static char *made_up_name(const struct timespec *now)
{
	uint32_t salt;
	char name[RUN_NAME_MADE_UP_SIZE];

	if (getrandom(&salt, sizeof salt, GRND_NONBLOCK) != sizeof salt)
		salt = (uint32_t)now->tv_nsec ^ (uint32_t)getpid();
	run_name_make_up(name, (uint32_t)now->tv_sec, salt);
	return prof_format("%s", name);
}

static char *choose_name(const struct job *job, const struct timespec *now)
{
	const char *given = setting("SOPROF_RUN");

	if (given && !run_name_is_valid(given))
		say_and_exit(STATUS_USAGE, "'%s' cannot name a run; give " RUN_NAME_RULE, given);
	if (given)
		return prof_format("%s", given);
	if (job->rank == SP_NO_RANK)
		return made_up_name(now);
	/* The recorder asks Hydra. */
	return job->name[0] && !job->from_hydra ? prof_format("%s", job->name) : NULL;
}

/* Descendants may change their folder. Where this one has been deleted, the recorder will say so. */
static void export_output(const char *output)
{
	AUTO_FREE char *here = output[0] == '/' ? NULL : getcwd(NULL, 0);
	AUTO_FREE char *absolute = here ? prof_format("%s/%s", here[1] ? here : "", output) : NULL;

	setenv("SOPROF_OUTPUT", absolute ? absolute : output, 1);
}

struct run run_choose(void)
{
	const char *output = setting("SOPROF_OUTPUT");
	struct timespec now;
	struct job job;

	clock_gettime(CLOCK_REALTIME, &now);
	job_find(environ, &job);

	AUTO_FREE char *name = choose_name(&job, &now);
	struct run run = {
		.output = prof_format("%s", output ? output : "soprof.out"),
		.rank = job.rank,
		.start_unix_ns = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec,
	};

	export_output(run.output);
	if (name) {
		bool has_slash = run.output[strlen(run.output) - 1] == '/';

		run.folder = prof_format("%s%s%s", run.output, has_slash ? "" : "/", name);
		setenv("SOPROF_RUN", name, 1);
	}
	return run;
}

void run_free(struct run *run)
{
	free(run->output);
	free(run->folder);
}

bool run_has_begun(const struct run *run)
{
	return !run->folder || access(run->folder, F_OK) == 0;
}

/* The run's folder on this machine's own disk, to free(); NULL if there is none. */
static char *staging_folder(const struct run *run)
{
	char *places[STAGED_PLACES_MAX];
	int count = run->folder ? staged_places(run->folder, places) : 0;

	for (int i = 1; i < count; i++)
		free(places[i]);
	return count ? places[0] : NULL;
}

bool run_is_staged(const struct run *run)
{
	AUTO_FREE char *folder = staging_folder(run);

	return folder != NULL;
}

static void make_folders(const char *path)
{
	AUTO_FREE char *partial = prof_format("%s/", path);

	for (char *slash = partial; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(partial, 0777);
		*slash = '/';
	}
}

void run_note_refusal(const struct run *run, const char *cause)
{
	make_folders(run->output);
	if (mkdir(run->folder, 0777) != 0)
		return;

	AUTO_FREE char *path = prof_format("%s/not-recorded.txt", run->folder);
	FILE *note = fopen(path, "wx");

	if (note) {
		fprintf(note, "%s\n", cause);
		fclose(note);
	}
}

/* Other containers and hosts may use the same pid in the same folder. */
static bool is_of_child(const struct sp_header *header, pid_t pid, const struct run *run)
{
	return memcmp(header->magic, SP_MAGIC, sizeof header->magic) == 0 && header->version == SP_VERSION &&
	       header->pid == (uint32_t)pid && header->parent_pid == (uint32_t)getpid() &&
	       header->rank == run->rank && header->start_unix_ns >= run->start_unix_ns;
}

/* Opens the file of the last program that PID ran, and reads its header; -1 if there is none. */
static int open_last_profile(const struct run *run, DIR *folder, pid_t pid, struct sp_header *last)
{
	AUTO_FREE char *pattern = prof_format("*-%d*" SP_SUFFIX, (int)pid);
	int last_fd = -1;

	for (const struct dirent *entry; (entry = readdir(folder));) {
		if (fnmatch(pattern, entry->d_name, 0) != 0)
			continue;

		int fd = openat(dirfd(folder), entry->d_name, O_RDWR | O_NOFOLLOW | O_NONBLOCK);
		struct sp_header header;
		int unwanted = fd;

		if (pread(fd, &header, sizeof header, 0) == sizeof header && is_of_child(&header, pid, run) &&
		    (last_fd < 0 || header.start_monotonic_ns > last->start_monotonic_ns)) {
			unwanted = last_fd;
			last_fd = fd;
			*last = header;
		}
		if (unwanted >= 0)
			close(unwanted);
	}
	return last_fd;
}

static bool note_signal_in(const char *path, const struct run *run, pid_t pid, int signal, uint64_t died_ns)
{
	DIR *folder = path ? opendir(path) : NULL;
	struct sp_header header;

	if (!folder)
		return false;

	int fd = open_last_profile(run, folder, pid, &header);

	closedir(folder);
	if (fd < 0)
		return false;
	/* A sealed file must not change, and after an exec the signal ended a program that left none. */
	if (!header.checksum && header.end != SP_END_EXEC) {
		header.end = SP_END_SIGNAL;
		header.end_code = signal;
		header.elapsed_ns = u64_max(header.elapsed_ns, u64_sub(died_ns, header.start_monotonic_ns));
		if (pwrite(fd, &header, sizeof header, 0) != sizeof header)
			say("%s: cannot note how the program ended: %m", path);
	}
	close(fd);
	return true;
}

void run_note_signal(const struct run *run, pid_t pid, int signal)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);

	uint64_t died_ns = (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
	AUTO_FREE char *staged = staging_folder(run);

	if (!note_signal_in(staged, run, pid, signal, died_ns))
		note_signal_in(run->folder, run, pid, signal, died_ns);
}
