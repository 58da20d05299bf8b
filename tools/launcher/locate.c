#include "tools/launcher/locate.h"

#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libprof/util/memory.h"
#include "tools/launcher/say.h"

/* The loader skips longer entries of LD_AUDIT without a word. */
enum {
	AUDIT_PATH_MAX = 254
};

static char *own_folder(void)
{
	char *path = realpath("/proc/self/exe", NULL);

	if (!path)
		path = realpath((const char *)getauxval(AT_EXECFN), NULL);
	if (!path)
		return prof_format("%s", BINDIR);
	*strrchr(path, '/') = '\0';
	return path;
}

/* Where LIBDIR is if BINDIR has moved to FOLDER. */
static char *moved_libdir(const char *folder)
{
	const char *bin = BINDIR "/", *lib = LIBDIR "/";
	char *path = prof_format("%s", folder);
	size_t shared = 0;

	for (size_t i = 0; bin[i] && bin[i] == lib[i]; i++)
		if (bin[i] == '/')
			shared = i + 1;
	for (const char *at = bin + shared; *at; at++) {
		char *last = strrchr(path, '/');

		if (*at == '/' && at > bin && at[-1] != '/' && last)
			*last = '\0';
	}

	char *moved = prof_format("%s/%s", path, lib + shared);

	free(path);
	return moved;
}

static char *recorder_in(const char *folder)
{
	AUTO_FREE char *path = prof_format("%s/" RECORDER_NAME, folder);

	return realpath(path, NULL);
}

char *locate_recorder(void)
{
	AUTO_FREE char *folder = own_folder();
	AUTO_FREE char *installed = moved_libdir(folder);
	AUTO_FREE char *in_build_tree = prof_format("%s/../src", folder);
	const char *places[] = { installed, in_build_tree, folder, LIBDIR };
	char *path = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(places) && !path; i++)
		path = recorder_in(places[i]);
	if (!path)
		say_and_exit(STATUS_LAUNCHER_FAILED,
		             "%s" RECORDER_NAME
		             " is missing; install soprof again (the recorder is built for "
		             "x86-64 and aarch64 only)",
		             installed);
	if (strchr(path, ':') || strlen(path) > AUDIT_PATH_MAX)
		say_and_exit(STATUS_LAUNCHER_FAILED,
		             "%s: LD_AUDIT cannot hold a path with a colon or of over %d bytes; move soprof",
		             path, AUDIT_PATH_MAX);
	return path;
}

static char *executable_in(const char *folder, int length, const char *name)
{
	char *path = length ? prof_format("%.*s/%s", length, folder, name) : prof_format("./%s", name);
	struct stat status;

	if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0)
		return path;
	free(path);
	return NULL;
}

char *locate_report(void)
{
	AUTO_FREE char *folder = own_folder();

	return executable_in(folder, (int)strlen(folder), "soprof-report");
}

char *locate_program(const char *name)
{
	const char *folders = getenv("PATH");

	if (strchr(name, '/'))
		return prof_format("%s", name);
	for (const char *at = folders ? folders : "/bin:/usr/bin";; at++) {
		int length = (int)strcspn(at, ":");
		char *path = executable_in(at, length, name);

		at += length;
		if (path || !*at)
			return path;
	}
}
