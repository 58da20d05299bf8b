"""The test driver must never take a failure, a crash or a hang for a pass."""

import sys

import support

SCRIPT = """
import os, support, time, unittest
def tries():
    with open("tries", "a") as file:
        file.write("x")
    return os.path.getsize("tries")
class Cases(support.TestCase):
    def test_a(self): pass
    def test_b(self): {}
"""


class Driver(support.TestCase):
    def test_totals(self):
        for body, totals in [("pass", (2, 0, 0)), ("self.fail()", (1, 1, 0)), ("1 / 0", (1, 1, 0)),
                             ("self.skipTest('why')", (1, 0, 1)), ("os.abort()", (1, 1, 0)),
                             ("\n        with self.subTest(): self.fail()", (1, 1, 0)), ("(", (0, 1, 0))]:
            with self.subTest(body):
                self.assertEqual(self.drive(body), "{} passed, {} failed, {} skipped, 0 retried".format(*totals))

    def test_only_a_comparison_of_times_is_retried(self):
        beside_a_count = "\n        with self.subTest(): self.assert_longer(tries(), 1)\n        self.fail()"
        for body, totals, tries in [("self.assert_time(tries(), 3, 0)", (2, 0, 1), 3),
                                    ("self.assert_time(tries(), 4, 0)", (1, 1, 1), 3),
                                    ("self.assertEqual(tries(), 2)", (1, 1, 0), 1),
                                    ("self.assert_longer(tries(), 1); self.fail()", (1, 1, 1), 2),
                                    (beside_a_count, (1, 1, 0), 1)]:
            with self.subTest(body):
                (self.tmp / "tries").write_text("")
                self.assertEqual(self.drive(body), "{} passed, {} failed, 0 skipped, {} retried".format(*totals))
                self.assertEqual((self.tmp / "tries").stat().st_size, tries)

    def test_a_retry_sets_the_class_up_again(self):
        body = "self.assert_longer(self.seen, 1)\n    @classmethod\n    def setUpClass(cls): cls.seen = tries()"
        self.assertEqual(self.drive(body), "2 passed, 0 failed, 0 skipped, 1 retried")

    def test_a_skip_fails_unless_it_is_on_the_list(self):
        (self.tmp / "allowed").write_text("# *\n\ncases.py: * - no such CPU\n")
        for reason, totals in ("no such CPU", "0 failed, 1 skipped"), ("needs gdb", "1 failed, 0 skipped"):
            self.assertIn(totals, self.drive(f"self.skipTest({reason!r})", "--allowed-skips=allowed"))

    def test_cases_can_be_chosen_by_name(self):
        self.assertIn("1 passed, 0 failed", self.drive("self.fail()", name="cases.py:test_a"))
        self.assertIn("0 passed, 1 failed", self.drive("pass", name="cases.py:typo"))

    def test_a_hang_fails(self):
        self.assertIn(" 1 failed", self.drive("time.sleep(1000)", "--timeout=1"))

    def drive(self, body, *options, name="cases.py"):
        (self.tmp / "cases.py").write_text(SCRIPT.format(body))
        done = support.run([sys.executable, support.SOURCE / "tests/driver.py", *options, name],
                           cwd=self.tmp, status=None)
        last = done.stdout.splitlines()[-1]
        self.assertEqual(done.returncode == 0, " 0 failed" in last)
        return last
