"""How much longer the four workloads take under soprof and under its peers."""

from __future__ import annotations

import enum
from dataclasses import replace
from typing import Callable, Mapping, NamedTuple

import workloads
from measure import Bench, Command, Table, ratio

PEER_ROUNDS = 3
SMALL = 0.1  # the input for peers that would otherwise take minutes


class Method(enum.Enum):
    IN_TURN = enum.auto()
    SIDE_BY_SIDE = enum.auto()
    ONCE_ON_SMALL_INPUT = enum.auto()


class Setup(NamedTuple):
    title: str
    command: Callable[[Command, str], Command]  # from the plain command and its main library
    targets: Mapping[str, float] = {}
    peer: bool = False
    method: Method = Method.IN_TURN


def everywhere(limit: float) -> dict[str, float]:
    return dict.fromkeys(workloads.ALL, limit)


SETUPS = {
    "control": Setup("plain against plain", lambda plain, _: plain),
    "default": Setup("**soprof**", lambda plain, _: plain.profiled(), {**everywhere(1.10), "sqlite": 1.35}),
    "all": Setup("soprof, `SOPROF_SCOPE=all`", lambda plain, _: plain.profiled(SOPROF_SCOPE="all"), everywhere(1.6)),
    "sampling": Setup("soprof, sampling alone, side by side", lambda plain, _: plain.profiled(SOPROF_LIBS="-*"),
                      everywhere(1.02), method=Method.SIDE_BY_SIDE),
    "sampling-control": Setup("plain against plain, side by side", lambda plain, _: plain, method=Method.SIDE_BY_SIDE),
    "ld-profile": Setup("LD_PROFILE (PLT counts of one library)", Command.under_ld_profile, peer=True),
    "perf": Setup("`perf record -g` (no counts)", lambda plain, _: plain.under_perf(), peer=True),
    "uftrace": Setup("`uftrace -P`, a tenth of the input",
                     lambda plain, library: plain.under("uftrace", "record", "--no-event", "-P", f".@{library}"),
                     peer=True, method=Method.ONCE_ON_SMALL_INPUT),
    "callgrind": Setup("callgrind, a tenth of the input",
                       lambda plain, _: plain.under("valgrind", "-q", "--tool=callgrind"),
                       peer=True, method=Method.ONCE_ON_SMALL_INPUT),
}


def race(bench: Bench, name: str, method: Method) -> dict[str, str]:
    """Returns a cell of the table for each setup that is measured by METHOD."""
    setups = {key: setup for key, setup in SETUPS.items()
              if setup.method == method and bench.wants(f"workloads/{name}/{key}") and (bench.peers or not setup.peer)}
    if not setups:
        return {}
    small = method == Method.ONCE_ON_SMALL_INPUT
    workload = workloads.ALL[name](workloads.Inputs(bench.folder / "small", SMALL) if small else workloads.Inputs())
    plain = Command(workload.command, workload.env)
    commands = {"plain": plain}
    for key, setup in setups.items():
        with bench.attempt(f"workloads/{name}/{key}"):
            commands[key] = replace(setup.command(plain, workload.library),
                                    max_rounds=PEER_ROUNDS if setup.peer else None)
    bench.once(plain)  # fills the page cache
    runs = bench.side_by_side(commands) if method == Method.SIDE_BY_SIDE else bench.race(commands, 1 if small else None)

    cells = {"plain": f"{min(run.cpu for run in runs['plain']):.2f} s"} if method == Method.IN_TURN else {}
    for key in setups.keys() & runs.keys():
        if not runs[key]:
            cells[key] = "crashed"
            continue
        figure, limit = ratio(runs[key], runs["plain"]), setups[key].targets.get(name)
        cells[key] = figure.show(digits=3 if method == Method.SIDE_BY_SIDE else 2)
        if limit:
            cells[key] += f", at most {limit:.2f}: {bench.verdict(figure.median <= limit)}"
    return cells


def run(bench: Bench) -> None:
    columns: dict[str, dict[str, str]] = {}
    for name in workloads.ALL:
        if bench.wants(f"workloads/{name}"):
            with bench.attempt(f"workloads/{name}"):
                columns[name] = {key: cell for method in Method for key, cell in race(bench, name, method).items()}
    table = Table("Slowdown of real programs", "", *columns)
    for key, title in {"plain": "plain, at best", **{key: setup.title for key, setup in SETUPS.items()}}.items():
        if any(key in cells for cells in columns.values()):
            table.add(title, *(cells.get(key, "") for cells in columns.values()))
