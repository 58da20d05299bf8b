#include "src/setup/folder.h"

#include "libprof/shared/staging.h"
#include "src/base/string.h"
#include "src/base/sys.h"

#include <sys/statfs.h>

long folder_status(const char *path, struct stat *status)
{
	return SYS(newfstatat, AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW);
}

/* The kernel's rule for links in a folder such as /tmp, which a container may have switched off. */
static bool may_be_planted(char *path, uid_t owner)
{
	char *name = strrchr(path, '/') + 1, first_letter = *name;
	struct stat parent = { 0 };

	if (owner == 0 || owner == (uid_t)SYS(geteuid))
		return false;
	*name = '\0';
	SYS(newfstatat, AT_FDCWD, path, &parent, 0);
	*name = first_letter;
	return parent.st_mode & S_ISVTX && parent.st_mode & S_IWOTH && parent.st_uid != owner;
}

static long make_with_parents(char *path)
{
	long result = SYS(mkdirat, AT_FDCWD, path, 0777);

	if (result != -ENOENT)
		return result;
	for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		result = SYS(mkdirat, AT_FDCWD, path, 0777);
		*slash = '/';
		if (result != 0 && result != -EEXIST)
			return result;
	}
	return SYS(mkdirat, AT_FDCWD, path, 0777);
}

long folder_make_output(char *path)
{
	struct stat status = { 0 };
	long result = folder_status(path, &status);

	if (result == -ENOENT && (result = make_with_parents(path)) == -EEXIST)
		result = folder_status(path, &status);
	if (result == 0 && S_ISLNK(status.st_mode) && may_be_planted(path, status.st_uid))
		return -ELOOP;
	return result;
}

long folder_make_or_join(char *path)
{
	struct stat status = { 0 };
	long result = folder_status(path, &status);

	if (result == -ENOENT) {
		result = SYS(mkdirat, AT_FDCWD, path, 0777);
		if (result != -EEXIST)
			return result;
		result = folder_status(path, &status);
	}
	if (result != 0)
		return result;
	if (!S_ISDIR(status.st_mode))
		return S_ISLNK(status.st_mode) ? -ELOOP : -ENOTDIR;
	return may_be_planted(path, status.st_uid) ? -EACCES : 0;
}

long folder_private(struct text *path, const char *root, bool create)
{
	uid_t user = (uid_t)SYS(geteuid);
	struct stat status = { 0 };

	path->length = staging_user_folder(path->bytes, path->capacity, root, user);
	path->cut = !path->length;
	if (path->cut)
		return -ENAMETOOLONG;

	long result = create ? SYS(mkdirat, AT_FDCWD, path->bytes, 0700) : -EEXIST;

	if (result != -EEXIST || (result = folder_status(path->bytes, &status)) != 0)
		return result;
	return staging_is_private(status.st_mode, status.st_uid, user) ? 0 : -EACCES;
}

/* FUSE and 9p are left out: they carry a container's volumes, and a killed container takes its /tmp along. */
bool folder_is_remote(const char *path)
{
	static const uint32_t remote_types[] = {
		0x00006969, /* NFS */
		0x0bd00bd0, /* Lustre */
		0x47504653, /* GPFS */
		0x19830326, /* BeeGFS */
		0x00c36400, /* Ceph */
		0xaad7aaea, /* PanFS */
		0x18031977, /* WekaFS */
		0x20030528, /* OrangeFS */
		0xff534d42, /* CIFS */
		0xfe534d42, /* SMB2 */
		0x5346414f, /* OpenAFS */
		0x6b414653, /* kAFS */
	};
	struct statfs status = { 0 };

	SYS(statfs, path, &status);
	for (size_t i = 0; i < ARRAY_SIZE(remote_types); i++)
		if ((uint32_t)status.f_type == remote_types[i])
			return true;
	return false;
}
