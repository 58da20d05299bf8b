#include "libprof/read/walk.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "libprof/model/store.h"
#include "libprof/read/file.h"
#include "libprof/read/folder.h"
#include "libprof/read/jit-names.h"
#include "libprof/read/legacy/legacy.h"
#include "libprof/read/pack-format.h"
#include "libprof/read/runs.h"
#include "libprof/read/snapshot.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

enum {
	LIVE_READS_MAX = 4,
	MAGIC_READ = 16,
};

const char *prof_default_folder(void)
{
	const char *folder = getenv("SOPROF_OUTPUT");

	return folder && folder[0] ? folder : "soprof.out";
}

static bool is_elf(const struct recording *file)
{
	return file->size >= SELFMAG && memcmp(file->bytes, ELFMAG, SELFMAG) == 0;
}

static bool starts_like(const char *path, bool (*test)(const struct recording *))
{
	struct recording start = { 0 };
	struct prof_error ignored;
	bool passes = file_read_start(path, MAGIC_READ, &start, &ignored) && test(&start);

	recording_free(&start);
	return passes;
}

/* A linker script such as libfoo.so is a way to name the library too. */
static bool is_named_like_library(const char *path)
{
	const char *suffix = strrchr(path_name(path), '.');

	return suffix && strcmp(suffix, ".so") == 0;
}

static bool is_recording(const struct recording *file)
{
	return recording_has_magic(file->bytes, file->size);
}

static bool is_profile(const struct recording *file)
{
	return is_recording(file) || pack_recognise(file->bytes, file->size) ||
	       legacy_recognise(file->bytes, file->size);
}

bool prof_is_profile(const char *operand)
{
	struct stat status;

	if (stat(operand, &status) != 0)
		return false;
	if (!S_ISREG(status.st_mode))
		return true;
	return is_named_like_library(operand) ? starts_like(operand, is_profile)
	                                      : !starts_like(operand, is_elf);
}

struct run_part walk_part(const struct walk *w, const struct recording *r)
{
	const struct prof_options *options = w->options;
	struct run_part part = w->packed;

	if (options->since) {
		part.window_unix_ns = options->since->unix_ns;
		part.before = r ? snapshot_find(options->since, r) : NULL;
	}
	if (options->range.set && !part.range.set) {
		part.range = options->range;
	} else if (options->range.set) {
		part.range.since_ns = u64_max(part.range.since_ns, options->range.since_ns);
		part.range.until_ns = u64_min(part.range.until_ns, options->range.until_ns);
	}
	return part;
}

bool walk_had_ended(const struct run_part *part, const struct recording *r)
{
	const struct recording *before = part->before;

	return before && (!before->bytes || (!before->running && !r->running && before->size == r->size &&
	                                     memcmp(before->bytes, r->bytes, r->size) == 0));
}

/* A live file is not read in one instant, so a record may refer to one that was unfinished a moment before.
 */
static bool read_process(const char *path, struct recording *r, struct prof_error *err)
{
	for (int attempt = 1;; attempt++) {
		if (!file_read_profile(path, r, err) || !recording_index(r, path, err))
			return false;

		bool changing = r->running ? r->dropped || r->damage : r->damage && attempt == 1;

		if (!changing || attempt == LIVE_READS_MAX)
			return true;
		recording_free(r);
	}
}

static bool walk_process(struct walk *w, const char *path)
{
	struct recording r = { 0 };
	struct stat status;
	bool done =
	        stat(path, &status) == 0 && !S_ISREG(status.st_mode)
	                ? prof_fail(w->err, path, "is not a regular file; move it out of the run's folder")
	                : read_process(path, &r, w->err);

	if (done) {
		jit_names_add(&r, path);
		w->processes++;
		w->process(w, path, &r);
	}
	recording_free(&r);
	return done;
}

/* Frees FILES. */
static bool walk_run(struct walk *w, const char *path, struct run_files *files)
{
	size_t earlier = w->processes;

	run_files_sort(files);
	if (w->run)
		w->run(w, path, files->first_start_ns);
	for (size_t i = 0; i < files->count; i++) {
		prof_progress(w->options, "Reading processes", i, files->count);
		if (!walk_process(w, files->at[i].path) && w->unreadable)
			w->unreadable(w, w->err->message);
	}
	run_files_free(files);
	return w->processes > earlier;
}

static bool walk_folder(struct walk *w, const char *path)
{
	struct run_files files = { 0 };
	uint64_t unix_ns;

	run_files_add_folder(&files, path);
	run_files_add_other_users(&files, path);
	if (files.count)
		return walk_run(w, path, &files);

	AUTO_FREE char *refusal = run_refusal(path, &unix_ns);

	if (refusal)
		return prof_fail(w->err, path, "nothing was recorded: %s", refusal);
	return prof_fail(w->err, path,
	                 "its profiles are empty: the program was killed as it started, or the disk "
	                 "was full; record a new run");
}

bool walk_file(struct walk *w, const char *path, struct recording *r)
{
	if (pack_recognise(r->bytes, r->size))
		return pack_walk(w, path, r->bytes, r->size);
	if (legacy_recognise(r->bytes, r->size))
		return w->legacy ? w->legacy(w, path, r->bytes, r->size)
		                 : prof_fail(w->err, path,
		                             "is a gmon or LD_PROFILE file, and this needs a run that "
		                             "soprof recorded");
	if (is_elf(r))
		return prof_fail(w->err, path,
		                 "is a library or program, not a profile; name one LIBRARY, then the "
		                 "profiles");
	if (!recording_index(r, path, w->err))
		return false;
	if (w->run)
		w->run(w, path, recording_header(r)->start_unix_ns);
	w->processes++;
	w->process(w, path, r);
	return true;
}

static bool walk_path(struct walk *w, const char *operand)
{
	AUTO_FREE char *path = prof_resolve_run(operand, w->err);
	struct recording r = { 0 };
	struct stat status;

	if (!path)
		return false;
	if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
		return walk_folder(w, path);

	bool done = file_read_profile(path, &r, w->err) && walk_file(w, path, &r);

	recording_free(&r);
	return done;
}

static bool in_one_folder(const char *a, const char *b)
{
	size_t length = (size_t)(path_name(a) - a);

	return (size_t)(path_name(b) - b) == length && strncmp(a, b, length) == 0;
}

bool walk_paths(struct walk *w, struct prof_strings paths)
{
	if (!paths.count)
		return walk_path(w, prof_default_folder());
	for (size_t i = 0; i < paths.count;) {
		const char *first = paths.at[i];
		struct run_files files = { 0 };

		/* Files of one folder that are named together are one run. */
		while (i < paths.count && in_one_folder(first, paths.at[i]) &&
		       starts_like(paths.at[i], is_recording))
			run_files_add(&files, paths.at[i++]);
		if (!(files.count ? walk_run(w, first, &files) : walk_path(w, paths.at[i++])))
			return false;
	}
	return true;
}
