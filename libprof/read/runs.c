#include "libprof/read/runs.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libprof/read/file.h"
#include "libprof/read/folder.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

#define HOW_TO_RECORD "record one with `soprof ./app` or `LD_AUDIT=libsoprof.so ./app`"
#define CLOCK_SLACK_NS (2 * NS_PER_SECOND) /* between a file system's times and a process's */

enum {
	START_READ = 16 << 10, /* holds the header and the command */
};

/* A folder that may be a run. */
struct candidate {
	char *path;
	uint64_t changed_ns;
};

struct candidates {
	struct candidate *at;
	size_t count;
};

static int compare_latest_first(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return u64_compare(b->changed_ns, a->changed_ns) ?: strcmp(b->path, a->path);
}

static bool is_part_of_another(const char *path)
{
	AUTO_FREE char *run = prof_format("%.*s", (int)folder_run_name_length(path), path);

	return strcmp(run, path) != 0 && access(run, F_OK) == 0;
}

static bool find_candidates(const char *path, struct candidates *found, struct prof_error *err)
{
	struct folder folder;

	if (!folder_read(&folder, path))
		return errno == ENOENT ? prof_fail(err, path,
		                                   "does not exist, so there is no profile; " HOW_TO_RECORD)
		                       : prof_fail(err, path,
		                                   "cannot be listed: %s; name an output folder that you "
		                                   "may read",
		                                   strerror(errno));
	for (size_t i = 0; i < folder.count; i++) {
		char *child = path_join(path, folder_name(&folder, i));
		struct stat status;

		if (stat(child, &status) == 0 && S_ISDIR(status.st_mode) && !is_part_of_another(child))
			*PROF_APPEND(found->at, found->count) =
			        (struct candidate){ child, unix_ns_of(status.st_mtim) };
		else
			free(child);
	}
	folder_free(&folder);
	if (found->count)
		qsort(found->at, found->count, sizeof *found->at, compare_latest_first);
	return true;
}

static void free_candidates(struct candidates *candidates)
{
	for (size_t i = 0; i < candidates->count; i++)
		free(candidates->at[i].path);
	free(candidates->at);
}

/* When the last process of the run at PATH started, or 0 if it is no run. */
static uint64_t last_start_of(const char *path, uint64_t changed_ns)
{
	struct run_files files = { 0 };
	uint64_t start_ns = 0;

	run_files_add_folder(&files, path);
	if (files.count || files.empty)
		start_ns = files.last_start_ns ? files.last_start_ns : u64_max(changed_ns, 1);
	else
		free(run_refusal(path, &start_ns));
	run_files_free(&files);
	return start_ns;
}

static bool is_run(const char *path)
{
	struct folder folder;
	uint64_t unix_ns;
	AUTO_FREE char *refusal = run_refusal(path, &unix_ns);
	bool found = refusal != NULL;

	folder_read(&folder, path);
	for (size_t i = 0; !found && i < folder.count; i++)
		found = folder_is_profile_name(folder_name(&folder, i));
	folder_free(&folder);
	return found;
}

static bool fail_for_no_run(const char *path, const struct candidates *candidates, struct prof_error *err)
{
	if (candidates->at && access(candidates->at[0].path, R_OK | X_OK) != 0)
		return prof_fail(err, candidates->at[0].path,
		                 "cannot be read: %s; report as the user who recorded it", strerror(errno));
	return prof_fail(err, path,
	                 "holds no profile; " HOW_TO_RECORD ", or use --collect if a job on a network "
	                 "file system was killed");
}

/* No process starts after its folder's last change, so old runs need not be opened. */
static const struct candidate *newest_of(const struct candidates *candidates)
{
	const struct candidate *newest = NULL;
	uint64_t newest_ns = 0;

	for (size_t i = 0; i < candidates->count; i++) {
		const struct candidate *candidate = &candidates->at[i];

		if (u64_sum(candidate->changed_ns, CLOCK_SLACK_NS) < newest_ns)
			break;

		uint64_t start_ns = last_start_of(candidate->path, candidate->changed_ns);

		if (start_ns > newest_ns) {
			newest_ns = start_ns;
			newest = candidate;
		}
	}
	return newest;
}

