"""The soprof command: its options, what it hands to the program, and what it says before and after the run."""

import os
import shutil
import signal
import struct
import unittest

import sample
import support
from support import LAUNCHER, run

EMPTY_MAIN = "int main(void) { return 7; }"


class Case(support.TestCase):
    def launch(self, *words, **options):
        return run([LAUNCHER, *words], cwd=self.tmp, **options)

    def variables(self, *flags, **options):
        lines = self.launch("-q", *flags, "env", "-0", **options).stdout.split("\0")
        return dict(line.split("=", 1) for line in lines if line)


class Options(Case):
    def test_each_flag_sets_its_variable(self):
        seen = self.variables("-l", "foo", "--libs=-bar", "--functions", "f*", "--scope=all", "--timing=off",
                              "--sample=0", "-o", "a b/c", "--run=nightly", env={"SOPROF_LIBS": "overridden"})
        self.assertEqual({name: value for name, value in seen.items() if name.startswith("SOPROF_")}, {
            "SOPROF_LIBS": "foo,-bar", "SOPROF_FUNCTIONS": "f*", "SOPROF_SCOPE": "all", "SOPROF_TIMING": "off",
            "SOPROF_SAMPLE": "0", "SOPROF_OUTPUT": str(self.tmp / "a b/c"), "SOPROF_RUN": "nightly"})

    def test_wrong_usage_runs_nothing(self):
        for words, hint in [(["--scope=most"], "bound|exported|all"), (["--timing=auto|every"], "auto|every|off"),
                            (["--sample=-1"], "whole number"), (["--libs="], "needs a value"),
                            (["--run=a/b"], "a/b"), (["--run=.."], ".."), (["--fast"], "--fast")]:
            with self.subTest(words):
                self.assertIn(hint, self.launch(*words, "touch", "ran", status=2).stderr)
                self.assertEqual(os.listdir(self.tmp), [])

    def test_a_program_is_required(self):
        self.assertIn("name a program", self.launch("-q", status=2).stderr)
        self.assertIn("a value must follow '-o'", self.launch("-o", status=2).stderr)

    def test_options_end_at_the_program(self):
        self.assertEqual(self.launch("-q", "printf", "%s,", "--help", "--", "-q").stdout, "--help,--,-q,")

    def test_man_page_has_every_option_of_help(self):
        page = (support.SOURCE / "tools/launcher/soprof.1").read_text().replace("\\-", "-")
        options = {word.split("=")[0] for word in self.launch("--help").stdout.split() if word.startswith("--")}
        self.assertIn("--functions", options)
        self.assertEqual([option for option in options if option.rstrip(".") not in page], [])

    def test_version(self):
        self.assertRegex(self.launch("--version").stdout, r"^soprof \d+\.\d+\.\d+\n$")
        with open("/dev/full", "w") as full:
            self.launch("--version", stdout=full, status=125)

    def test_other_auditors_stay_and_the_recorder_is_there_once(self):
        other = support.compile_library(self.tmp / "other.so", "unsigned la_version(unsigned v) { return v; }")
        self.assertEqual(self.variables(env={"LD_AUDIT": other})["LD_AUDIT"], f"{support.RECORDER}:{other}")
        self.assertEqual(self.variables(LAUNCHER, "-q")["LD_AUDIT"], str(support.RECORDER))


class Transparency(Case):
    def test_input_output_and_status(self):
        done = self.launch("-q", "sh", "-c", "cat; echo error >&2; exit 42", input="input\n", status=42)
        self.assertEqual((done.stdout, done.stderr), ("input\n", "error\n"))

    def test_the_program_gets_the_same_descriptors(self):
        script = 'exec 5</dev/null <&-; "$@" ls /proc/self/fd'
        self.assertEqual(run(["sh", "-c", script, "sh", LAUNCHER, "-q"], cwd=self.tmp).stdout,
                         run(["sh", "-c", script, "sh"]).stdout)

    def test_status_survives_a_closed_stderr(self):
        run(["sh", "-c", '"$0" sh -c "exit 3" 2>&-', LAUNCHER], cwd=self.tmp, status=3)

    def test_mask_and_dispositions_are_inherited(self):
        def arrange():
            signal.signal(signal.SIGCHLD, signal.SIG_IGN)
            signal.signal(signal.SIGHUP, signal.SIG_IGN)
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])

        show = ["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"]
        self.assertEqual(self.launch("-q", "--sample=0", *show, preexec_fn=arrange).stdout,
                         run(show, preexec_fn=arrange).stdout)

    def test_a_script_without_a_first_line_runs(self):
        (self.tmp / "script").write_text("exit 9\n")
        (self.tmp / "script").chmod(0o755)
        self.launch("-q", "./script", status=9)

    def test_programs_that_cannot_run(self):
        (self.tmp / "data").write_text("")
        (self.tmp / "orphan").write_text("#!/no/such/shell\n")
        shutil.copy("/bin/true", self.tmp / "local-program")
        (self.tmp / "orphan").chmod(0o755)
        for name, status, hint in [("no-such-program", 127, "not found"), ("./missing", 127, "No such file"),
                                   ("local-program", 127, "./local-program"), ("./data", 126, "Permission denied"),
                                   ("./orphan", 127, "interpreter")]:
            with self.subTest(name):
                self.assertIn(hint, self.launch(name, status=status).stderr)
        self.assertFalse((self.tmp / "soprof.out").exists())

    def test_a_mistake_gets_a_suggestion(self):
        (self.tmp / "report").mkdir()
        for words, status, meant in [(["report", "-p"], 127, "'soprof-report -p'"),
                                     (["record", "./app", "x"], 127, "'soprof ./app x'"),
                                     (["--scoep=all", "true"], 2, "--scope"), (["reprot"], 127, "'soprof-report'")]:
            self.assertIn(f"did you mean {meant}?", self.launch(*words, status=status).stderr)


