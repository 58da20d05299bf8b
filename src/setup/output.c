#include "src/setup/output.h"

#include "libprof/shared/hash.h"
#include "libprof/shared/staging.h"
#include "src/base/startup.h"
#include "src/base/string.h"
#include "src/base/sys.h"
#include "src/setup/folder.h"
#include "src/setup/process-tree.h"

enum {
	SIGNPOST_PATH_SIZE = 80
};

static const char signpost_roots[][12] = { STAGING_ROOTS };
static uint32_t setting_hash;
static bool needs_signpost;

/* A link in the user's private folder, named after the process tree and the relative path that it resolves.
 */
static bool signpost_path(struct text *path, const char *root, bool create)
{
	if (folder_private(path, root, create) != 0)
		return false;
	TEXT_ADD(path, "/output-", process_tree.name, "-");
	text_add_number(path, setting_hash, 16, 8);
	return !path->cut;
}

void output_leave_signpost(const char *path)
{
	char bytes[SIGNPOST_PATH_SIZE];
	struct text link = TEXT_IN(bytes);

	for (size_t i = 0; needs_signpost && i < ARRAY_SIZE(signpost_roots); i++) {
		if (!signpost_path(&link, signpost_roots[i], true))
			continue;
		long result = SYS(symlinkat, path, AT_FDCWD, link.bytes);

		if (result == 0 || result == -EEXIST)
			needs_signpost = false;
	}
}

static bool read_link(struct text *target, const char *link)
{
	long length = SYS(readlinkat, AT_FDCWD, link, target->bytes, target->capacity - 1);

	path_cut(target, length > 0 ? (size_t)length : 0);
	return target->bytes[0] == '/';
}

static bool follow_signpost(struct text *path)
{
	char bytes[SIGNPOST_PATH_SIZE];
	struct text link = TEXT_IN(bytes);

	for (size_t i = 0; i < ARRAY_SIZE(signpost_roots); i++)
		if (signpost_path(&link, signpost_roots[i], false) && read_link(path, link.bytes))
			return true;
	return false;
}

static void add_part(struct text *path, const char *part)
{
	while (starts_with(part, "./"))
		part += 2;
	TEXT_ADD(path, part[0] == '/' || (path->length == 1 && path->bytes[0] == '/') ? "" : "/", part);
	while (!path->cut && path->length > 1 && path->bytes[path->length - 1] == '/')
		path_cut(path, path->length - 1);
}

/* If the run's folder is in SETTING as seen from the directory PATH, adds SETTING to PATH. */
static bool run_is_under(struct text *path, const char *setting, const char *run_name)
{
	size_t directory_length = path->length;

	add_part(path, setting);

	size_t output_length = path->length;

	add_part(path, run_name);

	bool found = !path->cut && SYS(faccessat, AT_FDCWD, path->bytes, F_OK) == 0;

	path_cut(path, found ? output_length : directory_length);
	return found;
}

static long current_directory(struct text *path)
{
	long size = SYS(getcwd, path->bytes, path->capacity);

	if (size > 0 && path->bytes[0] != '/') /* outside the process's root */
		size = -ENOENT;
	path_cut(path, size > 0 ? (size_t)size - 1 : 0);
	return size > 0 ? 0 : size;
}

/* A static program, or one that makes its own system calls, changes directory without leaving a signpost. */
static bool search_nearby(struct text *path, const char *setting, const char *run_name)
{
	char bytes[32];
	struct text link = TEXT_IN(bytes);

	TEXT_ADD(&link, "/proc/");
	text_add_number(&link, (uint64_t)SYS(getppid), 10, 0);
	TEXT_ADD(&link, "/cwd");
	if (read_link(path, link.bytes) && run_is_under(path, setting, run_name))
		return true;
	for (current_directory(path); path->length > 0;) {
		path_cut(path, (size_t)(strrchr(path->bytes, '/') - path->bytes));
		if (run_is_under(path, setting, run_name))
			return true;
	}
	return false;
}

static bool find_inherited(struct text *path, const char *setting, const char *run_name)
{
	if (current_directory(path) == 0 && run_is_under(path, setting, run_name))
		return true;
	return follow_signpost(path) || search_nearby(path, setting, run_name);
}

long output_locate(struct text *path, const char *run_name)
{
	const char *setting = startup_variable("SOPROF_OUTPUT");
	long result = 0;

	if (!setting || !*setting)
		setting = "soprof.out";
	if (setting[0] != '/') {
		setting_hash = hash_text(setting, strlen(setting));
		needs_signpost = true;
		if (process_tree.inherited && find_inherited(path, setting, run_name))
			return 0;
		result = current_directory(path);
	}
	if (result == 0)
		add_part(path, setting);
	else
		TEXT_ADD(path, setting);
	return path->cut ? -ENAMETOOLONG : result;
}
