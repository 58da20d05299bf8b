"""A command and its descendants make one run, in one folder, whatever they do and whoever else is there."""

import os
import shutil
import signal
import subprocess
import sys
import unittest

import exit_files
import sample
import support

NOBODY = 65534
as_root = unittest.skipUnless(os.geteuid() == 0, "needs root, to act as a second user")


class RunCase(support.TestCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        support.need("gprof")
        cls.app = sample.build(cls.shared)
        cls.recorder = shutil.copy(support.RECORDER, cls.shared)
        cls.shared.chmod(0o755)

    def script(self, script, output="soprof.out", before=(), **env):
        """Runs SCRIPT in `tmp`, with the program as $0."""
        env.update(LD_AUDIT=self.recorder, SOPROF_OUTPUT=output)
        settings = [f"{name}={value}" for name, value in env.items()]
        return support.run([*before, "env", *settings, "sh", "-c", script, self.app], cwd=self.tmp)

    def runs(self):
        """The calls in each folder that holds a profile, by its path from `tmp`."""
        folders = {path.parent for path in self.tmp.rglob("*.soprof")}
        library = self.shared / "libfoo.so"
        return {str(folder.relative_to(self.tmp)): exit_files.calls(library, folder).get("foo_work", 0)
                for folder in folders}

    def assert_one_run(self, calls, under="soprof.out"):
        self.assertEqual([(os.path.dirname(name), count) for name, count in self.runs().items()], [(under, calls)])


class Descendants(RunCase):
    def test_pipes_sessions_and_orphans(self):
        # The orphan holds stdout, so the run is waited for.
        self.script("$0 1 | cat; setsid -w $0 2; (sleep 0.1; exec $0 4) & exec $0 8")
        self.assert_one_run(15)

    def test_other_directories(self):
        for name in ("start", "a", "b"):
            (self.tmp / name).mkdir()
        support.run(["env", f"LD_AUDIT={self.recorder}", "sh", "-c",
                     "(cd ../a && $0 1 && cd ../b && exec $0 2); env -C ../a $0 4; cd ../b; exec $0 8", self.app],
                    cwd=self.tmp / "start")
        self.assert_one_run(15, under="start/soprof.out")

    def test_a_change_of_directory_that_the_recorder_cannot_see(self):
        (self.tmp / "a/b").mkdir(parents=True)
        self.script("LD_AUDIT= env -C a/b LD_AUDIT=$LD_AUDIT $0 1; "
                    "exec env -u LD_AUDIT env -C a/b LD_AUDIT=$LD_AUDIT $0 2")
        self.assert_one_run(3)

    def test_a_child_may_choose_its_own_output(self):
        self.script("cd .; $0 1; SOPROF_OUTPUT=other $0 2")
        self.assertEqual({os.path.dirname(name): calls for name, calls in self.runs().items()},
                         {"soprof.out": 1, "other": 2})

    def test_the_environment_is_not_changed(self):
        names = {line.split("=")[0] for line in self.script("env").stdout.splitlines()}
        self.assertEqual({name for name in names if name.startswith(("SOPROF", "GLIBC"))}, {"SOPROF_OUTPUT"})

    def test_one_pid_many_programs(self):
        self.script("exec " + "env " * 20 + "$0 1")
        self.assertEqual(len(list(self.tmp.rglob("*.soprof"))), 22)


class SeparateCommands(RunCase):
    def test_each_is_a_run(self):
        for calls in (1, 2, 4):
            self.script(f"$0 {calls}", output="made/on/demand/")
        self.assertEqual(sorted(self.runs().values()), [1, 2, 4])

    def test_a_name_joins_them(self):
        for calls in (1, 2):
            self.script(f"$0 {calls}", SOPROF_RUN="night run")
        self.assertEqual(self.runs(), {"soprof.out/night run": 3})

    def test_a_job_joins_them(self):
        for step, rank, calls in ((0, 0, 1), (0, 1, 2), (1, 0, 4)):
            self.script(f"$0 {calls}", SLURM_JOB_ID=7, SLURM_STEP_ID=step, SLURM_PROCID=rank)
        self.assertEqual(self.runs(), {"soprof.out/slurm-7.0": 3, "soprof.out/slurm-7.1": 4})

    def test_equal_pids_in_two_containers(self):
        container = ["unshare", "--pid", "--fork"]
        if support.run([*container, "true"], status=None).returncode != 0:
            self.skipTest("needs pid namespaces")
        for name in ("", "", "both", "both"):
            self.script("exec $0 1", before=container, SOPROF_RUN=name)
        self.assertEqual(sorted(self.runs().values()), [1, 1, 2])


class Folders(RunCase):
    def assert_refused(self, done, cause):
        self.assertEqual(done.stdout, "done\ndone\n")
        self.assertRegex(done.stderr, f"^soprof: cannot write to /.*: {cause}; .*SOPROF_OUTPUT.*\n$")
        self.assertEqual(self.runs(), {})

    def test_a_file_in_the_way(self):
        (self.tmp / "file").touch()
        for output in ("file", "file/below"):
            self.assert_refused(self.script("$0 1; $0 1", output=output), "Not a directory")

    def test_a_path_that_is_too_long(self):
        self.assert_refused(self.script("$0 1; $0 1", output="x/" * 3000), "File name too long")

    def test_an_unwritable_folder(self):
        self.tmp.chmod(0o555)
        before = self.as_nobody() if os.geteuid() == 0 else ()
        self.assert_refused(self.script("$0 1; $0 1", before=before), "Permission denied")

    def test_a_link_in_place_of_the_run_is_not_followed(self):
        (self.tmp / "elsewhere").mkdir()
        (self.tmp / "named").symlink_to("elsewhere")
        self.assert_refused(self.script("$0 1; $0 1", output=".", SOPROF_RUN="named"), "It is a symbolic link")

    def test_the_users_own_link_to_an_output_folder_is_followed(self):
        (self.tmp / "elsewhere").mkdir()
        (self.tmp / "soprof.out").symlink_to("elsewhere")
        self.script("$0 1")
        self.assert_one_run(1, under="elsewhere")

    @as_root
    def test_a_strangers_link_in_a_shared_folder_is_not(self):
        self.tmp.chmod(0o1777)
        (self.tmp / "elsewhere").mkdir()
        (self.tmp / "soprof.out").symlink_to("elsewhere")
        os.lchown(self.tmp / "soprof.out", NOBODY, NOBODY)
        self.assert_refused(self.script("$0 1; $0 1"), "It is a symbolic link")

    @as_root
    def test_a_child_that_drops_its_uid_records_beside_the_run(self):
        self.tmp.chmod(0o777)
        done = self.script(f"$0 1; {' '.join(self.as_nobody())} $0 2", output=self.tmp, SOPROF_RUN="job")
        self.assertEqual((self.runs(), done.stderr), ({"job": 1, f"job+uid{NOBODY}": 2}, ""))

    @staticmethod
    def as_nobody():
        support.need("setpriv")
        return ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]


