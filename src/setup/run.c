#include "src/setup/run.h"

#include "libprof/shared/hash.h"
#include "src/base/memory.h"
#include "src/base/startup.h"
#include "src/base/string.h"
#include "src/base/sys.h"
#include "src/setup/folder.h"
#include "src/setup/hydra.h"
#include "src/setup/process-tree.h"
#include "src/setup/output.h"
#include "src/setup/platform.h"
#include "src/setup/staging.h"

#include <linux/limits.h>
#include <time.h>

enum {
	NAME_TRIES = 64,
	NUMBERED_TRIES = 8,
	/* Room after a folder's path for a slash and a name. */
	NAME_ROOM = NAME_MAX + 2,
};

struct run run = { .rank = SP_NO_RANK };

static struct job job;
static const char *output, *stage;
static struct text folder, profile;
static unsigned program_pid; /* of the process in which this program began */

static void complain_of(const char *path, long error)
{
	COMPLAIN(COMPLAINT_FOLDER, "cannot write to ", path, ": ", sys_error_text(error),
	         "; not profiling. Set SOPROF_OUTPUT to a writable folder");
}

static struct text text_with_room(size_t size)
{
	return (struct text){ .bytes = memory_inherited(size), .capacity = size };
}

static const char *choose_name(void)
{
	const char *given = startup_variable("SOPROF_RUN");

	if (job_find(startup.envp, &job) && (!job.name[0] || job.from_hydra))
		hydra_name_job(&job);
	run.rank = job.rank;
	run.job = job.name[0] ? job.name : NULL;
	if (given && run_name_is_valid(given))
		return given;
	if (given && *given)
		COMPLAIN(COMPLAINT_SETTINGS, "SOPROF_RUN=", given,
		         " is not " RUN_NAME_RULE "; making one up");
	return run.job ? run.job : process_tree.name;
}

static void name_folder(const char *name)
{
	path_cut(&folder, 0);
	TEXT_ADD(&folder, output, "/", name);
}

/* Two containers can start at the same moment with the same pid. */
static long found_folder(void)
{
	long result = -EEXIST;

	for (unsigned i = 0; result == -EEXIST && i < NAME_TRIES; i++) {
		if (i > 0)
			process_tree_rename();
		name_folder(process_tree.name);
		result = SYS(mkdirat, AT_FDCWD, folder.bytes, 0777);
	}
	return result;
}

/* An entry point that starts as root and drops its uid can write to the output folder, but not to the run's.
 */
static long move_to_own_folder(void)
{
	size_t length = folder.length;

	TEXT_ADD(&folder, RUN_NAME_OTHER_USER);
	text_add_number(&folder, (uint64_t)SYS(geteuid), 10, 0);

	long result = folder_make_or_join(folder.bytes);

	if (result != 0)
		path_cut(&folder, length);
	return result;
}

static long enter_folder(const char *name)
{
	folder = text_with_room(strlen(output) + NAME_ROOM);
	if (!folder.bytes)
		return -ENOMEM;
	if (name == process_tree.name && !process_tree.inherited)
		return found_folder();
	name_folder(name);

	long result = folder_make_or_join(folder.bytes);

	return result == -EACCES ? move_to_own_folder() : result;
}

/* Paths get memory of their own size: a page that is touched costs more than a copy. */
static bool find_folder(const char *name)
{
	static char bytes[PATH_MAX];
	struct text path = TEXT_IN(bytes);
	long result = output_locate(&path, name);

	if (result == 0)
		result = folder_make_output(path.bytes);
	if (result == 0)
		result = (output = memory_copy_string(path.bytes)) ? enter_folder(name) : -ENOMEM;
	if (result != 0)
		complain_of(result == -ELOOP && folder.bytes ? folder.bytes : path.bytes, result);
	return result == 0;
}

bool run_start(void)
{
	process_tree_start();
	run.first = process_tree.is_root;
	run.host = platform.host;
	if (!find_folder(choose_name()))
		return false;
	stage = staging_choose(folder.bytes);
	profile = text_with_room(larger(folder.capacity, stage ? strlen(stage) : 0) + NAME_ROOM);
	return profile.bytes;
}

