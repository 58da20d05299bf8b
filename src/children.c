#include "src/children.h"

#include "libprof/shared/hash.h"
#include "libprof/shared/unrecordable.h"
#include "src/base/lock.h"
#include "src/base/memory.h"
#include "src/base/string.h"
#include "src/base/sys.h"
#include "src/base/text.h"
#include "src/setup/environment.h"
#include "src/store/process.h"
#include "src/store/store.h"
#include "src/store/thread.h"

#include <linux/prctl.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>

static const char *privilege_problem(const char *path, const struct stat *file)
{
	long user = SYS(getuid);
	const char *problem = unrecordable_by_privilege(
	        file->st_mode & S_ISUID && file->st_uid != user,
	        file->st_mode & S_ISGID && file->st_mode & S_IXGRP && file->st_gid != SYS(getgid),
	        user != 0 && SYS(getxattr, path, "security.capability") > 0);
	struct statfs mount = { 0 };

	if (!problem || SYS(prctl, PR_GET_NO_NEW_PRIVS) == 1)
		return NULL;
	SYS(statfs, path, &mount);
	return mount.f_flags & ST_NOSUID ? NULL : problem;
}

static bool is_executable(const char *path, struct stat *file)
{
	return SYS(newfstatat, AT_FDCWD, path, file, 0) == 0 && S_ISREG(file->st_mode) &&
	       file->st_mode & 0111;
}

/* Follows #! lines, and leaves in *PATH the file that the problem is about. */
static const char *file_problem(const char **path, struct stat *file)
{
	static char interpreter[SCRIPT_LINE_MAX];
	static struct program_start start;

	for (int depth = 0; depth < SCRIPT_DEPTH_MAX; depth++) {
		int fd = sys_open(*path, O_RDONLY | O_NONBLOCK, 0);
		long size = fd < 0 ? 0 : SYS(read, fd, start.text, sizeof start.text);

		if (fd >= 0)
			SYS(close, fd);
		start.size = size > 0 ? (size_t)size : 0;
		if (!script_interpreter(&start, interpreter)) {
			const char *problem = unrecordable_by_format(&start, *path, ARCH_MACHINE);

			return problem ? problem : privilege_problem(*path, file);
		}
		if (!is_executable(*path = interpreter, file))
			break;
	}
	return NULL;
}

static void note_unrecorded(char *const *arguments, const char *file, const char *problem)
{
	static char bytes[160];
	static uint32_t last_noted;
	struct text command = TEXT_IN(bytes);

	TEXT_ADD(&command, arguments && arguments[0] ? arguments[0] : file);
	uint32_t program = hash_text(command.bytes, command.length);

	/* One example will do for a program that is started again and again. */
	if (program == last_noted)
		return;
	last_noted = program;
	for (size_t i = 1; arguments && arguments[0] && arguments[i] && !command.cut; i++)
		TEXT_ADD(&command, " ", arguments[i]);
	process_open_profile();
	store_text(SP_TEXT_UNRECORDED, TEXT_LIST("`", bytes, command.cut ? "..." : "",
	                                         "` was not recorded: ", file, " ", problem));
}

/* A 32-bit loader would complain of the recorder on the program's stderr. A child of vfork cannot free what
 * it passes to exec, so the thread that waits for it keeps the room for next time. */
static char *const *without_recorder(char *const *environment)
{
	size_t *room = this_thread->attached ? this_thread->exec_room : NULL;
	size_t size = environment_copy_size(environment);

	if (size && (!room || *room < size) && (room = memory_inherited(sizeof *room + 2 * size)))
		*room = 2 * size;
	if (this_thread->attached)
		this_thread->exec_room = room;
	return size && room ? environment_drop_recorder(environment, room + 1) : environment;
}

char *const *children_before_exec(const char *path, char *const *arguments, char *const *environment)
{
	struct stat file = { 0 };
	const char *problem = NULL;

	/* A search of PATH tries many names. A bad pointer is the kernel's to refuse. */
	if (!may(MAY_USE_THREAD | MAY_CALL_KERNEL) || (path && !is_executable(path, &file)) ||
	    (arguments && !sys_readable((uintptr_t)arguments)) ||
	    (environment && !sys_readable((uintptr_t)environment)))
		return environment;
	if (!lock_try())
		return environment;
	if (!environment_has_auditor(environment))
		note_unrecorded(arguments, "it",
		                "was started without LD_AUDIT, as by env -i or sudo; put soprof after such a "
		                "command, right before the program");
	else if (path && (problem = file_problem(&path, &file)))
		note_unrecorded(arguments, path, problem);
	lock_release();
	return problem == unrecordable_32_bit ? without_recorder(environment) : environment;
}
