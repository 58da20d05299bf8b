/* src/setup/hydra.h: MPICH's launcher, Hydra, gives its ranks no variable that names the job. */
#ifndef SRC_SETUP_HYDRA_H
#define SRC_SETUP_HYDRA_H

#include "libprof/shared/job.h"

/* Names JOB after the address of its mpiexec, if Hydra started this process or an ancestor. */
void hydra_name_job(struct job *job);

#endif
