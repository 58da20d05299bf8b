/* src/setup/folder.h: makes folders where other users can plant links. Results are 0 or -errno. */
#ifndef SRC_SETUP_FOLDER_H
#define SRC_SETUP_FOLDER_H

#include "src/base/text.h"

/* Makes the absolute PATH and the folders above it. It may exist, and may be a link unless a stranger could
 * have planted that. PATH is changed meanwhile. */
long folder_make_output(char *path);

/* Makes PATH, or checks that it is a real folder that no stranger has planted. PATH is changed meanwhile. */
long folder_make_or_join(char *path);

/* Sets PATH to this user's private folder under ROOT, and checks it. */
long folder_private(struct text *path, const char *root, bool create);

/* Whether the output of a process that records in PATH would travel over a network. */
bool folder_is_remote(const char *path);

/* Does not follow a link at the end of PATH. */
struct stat;
long folder_status(const char *path, struct stat *status);

/* Cuts PATH back to LENGTH. */
static inline void path_cut(struct text *path, size_t length)
{
	path->length = length;
	path->bytes[length] = '\0';
	path->cut = false;
}

#endif
