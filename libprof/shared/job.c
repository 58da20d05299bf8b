#include "libprof/shared/job.h"

#include "libprof/shared/format.h"
#include "libprof/shared/hash.h"

#include <stddef.h>

enum variable {
	/* Ranks, best first: under Slurm, an MPI launcher's ranks inherit the number of its helper. */
	OMPI_RANK,
	PMIX_RANK,
	PMI_RANK,
	PMI_ID,
	PALS_RANK,
	SLURM_RANK,
	/* IDs that MPI launchers give their jobs, best first. */
	PMIX_NAMESPACE,
	OMPI_JOB,
	PMI_JOB,
	PMI_STORE,
	INTEL_JOB,
	PALS_JOB,
	/* The rest. */
	OMPI_KEY,
	OMPI_SIZE,
	OMPI_LOCAL_SIZE,
	PMIX_SERVER,
	HYDRA_LOCAL_RANK,
	FLUX_RANK,
	FLUX_JOB,
	FLUX_SIZE,
	SLURM_JOB,
	SLURM_STEP,
	SLURM_STEP_TASKS,
	SLURM_RESTARTS,
	SLURM_BATCH,
	VARIABLES,
};

/* Slurm numbers its interactive, batch and external steps from here up. */
#define FIRST_SPECIAL_STEP 0xfffffff0

static const char variable_names[VARIABLES][40] = {
	[OMPI_RANK] = "OMPI_COMM_WORLD_RANK=",
	[PMIX_RANK] = "PMIX_RANK=",
	[PMI_RANK] = "PMI_RANK=",
	[PMI_ID] = "PMI_ID=",
	[PALS_RANK] = "PALS_RANKID=",
	[SLURM_RANK] = "SLURM_PROCID=",
	[PMIX_NAMESPACE] = "PMIX_NAMESPACE=",
	[OMPI_JOB] = "OMPI_MCA_ess_base_jobid=",
	[PMI_JOB] = "PMI_JOBID=",
	[PMI_STORE] = "PMI_KVSNAME=",
	[INTEL_JOB] = "I_MPI_HYDRA_UUID=",
	[PALS_JOB] = "PALS_APID=",
	[OMPI_KEY] = "OMPI_MCA_orte_precondition_transports=",
	[OMPI_SIZE] = "OMPI_COMM_WORLD_SIZE=",
	[OMPI_LOCAL_SIZE] = "OMPI_COMM_WORLD_LOCAL_SIZE=",
	[PMIX_SERVER] = "PMIX_SERVER_URI2=",
	[HYDRA_LOCAL_RANK] = "MPI_LOCALRANKID=",
	[FLUX_RANK] = "FLUX_TASK_RANK=",
	[FLUX_JOB] = "FLUX_JOB_ID=",
	[FLUX_SIZE] = "FLUX_JOB_SIZE=",
	[SLURM_JOB] = "SLURM_JOB_ID=",
	[SLURM_STEP] = "SLURM_STEP_ID=",
	[SLURM_STEP_TASKS] = "SLURM_STEP_NUM_TASKS=",
	[SLURM_RESTARTS] = "SLURM_RESTART_COUNT=",
	[SLURM_BATCH] = "ENVIRONMENT=BATCH",
};

/* What follows PREFIX in TEXT, or NULL. */
static const char *after(const char *text, const char *prefix)
{
	for (; *prefix; prefix++, text++)
		if (*text != *prefix)
			return NULL;
	return text;
}

/* -1 unless TEXT is a decimal number of up to ten digits. */
static int64_t number(const char *text)
{
	int64_t value = 0;
	size_t digits = 0;

	for (; text && text[digits] >= '0' && text[digits] <= '9' && digits < 10; digits++)
		value = value * 10 + (text[digits] - '0');
	return digits && !text[digits] ? value : -1;
}

static const char *first_set(const char *const *values, enum variable first, enum variable last)
{
	for (unsigned i = first; i <= last; i++)
		if (values[i] && *values[i])
			return values[i];
	return NULL;
}

static size_t length_of(const char *text)
{
	size_t length = 0;

	while (text[length])
		length++;
	return length;
}

