#include "libprof/read/folder.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libprof/read/file.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

#define OTHER_USER_MARK "+uid"
#define REFUSAL_NAME "not-recorded.txt"

enum {
	HEADER_READ = 4096,
	REFUSAL_MAX = 700,
};

static int is_visible(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

static int compare_entries(const struct dirent **a, const struct dirent **b)
{
	return strcmp((*a)->d_name, (*b)->d_name);
}

bool folder_read(struct folder *folder, const char *path)
{
	int count = scandir(path, &folder->entries, is_visible, compare_entries);

	if (count < 0)
		*folder = (struct folder){ 0 };
	else
		folder->count = (size_t)count;
	return count >= 0;
}

const char *folder_name(const struct folder *folder, size_t i)
{
	return folder->entries[i]->d_name;
}

void folder_free(struct folder *folder)
{
	for (size_t i = 0; i < folder->count; i++)
		free(folder->entries[i]);
	free(folder->entries);
}

bool folder_is_profile_name(const char *name)
{
	const char *suffix = strrchr(name, '.');

	return suffix && strcmp(suffix, SP_SUFFIX) == 0;
}

size_t folder_run_name_length(const char *name)
{
	const char *mark = strrchr(name, OTHER_USER_MARK[0]);
	size_t mark_length = strlen(OTHER_USER_MARK);

	if (!mark || strncmp(mark, OTHER_USER_MARK, mark_length) != 0 || !mark[mark_length] ||
	    mark[mark_length + strspn(mark + mark_length, "0123456789")])
		return strlen(name);
	return (size_t)(mark - name);
}

static void add_file(struct run_files *files, const char *path, bool named)
{
	struct run_file file = { .rank = SP_NO_RANK };
	struct recording start = { 0 };
	struct prof_error ignored;
	bool was_read = file_read_start(path, HEADER_READ, &start, &ignored);
	/* A file is empty until its process has recorded anything. */
	bool passed_over = was_read && start.size == 0;

	if (was_read && recording_check_header(NULL, start.bytes, start.size, &ignored)) {
		const struct sp_header *h = recording_header(&start);

		file = (struct run_file){ .rank = h->rank, .pid = h->pid, .start_unix_ns = h->start_unix_ns };
		/* With LD_AUDIT exported, this very process is being recorded. */
		passed_over =
		        start.running && h->pid == (uint32_t)getpid() && h->parent_pid == (uint32_t)getppid();
	}
	files->empty += was_read && start.size == 0;
	recording_free(&start);
	if (passed_over && !named)
		return;
	file.path = prof_format("%s", path);
	*PROF_APPEND(files->at, files->count) = file;
	if (file.start_unix_ns && (!files->first_start_ns || file.start_unix_ns < files->first_start_ns))
		files->first_start_ns = file.start_unix_ns;
	files->last_start_ns = u64_max(files->last_start_ns, file.start_unix_ns);
}

void run_files_add(struct run_files *files, const char *path)
{
	add_file(files, path, true);
}

void run_files_add_folder(struct run_files *files, const char *path)
{
	struct folder folder;

	folder_read(&folder, path);
	for (size_t i = 0; i < folder.count; i++) {
		if (folder_is_profile_name(folder_name(&folder, i))) {
			AUTO_FREE char *file = path_join(path, folder_name(&folder, i));

			add_file(files, file, false);
		}
	}
	folder_free(&folder);
}

void run_files_add_other_users(struct run_files *files, const char *run)
{
	AUTO_FREE char *parent = realpath(run, NULL);
	char *slash = parent ? strrchr(parent, '/') : NULL;
	struct folder folder;

	if (!slash)
		return;
	*slash = '\0';

	const char *run_name = slash + 1;
	size_t length = strlen(run_name);

	folder_read(&folder, parent);
	for (size_t i = 0; i < folder.count; i++) {
		const char *name = folder_name(&folder, i);

		if (strncmp(name, run_name, length) == 0 && name[length] &&
		    folder_run_name_length(name) == length) {
			AUTO_FREE char *path = path_join(parent, name);

			run_files_add_folder(files, path);
		}
	}
	folder_free(&folder);
}

static int compare_files(const void *left, const void *right)
{
	const struct run_file *a = left, *b = right;

	if (a->rank != b->rank)
		return a->rank < b->rank ? -1 : 1;
	return u64_compare(a->start_unix_ns, b->start_unix_ns) ?: strcmp(a->path, b->path);
}

void run_files_sort(struct run_files *files)
{
	if (files->count)
		qsort(files->at, files->count, sizeof *files->at, compare_files);
}

void run_files_free(struct run_files *files)
{
	for (size_t i = 0; i < files->count; i++)
		free(files->at[i].path);
	free(files->at);
	*files = (struct run_files){ 0 };
}

char *run_refusal(const char *run, uint64_t *unix_ns)
{
	AUTO_FREE char *path = path_join(run, REFUSAL_NAME);
	struct recording text = { 0 };
	struct prof_error ignored;
	struct stat status;
	char *sentence = NULL;

	if (stat(path, &status) == 0 && file_read_start(path, REFUSAL_MAX, &text, &ignored)) {
		sentence = prof_format("%.*s", (int)text.size, (const char *)text.bytes);
		sentence[strcspn(sentence, "\n")] = '\0';
		*unix_ns = unix_ns_of(status.st_mtim);
	}
	recording_free(&text);
	return sentence;
}
