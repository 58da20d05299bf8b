"""Reported times against those that programs with a known split measured for themselves."""

from __future__ import annotations

import collections
import functools
from typing import NamedTuple

import support
from measure import Bench, Command, Figure, Run, Table
from support import Json


class Reading(NamedTuple):
    """Both in percent of the truth."""

    error: float
    stated: float


def truth_of(run: Run) -> dict[str, float]:
    return {name: float(time) for name, time in map(str.split, run.output.splitlines())}


def check_sums(profile: Json) -> None:
    """No case recurses, so each function's arcs out are all its children."""
    for row in profile["functions"]:
        if row["wall_total_ns"] is None or not row["calls"]:
            continue
        children = sum(arc["wall_total_ns"] or 0 for arc in profile["arcs"] if arc["caller"] == row["symbol"])
        if row["wall_self_ns"] < 0 or children > row["wall_total_ns"] + len(profile["arcs"]):  # each is rounded
            raise AssertionError(f"{row['symbol']} has a total of {row['wall_total_ns']} ns, "
                                 f"{row['wall_self_ns']} ns of its own and {children} ns in its children")


def read_case(bench: Bench, case: str) -> dict[str, list[Reading]]:
    libraries = [bench.library(name, "truth-library.c") for name in ("truth", "twin")]
    plain = Command([bench.program("truth", "-ldl"), case, *libraries])
    readings = collections.defaultdict(list)
    for _ in range(bench.rounds):
        run = bench.once(plain.profiled(SOPROF_LIBS="libtruth"), "known")
        profile = support.report_json("libtruth.so", bench.folder / "known/soprof.out")
        check_sums(profile)
        for name, truth in truth_of(run).items():
            row = support.function(profile, name)
            readings[name].append(Reading(100 * (row["wall_total_ns"] / truth - 1),
                                          100 * (row["wall_total_error_ns"] or 0) / truth))
    return readings


def add_row(table: Table, title: str, name: str, readings: list[Reading], *judgement: str) -> None:
    covered = sum(abs(reading.error) <= reading.stated for reading in readings)
    table.add(title, f"`{name}`", Figure.of([reading.error for reading in readings]).show("%", 1),
              Figure.of([reading.stated for reading in readings]).show("%", 1), f"{covered} of {len(readings)}",
              *judgement)


def within(title: str, case: str, limit: int, bench: Bench, table: Table) -> None:
    for name, readings in read_case(bench, case).items():
        typical = Figure.of([abs(reading.error) for reading in readings]).median
        add_row(table, title, name, readings, f"within {limit}%", bench.verdict(typical <= limit))


def hard(title: str, case: str, bench: Bench, table: Table) -> None:
    for name, readings in read_case(bench, case).items():
        honest = sum(abs(reading.error) <= reading.stated <= 15 for reading in readings)
        add_row(table, title, name, readings, "covered, stated at most 15%", bench.verdict(2 * honest > len(readings)))


ROWS = {
    "steady": functools.partial(within, "calls of 0.3 us, 6 us and 3 ms", "steady", 5),
    "every-128th": functools.partial(hard, "every 128th call is slow", "every-128th"),
    "one-in-10000": functools.partial(hard, "one call in 10,000 takes half of the time", "one-in-10000"),
    "long-later": functools.partial(hard, "short at first and long later", "long-later"),
    "hot-family": functools.partial(hard, "a hot parent with hot children", "hot-family"),
    "sometimes-blocks": functools.partial(hard, "a call site that sometimes blocks", "sometimes-blocks"),
    # A loop this tight changes its speed by more than 5% with its place in memory.
    "empty-children": functools.partial(within, "100 million empty children", "empty-children", 25),
}


def run(bench: Bench) -> None:
    bench.each("accuracy", ROWS, Table("Accuracy of total times", "case", "function", "error", "stated error",
                                       "rounds covered", "target, in most rounds", ""))
