"""The time and memory that soprof-report takes, and how they grow with the profile."""

from __future__ import annotations

import functools
import math
from typing import Callable

import support
import workloads
from measure import MB, Bench, Command, Rows, Table, ratio

ROUNDS = 5
GROWTH_LIMIT = 12
RANKS_MEMORY_MB = 500


def report_on(bench: Bench, recording: Command, name: str, *options: str) -> Command:
    bench.once(recording.profiled(), name)
    return Command([support.REPORT, *options, bench.folder / name / "soprof.out"])


def against_perf(bench: Bench, table: Table) -> None:
    workload = workloads.gdal(workloads.Inputs())
    plain = Command(workload.command, workload.env)
    bench.once(plain.under_perf(), "perf")
    runs = bench.race({"soprof": report_on(bench, plain, "gdal"),
                       "perf": Command(["perf", "report", "--stdio", "-i", bench.folder / "perf/perf.data"])})
    time = ratio(runs["soprof"], runs["perf"])
    table.add("gdal, against `perf report --stdio`", f"{min(run.cpu for run in runs['soprof']):.2f} s", time.show("x"),
              ratio(runs["soprof"], runs["perf"], lambda run: run.memory).show("x"), "1x the time",
              bench.verdict(time.median <= 1))


def with_functions(bench: Bench, count: int) -> Command:
    """In assembly, since a compiler would take a minute. These lines mean the same on x86-64 and aarch64."""
    source = bench.folder / f"functions{count}.s"
    source.write_text("".join(f".globl f{i}\n.type f{i}, %function\nf{i}: .cfi_startproc\n.rept 7\nnop\n.endr\nret\n"
                              f".cfi_endproc\n.size f{i}, . - f{i}\n" for i in range(count)))
    library = support.compile_library(bench.folder / f"libfunctions{count}.so", source, "-Wa,--noexecstack", "-g0")
    return Command([bench.program("visit", "-ldl"), library, count])


def with_arcs(bench: Bench, count: int) -> Command:
    functions = round(math.sqrt(count))
    code = "".join(f"long f{i}(long (*callee)(void *)) {{ return callee ? callee(0) + {i + 1} : 0; }}\n"
                   for i in range(functions))
    library = support.compile_library(bench.folder / f"libarcs{count}.so", code)
    return Command([bench.program("visit", "-ldl"), library, functions, "pairs"])


def with_processes(bench: Bench, count: int) -> Command:
    return Command([bench.empty_caller("crowd"), "processes", count])


def with_ranks(bench: Bench, count: int) -> Command:
    script = f'i=0; while [ $i -lt {count} ]; do OMPI_COMM_WORLD_RANK=$i "$0" processes 0; i=$((i + 1)); done'
    return Command(["sh", "-c", script, bench.empty_caller("crowd")], {"SOPROF_RUN": "job"})


def growth(kind: str, count: int, recording: Callable[[Bench, int], Command], bench: Bench, table: Table) -> None:
    """JSON, because it has no top-N cut to hide behind."""
    runs = bench.race({size: report_on(bench, recording(bench, number), size, "--format=json")
                       for size, number in (("smaller", count // 10), ("larger", count))}, ROUNDS)
    time = ratio(runs["larger"], runs["smaller"])
    memory = ratio(runs["larger"], runs["smaller"], lambda run: run.memory)
    peak = max(run.memory for run in runs["larger"]) / MB
    target, met = f"{GROWTH_LIMIT}x", max(time.median, memory.median) <= GROWTH_LIMIT
    if kind == "ranks":
        target, met = f"{target}, {RANKS_MEMORY_MB} MB", met and peak < RANKS_MEMORY_MB
    table.add(f"{count:,} {kind}, against a tenth", f"{min(run.cpu for run in runs['larger']):.2f} s, {peak:.0f} MB",
              time.show("x"), memory.show("x"), target, bench.verdict(met))


ROWS: Rows = {
    "gdal": against_perf,
    "functions": functools.partial(growth, "functions", 50000, with_functions),
    "arcs": functools.partial(growth, "arcs", 100000, with_arcs),
    "processes": functools.partial(growth, "processes", 2000, with_processes),
    "ranks": functools.partial(growth, "ranks", 10000, with_ranks),
}


def run(bench: Bench) -> None:
    bench.each("report", ROWS, Table("soprof-report", "case", "takes", "time", "memory", "at most", ""))