static void add_host(struct text *path)
{
	for (const char *at = run.host; *at; at++)
		text_add_bytes(path, *at <= ' ' || *at == '/' || (*at == '.' && at == run.host) ? "_" : at,
		               1);
}

/* A pid comes again after exec, and in each new container. A staged name must also differ from those that
 * have been moved away. */
static void name_profile(unsigned pid, unsigned attempt)
{
	struct timespec now = { 0 };

	path_cut(&profile, 0);
	TEXT_ADD(&profile, stage ? stage : folder.bytes, "/");
	add_host(&profile);
	TEXT_ADD(&profile, "-");
	text_add_number(&profile, pid, 10, 0);
	if (stage || attempt >= NUMBERED_TRIES) {
		SYS(clock_gettime, CLOCK_REALTIME, &now);
		TEXT_ADD(&profile, "-");
		text_add_number(&profile, (uint64_t)now.tv_sec << 30 | (uint64_t)now.tv_nsec, 16, 0);
	} else if (attempt > 0) {
		TEXT_ADD(&profile, "-");
		text_add_number(&profile, attempt + 1, 10, 0);
	}
	TEXT_ADD(&profile, SP_SUFFIX);
}

static int create_exclusively(unsigned pid)
{
	int fd = -EEXIST;

	for (unsigned i = 0; (fd == -EEXIST || (stage && fd == -ENOENT)) && i < NAME_TRIES; i++) {
		if (stage) /* whoever empties it removes it */
			SYS(mkdirat, AT_FDCWD, stage, 0700);
		name_profile(pid, i);
		fd = sys_open(profile.bytes, O_RDWR | O_CREAT | O_EXCL, 0666);
	}
	return fd;
}

int run_create_profile(unsigned pid, const char **path)
{
	if (!program_pid)
		program_pid = pid;
	if (pid != program_pid)
		run.first = false;

	int fd = create_exclusively(pid);

	if (fd == -EACCES && !stage && move_to_own_folder() == 0)
		fd = create_exclusively(pid);
	if (fd < 0)
		complain_of(stage ? stage : folder.bytes, fd);
	*path = fd < 0 ? NULL : profile.bytes;
	return fd;
}

const char *run_host_file(const char *profile, const char *prefix)
{
	static char bytes[PATH_MAX];
	struct text path = TEXT_IN(bytes);

	text_add_bytes(&path, profile, (size_t)(file_name_of(profile) - profile));
	TEXT_ADD(&path, prefix);
	text_add_number(&path, hash_text(run.host, strlen(run.host)), 16, 8);
	return path.cut ? "" : bytes;
}

void run_leaving_directory(void)
{
	if (output)
		output_leave_signpost(output);
}

void run_deliver(const struct sealed_profile *image)
{
	long result = stage ? staging_deliver(stage, folder.bytes, image, run.first) : 0;

	if (result != 0)
		COMPLAIN(COMPLAINT_FOLDER, "cannot copy ", image->path, " to ", folder.bytes, ": ",
		         sys_error_text(result), "; mend that, then run soprof-report --collect on ",
		         run.host);
}

/* Opens an empty, hidden file in the run's folder. */
static bool open_mark(const char *run_folder, const char *below, uint32_t key, int flags)
{
	struct text path = text_with_room(strlen(run_folder) + NAME_ROOM);

	if (!path.bytes)
		return false;
	TEXT_ADD(&path, run_folder, "/", below, "/.mark-");
	text_add_number(&path, key, 16, 8);

	int fd = sys_open(path.bytes, flags, 0666);

	if (fd >= 0)
		SYS(close, fd);
	return fd >= 0;
}

void run_set_mark(uint32_t key)
{
	if (!profile.bytes)
		return;
	open_mark(folder.bytes, ".", key, O_WRONLY | O_CREAT | O_EXCL);
	/* An mpirun that is profiled too is not part of its job's run. */
	if (run.job && process_tree.inherited)
		open_mark(output, process_tree.name, key, O_WRONLY | O_CREAT | O_EXCL);
}

bool run_has_mark(uint32_t key)
{
	return profile.bytes && open_mark(folder.bytes, ".", key, O_PATH | O_NOFOLLOW);
}
