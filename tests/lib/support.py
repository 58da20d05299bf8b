"""What the Python tests share: the built products, and ways to compile, record and report.

`make check` names the build folder in TOP_BUILDDIR. To run a script by hand, start it in that folder.
"""

from __future__ import annotations

import contextlib
import json
import os
import shlex
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any, Iterable, Iterator, Mapping, Sequence, Union

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TOP_BUILDDIR", ".")).resolve()
RECORDER = BUILD / "src/libsoprof.so"
LAUNCHER = BUILD / "tools/soprof"
REPORT = BUILD / "tools/soprof-report"

# Not CC and CFLAGS: programs under test stay the same when soprof itself is built with a sanitizer.
CC = shlex.split(os.environ.get("TEST_CC", "gcc"))
CXX = shlex.split(os.environ.get("TEST_CXX", "g++"))

Word = Union[str, Path]
Json = dict[str, Any]


def environment(extra: Mapping[str, Any] | None = None) -> dict[str, str]:
    """This process's environment, less whatever would steer soprof, plus EXTRA."""
    steering = ("SOPROF_", "LD_AUDIT", "LD_PROFILE", "SLURM_", "OMPI_", "PMI_", "PMIX_", "DEBUGINFOD_", "COLUMNS")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(steering)}
    return {**kept, **{name: str(value) for name, value in (extra or {}).items()}}


def run(command: Iterable[Any], *, env: Mapping[str, Any] | None = None, status: int | None = 0,
        timeout: float = 120, **options: Any) -> subprocess.CompletedProcess[str]:
    """Runs COMMAND with ENV added, captures its output as text, and requires STATUS unless that is None."""
    words = [str(word) for word in command]
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    options.setdefault("stdout", subprocess.PIPE)
    options.setdefault("stderr", subprocess.PIPE)
    done = subprocess.run(words, env=environment(env), text=True, errors="replace", timeout=timeout, **options)
    if status is not None and done.returncode != status:
        raise AssertionError(f"{shlex.join(words)} ended with {done.returncode}, not {status}\n"
                             f"{(done.stdout or '')[-4000:]}{(done.stderr or '')[-4000:]}")
    return done


def need(*programs: str) -> None:
    """Skips the test, or the class from setUpClass, unless PROGRAMS are installed."""
    missing = [program for program in programs if not shutil.which(program)]
    if missing:
        raise unittest.SkipTest(f"needs {' and '.join(missing)}")


def compile_program(output: Path, source: Word, *flags: Word, cxx: bool = False) -> Path:
    """Builds OUTPUT from SOURCE, a Path or the code itself. `-lNAME` finds libraries beside OUTPUT."""
    if isinstance(source, str):
        code, source = source, output.with_name(output.name + (".cc" if cxx else ".c"))
        source.write_text(code)
    compiler = CXX if cxx or source.suffix in (".cc", ".cpp") else CC
    run([*compiler, "-O2", "-g", "-pthread", "-o", output, source,
         f"-L{output.parent}", "-Wl,-rpath,$ORIGIN", *flags])
    return output


def compile_library(output: Path, source: Word, *flags: Word, cxx: bool = False) -> Path:
    """Like compile_program, for a shared library whose soname is OUTPUT's name."""
    return compile_program(output, source, "-shared", "-fPIC", f"-Wl,-soname,{output.name}", *flags, cxx=cxx)


def record(command: Sequence[Any], output: Path, *, env: Mapping[str, Any] | None = None,
           **options: Any) -> subprocess.CompletedProcess[str]:
    """Runs COMMAND under the recorder, with profiles going to the folder OUTPUT. OPTIONS are run()'s."""
    return run(command, env={"LD_AUDIT": RECORDER, "SOPROF_OUTPUT": output, **(env or {})}, **options)


def report(*arguments: Any, **options: Any) -> subprocess.CompletedProcess[str]:
    return run([REPORT, *arguments], **options)


def report_json(*arguments: Any, **options: Any) -> Json:
    result: Json = json.loads(report("--format=json", *arguments, **options).stdout)
    return result


def function(profile: Json, symbol: str, library: str | None = None) -> Json:
    """The one row of a JSON report that has SYMBOL as its name or as an alias."""
    rows: list[Json] = [row for row in profile["functions"]
                        if symbol in (row["symbol"], *row["aliases"]) and library in (None, row["library"])]
    if len(rows) != 1:
        raise AssertionError(f"{len(rows)} rows for {symbol}; warnings: {profile['warnings']}")
    return rows[0]


class TimeMismatch(AssertionError):
    """The one failure after which the driver runs a case again, since a machine may stall at any moment."""

    may_retry = True


@contextlib.contextmanager
def comparing_times() -> Iterator[None]:
    """For assertions that rest on measured times alone. Record, report and check counts outside it."""
    try:
        yield
    except AssertionError as failure:
        raise TimeMismatch(str(failure)) from failure


def scratch_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="soprof-test-")


class TestCase(unittest.TestCase):
    """Gives each case an empty folder, `tmp`, and each class one for its programs, `shared`."""

    shared: Path
    tmp: Path

    @classmethod
    def setUpClass(cls) -> None:
        folder = scratch_folder()
        cls.addClassCleanup(folder.cleanup)
        cls.shared = Path(folder.name).resolve()

    def setUp(self) -> None:
        folder = scratch_folder()
        self.addCleanup(folder.cleanup)
        self.tmp = Path(folder.name).resolve()

    def assert_time(self, seen: float, truth: float, delta: float, what: str | None = None) -> None:
        with comparing_times():
            self.assertAlmostEqual(seen, truth, delta=delta, msg=what)

    def assert_longer(self, longer: float, shorter: float, what: str | None = None) -> None:
        with comparing_times():
            self.assertGreater(longer, shorter, what)