static void add_to_name(struct job *job, const char *text)
{
	size_t length = length_of(job->name);

	for (; *text && length < JOB_NAME_SIZE - 1; text++) {
		bool is_letter = (*text | 0x20) >= 'a' && (*text | 0x20) <= 'z';
		bool is_plain = is_letter || (*text >= '0' && *text <= '9') || *text == '.';

		job->name[length++] = is_plain ? *text : '-';
	}
	job->name[length] = '\0';
}

static void add_hash_to_name(struct job *job, const char *text)
{
	uint32_t hash = hash_text(text, length_of(text));
	char digits[] = "-00000000";

	for (size_t i = sizeof digits - 2; hash; i--, hash /= 16)
		digits[i] = "0123456789abcdef"[hash % 16];
	add_to_name(job, digits);
}

void job_name_after(struct job *job, const char *id)
{
	job->name[0] = '\0';
	add_to_name(job, "mpi");
	if (length_of(id) > JOB_NAME_SIZE - sizeof "mpi--00000000") {
		add_hash_to_name(job, id);
		return;
	}
	add_to_name(job, "-");
	add_to_name(job, id);
}

static bool is_parallel_step(const char *const *values)
{
	if (!values[SLURM_JOB])
		return false;
	if (!values[SLURM_STEP])
		return values[SLURM_RANK] && !values[SLURM_BATCH];
	return number(values[SLURM_STEP]) >= 0 && number(values[SLURM_STEP]) < FIRST_SPECIAL_STEP &&
	       number(values[SLURM_STEP_TASKS]) != 1;
}

static void name_after_step(struct job *job, const char *const *values)
{
	add_to_name(job, "slurm-");
	add_to_name(job, values[SLURM_JOB]);
	if (values[SLURM_STEP]) {
		add_to_name(job, ".");
		add_to_name(job, values[SLURM_STEP]);
	}
	if (values[SLURM_RESTARTS]) {
		add_to_name(job, "-restart");
		add_to_name(job, values[SLURM_RESTARTS]);
	}
}

/* Job IDs of Open MPI 4 have 16 bits, and those of 5 are a host name and a pid, which repeat in containers.
 * 4 has a random key. In 5 only the server's port differs, and it is the same for all ranks only on one host.
 */
static const char *open_mpi_salt(const char *const *values)
{
	bool one_host = values[OMPI_SIZE] && number(values[OMPI_SIZE]) == number(values[OMPI_LOCAL_SIZE]);

	return values[OMPI_KEY] ? values[OMPI_KEY] : one_host ? values[PMIX_SERVER] : NULL;
}

bool job_find(char *const *environment, struct job *job)
{
	const char *values[VARIABLES] = { 0 };

	for (; *environment; environment++)
		for (size_t i = 0; i < VARIABLES; i++)
			if (**environment == variable_names[i][0] && !values[i])
				values[i] = after(*environment, variable_names[i]);

	bool in_step = is_parallel_step(values);
	bool from_hydra =
	        !values[OMPI_RANK] && values[HYDRA_LOCAL_RANK] && first_set(values, PMI_RANK, PMI_ID);
	bool from_flux = !values[OMPI_RANK] && !from_hydra && values[FLUX_RANK] && values[FLUX_JOB] &&
	                 number(values[FLUX_SIZE]) != 1;
	int64_t rank = number(from_flux ? values[FLUX_RANK]
	                                : first_set(values, from_hydra ? PMI_RANK : OMPI_RANK,
	                                            in_step ? SLURM_RANK : PALS_RANK));
	const char *id = first_set(values, PMIX_NAMESPACE, PALS_JOB);

	job->rank = rank >= 0 && rank <= INT32_MAX ? (int)rank : SP_NO_RANK;
	job->name[0] = '\0';
	job->from_hydra = from_hydra && !values[INTEL_JOB];
	if (job->rank == SP_NO_RANK)
		return false;
	if (from_flux) {
		add_to_name(job, "flux-");
		/* Its IDs begin with a hooked f, or in ASCII with a plain one. */
		add_to_name(job, after(values[FLUX_JOB], "\u0192") ?: values[FLUX_JOB]);
	} else if (from_hydra && values[INTEL_JOB]) {
		job_name_after(job, values[INTEL_JOB]);
	} else if (id) {
		job_name_after(job, id);
		if (open_mpi_salt(values))
			add_hash_to_name(job, open_mpi_salt(values));
	} else if (in_step) {
		name_after_step(job, values);
	}
	return true;
}
