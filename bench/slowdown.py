"""How much longer real programs take under soprof and under its peers."""

from __future__ import annotations

from typing import Callable, Mapping, NamedTuple

import applications
import workloads
from measure import Bench, Command, Table, ratio

PEER_ROUNDS = 3
SMALL = 0.1  # the input for peers that would otherwise take minutes

WORKLOADS = {name: workload for name, workload in {**workloads.ALL, **workloads.OTHERS, **applications.ALL}.items()
             if name != "forks"}
TARGETS = {"ossim": 1.10, "gdal": 1.10, "xml": 1.12, "sqlite": 1.12, "ruby": 1.15, "ffmpeg": 1.20, "clang": 1.75,
           "find": 1.08, **dict.fromkeys(applications.ALL, 1.20)}


class Setup(NamedTuple):
    title: str
    command: Callable[[Command, str], Command]  # from the plain command and its main library
    targets: Mapping[str, float] = {}
    only: tuple[str, ...] = tuple(WORKLOADS)
    peer: bool = False
    slow: bool = False  # it runs once, on a small input


FOUR = tuple(workloads.ALL)
SETUPS = {
    "control": Setup("plain against plain", lambda plain, _: plain),
    "default": Setup("**soprof**", lambda plain, _: plain.profiled(), TARGETS),
    "sampled": Setup("`SOPROF_CALLERS=sampled`", lambda plain, _: plain.profiled(SOPROF_CALLERS="sampled"),
                     {"clang": 1.30}, ("ruby", "clang", "R")),
    "all": Setup("`SOPROF_SCOPE=all`", lambda plain, _: plain.profiled(SOPROF_SCOPE="all"), dict.fromkeys(FOUR, 1.6),
                 FOUR),
    "sampling": Setup("samples and waits alone", lambda plain, _: plain.profiled(SOPROF_LIBS="-*"), only=FOUR),
    "perf": Setup("`perf record -g`", lambda plain, _: plain.under_perf(), peer=True),
    "ld-profile": Setup("LD_PROFILE", Command.under_ld_profile, only=FOUR, peer=True),
    "uftrace": Setup("`uftrace -P`",
                     lambda plain, library: plain.under("uftrace", "record", "--no-event", "-P", f".@{library}"),
                     only=FOUR, peer=True, slow=True),
    "callgrind": Setup("callgrind", lambda plain, _: plain.under("valgrind", "-q", "--tool=callgrind"), only=FOUR,
                       peer=True, slow=True),
}
ROWS = [f"{name}/{key}" for name in WORKLOADS for key, setup in SETUPS.items() if name in setup.only]


def measure(bench: Bench, name: str, setup: Setup) -> str:
    workload = WORKLOADS[name](workloads.Inputs(bench.folder / "small", SMALL) if setup.slow else workloads.Inputs())
    plain = Command(workload.command, workload.env)
    commands = {"plain": plain, "other": setup.command(plain, workload.library)}
    runs = bench.race(commands, 1) if setup.slow else bench.side_by_side(commands, PEER_ROUNDS if setup.peer else None)
    if not runs["other"]:
        return "crashed"
    figure, limit = ratio(runs["other"], runs["plain"]), setup.targets.get(name)
    return figure.show() + (f", at most {limit:.2f}: {bench.verdict(figure.median <= limit)}" if limit else "")


def run(bench: Bench) -> None:
    setups = {key: setup for key, setup in SETUPS.items()
              if bench.wants(f"workloads/*/{key}") and (bench.peers or not setup.peer)}
    table = Table("Slowdown of real programs", "", "plain", *(setup.title for setup in setups.values()))
    for name in filter(lambda name: bench.wants(f"workloads/{name}"), WORKLOADS):
        with bench.attempt(f"workloads/{name}"):
            workload = WORKLOADS[name](workloads.Inputs())
            alone = bench.once(Command(workload.command, workload.env))  # which also fills the page cache
            cells = dict.fromkeys(setups, "")
            for key, setup in setups.items():
                if name in setup.only and bench.wants(f"workloads/{name}/{key}"):
                    with bench.attempt(f"workloads/{name}/{key}"):
                        cells[key] = measure(bench, name, setup)
            table.add(name, f"{alone.cpu:.2f} s", *cells.values())
