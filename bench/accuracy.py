"""Reported times against those that programs with a known split measured for themselves, their stated errors on real
programs, and how often the gate of --diff is right."""

from __future__ import annotations

import collections
import concurrent.futures
import functools
import os
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import figures
import support
import workloads
from measure import PROGRAMS, Bench, Command, Figure, Run, Table
from support import Json

WORKLOADS = {**workloads.ALL, **workloads.OTHERS}
WORKLOAD_ROUNDS = 3
GATE_SECONDS = 5
GATE_BUILDS = "old new old new old new old new old".split()  # 20 pairs of each kind
SHARING_A_CORE = 3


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


KNOWN = {
    "steady": functools.partial(within, "calls of 0.3 us, 6 us and 3 ms", "steady", 5),
    "every-128th": functools.partial(hard, "every 128th call is slow", "every-128th"),
    "one-in-10000": functools.partial(hard, "one call in 10,000 takes half of the time", "one-in-10000"),
    "long-later": functools.partial(hard, "short at first and long later", "long-later"),
    "hot-family": functools.partial(hard, "a hot parent with hot children", "hot-family"),
    "sometimes-blocks": functools.partial(hard, "a call site that sometimes blocks", "sometimes-blocks"),
    # A loop this tight changes its speed by more than 5% with its place in memory.
    "empty-children": functools.partial(within, "100 million empty children", "empty-children", 25),
}


def first_core() -> str:
    return str(min(os.sched_getaffinity(0)))


def workload_row(name: str, crowded: bool, bench: Bench, table: Table) -> None:
    workload = WORKLOADS[name](workloads.Inputs())
    command = Command(workload.command, workload.env, core=first_core() if crowded else None).profiled()
    errors: list[float] = []
    rounds = min(bench.rounds, WORKLOAD_ROUNDS)
    for _ in range(rounds):
        with figures.on_a_core(crowded):
            bench.once(command, "real")
        profile = support.report_json("--waiting", "--io", "--threads", "--processes", bench.folder / "real/soprof.out")
        faults = figures.impossible(profile)
        if faults:
            raise AssertionError(f"{len(faults)} impossible figures, such as {faults[0]}")
        errors += [100 * row["wall_total_error_ns"] / row["wall_total_ns"] for row in figures.well_sampled(profile)]
    cells = [f"{Figure.of(errors).median:.0f}%", f"{max(errors):.0f}%"] if errors else ["", ""]
    table.add(name, "crowded" if crowded else "alone", str(round(len(errors) / rounds)), *cells,
              bench.verdict(max(errors, default=0) < 50))


def record_gate_builds(bench: Bench) -> dict[str, list[Path]]:
    """The runs crowd each other, which takes less CPU time than spinners would."""
    for build, copies in ("old", 2), ("new", 3):
        (bench.folder / build).mkdir()
        support.compile_library(bench.folder / build / "libcopier.so", PROGRAMS / "copier-library.c",
                                f"-DCOPIES={copies}")
        support.compile_program(bench.folder / build / "copier", PROGRAMS / "copier.c", "-lcopier")
    trial = 5000
    turns = round(trial * GATE_SECONDS / bench.once(Command([bench.folder / "old/copier", trial])).cpu)
    folders = collections.defaultdict(list)
    with concurrent.futures.ThreadPoolExecutor(SHARING_A_CORE) as pool:
        started = []
        for number, build in enumerate(GATE_BUILDS):
            command = replace(Command([bench.folder / build / "copier", turns]).profiled(), core=first_core())
            started.append(pool.submit(bench.once, command, f"gate-{number}"))
            folders[build].append(bench.folder / f"gate-{number}/soprof.out")
    for each in started:
        each.result()
    return folders


def gate(bench: Bench, table: Table) -> None:
    runs = record_gate_builds(bench)
    slower = [(old, new) for old in runs["old"] for new in runs["new"]]
    same = [(old, other) for old in runs["old"] for other in runs["old"] if other != old]
    for title, pairs, status in ("50% slower through `memcpy`", slower, 3), ("unchanged", same, 0):
        right = sum(support.report("--diff", "--fail-above=20", "libcopier.so", *pair, status=None).returncode == status
                    for pair in pairs)
        table.add(title, "fails" if status else "passes", f"{right} of {len(pairs)}",
                  bench.verdict(20 * right >= 19 * len(pairs)))


REAL = {f"{name}-{'crowded' if crowded else 'alone'}": functools.partial(workload_row, name, crowded)
        for name in WORKLOADS for crowded in (False, True)}
GATE = {"gate": gate}
ROWS = [*KNOWN, *REAL, *GATE]


def run(bench: Bench) -> None:
    bench.each("accuracy", KNOWN, Table("Accuracy of total times", "case", "function", "error", "stated error",
                                        "rounds covered", "target, in most rounds", ""))
    bench.each("accuracy", REAL, Table("Stated errors of the counted functions with 50 samples or more", "workload",
                                       "core", "functions", "median", "largest", "under 50%"))
    bench.each("accuracy", GATE, Table("--fail-above=20 on a crowded core", "library", "right answer", "pairs of runs",
                                       "19 of 20"))
