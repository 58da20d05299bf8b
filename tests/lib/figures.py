"""What must hold between the figures of any JSON report, and a crowded core to record on."""

from __future__ import annotations

import collections
import contextlib
import os
import subprocess
from typing import Any, ContextManager, Iterator

from support import Json

ENOUGH_SAMPLES = 50
ROUNDING_NS = 10_000


@contextlib.contextmanager
def crowded_core() -> Iterator[list[str]]:
    """Yields the words that run a command on a core which two spinners share."""
    on_core = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))]
    spinners = [subprocess.Popen([*on_core, "timeout", "120", "sh", "-c", "while :; do :; done"]) for _ in range(2)]
    try:
        yield on_core
    finally:
        for spinner in spinners:
            spinner.terminate()
            spinner.wait()


def on_a_core(crowded: bool) -> ContextManager[list[str]]:
    if crowded:
        return crowded_core()
    return contextlib.nullcontext([])


def rows_of(value: Any) -> Iterator[Json]:
    if isinstance(value, dict):
        yield value
    for member in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from rows_of(member)


def label(row: Json) -> str:
    return str(row.get("name") or row.get("callee") or row.get("function") or "the run")


def impossible(report: Json) -> list[str]:
    """The figures that outlast the threads' lives, and the parts that are larger than their whole."""
    run = report["run"]
    faults = []

    def require(row: Json, what: str, part: int | None, whole: int | None) -> None:
        if part is not None and whole is not None and part > whole + ROUNDING_NS:
            faults.append(f"{label(row)}: {what}: {part} > {whole}")

    for row in rows_of(report):
        for stem in "wall_total", "wall_self", "waiting", "waiting_self", "blocked_total", "blocked_self", "wall":
            if row.get(f"{stem}_ns") is not None and "parent" not in row:
                bound = row[f"{stem}_ns"] + row.get(f"{stem}_error_ns", 0)
                require(row, f"{stem} and its error", bound, run["life_ns"])
    for row in [run, *report["threads"], *report["processes"]]:
        if row["running_ns"] + row["blocked_ns"] + row["no_core_ns"] != row["life_ns"]:
            faults.append(f"{label(row)}: the states do not add up to the life")
    totals = {(row["library"], row["address"]): row["wall_total_ns"] for row in report["functions"]}
    by_library: collections.Counter[str] = collections.Counter()
    for row in report["functions"]:
        by_library[row["library"]] += row["wall_self_ns"] or 0
        for part, whole in [("wall_self", "wall_total"), ("waiting", "wall_total"), ("blocked_self", "blocked_total"),
                            ("blocked_total", "wall_total"), ("cpu_charged", "cpu_total")]:
            require(row, f"{part} in {whole}", row[f"{part}_ns"], row[f"{whole}_ns"])
    for row in report["arcs"]:
        callee = row["callee_library"], row["callee_address"]
        require(row, "an arc in its callee", row["wall_total_ns"], totals.get(callee))
    for row in report["libraries"]:
        require(row, "functions in their library", by_library[row["name"]], row["wall_self_ns"])
    require(run, "all wall self times", sum(by_library.values()), run["life_ns"])
    require(run, "all blocked self times", sum(row["blocked_self_ns"] or 0 for row in report["functions"]),
            run["blocked_ns"])
    return faults


def well_sampled(report: Json) -> list[Json]:
    """The counted functions that have enough samples under them to deserve a good wall time."""
    run = report["run"]
    # On a crowded core a sample stands for several periods.
    sample_ns = max(run["sample_period_ns"], run["cpu_ns"] / max(run["samples"], 1))
    return [row for row in report["functions"] if row["calls"] and row["cpu_total_ns"] >= ENOUGH_SAMPLES * sample_ns]


def vague(report: Json) -> list[str]:
    """Those of them whose wall time has an error of half its size or more."""
    return [f"{label(row)}: {row['wall_total_ns']} +- {row['wall_total_error_ns']}" for row in well_sampled(report)
            if not row["wall_total_ns"] or 2 * row["wall_total_error_ns"] >= row["wall_total_ns"]]
