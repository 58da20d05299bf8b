"""Runs commands side by side or in interleaved rounds, and prints what they took as Markdown."""

from __future__ import annotations

import concurrent.futures
import contextlib
import fnmatch
import itertools
import os
import random
import shutil
import statistics
import unittest
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Callable, Iterator, Mapping, NamedTuple, Sequence

import support

PROGRAMS = Path(__file__).resolve().parent / "programs"
KB, MB = 1 << 10, 1 << 20


@dataclass(frozen=True)
class Command:
    words: Sequence[Any]
    env: Mapping[str, Any] = field(default_factory=dict)
    max_rounds: int | None = None  # for one that is too slow to run in every round
    may_fail: bool = False  # a peer's crash is a result, not an error
    core: str | None = None  # the only one that it may use

    def with_env(self, **env: Any) -> Command:
        return replace(self, env={**self.env, **env})

    def profiled(self, **settings: Any) -> Command:
        return self.with_env(LD_AUDIT=support.RECORDER, **settings)

    def under(self, *peer: Any) -> Command:
        support.need(peer[0])
        return replace(self, words=[*peer, *self.words], may_fail=True)

    def under_ld_profile(self, library: str) -> Command:
        return self.with_env(LD_PROFILE=library, LD_PROFILE_OUTPUT=".")

    def under_perf(self) -> Command:
        return self.under("perf", "record", "-q", "-g", "-o", "perf.data", "--no-buildid-cache", "--")


class Run(NamedTuple):
    cpu: float  # seconds, in user and system mode, children included
    memory: int  # peak resident bytes
    disk: int  # bytes that it left in its folder
    output: str


Runs = dict[str, list[Run]]


class Figure(NamedTuple):
    """A median over rounds, with the quartiles as its spread."""

    median: float
    low: float
    high: float

    @classmethod
    def of(cls, values: Sequence[float]) -> Figure:
        low, median, high = statistics.quantiles(values, method="inclusive") if len(values) > 1 else [values[0]] * 3
        return cls(median, low, high)

    def show(self, unit: str = "", digits: int = 2) -> str:
        spread = f" ({self.low:.{digits}f} to {self.high:.{digits}f})" if self.low != self.high else ""
        return f"{self.median:.{digits}f}{unit}{spread}"


def ratio(runs: Sequence[Run], base: Sequence[Run], value: Callable[[Run], float] = lambda run: run.cpu) -> Figure:
    """Pairs the runs of each round, so that a change in the machine's speed cancels out."""
    return Figure.of([value(run) / value(other) for run, other in zip(runs, base)])


def excess(runs: Sequence[Run], base: Sequence[Run], value: Callable[[Run], float]) -> Figure:
    return Figure.of([value(run) - value(other) for run, other in zip(runs, base)])


def printed(run: Run) -> float:
    return float(run.output)


def disk_use(folder: Path) -> int:
    return sum(path.lstat().st_blocks * 512 for path in folder.rglob("*"))


def matches(row: str, pattern: str) -> bool:
    """Whether PATTERN chooses ROW, such as calls/one-site, or a row under it. A * in ROW stands for some part."""
    return all(part == "*" or fnmatch.fnmatch(part, glob) for part, glob in zip(row.split("/"), pattern.split("/")))


class Table:
    def __init__(self, title: str, *headings: str) -> None:
        self.start = f"\n## {title}\n\n{self.line(headings)}\n|{'---|' * len(headings)}\n"

    @staticmethod
    def line(cells: Sequence[str]) -> str:
        return f"| {' | '.join(cells)} |"

    def add(self, *cells: str) -> None:
        print(self.start + self.line(cells), flush=True)
        self.start = ""


Rows = Mapping[str, Callable[["Bench", Table], None]]


