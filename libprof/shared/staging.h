/* libprof/shared/staging.h: where a process records when its run's folder is on a network file system.
 * Freestanding.
 *
 * The place is ROOT/soprof-UID/INODE-RUN/. ROOT is the folder in SOPROF_STAGE, else one of STAGING_ROOTS.
 * soprof-UID is the user's own, with mode 0700. RUN is the name of the run's folder and INODE its inode
 * number in hexadecimal, which tells it from a run of that name elsewhere. File names are unique in the
 * run, so one that the run's folder already has is a copy. */
#ifndef LIBPROF_SHARED_STAGING_H
#define LIBPROF_SHARED_STAGING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define STAGING_VARIABLE "SOPROF_STAGE"
#define STAGING_ROOTS "/tmp", "/dev/shm"

/* Each writes a path into SIZE bytes, and returns its length; or 0 if it does not fit, or ROOT is NULL or not
 * absolute, as the settings "auto" and "off" are. The first stops at the user's folder. */
size_t staging_user_folder(char *path, size_t size, const char *root, uint32_t user);
size_t staging_place(char *path, size_t size, const char *root, uint32_t user, uint64_t inode,
                     const char *run);

/* Anyone may make a folder of the user's name in /tmp. MODE and OWNER are from lstat. */
bool staging_is_private(uint32_t mode, uint32_t owner, uint32_t user);

#endif
