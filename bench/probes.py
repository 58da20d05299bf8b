"""What the probes around system calls add to soprof's cost, where a program does little else."""

from __future__ import annotations

import startup
import support
import workloads
from measure import Bench, Command, Runs, Table, excess, ratio

LIMIT = 1.08
START_LIMIT_MS = 0.3
# The client is an orphan without soprof, so only the server's time counts.
REDIS = """
(env -u LD_AUDIT sh -c 'until redis-cli -s socket ping; do sleep 0.05; done
    redis-benchmark -s socket -q -n 60000 -t set,get; redis-cli -s socket shutdown nosave' >/dev/null 2>&1 &)
exec redis-server --port 0 --unixsocket socket --save ''
"""


def with_and_without(bench: Bench, plain: Command) -> Runs:
    return bench.side_by_side({"off": plain.profiled(SOPROF_WAITS="off"), "on": plain.profiled()})


def add_ratio(bench: Bench, table: Table, title: str, plain: Command) -> None:
    runs = with_and_without(bench, plain)
    figure = ratio(runs["on"], runs["off"])
    table.add(title, figure.show("x"), f"{LIMIT}x", bench.verdict(figure.median <= LIMIT))


def ping_pong(bench: Bench, table: Table) -> None:
    add_ratio(bench, table, "a pipe ping-pong", Command([bench.program("ping-pong")]))


def redis(bench: Bench, table: Table) -> None:
    support.need("redis-server", "redis-cli", "redis-benchmark")
    add_ratio(bench, table, "Redis under `redis-benchmark`", Command(["sh", "-c", REDIS]))


def find(bench: Bench, table: Table) -> None:
    plain = Command(workloads.find(workloads.Inputs()).command)
    bench.once(plain)
    add_ratio(bench, table, "find", plain)


def add_start(bench: Bench, table: Table, title: str, runs: Runs) -> None:
    figure = excess(runs["on"], runs["off"], lambda run: 1000 * run.cpu / startup.TRUE_RUNS)
    table.add(title, figure.show(" ms"), f"{START_LIMIT_MS} ms", bench.verdict(figure.median <= START_LIMIT_MS))


def later_start(bench: Bench, table: Table) -> None:
    add_start(bench, table, "the start of a run's later process", with_and_without(bench, startup.trues()))


def first_start(bench: Bench, table: Table) -> None:
    each_a_run = startup.trues(f"LD_AUDIT={support.RECORDER}")
    add_start(bench, table, "the start of its first",
              bench.side_by_side({"off": each_a_run.with_env(SOPROF_WAITS="off"), "on": each_a_run}))


ROWS = {"ping-pong": ping_pong, "redis": redis, "find": find, "later-start": later_start, "first-start": first_start}


def run(bench: Bench) -> None:
    bench.each("probes", ROWS, Table("Against `SOPROF_WAITS=off`", "case", "soprof", "at most", ""))
