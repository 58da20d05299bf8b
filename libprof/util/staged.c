#include "libprof/util/staged.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libprof/shared/staging.h"
#include "libprof/util/memory.h"

static char *place_under(const char *root, const char *run)
{
	char path[PATH_MAX];
	struct stat status;
	uid_t user = geteuid();

	if (!staging_user_folder(path, sizeof path, root, user) || lstat(path, &status) != 0 ||
	    !staging_is_private(status.st_mode, status.st_uid, user))
		return NULL;
	if (stat(run, &status) != 0 || !S_ISDIR(status.st_mode) ||
	    !staging_place(path, sizeof path, root, user, status.st_ino, basename(run)))
		return NULL;
	return access(path, F_OK) == 0 ? prof_format("%s", path) : NULL;
}

int staged_places(const char *run, char *places[STAGED_PLACES_MAX])
{
	const char *roots[STAGED_PLACES_MAX] = { getenv(STAGING_VARIABLE), STAGING_ROOTS };
	int count = 0;

	for (int i = 0; i < STAGED_PLACES_MAX; i++) {
		bool repeated = i > 0 && roots[0] && strcmp(roots[0], roots[i]) == 0;

		if (!repeated && (places[count] = place_under(roots[i], run)))
			count++;
	}
	return count;
}
