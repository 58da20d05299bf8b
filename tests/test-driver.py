"""The test driver must never take a failure, a crash or a hang for a pass."""

import sys

import support

SCRIPT = """
import os, time, unittest
class Cases(unittest.TestCase):
    def test_a(self): pass
    def test_b(self): {}
"""


class Driver(support.TestCase):
    def test_totals(self):
        for body, totals in [("pass", (2, 0, 0)), ("self.fail()", (1, 1, 0)), ("1 / 0", (1, 1, 0)),
                             ("self.skipTest('why')", (1, 0, 1)), ("os.abort()", (1, 1, 0)),
                             ("\n        with self.subTest(): self.fail()", (1, 1, 0)), ("(", (0, 1, 0))]:
            with self.subTest(body):
                self.assertEqual(self.drive(body), "{} passed, {} failed, {} skipped".format(*totals))

    def test_a_hang_fails(self):
        self.assertIn(" 1 failed", self.drive("time.sleep(1000)", "--timeout=1"))

    def drive(self, body, *options):
        (self.tmp / "cases.py").write_text(SCRIPT.format(body))
        done = support.run([sys.executable, support.SOURCE / "tests/driver.py", *options, "cases.py"],
                           cwd=self.tmp, status=None)
        last = done.stdout.splitlines()[-1]
        self.assertEqual(done.returncode == 0, " 0 failed" in last)
        return last