class Staging(RunCase):
    def setUp(self):
        super().setUp()
        self.local = self.tmp / "local"
        self.local.mkdir()

    def test_all_files_arrive_and_nothing_stays(self):
        self.script("$0 1; env $0 2; exec $0 4", SOPROF_STAGE=self.local)
        self.assert_one_run(7)
        self.assertEqual([path.name for path in self.local.rglob("*")], [f"soprof-{os.geteuid()}"])
        self.assertGreaterEqual(len(list(self.tmp.rglob("*.soprof"))), 5)

    def test_a_running_process_stays_local_and_a_killed_one_is_taken_along(self):
        env = {"LD_AUDIT": self.recorder, "SOPROF_STAGE": self.local, "SOPROF_RUN": "job"}
        with subprocess.Popen([self.app, "1", "wait"], env=support.environment(env), cwd=self.tmp,
                              stdout=subprocess.PIPE) as waiting:
            try:
                waiting.stdout.readline()
                support.run([self.app, 1], env=env, cwd=self.tmp)
                self.assertEqual(len(list(self.local.rglob(f"*-{waiting.pid}-*.soprof"))), 1)
            finally:
                waiting.send_signal(signal.SIGKILL)
        support.run([self.app, 1], env=env, cwd=self.tmp)
        self.assertEqual(len(list(self.tmp.glob("soprof.out/job/*.soprof"))), 3)

    def test_a_failed_copy_keeps_the_profile(self):
        done = support.run([sys.executable, "-c", "import os; os.rmdir('soprof.out/job')"], cwd=self.tmp,
                           env={"LD_AUDIT": self.recorder, "SOPROF_STAGE": self.local, "SOPROF_RUN": "job"})
        self.assertIn("soprof: cannot copy", done.stderr)
        self.assertEqual(len(list(self.local.rglob("*.soprof"))), 1)


class SharedPlan(RunCase):
    """Later processes take the places of libc's probes from a file that an earlier one has left."""

    def sleeps_after(self, change):
        self.script(f"set -e; /bin/true; cache=$(echo soprof.out/*/.cache-*); test -s $cache; {change}; sleep 0.05; :")
        self.assertEqual(list(self.tmp.rglob(".cache-*")), [])
        waits = support.report_json("--waiting", self.tmp / "soprof.out")["waits"]
        return sum(wait["count"] for wait in waits if wait["kind"] == "sleep")

    def test_it_serves_and_is_removed_at_the_end(self):
        self.assertEqual(self.sleeps_after(":"), 1)

    def test_one_that_is_cut_short_is_not_used(self):
        self.assertEqual(self.sleeps_after("truncate -s 48 $cache"), 1)

    def test_one_that_is_damaged_is_not_used(self):
        self.assertEqual(self.sleeps_after("dd if=/dev/zero of=$cache bs=40 seek=9 count=99 conv=notrunc"), 1)
