"""--since and --until, and --window in a pack. The program computes, rests, and computes again, for 300 ms each."""

import csv
import gzip
import io
import json
import re
import subprocess
import time
import unittest

import noted
import support
from noted import MS, Stretch, figure

PHASES = "early_work", "rest", "late_work"


class Ranges(support.TestCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.program = noted.build(cls.shared)
        cls.finished = noted.Run(cls.program, cls.shared / "finished")
        # From the middle of the rest on.
        cls.later = Stretch(cls.finished["rest"].start + 150 * MS, cls.finished["late_work"].end)

    def assert_phases(self, run, profile):
        for phase in PHASES:
            part = support.report_json(*run[phase].options, profile)
            self.assertEqual((part["run"]["since_ns"], part["run"]["start_unix_ns"]),
                             (run[phase].start, run.whole["run"]["start_unix_ns"] + run[phase].start))
            for name in PHASES:
                field = "blocked_total_ns" if name == "rest" else "cpu_total_ns"
                self.assert_time(figure(part, name, field), 300 * MS * (name == phase), 25 * MS, f"{name} in {phase}")

    def test_a_finished_run(self):
        self.assert_phases(self.finished, self.finished.folder)

    def test_a_killed_run(self):
        killed = noted.Run(self.program, self.tmp, "killed")
        self.assertIsNone(killed.whole["processes"][0]["exit_status"])
        self.assert_phases(killed, self.tmp)

    def test_a_packed_run(self):
        support.report(f"--pack={self.tmp}/pack", self.finished.folder)
        self.assert_phases(self.finished, self.tmp / "pack")
        self.assertEqual(support.report_json("--slowest", self.tmp / "pack")["slowest"],
                         self.finished.json("--slowest")["slowest"])

    def test_a_packed_range_opens_as_that_range(self):
        support.report(f"--pack={self.tmp}/pack", *self.later.options, self.finished.folder)
        self.assertEqual(support.report_json(self.tmp / "pack")["functions"],
                         self.finished.json(*self.later.options)["functions"])

    def test_a_child_counts_from_the_start_of_the_run(self):
        run = noted.Run(self.program, self.tmp, "fork")
        part = run.json(*run["rest"].options)
        self.assert_time(figure(part, "rest", "blocked_total_ns"), 20 * MS, 5 * MS)
        self.assertEqual(figure(part, "early_work", "cpu_total_ns"), 0)
        self.assertEqual(len(run.json("--until=20ms")["processes"]), 1)

    def test_parts_add_up_to_the_whole(self):
        cuts = [0, 111 * MS, 333 * MS, 555 * MS, 777 * MS, 10**12]
        parts = [self.finished.json(*Stretch(*ends).options) for ends in zip(cuts, cuts[1:])]
        for name in PHASES:
            for field in "cpu_total_ns", "blocked_total_ns":
                self.assert_time(sum(figure(part, name, field) for part in parts),
                                 figure(self.finished.whole, name, field), 16 * MS, f"{field} of {name}")

    def test_a_wait_is_cut_and_keeps_its_stack(self):
        start = self.finished["rest"].start
        wait, = self.finished.json("--waiting", *Stretch(start + 50 * MS, start + 150 * MS).options)["waits"]
        self.assertEqual((wait["kind"], wait["count"]), ("sleep", 1))
        self.assertRegex(" ".join(wait["stack"]), "usleep rest main ")
        self.assert_time(wait["blocked_ns"], 100 * MS, 5 * MS)

    def test_what_is_not_known_is_null(self):
        part = self.finished.json("--io", *self.later.options)
        row = support.function(part, "late_work")
        self.assertEqual((row["counted"], row["reason"]), ("none", "calls are counted only for the whole run"))
        for field in "calls", "timed_calls", "wall_total_ns", "wall_self_ns", "median_ns", "longest_ns":
            self.assertIsNone(row[field], field)
        for each in part["run"], *part["processes"], *part["threads"]:
            self.assertEqual((each["calls"], each["user_ns"], each["system_ns"]), (None, None, None))
        self.assertEqual({each["calls"] for each in part["libraries"] + part["arcs"] + part["sampled_arcs"]}, {None})
        self.assertIsNone(part["io"])

    def test_every_view(self):
        for view in ([], ["moments"], ["-p"], ["-q"], ["--tree"], ["--tree", "-r"], ["--callees=main"], ["--lines"],
                     ["--threads"], ["--processes"], ["--slowest"], ["--tree", "--measure=wall"]):
            text = self.finished.text(*view, *self.later.options)
            self.assertRegex(text, r"from \d\.\d+ s to \d\.\d+ s of the run(?s:.*)counted only for the whole run", view)
            self.assertEqual(("early_work" in text, "late_work" in text), (False, True), view)
        for view in "-c", "--io", "--percentiles", "--coverage":
            self.assertIn("are known only for the whole run", self.finished.text(view, *self.later.options), view)
        with support.comparing_times():
            for view, expected in (("--waiting", r"1[4-6]\dms +1 +sleep .*rest"), ("--callers=late_work", r"ms .*main"),
                                   ("--libraries", r"(2[89]|3[01])\dms .*libmoments"), ("--annotate=late_work", "burn"),
                                   ("--by=class", r"(2[89]|3[01])\dms .*libmoments"), ("--ranks", "no ranks"),
                                   ("--timeline", rf"\n +{self.later.start // (100 * MS) / 10:.1f}\d+s ")):
                self.assertRegex(self.finished.text(view, *self.later.options), expected, view)
            self.assertRegex(self.finished.text("--summary", *self.later.options), r"(2[89]|3[01])\dms CPU, from")

    def test_every_format(self):
        cpu = figure(self.finished.json(*self.later.options), "late_work", "cpu_total_ns")
        listed = re.search(r"--format=(\S+\|\S+)", support.report("--help").stdout)[1].split("|")
        files, notes = {}, {}
        for name in listed:
            path = self.tmp / f"part.{name}"
            notes[name] = support.report(f"-f{name}", "-o", path, *["libmoments.so"] * (name == "gmon"),
                                         *self.later.options, self.finished.folder).stderr
            files[name] = (gzip.decompress if name == "pprof" else bytes)(path.read_bytes()).decode("latin-1")
        for name in "text", "callgrind", "folded", "trace", "svg", "dot":
            self.assertEqual(("early_work" in files[name], "late_work" in files[name]), (False, True), name)
        for name in "callgrind", "speedscope", "svg", "dot":
            self.assertRegex(files[name], r"\(from \d\.\d+ s to \d\.\d+ s\)", name)
        self.assertEqual(sum(map(int, re.findall(r"late_work.* (\d+)$", files["folded"], re.M))), cpu)
        self.assertEqual(json.loads(files["speedscope"])["profiles"][0]["endValue"],
                         json.loads(files["json"])["run"]["cpu_ns"])
        rows = {row["symbol"]: row for row in csv.DictReader(io.StringIO(files["csv"]))}
        self.assertEqual((rows["late_work"]["cpu_total_ns"], rows["late_work"]["calls"]), (str(cpu), ""))
        self.assertGreaterEqual(min(event["ts"] for event in json.loads(files["trace"])["traceEvents"]
                                    if event["ph"] == "X"), self.later.start // 1000)
        self.assertIn("late_work", files["pprof"])
        self.assertIn("late_work", files["html"])
        self.assertIn("counted only for the whole run", notes["gmon"])

    def test_gprof_reads_a_range(self):
        support.need("gprof")
        support.report("-o", self.tmp / "a.gmon", "libmoments.so", *self.later.options, self.finished.folder)
        flat = support.run(["gprof", "-bp", "-S", self.tmp / "a.syms", self.shared / "libmoments.so",
                            self.tmp / "a.gmon"]).stdout
        self.assertNotIn("early_work", flat)
        self.assert_time(float(re.search(r"(\S+) +late_work", flat)[1]), 0.3, 0.04)

    def test_ways_to_write_a_time(self):
        for word in "0.25", ".25", "0.25s", "250ms", "250000us", "250000000ns", "2.5e-1":
            self.assertEqual(self.finished.json("--since", word)["run"]["since_ns"], 250 * MS, word)
        for words, cause in ((["--since=soon"], "seconds"), (["--until=-1"], "seconds"), (["--since=nan"], "seconds"),
                             (["--since=1kg"], "ms"), (["--since=2", "--until=1"], "not after"),
                             (["--since=1", "--since=2"], "--diff"), (["--since=1", "--window=1"], "combined")):
            self.assertIn(cause, support.report(*words, self.finished.folder, status=2).stderr, words)

    def test_an_empty_range_names_its_cause(self):
        text = self.finished.text("--since=1min")
        self.assertIn("the range begins later", text)
        self.assertNotIn("not sampled", text)

    def test_an_older_profile_has_no_history(self):
        for option in "--since=0.01", "--format=trace":
            done = support.report(option, support.SOURCE / "tests/format-1/x86_64.soprof.zst", status=1)
            self.assertIn("record again", done.stderr, option)

    def test_a_diff_of_two_ranges(self):
        ranges = *self.finished["early_work"].options, *self.finished["late_work"].options
        rows = {row["name"]: row for row in self.finished.json("--diff", *ranges)["diff"]["functions"]}
        self.assertEqual((rows["early_work"]["verdict"], rows["late_work"]["verdict"]), ("faster", "slower"))
        self.assertEqual(len(re.findall(r"from \S+ s to \S+ s of the run", self.finished.text("--diff", *ranges))), 2)
        support.report("--diff", "--fail-above=1", *ranges, self.finished.folder, status=3)
        uneven = self.finished.text("--diff", "--since=0", "--until=0.1", "--since=0.1", "--until=0.3")
        self.assertIn("times are not scaled", uneven)

    def test_a_window_can_be_packed(self):
        settings = support.environment({"LD_AUDIT": support.RECORDER, "SOPROF_OUTPUT": self.tmp / "out"})
        with subprocess.Popen([self.program, "endless"], env=settings, stdout=subprocess.PIPE) as server:
            try:
                server.stdout.readline()
                support.report("--window=0.5", f"--pack={self.tmp}/pack", self.tmp / "out")
                time.sleep(0.2)
            finally:
                server.kill()
        window = support.report_json("--slowest", self.tmp / "pack")
        whole = support.report_json(self.tmp / "out")
        self.assertTrue(window["run"]["windowed"])
        self.assertEqual({row["symbol"] for row in window["functions"] if row["calls"]}, {"late_work", "rest"})
        self.assertIn(window["slowest"][0]["symbol"], ("late_work", "rest"))
        self.assert_time(window["run"]["elapsed_ns"], 500 * MS, 150 * MS)
        self.assert_longer(figure(whole, "rest", "calls"), figure(window, "rest", "calls"))
        # Each turn computes for 5 ms.
        turns = figure(window, "rest", "calls")
        self.assert_time(figure(window, "late_work", "cpu_total_ns"), turns * 5.1 * MS, 30 * MS)


if __name__ == "__main__":
    unittest.main()
