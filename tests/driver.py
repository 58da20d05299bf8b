"""Runs test files, one on each core, and ends on a line `N passed, N failed, N skipped, N retried`.

A file is a cmocka program, a Python script of unittest cases, or any other program, which is one case: it
passes with status 0 and is skipped with 77. Each file's whole output stays in test-logs/.
"""

from __future__ import annotations

import argparse
import concurrent.futures
import contextlib
import dataclasses
import fnmatch
import importlib.util
import os
import re
import signal
import subprocess
import sys
import time
import unittest
from pathlib import Path
from typing import Any

TESTS = Path(__file__).resolve().parent
SKIP_STATUS = 77
LOG_TAIL_LINES = 150
TIME_RETRIES = 2
TAP_LINE = re.compile(r"^(not ok|ok) \d+ (?:- )?(.*)$", re.MULTILINE)
RETRY_LINE = re.compile(r"^# retry of (\S+): (.*)$", re.MULTILINE)

running: set[subprocess.Popen[bytes]] = set()


@dataclasses.dataclass
class Outcome:
    passed: list[str] = dataclasses.field(default_factory=list)
    failed: list[str] = dataclasses.field(default_factory=list)
    skipped: list[str] = dataclasses.field(default_factory=list)

    retried: dict[str, str] = dataclasses.field(default_factory=dict)  # with the last mismatch of each

    def __str__(self) -> str:
        return ", ".join(f"{len(cases)} {kind}" for kind, cases in vars(self).items())

    def add(self, other: Outcome, prefix: str) -> None:
        self.passed += other.passed
        self.failed += [f"{prefix}: {name}" for name in other.failed]
        self.skipped += other.skipped
        self.retried.update({f"{prefix}: {name}": why for name, why in other.retried.items()})


def name_of(test: unittest.TestCase) -> str:
    return test.id().replace("script.", "")


class TapResult(unittest.TestResult):
    """Prints each case in TAP, as cmocka does.

    While MAY_RETRY, a case that fails by support.TimeMismatch and in no other way is put in `to_retry` instead.
    """

    def __init__(self, may_retry: bool) -> None:
        super().__init__()
        self.may_retry = may_retry
        self.to_retry: list[unittest.TestCase] = []
        self.mismatch: str | None = None
        self.earlier_failures = 0

    def tell(self, verdict: str, test: unittest.TestCase, note: str = "") -> None:
        print(f"\n{verdict} {self.testsRun} - {name_of(test)}{note}", flush=True)

    def startTest(self, test: unittest.TestCase) -> None:
        super().startTest(test)
        self.mismatch, self.earlier_failures = None, len(self.failures)

    def stopTest(self, test: unittest.TestCase) -> None:
        if self.mismatch is not None and len(self.failures) == self.earlier_failures:
            print(f"\n# retry of {name_of(test)}: {self.mismatch}", flush=True)
            self.to_retry.append(type(test)(test._testMethodName))

    def addSuccess(self, test: unittest.TestCase) -> None:
        self.tell("ok", test)

    def addSkip(self, test: unittest.TestCase, reason: str) -> None:
        self.tell("ok", test, f" # SKIP {reason}")

    def addFailure(self, test: unittest.TestCase, err: Any) -> None:
        # A failed setUpClass comes as a stand-in, which cannot be run again.
        if self.may_retry and getattr(err[1], "may_retry", False) and isinstance(test, unittest.TestCase):
            self.mismatch = str(err[1]).partition("\n")[0][:200]
            return
        super().addFailure(test, err)
        self.tell("not ok", test, "\n" + self.failures[-1][1])

    def addError(self, test: unittest.TestCase, err: Any) -> None:
        self.addFailure(test, err)

    def addSubTest(self, test: unittest.TestCase, subtest: unittest.TestCase, err: Any) -> None:
        if err is not None:
            self.addFailure(subtest, err)

    def addExpectedFailure(self, test: unittest.TestCase, err: Any) -> None:
        self.addSkip(test, "known to fail")

    def addUnexpectedSuccess(self, test: unittest.TestCase) -> None:
        self.tell("not ok", test, " was expected to fail")


def run_script(script: Path, patterns: list[str]) -> int:
    """Runs in this process the unittest cases of SCRIPT: all, or those with one of PATTERNS in their name."""
    sys.path[:0] = [str(script.parent), str(TESTS / "lib")]
    sys.argv = [str(script)]
    spec = importlib.util.spec_from_file_location("script", script)
    assert spec and spec.loader
    module = sys.modules["script"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    loader = unittest.TestLoader()
    loader.testNamePatterns = [f"*{pattern}*" for pattern in patterns or [""]]
    suite = loader.loadTestsFromModule(module)
    if not suite.countTestCases():
        sys.exit(f"{script} holds no test")
    status = 0
    for retries_left in range(TIME_RETRIES, -1, -1):
        result = TapResult(may_retry=retries_left > 0)
        suite.run(result)
        status |= not result.wasSuccessful()
        suite = unittest.TestSuite(result.to_retry)
    return status


def command_for(name: str) -> list[str]:
    name, *patterns = name.split(":")
    path = Path(name) if Path(name).exists() else TESTS.parent / name
    if path.suffix == ".py":
        return [sys.executable, __file__, "--script", str(path.resolve()), *patterns]
    return [str(path.resolve())]


def end_group(process: subprocess.Popen[bytes]) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)


