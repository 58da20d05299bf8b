"""Runs the single-step test and judges its profiles.

recorder/programs/single-step/tracer.c does the stepping, and scenarios.c has what is stepped through.
"""

from __future__ import annotations

import functools
import shutil
from pathlib import Path
from typing import Callable, Iterable, Mapping, Sequence

import support

PROGRAMS = support.SOURCE / "tests/recorder/programs/single-step"
LIBRARY = "libcase.so"
PROBES = ["first-read", "later-read", "sleep"]
# These take the patches or the recorder's lock away, after which the report must not call a short count exact.
MAY_BE_PARTIAL = ["mprotect", "madvise", "seccomp", "refused-seccomp"]


def build(folder: Path, cc: Sequence[str] = support.CC) -> None:
    common = [*cc, "-O2", "-g", '-DHERE=""']
    support.run([*common, "-shared", "-fPIC", f"-Wl,-soname,{LIBRARY}", "-o", folder / LIBRARY, PROGRAMS / "library.c"])
    support.run([*common, "-fexceptions", "-pthread", "-o", folder / "single-step",
                 *(PROGRAMS / f"{name}.c" for name in ("tracer", "trial", "scenarios")),
                 f"-L{folder}", "-lcase", "-ldl", "-Wl,-rpath,$ORIGIN,-z,now"])


def judge(test: support.TestCase, scenario: str, action: str, printed: str, output: Path) -> None:
    stops, recorders, disturbed, disturbances, calls, reads = map(int, printed.split())
    print(f"{scenario}, {action}: disturbed at {disturbed} of {stops} instructions")
    test.assertGreater(recorders, 10, "the way does not lead through the recorder")

    profile = support.report_json(LIBRARY, output)
    test.assertNotIn("damaged", str(profile["warnings"]))
    # A call that is left at once has been entered, though the library has had no time to count it.
    left = 0 if action.startswith("call") else disturbances
    rows = [row for row in profile["functions"] if row["calls"] is not None]
    counted = sum(row["calls"] for row in rows)
    test.assertLessEqual(counted, calls + left)
    if scenario not in MAY_BE_PARTIAL or all(row["counted"] == "exact" for row in rows):
        test.assertGreaterEqual(counted, calls)
    if scenario in PROBES:
        profile = support.report_json("--io", "--waiting", output)
        test.assertIn(sum(row["reads"] for row in profile["io"] if row["path"] == "/dev/zero"),
                      range(reads, reads + left + 1))
        test.assertEqual([row for row in profile["waits"] if row["open"]], [], "a wait was never ended")
    # Which way a call takes depends on the clock, so a trial may miss its instruction.
    with support.comparing_times():
        test.assertGreater(disturbed, 0.6 * stops)


def suite(rows: Iterable[tuple[str, Sequence[str], Mapping[str, str]]],
          root: Callable[[], Path] | None = None) -> type[support.TestCase]:
    """A class with a test for each scenario, action and settings in ROWS; with ROOT, on that system's C library."""
    class SingleStep(support.TestCase):
        @classmethod
        def setUpClass(cls) -> None:
            super().setUpClass()
            build(cls.shared)
            shutil.copy(support.RECORDER, cls.shared)

        def check(self, scenario: str, action: str, settings: Mapping[str, str]) -> None:
            enter = [support.SOURCE / "tests/in-root", root()] if root else []
            done = support.run([*enter, "env", f"LD_AUDIT={self.shared / support.RECORDER.name}",
                                self.shared / "single-step", scenario, action],
                               env={**settings, "SOPROF_OUTPUT": self.tmp}, timeout=600)
            self.assertEqual(done.stderr, "")
            judge(self, scenario, action, done.stdout, self.tmp)

    SingleStep.__qualname__ = "SingleStep"
    for scenario, actions, settings in rows:
        for action in actions:
            setattr(SingleStep, "_".join(["test", scenario, *settings.values(), action]),
                    functools.partialmethod(SingleStep.check, scenario, action, settings))
    return SingleStep
