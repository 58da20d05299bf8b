"""The command line of soprof-report, its exit statuses, and where its output goes."""

import json
import os
import re
import resource
import stat
import unittest

import reading
import support

WRONG_USAGE = [
    (["--no-such-option"], "--no-such-option"), (["-Z"], "-Z"), (["--top"], "needs a value"),
    (["--top=-1"], "number"), (["--top=3x"], "number"), (["--format=xml"], "json"), (["--sort=size"], "cpu-self"),
    (["--min-percent=101"], "percentage"), (["--min-percent=nan"], "percentage"), (["--pid=1,,2"], "number"),
    (["--window=0"], "seconds"), (["--focus=/(/"], "regular expression"), (["--by=file"], "namespace"),
    (["--fail-above=10"], "--diff"), (["--diff", "."], "two profiles"), (["--list", "--pack"], "combined"),
    (["--watch", "--format=json"], "--window"), (["liba.so", "libb.so"], "both libraries"),
    (["--tree=1"], "no value"), (["--pack", "--pid=1"], "whole profiles"),
    (["--format=gmon", "liba.so", "-o", "/dev/null"], "-o FILE"),
    (["--sysroot=/no/such/folder"], "No such file"), (["--format=gmon", "-o", "x.gmon"], "LIBRARY"),
]


class Usage(support.TestCase):
    def test_wrong_usage_says_what_is_wrong(self):
        for arguments, expected in WRONG_USAGE:
            done = support.report(*arguments, status=2, cwd=self.tmp)
            self.assertIn(expected, done.stderr, arguments)
            self.assertEqual(done.stdout, "")

    def test_a_missing_profile_is_named(self):
        for arguments, expected in [([], "soprof.out"), (["libfoo.so", "gone"], "gone"), (["x.soprof"], "x.soprof"),
                                    (["./soprof.ot"], "soprof.ot: no such")]:
            self.assertIn(expected, support.report(*arguments, status=1, cwd=self.tmp).stderr)

    def test_help_and_version(self):
        self.assertRegex(support.report("--version").stdout, r"^soprof-report \d+\.\d+")
        text = support.report("--help").stdout
        self.assertEqual(support.report("-?").stdout, text)
        self.assertLessEqual(max(map(len, text.splitlines())), 80)

    def test_the_manual_has_every_option(self):
        manual = (support.SOURCE / "tools/report/soprof-report.1").read_text().replace("\\-", "-")
        options = set(re.findall(r"--[a-z][a-z-]+", support.report("--help").stdout))
        self.assertEqual(options, set(re.findall(r"--[a-z][a-z-]+", manual)))


class Output(support.TestCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.out = cls.shared / "out"
        support.record([reading.build_shapes(cls.shared)], cls.out)

    def test_the_default_folder_follows_the_recorders(self):
        self.assertIn("doze", support.report(env={"SOPROF_OUTPUT": self.out}).stdout)

    def test_as_in_sprof_the_profile_may_be_left_out(self):
        support.run([self.shared / "shapes"], env={"LD_PROFILE": "libshapes.so", "LD_PROFILE_OUTPUT": self.tmp})
        pairs = support.report(self.shared / "libshapes.so", "-c", cwd=self.tmp).stdout
        self.assertIn(["even", "odd", "15"], [line.split() for line in pairs.splitlines()])

    def test_a_file_gets_the_format_of_its_name_and_keeps_its_mode(self):
        path = self.tmp / "my report.json"
        path.touch(0o640)
        (self.tmp / "link.json").symlink_to(path)
        support.report(self.out, "-o", self.tmp / "link.json")
        self.assertEqual(json.loads(path.read_text())["schema"], 1)
        self.assertEqual(stat.S_IMODE(path.stat().st_mode), 0o640)

    def test_a_failure_leaves_the_old_file(self):
        def allow_only_small_files():
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

        path = self.tmp / "report"
        path.write_text("good")
        done = support.report(self.out, "-o", path, status=1, preexec_fn=allow_only_small_files)
        self.assertIn(str(path), done.stderr)
        support.report(self.out, "-o", path, "--callers=nobody", status=1)
        self.assertEqual((path.read_text(), list(self.tmp.iterdir())), ("good", [path]))

    def test_a_profile_is_not_replaced_by_its_report(self):
        (profile,) = self.out.glob("*/*.soprof")
        before = profile.read_bytes()
        self.assertIn("another name", support.report(profile, "-o", profile, status=2).stderr)
        self.assertEqual(profile.read_bytes(), before)

    def test_pairs_can_be_sorted(self):
        pairs = reading.section(support.report(self.out, "-c", "--sort=wall-total").stdout, "Call pairs")
        self.assertIn("doze", "".join(pairs[1:3]))

    def test_a_sum_says_that_one_run_was_not_sampled(self):
        support.record([self.shared / "shapes"], self.tmp, env={"SOPROF_SAMPLE": 0})
        self.assertIn("leave out 1 of the processes", " ".join(support.report_json(self.out, self.tmp)["warnings"]))

    def test_a_failed_write_is_an_error(self):
        self.assertIn("missing/report", support.report(self.out, "-o", self.tmp / "missing/report", status=1).stderr)
        with open("/dev/full", "w") as full:
            self.assertIn("No space left", support.report(self.out, stdout=full, status=1).stderr)

    def test_a_closed_pipe_is_not(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        self.assertEqual(support.report(self.out, stdout=writer).stderr, "")

    def test_any_locale_gives_the_same_figures(self):
        expected = support.report(self.out, env={"LC_ALL": "C"}).stdout
        for name in "C.UTF-8", "de_DE.UTF-8", "no-such-locale":
            self.assertEqual(support.report(self.out, env={"LC_ALL": name}).stdout, expected)


if __name__ == "__main__":
    unittest.main()
