"""--diff and its gate, on two builds of one library."""

import json
import unittest

import reading
import support
from reading import row


class Diff(support.TestCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        old = reading.build_split(cls.shared / "old-build")
        new = reading.build_split(cls.shared / "new-build", "-DEXTRA_PERCENT=30", "-falign-functions=256")
        cls.old, cls.again, cls.new = (cls.shared / name for name in ("old", "again", "new"))
        for program, output in (old, cls.old), (old, cls.again), (new, cls.new):
            support.record([program, "compare"], output)

    def gate(self, *arguments, status=0, **options):
        """Whether the gate passes rests on times; any other status is a failure for good."""
        done = support.report("--diff", *arguments, status=None, **options)
        self.assertIn(done.returncode, (0, 3), done.stderr)
        with support.comparing_times():
            self.assertEqual(done.returncode, status, done.stderr)
        return done

    def test_a_slower_function_leads_and_trips_the_gate(self):
        done = self.gate(self.old, self.new, "--fail-above=15", status=3)
        verdicts = ("SLOWER", "slower", "faster", "same")
        rows = [line.split() for line in done.stdout.splitlines() if line.startswith(verdicts)]
        with support.comparing_times():
            self.assertEqual((rows[0][0], rows[0][-1]), ("SLOWER", "split_varying"))
            self.assertEqual(row(done.stdout.splitlines(), "split_child")[0], "same")
        self.assertIn("split_varying is", done.stderr)

        diff = support.report_json("--diff", self.old, self.new)["diff"]
        changed = [function["symbol"] for function in diff["functions"] if function["verdict"] != "same"]
        with support.comparing_times():
            self.assertEqual(changed, ["split_varying"])
        self.assert_time(diff["functions"][0]["change_percent"], 30, 12)

    def test_two_runs_of_one_build_pass(self):
        for pair in (self.old, self.again), (self.again, self.old):
            text = self.gate(*pair, "--fail-above=5").stdout
            with support.comparing_times():
                self.assertIn("No function's time changed", text)

    def test_the_gate_goes_by_its_limit_and_its_direction(self):
        self.gate(self.old, self.new, "--fail-above=60")
        self.gate(self.old, self.new, "--fail-above=15", "--focus=split_child")
        done = self.gate(self.new, self.old, "--fail-above=15", "--format=json")
        first = json.loads(done.stdout)["diff"]["functions"][0]
        with support.comparing_times():
            self.assertEqual((first["symbol"], first["verdict"]), ("split_varying", "faster"))

    def test_a_stripped_build_is_no_slower(self):
        for name, flags in ("named", []), ("stripped", ["-s", "-falign-functions=256"]):
            support.record([reading.build_split(self.tmp / f"{name}-build", *flags), "lopsided"], self.tmp / name)
        for pair in ("named", "stripped"), ("stripped", "named"):
            self.gate(*pair, "--fail-above=50", cwd=self.tmp)

    def test_a_gate_with_nothing_to_compare_does_not_pass(self):
        for narrowing in "libnone.so", "--focus=nothing":
            support.report("--diff", self.old, self.new, "--fail-above=15", narrowing, status=1)
        self.assertIn("typo", support.report("--diff", self.tmp / "typo", self.new, "--fail-above=15", status=1).stderr)

    def test_the_report_is_written_though_the_gate_fails(self):
        self.gate(self.old, self.new, "--fail-above=15", "-o", self.tmp / "diff.txt", status=3)
        self.assertIn("split_varying", (self.tmp / "diff.txt").read_text())

    def test_with_no_operands_the_last_two_runs_are_compared(self):
        program = self.shared / "old-build/split"
        for mode in "slow", "quick", "lopsided":
            support.record([program, mode], self.tmp / "soprof.out")
        diff = support.report_json("--diff", cwd=self.tmp)["diff"]
        rows = {function["symbol"]: function for function in diff["functions"]}
        self.assertEqual((rows["split_child"]["old"]["calls"], rows["split_child"]["new"]), (1, None))
        self.assertEqual((rows["split_heavy"]["old"], rows["split_heavy"]["new"]["calls"]), (None, 1))
        self.assert_longer(200 * reading.MS, rows["split_child"]["old"]["cpu_self_ns"])


if __name__ == "__main__":
    unittest.main()
