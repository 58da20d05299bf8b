/* libprof/shared/staging.h: where a process records when its run's folder is on a network file system.
 *
 * The place is ROOT/soprof-UID/INODE-RUN/. ROOT is the folder in SOPROF_STAGE, else one of STAGING_ROOTS.
 * soprof-UID is the user's own, with mode 0700. RUN is the name of the run's folder and INODE its inode
 * number in hexadecimal, which tells it from a run of that name elsewhere. File names are unique in the
 * run, so one that the run's folder already has is a copy. */
#ifndef LIBPROF_SHARED_STAGING_H
#define LIBPROF_SHARED_STAGING_H

#define STAGING_VARIABLE "SOPROF_STAGE"
#define STAGING_ROOTS "/tmp", "/dev/shm"
#define STAGING_USER_PREFIX "soprof-"

#endif
