"""What Python's frames add to a run that is recorded anyway."""

from __future__ import annotations

from typing import Callable

import workloads
from measure import PROGRAMS, Bench, Command, Table, ratio


def row(title: str, scene: str, limit: float) -> Callable[[Bench, Table], None]:
    def measure(bench: Bench, table: Table) -> None:
        plain = Command([workloads.installed("python3"), "-S", PROGRAMS / "deep.py", scene])
        runs = bench.side_by_side({"plain": plain, "off": plain.profiled(SOPROF_PYTHON="off"), "on": plain.profiled()})
        added = ratio(runs["on"], runs["off"])
        table.add(title, ratio(runs["on"], runs["plain"]).show("x"), added.show("x", 3),
                  f"{limit:.2f}x", bench.verdict(added.median <= limit))

    return measure


ROWS = {
    "depth": row("computing under 50 different functions", "compute", 1.02),
    "ping-pong": row("a pipe ping-pong under the same", "ping-pong", 1.05),
}


def run(bench: Bench) -> None:
    bench.each("python", ROWS, Table("Python's frames, side by side", "script", "over a plain run",
                                     "over `SOPROF_PYTHON=off`", "target", ""))
