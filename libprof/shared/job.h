/* libprof/shared/job.h: the MPI or Slurm job that started a process, from its environment. Freestanding. */
#ifndef LIBPROF_SHARED_JOB_H
#define LIBPROF_SHARED_JOB_H

#include <stdbool.h>

enum {
	JOB_NAME_SIZE = 96
};

struct job {
	int rank; /* or SP_NO_RANK */
	/* The same for all ranks and fit for a folder's name; empty if no variable tells jobs apart. */
	char name[JOB_NAME_SIZE];
	/* Started by MPICH's Hydra, which has no such variable: any name above is that of an outer job. */
	bool from_hydra;
};

/* False if the process is no rank of a job. A batch script or an interactive shell is none: each command
 * in it is a run of its own. */
bool job_find(char *const *environment, struct job *job);

/* Names JOB after an MPI launcher's ID for it. */
void job_name_after(struct job *job, const char *id);

#endif