class Bench:
    """What was asked for, a folder to work in, and the score so far."""

    def __init__(self, folder: Path, patterns: Sequence[str], rounds: int, peers: bool) -> None:
        self.folder, self.patterns, self.rounds, self.peers = folder, patterns, rounds, peers
        self.met = self.missed = 0
        self.not_measured: list[str] = []
        self.failed = False
        self.order = random.Random(1)
        self.numbers = itertools.count()
        self.meter = self.program("meter")

    def wants(self, row: str) -> bool:
        return any(matches(row, pattern) for pattern in self.patterns)

    @contextlib.contextmanager
    def attempt(self, row: str) -> Iterator[None]:
        """Lets the other rows go on when this one lacks a tool or fails."""
        try:
            yield
        except unittest.SkipTest as reason:
            self.not_measured.append(f"{row}: {reason}")
        except AssertionError as failure:
            self.not_measured.append(f"{row} FAILED: {failure}")
            self.failed = True

    def each(self, group: str, rows: Rows, table: Table) -> None:
        for name, row in rows.items():
            if self.wants(f"{group}/{name}"):
                with self.attempt(f"{group}/{name}"):
                    row(self, table)

    def verdict(self, met: bool) -> str:
        self.met += met
        self.missed += not met
        return "met" if met else "**missed**"

    def library(self, name: str, source: str) -> Path:
        output = self.folder / f"lib{name}.so"
        return output if output.exists() else support.compile_library(output, PROGRAMS / source)

    def program(self, name: str, *flags: str) -> Path:
        output = self.folder / name
        return output if output.exists() else support.compile_program(output, PROGRAMS / f"{name}.c", *flags)

    def empty_caller(self, name: str) -> Path:
        self.library("empty", "empty.c")
        return self.program(name, "-lempty", "-ldl", "-Wl,-z,lazy")

    def run(self, command: Command, folder_name: str = "run") -> Run | None:
        """Runs COMMAND in an emptied folder of that name. None if a peer failed."""
        folder, result = self.folder / folder_name, self.folder / f"{folder_name}.result"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        pinned = ["taskset", "-c", command.core] if command.core else []
        done = support.run([*pinned, self.meter, result, *(f"{name}={value}" for name, value in command.env.items()),
                            *command.words], cwd=folder, status=None if command.may_fail else 0, timeout=900)
        if "LD_AUDIT" in command.env and not any(folder.glob("soprof.out/*/*.soprof")):
            raise AssertionError(f"{command.words[0]} left no profile: {done.stderr}")
        cpu, memory = result.read_text().split()
        return None if done.returncode else Run(float(cpu), int(memory), disk_use(folder), done.stdout)

    def once(self, command: Command, folder_name: str = "run") -> Run:
        run = self.run(command, folder_name)
        if not run:
            raise unittest.SkipTest(f"{command.words[0]} does not work here")
        return run

    def race(self, commands: Mapping[str, Command], max_rounds: int | None = None) -> Runs:
        """Each round runs every command once, in a new order. A peer that always failed has no runs."""
        runs: Runs = {name: [] for name in commands}
        for number in range(min(self.rounds, max_rounds or self.rounds)):
            for name in self.order.sample(list(commands), len(commands)):
                if number < (commands[name].max_rounds or self.rounds):
                    run = self.run(commands[name])
                    runs[name] += [run] if run else []
        return runs

    def side_by_side(self, commands: Mapping[str, Command], max_rounds: int | None = None) -> Runs:
        """Each round runs all at once on one core, so that they share the machine's changes of speed. That tells
        small costs from noise, but inflates those that come from the caches. A peer that fails has no runs."""
        core = str(min(os.sched_getaffinity(0)))
        runs: Runs = {name: [] for name in commands}
        for _ in range(min(self.rounds, max_rounds or self.rounds)):
            with concurrent.futures.ThreadPoolExecutor(len(commands)) as pool:
                # New folders: ext4 is slow to make files where many have just been deleted.
                started = {name: pool.submit(self.run, replace(commands[name], core=core), f"run{next(self.numbers)}")
                           for name in self.order.sample(list(commands), len(commands))}
            for name, future in started.items():
                runs[name] += filter(None, [future.result()])
        return runs
