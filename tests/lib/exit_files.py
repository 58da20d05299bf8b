"""Reads the files that a process leaves for gprof, with gprof."""

from __future__ import annotations

import collections
from pathlib import Path
from typing import NamedTuple

import support


class Row(NamedTuple):
    seconds: float
    calls: int


def flat_profile(library: Path, gmon: Path, with_syms: bool = True) -> dict[str, Row]:
    symbols = ["-S", gmon.with_suffix(".syms")] if with_syms else []
    listing = support.run(["gprof", "-b", "-p", *symbols, library, gmon], env={"LC_ALL": "C"}).stdout
    rows = [line.split() for line in listing.splitlines()]
    return {row[-1]: Row(float(row[2]), int(row[3]) if len(row) == 7 else 0)
            for row in rows if len(row) in (4, 7) and row[0][0].isdigit()}


def calls(library: Path, folder: Path) -> dict[str, int]:
    """The calls of each of LIBRARY's functions, summed over all processes under FOLDER."""
    total: collections.Counter[str] = collections.Counter()
    for gmon in folder.rglob(f"{library.name}.*.gmon"):
        total.update({name: row.calls for name, row in flat_profile(library, gmon).items()})
    return dict(+total)
