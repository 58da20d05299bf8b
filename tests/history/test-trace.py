"""--format=trace, against the times that the program noted."""

import json
import unittest

import noted
import shown
import support


def spans(text):
    return [event for event in json.loads(text)["traceEvents"] if event["ph"] == "X"]


class Trace(support.TestCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.program = noted.build(cls.shared)
        cls.phases = noted.Run(cls.program, cls.shared / "phases")

    def test_each_phase_is_one_span_at_its_time(self):
        found = spans(self.phases.text("--format=trace"))
        for name in "early_work", "rest", "late_work", "blocked: sleep":
            truth = self.phases["rest" if ":" in name else name]
            span, = [each for each in found if each["name"] == name]
            self.assert_time(span["ts"] * 1000, truth.start, truth.length / 12, name)
            self.assert_time(span["dur"] * 1000, truth.length, truth.length / 12, name)

    def test_spans_nest_in_each_thread(self):
        run = noted.Run(self.program, self.tmp, "server", 1)
        stacks = {}
        for span in spans(run.text("--format=trace")):
            stack = stacks.setdefault(span["tid"], [])
            while stack and stack[-1]["ts"] + stack[-1]["dur"] <= span["ts"]:
                stack.pop()
            for outer in stack:
                self.assertTrue(outer["ts"] <= span["ts"] < span["ts"] + span["dur"] <= outer["ts"] + outer["dur"])
            stack.append(span)
        self.assertEqual(set(stacks), {thread["tid"] for thread in run.whole["threads"]})

    def test_processes_have_their_own_tracks(self):
        run = noted.Run(self.program, self.tmp, "fork")
        pids = {span["name"]: span["pid"] for span in spans(run.text("--format=trace"))}
        self.assertEqual([pids["early_work"], pids["rest"]], [each["pid"] for each in run.whole["processes"]])

    def test_the_suffix_chooses_it(self):
        support.report("-o", self.tmp / "a.trace.json", self.phases.folder)
        self.assertEqual((self.tmp / "a.trace.json").read_text(), self.phases.text("--format=trace"))

    def test_focus_keeps_whole_stacks(self):
        names = {span["name"] for span in spans(self.phases.text("--format=trace", "--focus=rest"))}
        self.assertEqual(names & {"main", "rest", "usleep", "late_work"}, {"main", "rest", "usleep"})

    def test_odd_names_stay_text(self):
        path = shown.Run(shown.build(self.tmp), "odd").export("trace")
        self.assertLessEqual(set(shown.ODD_NAMES.values()), {span["name"] for span in spans(path.read_text())})


if __name__ == "__main__":
    unittest.main()
