"""What the tests of soprof-report share: their programs, a terminal, and ways to read a text report."""

from __future__ import annotations

import fcntl
import os
import pty
import re
import struct
import subprocess
import termios
import unittest
from pathlib import Path
from typing import Any, Mapping

import support

PROGRAMS = support.SOURCE / "tests/report/programs"
MS = 1_000_000
COLOUR = re.compile(r"\x1b\[[0-9;]*m")
UNITS = {"ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9}


def need_recorder() -> None:
    if not support.RECORDER.exists():
        raise unittest.SkipTest("the recorder is not built for this CPU")


def build_split(folder: Path, *flags: str) -> Path:
    """Builds libsplit.so, with FLAGS, and returns the program that runs it."""
    need_recorder()
    folder.mkdir(exist_ok=True)
    support.compile_library(folder / "libsplit.so", PROGRAMS / "split-lib.c", "-Wl,--build-id", *flags)
    return support.compile_program(folder / "split", PROGRAMS / "split-main.c", "-lsplit")


def build_shapes(folder: Path) -> Path:
    need_recorder()
    support.compile_library(folder / "libshapes.so", PROGRAMS / "shapes-lib.cc", "-O0")
    return support.compile_program(folder / "shapes", PROGRAMS / "shapes-main.c", "-lshapes")


def open_terminal(columns: int) -> tuple[int, int]:
    """Returns our end of a new terminal, and the program's."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", 24, columns, 0, 0))
    return ours, theirs


def read_terminal(ours: int) -> bytes:
    """The next output, or nothing once the program has closed its end."""
    try:
        return os.read(ours, 1 << 16)
    except OSError:
        return b""


def on_terminal(columns: int, *arguments: Any, env: Mapping[str, str] | None = None) -> str:
    """What soprof-report writes to a terminal of that width. It must succeed, and write valid UTF-8."""
    ours, theirs = open_terminal(columns)
    settings = {"TERM": "xterm", "LC_ALL": "C.UTF-8", "NO_COLOR": "", **(env or {})}
    with subprocess.Popen([str(word) for word in (support.REPORT, *arguments)], stdout=theirs,
                          env=support.environment(settings)) as child:
        os.close(theirs)
        output = b"".join(iter(lambda: read_terminal(ours), b""))
    os.close(ours)
    if child.returncode != 0:
        raise AssertionError(f"status {child.returncode} for {arguments}")
    return output.decode().replace("\r\n", "\n")


def section(text: str, title: str) -> list[str]:
    """The lines under the heading that starts with TITLE, up to the next empty one."""
    for block in text.split("\n\n"):
        if block.startswith(title):
            return block.splitlines()[1:]
    raise AssertionError(f"no heading {title!r} in:\n{text}")


def row(lines: list[str], name: str) -> list[str]:
    """The words of the first of LINES that has the word NAME."""
    for line in lines:
        if name in line.split():
            return line.split()
    raise AssertionError(f"no row for {name} in:\n" + "\n".join(lines))


def nanoseconds(word: str) -> float:
    """The value of a duration such as ~1.25ms."""
    match = re.fullmatch(r"~?([0-9.]+)(ns|us|ms|s)?", word)
    if not match:
        raise AssertionError(f"{word!r} is no duration")
    return float(match[1]) * UNITS[match[2] or "ns"]
