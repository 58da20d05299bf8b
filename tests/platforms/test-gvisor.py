"""Under gVisor, which puts its own kernel between a program and Linux."""

import os
import unittest

import sample
import support

PROGRAMS = support.SOURCE / "tests/platforms/programs"


class Gvisor(support.TestCase):
    def sandbox(self, script, **options):
        """Runs SCRIPT with no network, and brings back the profiles from the sandbox's own file system."""
        support.need("runsc")
        if os.geteuid() != 0:
            raise unittest.SkipTest("runsc needs root")
        runsc = ["runsc", "--network=none", "--ignore-cgroups", f"--root={self.tmp}/state", "do"]
        with (self.tmp / "out.tar").open("w") as archive:
            done = support.run([*runsc, "sh", "-ec", f"LD_AUDIT={support.RECORDER} sh -ec '{script}' >&2; "
                                                     "tar -c soprof.out"], cwd=self.tmp, stdout=archive, **options)
        support.run(["tar", "-xf", "out.tar"], cwd=self.tmp)
        return done.stderr

    def test_a_script_makes_one_run_with_exact_counts(self):
        sample.build(self.tmp)
        self.assertEqual(self.sandbox("./app 3; (./app 4); exec ./app 5"), "done\n" * 3)
        self.assertEqual(sample.calls(self.tmp / "soprof.out"), 12)

    def test_no_sleep_is_interrupted_and_the_report_says_what_that_cost(self):
        support.compile_program(self.tmp / "naps", PROGRAMS / "naps.c")
        self.sandbox("./naps 0.5")
        self.assertIn("gVisor", " ".join(support.report_json(self.tmp / "soprof.out")["warnings"]))