class ProgramsThatCannotBeRecorded(Case):
    def assert_explained(self, program, cause, status=7):
        message = self.launch(program, status=status).stderr
        self.assertRegex(message.splitlines()[0], f"cannot be profiled: .*{cause}")

    def test_static(self):
        for flag in ("-static", "-static-pie"):
            with self.subTest(flag):
                run([*support.CC, flag, "-o", self.tmp / "app", "-xc", "-"], input=EMPTY_MAIN)
                self.assert_explained("./app", "statically")

    def test_the_report_gives_the_cause_and_not_an_older_run(self):
        self.launch("-q", "true")
        self.launch("-q", support.compile_program(self.tmp / "app", EMPTY_MAIN, "-static"), status=7)
        self.assertIn("statically linked", support.report(cwd=self.tmp, status=1).stderr)

    def test_script_with_a_static_interpreter(self):
        interpreter = support.compile_program(self.tmp / "shell", EMPTY_MAIN, "-static")
        (self.tmp / "script").write_text(f"#! {interpreter} -x\n")
        (self.tmp / "script").chmod(0o755)
        self.assert_explained("./script", f"interpreter {interpreter} is statically")

    def test_musl(self):
        support.need("musl-gcc")
        (self.tmp / "app.c").write_text(EMPTY_MAIN)
        run(["musl-gcc", "-o", "app", "app.c"], cwd=self.tmp)
        self.assert_explained("./app", "musl")

    def test_32_bit(self):
        header = b"\x7fELF\1\1\1".ljust(16, b"\0") + struct.pack("<HH", 2, 3)
        (self.tmp / "app").write_bytes(header.ljust(64, b"\0"))
        (self.tmp / "app").chmod(0o755)
        self.assert_explained("./app", "32-bit", status=None)

    def test_setuid(self):
        if os.geteuid() != 0 or os.statvfs(self.tmp).f_flag & os.ST_NOSUID:
            raise unittest.SkipTest("needs root, and a temporary folder that allows setuid")
        program = support.compile_program(self.tmp / "app", EMPTY_MAIN)
        program.chmod(0o4755)
        self.assertEqual(self.launch("-q", program, status=7).stderr, "", "its owner gains nothing")
        os.chown(program, 65534, -1)
        program.chmod(0o4755)
        self.assert_explained(program, "setuid")


class Recording(Case):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.app = sample.build(cls.shared)

    def test_summary_names_the_library_and_the_next_command(self):
        done = self.launch(self.app, 100)
        self.assertEqual(done.stdout, "done\n")
        self.assertIn("libfoo.so", done.stderr)
        self.assertIn("soprof-report", done.stderr)
        self.assertLess(len(done.stderr.splitlines()), 15)
        self.assertEqual(sample.calls(self.tmp / "soprof.out"), 100)

    def test_runs_stay_apart_unless_they_share_a_name(self):
        for calls in (1, 2):
            self.launch("-q", self.app, calls)
            self.assertEqual(sample.calls(self.tmp / "soprof.out"), calls)
        for calls in (10, 20):
            self.launch("-q", "--run=both", self.app, calls)
        self.assertEqual(sample.calls(self.tmp / "soprof.out/both"), 30)

    def test_descendants_in_other_folders_join(self):
        self.launch("-q", "sh", "-c", 'mkdir sub; "$0" 3; cd sub; "$0" 4', self.app)
        self.assertEqual(sample.calls(self.tmp / "soprof.out"), 7)
        self.assertEqual(os.listdir(self.tmp / "sub"), [])

    def test_the_report_names_the_fatal_signal(self):
        self.launch("-q", "sh", "-c", 'exec sh -c "kill -KILL \\$\\$"', status=-signal.SIGKILL)
        self.assertRegex(support.report("--list", cwd=self.tmp).stdout + support.report(cwd=self.tmp).stdout,
                         "SIGKILL|signal 9")

    def test_an_unwritable_folder_does_not_stop_the_program(self):
        (self.tmp / "file").write_text("")
        done = self.launch("-o", "file/profiles", self.app, 1)
        self.assertEqual(done.stdout, "done\n")
        self.assertIn("file/profiles", done.stderr)

    def test_ranks_share_a_run_and_one_of_them_speaks(self):
        def rank(step, number):
            job = {"SLURM_JOB_ID": 77, "SLURM_STEP_ID": step, "SLURM_PROCID": number, "SLURM_NTASKS": 3}
            return self.launch(self.app, 5, env=job).stderr

        self.assertEqual(["soprof-report" in rank(0, number) for number in range(3)], [True, False, False])
        self.assertEqual(sample.calls(self.tmp / "soprof.out"), 15)
        rank(1, 0)
        self.assertEqual(sample.calls(self.tmp / "soprof.out"), 5)
