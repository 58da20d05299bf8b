"""What short processes, and ones with very large libraries, pay for being profiled."""

from __future__ import annotations

import workloads
from measure import KB, Bench, Command, Run, Table, ratio

TRUE_RUNS = 500
CHILDREN = 1000
DISK_KB = 32


def compare(bench: Bench, table: Table, title: str, plain: Command, profiled: Command, limit: float) -> list[Run]:
    bench.once(plain)
    control = bench.side_by_side({"plain": plain, "again": plain})
    runs = bench.side_by_side({"plain": plain, "soprof": profiled})
    figure = ratio(runs["soprof"], runs["plain"])
    table.add(title, f"{min(run.cpu for run in runs['plain']) * 1000:.0f} ms",
              ratio(control["again"], control["plain"]).show("x"), figure.show("x"), f"{limit:g}x",
              bench.verdict(figure.median <= limit))
    return runs["soprof"]


def add_disk(bench: Bench, table: Table, runs: list[Run], processes: int) -> None:
    each = max(run.disk for run in runs) / processes / KB
    table.add("disk for each of those", "", "", f"{each:.1f} KB", f"{DISK_KB} KB", bench.verdict(each <= DISK_KB))


def trues(settings: str = "") -> Command:
    return Command(["sh", "-c", f"i=0; while [ $i -lt {TRUE_RUNS} ]; do {settings} /bin/true; i=$((i + 1)); done"])


def many_trues(bench: Bench, table: Table) -> None:
    runs = compare(bench, table, f"{TRUE_RUNS} runs of `/bin/true` from a shell", trues(), trues().profiled(), 2.5)
    add_disk(bench, table, runs, TRUE_RUNS)


def forks(bench: Bench, table: Table) -> None:
    plain = Command(workloads.forks(workloads.Inputs()).command)
    runs = compare(bench, table, f"{CHILDREN:,} forks of Python that call libz", plain, plain.profiled(), 1.9)
    add_disk(bench, table, runs, CHILDREN)


def clang(bench: Bench, table: Table) -> None:
    plain = Command([workloads.installed("clang"), "--version"])
    small = workloads.needed_library(plain.words[0], "libz")
    compare(bench, table, "`clang --version`", plain, plain.profiled(), 3.8)
    compare(bench, table, f"the same with `SOPROF_LIBS={small}`", plain, plain.profiled(SOPROF_LIBS=small), 1.3)


def torch(bench: Bench, table: Table) -> None:
    plain = Command([workloads.python_with("torch"), "-c", "import torch"])
    compare(bench, table, "Python importing torch", plain, plain.profiled(), 1.25)


ROWS = {"true": many_trues, "forks": forks, "clang": clang, "torch": torch}


def run(bench: Bench) -> None:
    bench.each("startup", ROWS, Table("Start-up", "case", "plain", "plain against plain", "soprof", "at most", ""))
