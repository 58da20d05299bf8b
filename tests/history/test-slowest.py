"""--slowest, against the times that the program noted."""

import os
import re
import unittest

import noted
import reading
import support
from noted import MS
from reading import section


def calls_of(profile, symbol):
    return [row for row in profile["slowest"] if row["symbol"] == symbol]


class Slowest(support.TestCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.program = noted.build(cls.shared)

    def record(self, *arguments, **settings):
        return noted.Run(self.program, self.tmp / "a run", *arguments, **settings)

    def test_timed_calls(self):
        run = self.record()
        rows = run.json("--slowest")["slowest"]
        self.assertEqual(sorted(row["symbol"] for row in rows), ["early_work", "late_work", "rest"])
        self.assertEqual(rows, sorted(rows, key=lambda row: -row["wall_ns"]))
        pid = run.whole["processes"][0]["pid"]
        for row in rows:
            truth = run[row["symbol"]]
            self.assertEqual([row[key] for key in ("library", "caller", "pid", "tid", "wall_estimated", "open")],
                             ["libmoments.so", "main", pid, pid, False, False])
            self.assert_time(row["start_ns"], truth.start, 5 * MS)
            self.assert_time(row["wall_ns"], truth.length, 5 * MS)
            self.assert_time(row["blocked_ns"], truth.length * (row["symbol"] == "rest"), 5 * MS)
            self.assertLessEqual(row["since_ns"], row["start_ns"])
            self.assertGreaterEqual(row["until_ns"], row["start_ns"] + row["wall_ns"])

        for words, expected in ((["--slowest=1"], rows[:1]), (["--slowest", "2"], rows[:2]),
                                (["--slowest", "libmoments.so"], rows), (["--slowest", "libc.so.6"], []),
                                (["--slowest", "--focus=rest"], [row for row in rows if row["symbol"] == "rest"])):
            self.assertEqual(run.json(*words)["slowest"], expected, words)
        self.assertIn("--focus=FUNCTION", support.report("--slowest=rest", run.folder, status=2).stderr)
        self.assertIn("did you mean --focus=rest?", support.report("--slowest", "rest", run.folder, status=1).stderr)

    def assert_finds_rare_calls(self, **settings):
        """Each call of 10 ms follows three million brief ones from the same site."""
        run = self.record("rare", **settings)
        profile = run.json("--slowest=1000")
        for name in "computes", "sleeps", "dozes":
            function, truth = support.function(profile, name), run[name]
            self.assertLess(function["timed_calls"], function["calls"] / 20)
            with support.comparing_times():
                found = [row for row in calls_of(profile, name)
                         if truth.start < row["start_ns"] + row["wall_ns"] / 2 < truth.end]
                self.assertEqual(len(found), 1, name)
                row = found[0]
                self.assertEqual(row["caller"], "call")
                self.assertAlmostEqual(row["wall_ns"], truth.length, delta=row["wall_error_ns"] + MS, msg=name)
                # The sleeps ask for 10 ms. What the call took beyond that may have been time without a core.
                least, most = (0, truth.length / 4) if name == "computes" else (7.5 * MS, truth.length + MS)
                self.assertTrue(least <= row["blocked_ns"] <= most, (name, row["blocked_ns"], truth.length))

    def test_a_call_of_10_ms_at_a_site_that_is_rarely_timed(self):
        self.assert_finds_rare_calls()

    def test_the_same_with_callers_from_samples(self):
        self.assert_finds_rare_calls(SOPROF_CALLERS="sampled")

    def test_a_sample_at_the_end_of_a_system_call_does_not_hide_its_start(self):
        run = self.record("interrupted")
        longest = max((row["wall_ns"] for row in calls_of(run.json("--slowest"), "copies")), default=0)
        self.assert_longer(longest, 0.7 * run["copies"].length)

    def test_it_says_what_it_may_miss(self):
        for settings, cause in ({"SOPROF_SAMPLE": 0}, "no samples"), ({"SOPROF_WAITS": "off"}, "no waits recorded"):
            run = self.record("fork", **settings)
            self.assertIn(f"With {cause}, a call that was not timed may be missing", run.text("--slowest"))
            self.assertIsNone(run.json("--slowest")["slowest_complete_from_ns"])
        self.assertEqual({row["blocked_ns"] for row in run.json("--slowest")["slowest"]}, {None})
        self.assertGreater(self.record("fork", SOPROF_SAMPLE=50).json("--slowest")["slowest_complete_from_ns"], 40 * MS)
        self.assertLess(self.record("fork", SOPROF_TIMING="every").json("--slowest")["slowest_complete_from_ns"], MS)
        self.assertIn("No call was counted", self.record("fork", SOPROF_LIBS="libz.so.1").text("--slowest"))

    def test_a_call_that_never_ended(self):
        for name in "sleeps", "computes":
            run = self.record("hang", name)
            row = calls_of(run.json("--slowest"), name)[0]
            self.assertTrue(row["open"], name)
            self.assert_longer(row["wall_ns"], run["left"].length - 30 * MS, name)
            self.assertRegex(run.text("--slowest"), rf"{name} \(from call, not ended\)")

    def test_wrappers_and_repeats_do_not_crowd_others_out(self):
        run = self.record("wrapped")
        varied, literal = ({line.split("(")[0].split()[-1] for line in section(run.text(option), "Slowest calls")
                            if "(from" in line} for option in ("--slowest", "--slowest=20"))
        with support.comparing_times():
            self.assertEqual(varied, {"wrap_0", "late_work", "rest", "sleeps"})
            self.assertEqual(literal, {"wrap_0", "wrap_1", "wrap_2", "wrap_3", "late_work", "rest"})
            self.assertEqual({row["symbol"] for row in run.json("--slowest")["slowest"]}, varied)

    def follow(self, run):
        """The output of --slowest, and of the command that it ends with."""
        first = reading.COLOUR.sub("", reading.on_terminal(100, "--slowest", run.folder))
        command = re.search(r"^  (soprof-report .*)", first, re.M)[1]
        path = f"{support.REPORT.parent}:{os.environ['PATH']}"
        return first, support.run(["sh", "-c", command], env={"PATH": path}).stdout

    def test_two_commands_explain_a_stall_in_a_server(self):
        run = self.record("server", 3)
        first, second = self.follow(run)
        with support.comparing_times():
            took, since = re.search(r"(\S+) +\S+ +\S+ +\d+ +(\S+) +\S+ .*append_to_journal", first).groups()
            self.assertAlmostEqual(reading.nanoseconds(took), run["stall"].length, delta=30 * MS)
            self.assertAlmostEqual(float(since) * 1e9, run["stall"].start, delta=40 * MS)
            self.assertIn("To see what append_to_journal waited in", first)
            self.assertRegex(section(second, "Waiting")[1], r"(1[7-9]|2[0-2])\dms .* lock .* append_to_journal")
            self.assertRegex(second, "(?s)pthread_mutex_lock.*handle_request.*serve.*work")

    def test_a_call_is_blocked_no_longer_than_its_thread(self):
        """Each worker spends its life in one call, and wakes up thousands of times."""
        report = support.report_json("--slowest", self.record("server", 1).folder)
        blocked = {thread["tid"]: thread["blocked_ns"] for thread in report["threads"]}
        calls = [call for call in report["slowest"] if call["symbol"] == "serve"]
        self.assertEqual(len(calls), 3)
        for call in calls:
            self.assertLessEqual(call["blocked_ns"], blocked[call["tid"]])
            self.assert_time(call["blocked_ns"], blocked[call["tid"]], blocked[call["tid"]] / 5)

    def test_a_stall_outside_counted_calls(self):
        """A thread that does no work sleeps for longer."""
        first, second = self.follow(self.record("background", SOPROF_LIBS="libz.so.1"))
        self.assertIn("To see what rest waited in", first)
        self.assertRegex(second, r"(?s)sleep .*rest.*usleep")


if __name__ == "__main__":
    unittest.main()