char *prof_resolve_run(const char *path, struct prof_error *err)
{
	struct candidates candidates = { 0 };
	struct stat status;
	char *run = NULL;

	if (stat(path, &status) == 0 && (!S_ISDIR(status.st_mode) || is_run(path)))
		return prof_format("%s", path);
	if (!find_candidates(path, &candidates, err))
		return NULL;

	const struct candidate *newest = newest_of(&candidates);

	if (newest)
		run = prof_format("%s", newest->path);
	else
		fail_for_no_run(path, &candidates, err);
	free_candidates(&candidates);
	return run;
}

static void describe_process(struct prof_run *run, const struct run_file *file)
{
	struct recording start = { 0 };
	struct prof_error ignored;
	struct stat status;

	run->processes++;
	if (stat(file->path, &status) == 0)
		u64_add(&run->bytes, u64_product((uint64_t)status.st_blocks, S_BLKSIZE));
	if (file_read_start(file->path, START_READ, &start, &ignored) &&
	    recording_index(&start, NULL, &ignored)) {
		const struct sp_header *h = recording_header(&start);
		uint64_t end_ns = u64_sum(h->start_unix_ns, start.seen_ns);

		run->running += start.running;
		run->elapsed_ns = u64_max(run->elapsed_ns, u64_sub(end_ns, run->start_unix_ns));
		u64_add(&run->cpu_ns, u64_sum(h->user_ns, h->system_ns));
		if (!run->command && h->start_unix_ns == run->start_unix_ns) {
			run->command = prof_format("%s", recording_text(&start, SP_TEXT_COMMAND));
			recording_ending(&start, run->ending, sizeof run->ending);
		}
	}
	recording_free(&start);
}

static void list_run(struct prof_runs *runs, const char *path, bool look_beside)
{
	struct run_files files = { 0 };
	struct prof_run run = { .ending = "cannot be read" };

	run_files_add_folder(&files, path);
	if (look_beside)
		run_files_add_other_users(&files, path);
	run_files_sort(&files);
	run.start_unix_ns = files.first_start_ns;
	for (size_t i = 0; i < files.count; i++) {
		run.ranks += files.at[i].rank != (i ? files.at[i - 1].rank : SP_NO_RANK);
		describe_process(&run, &files.at[i]);
	}
	run_files_free(&files);
	if (!run.processes) {
		run.command = run_refusal(path, &run.start_unix_ns);
		if (!run.command)
			return;
		snprintf(run.ending, sizeof run.ending, "not recorded");
	}
	run.path = prof_format("%s", path);
	run.command = run.command ? run.command : prof_alloc(1, 1);
	*PROF_APPEND(runs->at, runs->count) = run;
}

static int compare_runs(const void *left, const void *right)
{
	const struct prof_run *a = left, *b = right;

	return u64_compare(a->start_unix_ns, b->start_unix_ns) ?: strcmp(a->path, b->path);
}

static bool has_folders_of_other_users(const char *path)
{
	struct folder folder;
	bool found = false;

	folder_read(&folder, path);
	for (size_t i = 0; i < folder.count; i++)
		found |= folder_name(&folder, i)[folder_run_name_length(folder_name(&folder, i))] != '\0';
	folder_free(&folder);
	return found;
}

bool prof_list_runs(const char *folder, struct prof_runs *runs, struct prof_error *err)
{
	struct candidates candidates = { 0 };

	*runs = (struct prof_runs){ 0 };
	if (is_run(folder))
		list_run(runs, folder, true);
	else if (!find_candidates(folder, &candidates, err))
		return false;

	bool look_beside = candidates.count && has_folders_of_other_users(folder);

	for (size_t i = 0; i < candidates.count; i++)
		list_run(runs, candidates.at[i].path, look_beside);
	if (runs->count)
		qsort(runs->at, runs->count, sizeof *runs->at, compare_runs);
	else
		fail_for_no_run(folder, &candidates, err);
	free_candidates(&candidates);
	return runs->count != 0;
}

void prof_runs_free(struct prof_runs *runs)
{
	for (size_t i = 0; i < runs->count; i++) {
		free(runs->at[i].path);
		free(runs->at[i].command);
	}
	free(runs->at);
	*runs = (struct prof_runs){ 0 };
}
