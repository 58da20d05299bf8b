"""The memory and disk that recording takes."""

from __future__ import annotations

import workloads
from measure import KB, MB, Bench, Command, Table, excess, printed

ROUNDS = 3  # sizes hardly vary
IDLE_THREADS = 1000
SHORT_THREADS = 20000


def more_memory(bench: Bench, table: Table, name: str, workload: workloads.Workload, limit: int) -> None:
    plain = Command(workload.command, workload.env)
    runs = bench.race({"plain": plain, "soprof": plain.profiled()}, ROUNDS)
    more = excess(runs["soprof"], runs["plain"], lambda run: run.memory / MB)
    table.add(f"more memory on {name}", more.show(" MB", 1), f"{limit} MB", bench.verdict(more.median <= limit))


def gdal_memory(bench: Bench, table: Table) -> None:
    more_memory(bench, table, "gdal", workloads.gdal(workloads.Inputs()), 45)


def clang(bench: Bench, table: Table) -> None:
    workload = workloads.clang(workloads.Inputs())
    more_memory(bench, table, "clang", workload, 70)
    size = bench.once(Command(workload.command).profiled()).disk / MB
    table.add("the profile of clang, with its gmon files", f"{size:.1f} MB", "7 MB", bench.verdict(size <= 7))


def idle_threads(bench: Bench, table: Table) -> None:
    def added_with(threads: int) -> float:
        plain = Command([bench.empty_caller("crowd"), "idle-threads", threads])
        runs = bench.race({"plain": plain, "soprof": plain.profiled()}, ROUNDS)
        return excess(runs["soprof"], runs["plain"], printed).median

    each = (added_with(IDLE_THREADS) - added_with(0)) / IDLE_THREADS / KB
    table.add("more memory for each idle thread", f"{each:.1f} KB", "13 KB", bench.verdict(round(each) <= 13))


def long_run(bench: Bench, table: Table) -> None:
    def size(scale: float) -> float:
        workload = workloads.sqlite(workloads.Inputs(bench.folder / f"sqlite-{scale}", scale))
        return bench.once(Command(workload.command).profiled()).disk / KB

    short, long = size(1), size(10)
    table.add("sqlite's profile with ten times the input", f"{long / short:.2f}x ({short:.0f} KB, then {long:.0f} KB)",
              "2x", bench.verdict(long <= 2 * short))


def short_threads(bench: Bench, table: Table) -> None:
    size = bench.once(Command([bench.empty_caller("crowd"), "short-threads", SHORT_THREADS]).profiled()).disk / MB
    table.add(f"the profile of {SHORT_THREADS:,} short threads", f"{size:.2f} MB", "20 MB", bench.verdict(size < 20))


ROWS = {"gdal": gdal_memory, "clang": clang, "idle-threads": idle_threads, "long-run": long_run,
        "short-threads": short_threads}


def run(bench: Bench) -> None:
    bench.each("space", ROWS, Table("Memory and disk", "case", "soprof", "at most", ""))
