"""The nanoseconds that soprof and its peers add to a call of an empty function."""

from __future__ import annotations

import functools

import support
from measure import Bench, Command, Figure, Rows, Runs, Table, excess, printed, ratio


def caller(bench: Bench, shape: str, threads: int = 1) -> Command:
    return Command([bench.empty_caller("calls"), shape, threads])


def counted(bench: Bench, command: Command) -> Command:
    """Makes sure that COMMAND is not cheap because its calls go unseen."""
    bench.once(command, "counted")
    if not support.function(support.report_json(bench.folder / "counted/soprof.out"), "empty")["calls"]:
        raise AssertionError("no call was counted")
    return command


def added(runs: Runs, name: str, base: str = "plain") -> Figure:
    return excess(runs[name], runs[base], printed)


def against_ld_profile(title: str, shape: str, scope: str, share: int, bench: Bench, table: Table) -> None:
    """LD_PROFILE is quick to run and sets the target, so it runs even when peers are off."""
    plain = caller(bench, shape)
    by_plt = caller(bench, "one-site") if shape == "pointer" else plain  # it sees no other calls
    runs = bench.race({"plain": plain, "soprof": counted(bench, plain.profiled(SOPROF_SCOPE=scope)),
                       "by PLT": by_plt, "peer": by_plt.under_ld_profile("libempty.so")})
    ours, peer = added(runs, "soprof"), added(runs, "peer", "by PLT")
    table.add(title, ours.show(" ns"), f"LD_PROFILE: {peer.show(' ns')}",
              f"1/{share} of that, {peer.median / share:.2f} ns", bench.verdict(ours.median <= peer.median / share))


def control(bench: Bench, table: Table) -> None:
    plain = caller(bench, "one-site")
    runs = bench.race({"plain": plain, "again": plain})
    whole = Figure.of([printed(run) for run in runs["plain"]])
    table.add("plain against plain", added(runs, "again").show(" ns"), f"the call itself: {whole.show(' ns')}", "", "")


def every_call_timed(bench: Bench, table: Table) -> None:
    title = "`SOPROF_TIMING=every`"
    plain = caller(bench, "one-site")
    commands = {"plain": plain, "soprof": plain.profiled(SOPROF_TIMING="every"), "clock": caller(bench, "clock")}
    if bench.peers:
        with bench.attempt("calls/every/uftrace"):
            commands["uftrace"] = plain.under("uftrace", "record", "--no-event", "--force")
    runs = bench.race(commands)
    ours, clock = added(runs, "soprof"), Figure.of([printed(run) for run in runs["clock"]])
    table.add(title, ours.show(" ns"), f"a clock read: {clock.show(' ns')}",
              f"three of those, {3 * clock.median:.2f} ns", bench.verdict(ours.median <= 3 * clock.median))
    if runs.get("uftrace"):
        peer = added(runs, "uftrace")
        table.add(title, ours.show(" ns"), f"uftrace: {peer.show(' ns')}",
                  f"1/5 of that, {peer.median / 5:.2f} ns", bench.verdict(ours.median <= peer.median / 5))


def two_threads(bench: Bench, table: Table) -> None:
    one, two = caller(bench, "one-site"), caller(bench, "one-site", threads=2)
    runs = bench.race({"one": one.profiled(), "two": two.profiled(), "plain one": one, "plain two": two})
    ours, plain = ratio(runs["two"], runs["one"], printed), ratio(runs["plain two"], runs["plain one"], printed)
    table.add("a call's cost in two threads against one", ours.show("x"), f"plain: {plain.show('x')}", "1.10x",
              bench.verdict(ours.median <= 1.1))


ROWS: Rows = {
    "control": control,
    "one-site": functools.partial(against_ld_profile, "from one call site", "one-site", "exported", 8),
    "four-sites": functools.partial(against_ld_profile, "from four call sites", "four-sites", "exported", 8),
    "pointer": functools.partial(against_ld_profile, "through a pointer and an entry patch", "pointer", "exported", 4),
    "bound": functools.partial(against_ld_profile, "`SOPROF_SCOPE=bound`", "one-site", "bound", 4),
    "every": every_call_timed,
    "threads": two_threads,
}


def run(bench: Bench) -> None:
    bench.each("calls", ROWS, Table("Added to an empty call", "case", "soprof", "beside", "at most", ""))
