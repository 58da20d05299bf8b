"""Runs test files, one on each core, and ends on a line `N passed, N failed, N skipped`.

A file is a cmocka program, a Python script of unittest cases, or any other program, which is one case: it
passes with status 0 and is skipped with 77. Each file's whole output stays in test-logs/.
"""

from __future__ import annotations

import argparse
import concurrent.futures
import contextlib
import dataclasses
import importlib.util
import io
import os
import re
import signal
import subprocess
import sys
import textwrap
import time
import unittest
from pathlib import Path
from types import ModuleType
from typing import Any

TESTS = Path(__file__).resolve().parent
SKIP_STATUS = 77
LOG_TAIL_LINES = 150
TAP_LINE = re.compile(r"^(not ok|ok) \d+ (?:- )?(.*)$", re.MULTILINE)

running: set[subprocess.Popen[bytes]] = set()


@dataclasses.dataclass
class Outcome:
    passed: list[str] = dataclasses.field(default_factory=list)
    failed: list[str] = dataclasses.field(default_factory=list)
    skipped: list[str] = dataclasses.field(default_factory=list)

    def __str__(self) -> str:
        return f"{len(self.passed)} passed, {len(self.failed)} failed, {len(self.skipped)} skipped"

    def add(self, other: Outcome, prefix: str) -> None:
        self.passed += other.passed
        self.failed += [f"{prefix}: {name}" for name in other.failed]
        self.skipped += other.skipped


class TapResult(unittest.TestResult):
    """Prints each case in TAP, as cmocka does."""

    def tell(self, verdict: str, test: unittest.TestCase, note: str = "") -> None:
        print(f"\n{verdict} {self.testsRun} - {test.id().replace('script.', '')}{note}", flush=True)

    def addSuccess(self, test: unittest.TestCase) -> None:
        self.tell("ok", test)

    def addSkip(self, test: unittest.TestCase, reason: str) -> None:
        self.tell("ok", test, f" # SKIP {reason}")

    def addFailure(self, test: unittest.TestCase, err: Any) -> None:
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


def run_cases(module: ModuleType) -> bool:
    return unittest.defaultTestLoader.loadTestsFromModule(module).run(TapResult()).wasSuccessful()


def run_script(script: Path) -> int:
    """Runs the unittest cases of SCRIPT in this process.

    One that compares measured times sets ATTEMPTS, since a virtual machine may stall for 100 ms at any moment.
    """
    sys.path[:0] = [str(script.parent), str(TESTS / "lib")]
    sys.argv = [str(script)]
    spec = importlib.util.spec_from_file_location("script", script)
    assert spec and spec.loader
    module = sys.modules["script"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    if not unittest.defaultTestLoader.loadTestsFromModule(module).countTestCases():
        sys.exit(f"{script} holds no test")
    for _ in range(getattr(module, "ATTEMPTS", 1) - 1):
        with contextlib.redirect_stdout(io.StringIO()) as output:
            passed = run_cases(module)
        print(output.getvalue() if passed else textwrap.indent(output.getvalue(), "# earlier attempt: "))
        if passed:
            return 0
    return 0 if run_cases(module) else 1


def command_for(name: str) -> list[str]:
    path = Path(name) if Path(name).exists() else TESTS.parent / name
    if path.suffix == ".py":
        return [sys.executable, __file__, "--script", str(path.resolve())]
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
    outcome = Outcome()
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


def run_file(name: str, timeout: float) -> Outcome:
    log = Path("test-logs") / ("-".join(Path(name).parts[-2:]) + ".log")
    start = time.monotonic()
    status = execute(name, log, timeout)
    text = log.read_text(errors="replace")
    outcome = judge(text, status)
    lines = [f"{'FAIL' if outcome.failed else 'ok  '} {name}: {outcome} ({time.monotonic() - start:.0f} s)"]
    lines += [f"     skipped {case}" for case in outcome.skipped]
    if outcome.failed:
        telling = [line for line in text.splitlines() if line and not line.startswith("ok ")]
        lines += [f"     | {line}" for line in telling[-LOG_TAIL_LINES:]] + [f"     all of it is in {log}"]
    print("\n".join(lines) + "\n", end="", flush=True)
    return outcome


def run_files(names: list[str], jobs: int, timeout: float) -> int:
    Path("test-logs").mkdir(exist_ok=True)
    total = Outcome()
    pool = concurrent.futures.ThreadPoolExecutor(jobs)
    try:
        for name, outcome in zip(names, pool.map(lambda name: run_file(name, timeout), names)):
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
    parser.add_argument("--script", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("files", nargs="*")
    options = parser.parse_args()
    if options.script:
        return run_script(options.script)
    return run_files(options.files, options.jobs, options.timeout)


if __name__ == "__main__":
    sys.exit(main())
