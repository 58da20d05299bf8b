"""What short processes, and ones with very large libraries, pay for being profiled."""

from __future__ import annotations

import workloads
from measure import KB, Bench, Command, Runs, Table, ratio

TRUE_RUNS = 1000


def compare(bench: Bench, table: Table, plain: Command, rows: dict[str, tuple[Command, float]],
            max_rounds: int | None = None) -> Runs:
    """ROWS gives a profiled command and its target by title."""
    runs = bench.race({"plain": plain, "control": plain, **{title: row[0] for title, row in rows.items()}}, max_rounds)
    for title, (_, limit) in rows.items():
        figure = ratio(runs[title], runs["plain"])
        table.add(title, f"{min(run.cpu for run in runs['plain']) * 1000:.0f} ms",
                  ratio(runs["control"], runs["plain"]).show("x"), figure.show("x"), f"{limit:g}x",
                  bench.verdict(figure.median <= limit))
    return runs


def many_trues(bench: Bench, table: Table) -> None:
    title = f"{TRUE_RUNS:,} runs of `/bin/true` from a shell"
    plain = Command(["sh", "-c", f"i=0; while [ $i -lt {TRUE_RUNS} ]; do /bin/true; i=$((i + 1)); done"])
    runs = compare(bench, table, plain, {title: (plain.profiled(), 3)})
    each = max(run.disk for run in runs[title]) / TRUE_RUNS / KB
    table.add("disk for each of those", "", "", f"{each:.1f} KB", "32 KB", bench.verdict(each <= 32))


def clang(bench: Bench, table: Table) -> None:
    plain = Command([workloads.installed("clang"), "--version"])
    small = workloads.needed_library(plain.words[0], "libz")
    bench.once(plain)
    compare(bench, table, plain, {"`clang --version`": (plain.profiled(), 4),
                                  f"the same with `SOPROF_LIBS={small}`": (plain.profiled(SOPROF_LIBS=small), 1.3)})


def torch(bench: Bench, table: Table) -> None:
    plain = Command([workloads.python_with("torch"), "-c", "import torch"])
    compare(bench, table, plain, {"Python importing torch": (plain.profiled(), 1.3)})


ROWS = {"true": many_trues, "clang": clang, "torch": torch}


def run(bench: Bench) -> None:
    bench.each("startup", ROWS, Table("Start-up", "case", "plain", "plain against plain", "soprof", "at most", ""))
