"""Runs of programs/moments.c, with the times that the program itself noted."""

from __future__ import annotations

from pathlib import Path
from typing import Any, NamedTuple

import support

PROGRAMS = support.SOURCE / "tests/history/programs"
MS = 1_000_000


class Stretch(NamedTuple):
    """In nanoseconds since the run's start."""

    start: int
    end: int

    @property
    def length(self) -> int:
        return self.end - self.start

    @property
    def options(self) -> list[str]:
        return [f"--since={self.start}ns", f"--until={self.end}ns"]


def build(folder: Path) -> Path:
    support.compile_library(folder / "libmoments.so", PROGRAMS / "moments-library.c")
    return support.compile_program(folder / "moments", PROGRAMS / "moments.c", "-lmoments")


class Run:
    def __init__(self, program: Path, folder: Path, *arguments: Any, **settings: Any) -> None:
        lines = support.record([program, *arguments], folder, env=settings, status=None).stdout.splitlines()
        self.folder = folder
        self.whole = support.report_json(folder)
        origin = self.whole["run"]["start_unix_ns"]
        self.noted: dict[str, list[Stretch]] = {}
        for name, start, end in map(str.split, lines):
            self.noted.setdefault(name, []).append(Stretch(int(start) - origin, int(end) - origin))

    def __getitem__(self, name: str) -> Stretch:
        stretch, = self.noted[name]
        return stretch

    def json(self, *arguments: Any) -> support.Json:
        return support.report_json(*arguments, self.folder)

    def text(self, *arguments: Any) -> str:
        return support.report(*arguments, self.folder).stdout


def figure(profile: support.Json, symbol: str, field: str) -> int:
    """0 for a function that has no row."""
    return sum(row[field] for row in profile["functions"] if row["symbol"] == symbol)
