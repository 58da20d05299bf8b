/* Finds the binary that gives a legacy file's addresses their names. Like sprof, it takes a bare soname;
 * unlike sprof, it never loads the library. */
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "libprof/read/legacy/input.h"
#include "libprof/util/memory.h"

#define LOADER_SETTINGS "/etc/ld.so.conf.d/*.conf"
#define SYSTEM_FOLDERS "/lib64:/usr/lib64:/lib:/usr/lib"

struct search {
	struct legacy_input *in;
	binary_test *fits;
	const struct histogram *histogram;
	const char *name;
	bool refused; /* some file had the name, and in->err says why it would not do */
};

static bool suits(const struct search *s, struct elf_file *file)
{
	const struct elf_facts *facts = elf_file_facts(file);

	return facts->address_size == s->in->address_size && facts->big_endian == s->in->cursor.big_endian &&
	       s->fits(file, s->histogram);
}

static bool try_path(struct search *s, const char *path)
{
	struct stat status;
	struct prof_error why;

	if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
		return false;
	struct elf_file *file = elf_file_open(path, &s->in->options->search, &why);

	if (file && suits(s, file)) {
		s->in->binary = file;
		return true;
	}
	if (file) {
		prof_fail(&why, s->in->path,
		          "was not recorded from %s, whose code lies elsewhere; name the very build that ran",
		          path);
		elf_file_close(file);
	}
	if (!s->refused)
		*s->in->err = why;
	s->refused = true;
	return false;
}

static bool try_folder(struct search *s, const char *root, const char *folder, size_t length)
{
	AUTO_FREE char *path = prof_format("%s%.*s/%s", root, (int)length, folder, s->name);

	return length && try_path(s, path);
}

/* FOLDERS are separated by colons. */
static bool try_folders(struct search *s, const char *root, const char *folders)
{
	while (folders && *folders) {
		size_t length = strcspn(folders, ":");

		if (try_folder(s, root, folders, length))
			return true;
		folders += length + (folders[length] == ':');
	}
	return false;
}

static bool try_listed_folders(struct search *s, const char *root, const char *list_path)
{
	FILE *list = fopen(list_path, "re");
	char line[4096];
	bool found = false;

	if (!list)
		return false;
	while (!found && fgets(line, sizeof line, list))
		found = line[0] == '/' && try_folder(s, root, line, strcspn(line, "#\n"));
	fclose(list);
	return found;
}

static bool try_system(struct search *s, const char *root)
{
	AUTO_FREE char *pattern = prof_format("%s" LOADER_SETTINGS, root);
	glob_t lists;
	bool found = false;

	if (glob(pattern, 0, NULL, &lists) == 0) {
		for (size_t i = 0; i < lists.gl_pathc && !found; i++)
			found = try_listed_folders(s, root, lists.gl_pathv[i]);
		globfree(&lists);
	}
	return found || try_folders(s, root, SYSTEM_FOLDERS);
}

static bool try_name(struct search *s, const char *name)
{
	const char *sysroot = s->in->options->search.sysroot;
	const char *slash = strrchr(s->in->path, '/');

	s->name = name;
	if (strchr(name, '/'))
		return (sysroot && try_folder(s, "", sysroot, strlen(sysroot))) || try_path(s, name);
	return try_path(s, name) ||
	       (slash && try_folder(s, "", s->in->path, (size_t)(slash - s->in->path))) ||
	       (sysroot && try_system(s, sysroot)) || try_folders(s, "", getenv("LD_LIBRARY_PATH")) ||
	       try_system(s, "");
}

bool binary_find(struct legacy_input *in, const char *guess, binary_test *fits, const struct histogram *h)
{
	struct search s = { .in = in, .fits = fits, .histogram = h };
	const char *named = in->options->library;

	if (in->options->profile_only)
		return prof_fail(in->err, in->path,
		                 "holds no names, so it cannot be read without its binary");
	if (named && try_name(&s, named))
		return true;
	/* "ossim" is no file's name, but the profile's own name may spell it out. */
	if (guess && (!named || (!s.refused && strstr(guess, named))) && try_name(&s, guess))
		return true;
	if (s.refused)
		return false;
	if (named)
		return prof_fail(
		        in->err, in->path,
		        "holds no names, and %s was not found here, beside it, in LD_LIBRARY_PATH or among "
		        "the system's libraries; give its path",
		        named);
	return prof_fail(
	        in->err, in->path,
	        "holds no names; give the path of the library or program that it was recorded from, too");
}

void binary_adopt(struct legacy_input *in)
{
	in->library = elf_file_add_library(in->binary, in->profile);
	in->profile->machine = elf_file_facts(in->binary)->machine;
}

bool binary_judge_misfits(struct legacy_input *in, size_t misfits, size_t arcs)
{
	const char *binary = elf_file_facts(in->binary)->path;

	if (misfits > arcs / 4)
		return prof_fail(
		        in->err, in->path,
		        "%zu of its %zu arcs lead to no function of %s, which must be another build; name "
		        "the very build that ran",
		        misfits, arcs, binary);
	if (misfits)
		prof_warn(in->profile,
		          "%s: %zu of its %zu arcs lead to no function of %s; if that was rebuilt since the "
		          "run, "
		          "names are wrong",
		          in->path, misfits, arcs, binary);
	return true;
}