def execute(name: str, log: Path, timeout: float) -> int | None:
    """Returns the file's exit status, or None if it ran out of time."""
    with log.open("wb") as output:
        try:
            process = subprocess.Popen(command_for(name), stdin=subprocess.DEVNULL, stdout=output,
                                       stderr=output, start_new_session=True,
                                       env={**os.environ, "CMOCKA_MESSAGE_OUTPUT": "TAP"})
        except OSError as error:
            output.write(f"{error}\n".encode())
            return 127
    running.add(process)
    try:
        return process.wait(timeout)
    except subprocess.TimeoutExpired:
        return None
    finally:
        end_group(process)
        running.discard(process)


def judge(text: str, status: int | None) -> Outcome:
    outcome = Outcome(retried=dict(RETRY_LINE.findall(text)))
    for verdict, case in TAP_LINE.findall(text):
        if "# SKIP" in case:
            outcome.skipped.append(case.replace("# SKIP", "-"))
        else:
            (outcome.passed if verdict == "ok" else outcome.failed).append(case)
    if status is None:
        outcome.failed.append("ran out of time")
    elif status == SKIP_STATUS:
        outcome.skipped.append(text.strip().rpartition("\n")[2])
    elif status != 0 and not outcome.failed:
        outcome.failed.append(f"ended with status {status}")
    elif outcome == Outcome():
        outcome.passed.append("as a whole")
    return outcome


def read_patterns(path: str) -> list[str]:
    return [line for line in Path(path).read_text().splitlines() if line and not line.startswith("#")]


def fail_other_skips(outcome: Outcome, name: str, allowed: list[str]) -> None:
    for case in list(outcome.skipped):
        if not any(fnmatch.fnmatchcase(f"{name}: {case}", pattern) for pattern in allowed):
            outcome.skipped.remove(case)
            outcome.failed.append(f"{case} (this skip is not allowed)")


def run_file(name: str, options: argparse.Namespace) -> Outcome:
    log = Path("test-logs") / ("-".join(Path(name).parts[-2:]) + ".log")
    start = time.monotonic()
    status = execute(name, log, options.timeout)
    text = log.read_text(errors="replace")
    outcome = judge(text, status)
    if options.allowed_skips is not None:
        fail_other_skips(outcome, name, options.allowed_skips)
    lines = [f"{'FAIL' if outcome.failed else 'ok  '} {name}: {outcome} ({time.monotonic() - start:.0f} s)"]
    lines += [f"     skipped {case}" for case in outcome.skipped]
    lines += [f"     retried {case}: {why}" for case, why in outcome.retried.items()]
    if outcome.failed:
        telling = [line for line in text.splitlines() if line and not line.startswith("ok ")]
        lines += [f"     | {line}" for line in telling[-LOG_TAIL_LINES:]] + [f"     all of it is in {log}"]
    print("\n".join(lines) + "\n", end="", flush=True)
    return outcome


def run_files(names: list[str], options: argparse.Namespace) -> int:
    Path("test-logs").mkdir(exist_ok=True)
    total = Outcome()
    pool = concurrent.futures.ThreadPoolExecutor(options.jobs)
    try:
        for name, outcome in zip(names, pool.map(lambda name: run_file(name, options), names)):
            total.add(outcome, name)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        for process in list(running):
            end_group(process)
    for case in total.failed:
        print("failed:", case)
    print(total)
    return 1 if total.failed else 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=os.environ.get("TEST_JOBS", len(os.sched_getaffinity(0))))
    parser.add_argument("--timeout", type=float, default=900, help="seconds for each file")
    # Popped, since it is not meant for a `make check` that a test runs.
    parser.add_argument("--allowed-skips", type=read_patterns, default=os.environ.pop("ALLOWED_SKIPS", None),
                        metavar="FILE", help="fail each skip that matches no line of FILE")
    parser.add_argument("--script", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("files", nargs="*", metavar="FILE[:CASE]...", help="CASE is a part of a case's name")
    options = parser.parse_args()
    if options.script:
        return run_script(options.script, options.files)
    return run_files(options.files, options)


if __name__ == "__main__":
    sys.exit(main())
