"""The profile outlives a kill at any moment, and trouble with its folder never stops the program."""

import random
import subprocess
import sys
import time
import unittest

import support

COMMON = support.SOURCE / "tests/hazards/common"
THREADS = 3

# Runs a shell command between its first calls and those from 10,000 new call sites, in a child too.
DISTURBED = """
    #include <stdio.h>
    #include <stdlib.h>
    #include <sys/wait.h>
    #include <unistd.h>
    long work(long), call_widely(void);
    int main(int argc, char **argv)
    {
        int status = 0;
        for (long i = 0; i < 100; i++)
            work(i);
        unsetenv("LD_AUDIT");
        system(argv[1]);
        pid_t child = fork();
        call_widely();
        if (child == 0)
            return 0;
        wait(&status);
        puts(status ? "the child was harmed" : "ok");
    }
"""
DISTURBED_CALLS = 20100


class WithLibrary(support.TestCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        support.compile_library(cls.shared / "libwide.so", COMMON / "wide.c", '-DHERE=""', "-O0")


class Kills(WithLibrary):
    def test_200_kills_at_random_moments(self):
        plugin = support.compile_library(self.tmp / "libplugin.so", COMMON / "wide.c", '-DHERE=""', "-O0",
                                         "-Wl,-Bsymbolic")
        source = support.SOURCE / "tests/recorder/programs/count-until-killed.c"
        program = support.compile_program(self.shared / "program", source, "-lwide", "-ldl")
        chance, truth_file, with_calls = random.Random(1), self.tmp / "truth", 0
        for number in range(200):
            truth_file.write_bytes(bytes(8))
            output = self.tmp / f"out{number}"
            settings = {"LD_AUDIT": support.RECORDER, "SOPROF_OUTPUT": output}
            with subprocess.Popen([program, truth_file, plugin], env=support.environment(settings)) as process:
                while number % 2 and not any(truth_file.read_bytes()) and process.poll() is None:
                    time.sleep(0.001)  # half of the kills fall after start-up, however slow the machine
                time.sleep(10 ** chance.uniform(-4.5, -1.5))
                process.kill()
            self.assertEqual(process.returncode, -9)
            truth = int.from_bytes(truth_file.read_bytes(), sys.byteorder)
            with_calls += truth > THREADS
            with self.subTest(kill=number):
                self.check_remains(output, truth)
        self.assertGreater(with_calls, 90)

    def check_remains(self, output, truth):
        """Each thread may have been between its own count and soprof's."""
        if truth <= THREADS:
            report = support.report(output, status=None)
            if report.returncode != 0:
                self.assertEqual(report.returncode, 1)
                for path in output.glob("*/*.soprof"):
                    self.assertFalse(any(path.read_bytes()[:8]), f"{path} was begun, but is unreadable")
                    self.assertIn("killed as it started", report.stderr)
        else:
            calls = support.function(support.report_json("libwide.so", output), "work")["calls"]
            self.assertTrue(truth - THREADS <= calls <= truth, f"{calls} calls reported, {truth} begun")


class BadFolders(WithLibrary):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.program = support.compile_program(cls.shared / "disturbed", DISTURBED, "-lwide")

    def record_on_disk(self, mount_options, before=":", meanwhile=":"):
        """Records on a file system of its own, `disk`, and copies what is left there to `kept`."""
        unshare = ["unshare", "--mount", "--map-root-user"]
        (self.tmp / "disk").mkdir()
        if support.run([*unshare, "mount", "-t", "tmpfs", "none", "disk"], cwd=self.tmp, status=None).returncode:
            raise unittest.SkipTest("may not mount a file system in a namespace")
        script = (f'mount -t tmpfs -o {mount_options} none disk && {{ {before}; }} && '
                  'LD_AUDIT="$0" SOPROF_OUTPUT=disk/out "$@" && cp -a disk kept')
        done = support.run([*unshare, "sh", "-c", script, support.RECORDER, self.program, meanwhile], cwd=self.tmp)
        self.assertEqual(done.stdout, "ok\n")
        return done.stderr

    def assert_loss_is_admitted(self):
        profile = support.report_json("libwide.so", self.tmp / "kept/out")
        row = support.function(profile, "work")
        self.assertTrue(100 <= row["calls"] < DISTURBED_CALLS, row)
        self.assertEqual(row["counted"], "partial")
        self.assertTrue(profile["warnings"])

    def assert_one_line(self, errors, cause):
        self.assertRegex(errors, rf"(?i)\A.*soprof.*disk/out.*({cause}).*\n\Z")

    def test_enough_room(self):
        self.assertEqual(self.record_on_disk("size=32m"), "")
        row = support.function(support.report_json("libwide.so", self.tmp / "kept/out"), "work")
        self.assertEqual((row["calls"], row["counted"]), (DISTURBED_CALLS, "exact"))

    def test_a_disk_that_is_too_small(self):
        self.record_on_disk("size=256k")
        self.assert_loss_is_admitted()

    def test_a_disk_that_another_program_fills(self):
        self.record_on_disk("size=4m", meanwhile="cat /dev/zero >disk/filler 2>/dev/null")
        self.assert_loss_is_admitted()

    def test_a_disk_that_is_full_from_the_start(self):
        errors = self.record_on_disk("size=64k", before="cat /dev/zero >disk/filler 2>/dev/null || :")
        self.assert_one_line(errors, "space|full")

    def test_a_read_only_folder(self):
        self.assert_one_line(self.record_on_disk("ro"), "read-only")

    def test_a_deleted_folder(self):
        done = support.record([self.program, "rm -r out"], self.tmp / "out", cwd=self.tmp)
        self.assertEqual(done.stdout, "ok\n")
        self.assertLessEqual(len(done.stderr.splitlines()), 2, done.stderr)

    def test_a_moved_folder(self):
        done = support.record([self.program, "mkdir kept; mv out kept"], self.tmp / "out", cwd=self.tmp)
        self.assertEqual(done.stdout, "ok\n")
        self.assert_loss_is_admitted()


class Size(support.TestCase):
    PROGRAM = """
        #include <pthread.h>
        #include <stdlib.h>
        long work(long);
        static void *run(void *calls)
        {
            for (long i = 0; i < (long)calls; i++)
                work(i);
            return NULL;
        }
        int main(int argc, char **argv)
        {
            pthread_t thread;
            for (int i = atoi(argv[1]); i--;)
                if (pthread_create(&thread, NULL, run, (void *)atol(argv[2])) || pthread_join(thread, NULL))
                    return 1;
        }
    """

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        support.compile_library(cls.shared / "libwork.so", COMMON / "work.c", '-DHERE=""')
        cls.program = support.compile_program(cls.shared / "caller", cls.PROGRAM, "-lwork")

    def size(self, threads, calls):
        output = self.tmp / f"{threads}-{calls}"
        support.record([self.program, threads, calls], output)
        self.assertEqual(support.function(support.report_json(output), "work")["calls"], threads * calls)
        return sum(path.stat().st_blocks * 512 for path in output.rglob("*"))

    def test_size_does_not_follow_the_number_of_calls(self):
        self.assertLessEqual(self.size(1, 200_000_000), 2 * self.size(1, 20_000_000))

    def test_size_does_not_follow_the_number_of_threads_that_have_ended(self):
        self.assertLessEqual(self.size(20000, 3), 2 * self.size(2000, 3))


class Hooks(support.TestCase):
    def test_a_hook_that_cannot_be_installed_is_named(self):
        # Code in a writable segment is never patched.
        runtime = "int _Unwind_RaiseException(void) { return 0; }"
        support.compile_library(self.tmp / "libgcc_s.so.1", runtime, "-nostdlib", "-Wl,-N,-soname,libgcc_s.so.1")
        program = support.compile_program(self.tmp / "opener", """
            #include <dlfcn.h>
            int main(int argc, char **argv) { return !dlopen(argv[1], RTLD_NOW); }""", "-ldl")
        support.record([program, self.tmp / "libgcc_s.so.1"], self.tmp / "out")
        warnings = support.report_json(self.tmp / "out")["warnings"]
        self.assertRegex(str(warnings), "could not be hooked.*_Unwind_RaiseException")
