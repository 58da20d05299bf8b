/* Runs are named after their time or their job. */
#include "libprof/shared/format.h"
#include "libprof/shared/job.h"
#include "libprof/shared/run-name.h"
#include "tests/lib/unit.h"

#include <fnmatch.h>
#include <string.h>
#include <time.h>

#define STEP "SLURM_JOB_ID=71", "SLURM_PROCID=3", "SLURM_STEP_ID=2"
#define OPEN_MPI_5                                                                                           \
	"OMPI_COMM_WORLD_RANK=1", "OMPI_COMM_WORLD_SIZE=4", "PMIX_NAMESPACE=prterun-n1-7@1",                 \
	        "PMIX_SERVER_URI2=prterun-n1-7@0.0;tcp4://127.0.0.1:51139"
#define LONG "0123456789012345678901234567890123456789012345678901234567890123456789012345678901234567890"

static const struct job_case {
	const char *title;
	int rank;
	const char *name; /* a glob */
	char *environment[8];
} cases[] = {
	{ "no job", SP_NO_RANK, "", { "PMI_RANKS=1", "PATH=/bin" } },
	{ "Open MPI",
	  2,
	  "mpi-2914-????????",
	  { "OMPI_COMM_WORLD_RANK=2", "PMIX_NAMESPACE=2914",
	    "OMPI_MCA_orte_precondition_transports=ab-cd" } },
	{ "Open MPI under Slurm",
	  9,
	  "mpi-prterun-n1-77-1",
	  { STEP, "PMIX_RANK=9", "PMIX_NAMESPACE=prterun-n1-77@1" } },
	{ "Hydra", 0, "", { "PMI_RANK=0", "PMI_FD=5" } },
	{ "Hydra under Slurm with PMIx",
	  17,
	  "mpi-slurm.pmix.71.2",
	  { STEP, "PMIX_RANK=3", "PMIX_NAMESPACE=slurm.pmix.71.2", "PMI_RANK=17", "MPI_LOCALRANKID=1" } },
	{ "Intel MPI under Slurm with PMIx",
	  17,
	  "mpi-ab-cd",
	  { "PMIX_RANK=3", "PMIX_NAMESPACE=slurm.pmix.71.2", "PMI_RANK=17", "MPI_LOCALRANKID=1",
	    "I_MPI_HYDRA_UUID=ab-cd" } },
	{ "Open MPI 5 on one host",
	  1,
	  "mpi-prterun-n1-7-1-????????",
	  { OPEN_MPI_5, "OMPI_COMM_WORLD_LOCAL_SIZE=4" } },
	{ "Open MPI 5 on several", 1, "mpi-prterun-n1-7-1", { OPEN_MPI_5, "OMPI_COMM_WORLD_LOCAL_SIZE=2" } },
	{ "Flux under Slurm",
	  5,
	  "flux-2Tv9kZ",
	  { STEP, "FLUX_TASK_RANK=5", "FLUX_JOB_ID=\u01922Tv9kZ", "FLUX_JOB_SIZE=8" } },
	{ "a Flux job of one task",
	  SP_NO_RANK,
	  "",
	  { "FLUX_TASK_RANK=0", "FLUX_JOB_ID=f2Tv9kZ", "FLUX_JOB_SIZE=1" } },
	{ "a Slurm step", 3, "slurm-71.2", { STEP, "SLURM_STEP_NUM_TASKS=4", "ENVIRONMENT=BATCH" } },
	{ "a requeued job", 3, "slurm-71.2-restart1", { STEP, "SLURM_RESTART_COUNT=1" } },
	{ "a step of one task", SP_NO_RANK, "", { STEP, "SLURM_STEP_NUM_TASKS=1" } },
	{ "a batch script", SP_NO_RANK, "", { "SLURM_JOB_ID=71", "SLURM_PROCID=0", "ENVIRONMENT=BATCH" } },
	{ "salloc's shell",
	  SP_NO_RANK,
	  "",
	  { "SLURM_JOB_ID=71", "SLURM_PROCID=0", "SLURM_STEP_ID=4294967290" } },
	{ "a negative rank", SP_NO_RANK, "", { "PMI_RANK=-1" } },
	{ "a rank that is too large", SP_NO_RANK, "", { "PMI_RANK=4294967297" } },
	{ "an ID like a path", 1, "mpi-..-..-x", { "PMI_RANK=1", "PMI_JOBID=../../x" } },
	{ "a long ID", 1, "mpi-????????", { "PMI_RANK=1", "PMI_JOBID=" LONG } },
};

static void test_job(void **state)
{
	const struct job_case *c = *state;
	struct job job;

	assert_int_equal(job_find(c->environment, &job), c->rank != SP_NO_RANK);
	assert_int_equal(job.rank, c->rank);
	if (fnmatch(c->name, job.name, 0) != 0)
		fail_msg("'%s' is not '%s'", job.name, c->name);
	assert_int_equal(run_name_is_valid(job.name), c->name[0] != '\0');
}

static void test_made_up_names_agree_with_strftime(UNUSED_STATE)
{
	uint64_t seed = 7;

	for (size_t round = 0; round < 100000; round++) {
		time_t when = (uint32_t)random_next(&seed);
		char name[RUN_NAME_MADE_UP_SIZE], expected[RUN_NAME_MADE_UP_SIZE];

		strftime(expected, sizeof expected, "%Y%m%d-%H%M%S-0000abc", gmtime(&when));
		run_name_make_up(name, (uint32_t)when, 0xfc000abc);
		assert_string_equal(name, expected);
	}
}

static void test_given_names(UNUSED_STATE)
{
	char name[RUN_NAME_MAX + 2] = { 0 };

	assert_true(run_name_is_valid("night run 1.5"));
	assert_false(run_name_is_valid(".."));
	assert_false(run_name_is_valid("a/b"));
	assert_true(run_name_is_valid(memset(name, 'x', RUN_NAME_MAX)));
	assert_false(run_name_is_valid(memset(name, 'x', RUN_NAME_MAX + 1)));
}

int main(void)
{
	struct CMUnitTest tests[ARRAY_SIZE(cases) + 2] = {
		cmocka_unit_test(test_made_up_names_agree_with_strftime),
		cmocka_unit_test(test_given_names),
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		tests[i + 2] = ROW_TEST(cases[i].title, test_job, &cases[i]);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
