/* src/measure/waits/files.h: knows which file each descriptor stands for. The kernel is asked at a
 * descriptor's first read or write, so it does not matter how the program came by it. Takes no lock. */
#ifndef SRC_MEASURE_WAITS_FILES_H
#define SRC_MEASURE_WAITS_FILES_H

#include "libprof/shared/format.h"
#include "src/base/trie.h"

#include <linux/limits.h>
#include <stdbool.h>

struct file {
	struct trie node;
	sp_ref ref;
};

bool files_start(void);

/* NULL if the kernel has to be asked. */
struct file *file_known_for(int fd);

/* Asks it, with ROOM for the answer. NULL if memory is short. */
struct file *file_find(int fd, char room[static PATH_MAX]);

/* These descriptors may stand for something else now. */
void files_forget(unsigned first, unsigned last);

/* FD is a new connection to a socket that the program listens on. */
void files_note_accepted(int fd);

#endif
