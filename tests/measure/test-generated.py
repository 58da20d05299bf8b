"""Stacks through code without unwind data, and the names that a perf map gives it."""

import os
import signal

import generated
import support


class Generated(generated.suite(support.compile_program, support.record)):
    def names(self, path=None):
        profile = support.report_json(path or self.tmp / "out")
        self.warnings = " ".join(profile["warnings"])
        return {row["name"] for row in profile["functions"] if row["language"] == "jit"}

    def test_the_first_report_keeps_the_names_of_a_killed_process(self):
        map_file = self.generate("map kill", status=-signal.SIGKILL)
        self.assertLessEqual({generated.OUTER, "inner"}, self.names())
        map_file.unlink()
        self.assertLessEqual({generated.OUTER, "inner"}, self.names())
        self.assertNotIn("unused", self.names())
        support.report("--pack", "-o", self.tmp / "pack", self.tmp / "out")
        self.assertEqual(self.names(self.tmp / "pack"), self.names())

    def test_a_map_that_may_be_another_s_is_not_read(self):
        cases = {"old": "older than the process", "link": "no names"}
        if os.geteuid() == 0:
            cases["foreign"] = "belongs to another user"
        for how, words in cases.items():
            for ending, status in ("", 0), ("kill", -signal.SIGKILL):
                with self.subTest(f"{how} {ending}"):
                    self.generate(f"map {how} {ending}", status=status, cwd=self.tmp)
                    self.assertEqual(self.names(), set())
                    self.assertIn(words, self.warnings)

    def test_without_a_map_the_report_says_how_to_get_names_and_what_was_guessed(self):
        self.generate("")
        text = " ".join(support.report(self.tmp / "out").stdout.split())
        self.assertIn("/tmp/perf-PID.map", text)
        self.assertRegex(text, r"\d% of the stacks were followed through code without unwind data")
