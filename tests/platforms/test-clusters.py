"""Real MPI jobs on this one machine: all ranks make one run, and the report names the slow one."""

import os

import sample
import support
from support import run

RANKS = 4
SLOW_RANK = 2
CALLS = 50 * (RANKS - 1) + 400

PROGRAM = f"""
#include <mpi.h>
#include <signal.h>
void foo_work(void);
int main(int argc, char **argv)
{{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int calls = rank == {SLOW_RANK} ? 400 : 50; calls > 0; calls--)
        foo_work();
    MPI_Barrier(MPI_COMM_WORLD);
    if (argc > 1 && rank == {SLOW_RANK})
        raise(SIGKILL);
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}}
"""


class Job:
    """Cases for any MPI."""

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        support.need(cls.compiler, cls.mpirun[0])
        sample.build(cls.shared)
        (cls.shared / "job.c").write_text(PROGRAM)
        run([cls.compiler, "-O2", "-o", "job", "job.c", "-L.", "-lfoo", "-Wl,-rpath,$ORIGIN"], cwd=cls.shared)
        cls.job = cls.shared / "job"

    def launch(self, *command, **options):
        return run([*self.mpirun, "-np", RANKS, *command], cwd=self.tmp, **options)

    def runs(self):
        return [folder for folder in (self.tmp / "soprof.out").iterdir() if folder.is_dir()]

    def calls_of_rank(self, rank):
        return support.function(support.report_json(f"--rank={rank}", "libfoo.so", cwd=self.tmp), "foo_work")["calls"]

    def test_one_run_whose_report_names_the_slow_rank(self):
        done = self.launch(support.LAUNCHER, self.job)
        self.assertEqual(done.stderr.count("soprof-report"), 1)
        self.assertEqual([sample.calls(folder) for folder in self.runs()], [CALLS])
        self.assertEqual([self.calls_of_rank(rank) for rank in range(RANKS)], [50, 50, 400, 50])
        for library in ([], ["libfoo.so"]):
            text = support.report(*library, cwd=self.tmp).stdout
            with support.comparing_times():
                self.assertIn(f"The slowest is rank {SLOW_RANK}", text)

    def test_each_job_is_a_run_also_without_the_launcher(self):
        for _ in range(2):
            self.launch("env", f"LD_AUDIT={support.RECORDER}", self.job)
        self.assertEqual([sample.calls(folder) for folder in self.runs()], [CALLS, CALLS])

    def test_a_killed_job_that_recorded_locally_is_collected(self):
        stage = self.tmp / "local"
        stage.mkdir()
        env = {"SOPROF_STAGE": stage}
        done = self.launch("env", f"LD_AUDIT={support.RECORDER}", self.job, "die", env=env, status=None)
        self.assertNotEqual(done.returncode, 0)
        self.assertTrue(list(stage.rglob("*.soprof")))
        support.report("--collect", "soprof.out", cwd=self.tmp, env=env)
        self.assertEqual(list(stage.rglob("*.soprof")), [])
        self.assertEqual(sample.calls(self.tmp / "soprof.out"), CALLS)


class OpenMpi(Job, support.TestCase):
    compiler = "mpicc.openmpi"
    mpirun = ["mpirun.openmpi", "--oversubscribe", "--mca", "btl", "self,vader", "--mca", "pml", "ob1",
              "--mca", "oob_tcp_if_include", "lo", *(["--allow-run-as-root"] if os.geteuid() == 0 else [])]


class Mpich(Job, support.TestCase):
    compiler = "mpicc.mpich"
    mpirun = ["mpirun.mpich", "-launcher", "fork", "-hosts", "localhost", "-genv", "UCX_TLS", "self,sm"]
