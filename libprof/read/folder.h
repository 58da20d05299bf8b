/* libprof/read/folder.h: the files of a run, and the runs of an output folder. */
#ifndef LIBPROF_READ_FOLDER_H
#define LIBPROF_READ_FOLDER_H

#include "libprof/shared/format.h"
#include "libprof/util/error.h"

struct run_file {
	char *path;
	int32_t rank;
	uint32_t pid;
	uint64_t start_unix_ns; /* 0 if the file has no sound header */
};

/* All zeros is an empty list. */
struct run_files {
	struct run_file *at;
	size_t count;
	size_t empty; /* files that were passed over because they hold nothing yet */
	uint64_t first_start_ns, last_start_ns;
};

/* Adds PATH, whatever it holds. */
void run_files_add(struct run_files *files, const char *path);

/* Adds the *.soprof files in a folder. */
void run_files_add_folder(struct run_files *files, const char *path);

/* Adds those that processes of the run RUN put in a folder beside it, having changed their user. */
void run_files_add_other_users(struct run_files *files, const char *run);

/* By rank, then by start. */
void run_files_sort(struct run_files *files);

void run_files_free(struct run_files *files);

/* The sentence that the launcher left in RUN because it could not record, to free(); or NULL. */
char *run_refusal(const char *run, uint64_t *unix_ns);

/* The names in a folder but for the hidden ones, sorted. */
struct folder {
	struct dirent **entries;
	size_t count;
};

/* On failure errno is set and FOLDER is empty. */
bool folder_read(struct folder *folder, const char *path);
const char *folder_name(const struct folder *folder, size_t i);
void folder_free(struct folder *folder);

bool folder_is_profile_name(const char *name);

/* The length of the run's name in NAME, which may be that of another user's folder beside it. */
size_t folder_run_name_length(const char *name);

#endif
