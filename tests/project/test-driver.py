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

    def test_a_script_gets_the_attempts_that_it_asks_for(self):
        third_passes = "open('tries', 'a').write('x'); assert os.path.getsize('tries') >= 3\nATTEMPTS = {}"
        for attempts, totals in (2, "1 passed, 1 failed"), (3, "2 passed, 0 failed"):
            (self.tmp / "tries").write_text("")
            self.assertIn(totals, self.drive(third_passes.format(attempts)))

    def test_a_hang_fails(self):
        self.assertIn(" 1 failed", self.drive("time.sleep(1000)", "--timeout=1"))

    def drive(self, body, *options):
        (self.tmp / "cases.py").write_text(SCRIPT.format(body))
        done = support.run([sys.executable, support.SOURCE / "tests/driver.py", *options, "cases.py"],
                           cwd=self.tmp, status=None)
        last = done.stdout.splitlines()[-1]
        self.assertEqual(done.returncode == 0, " 0 failed" in last)
        return last
