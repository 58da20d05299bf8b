"""Builds a hazard case, runs it with and without the recorder, and judges it. See hazards/README.md."""

from __future__ import annotations

import contextlib
import functools
import json
import os
import shlex
import shutil
import signal
import subprocess
import unittest
from dataclasses import dataclass, field
from pathlib import Path
from typing import Callable, Iterator, Mapping, NamedTuple, Sequence

import support
from support import Json

CASES = support.SOURCE / "tests/hazards"
SKIP_STATUS = 77
DEFAULT_LIBRARY = "libcase.so"
IO_FIGURES = ("reads", "writes", "bytes_read", "bytes_written")


class Mode(NamedTuple):
    settings: Mapping[str, str]
    sees_every_call: bool = True


MODES = {
    "default": Mode({}),
    "all": Mode({"SOPROF_SCOPE": "all"}),
    "every": Mode({"SOPROF_TIMING": "every"}),
    "untimed": Mode({"SOPROF_TIMING": "off"}),
    "bound": Mode({"SOPROF_SCOPE": "bound"}, sees_every_call=False),
}


@dataclass
class Target:
    """Where and how cases are built and run."""

    recorder: Path = support.RECORDER
    report: Path = support.REPORT
    cc: str = shlex.join(support.CC)
    cxx: str = shlex.join(support.CXX)
    flags: str = ""
    emulator: Sequence[str] = ()  # qemu-user and its options
    root: Path | None = None
    settings: Mapping[str, str] = field(default_factory=dict)
    time_limit: float = 120


class Waits(NamedTuple):
    symbol: str
    kind: str
    least_ns: int
    most_ns: int


@dataclass
class Expectation:
    status: int = 0
    calls: dict[str, int] = field(default_factory=dict)
    arcs: dict[tuple[str, str], int] = field(default_factory=dict)
    waits: list[Waits] = field(default_factory=list)
    io: dict[str, list[int]] = field(default_factory=dict)
    uncounted: list[str] = field(default_factory=list)
    settings: dict[str, str] = field(default_factory=dict)
    always: dict[str, str] = field(default_factory=dict)
    aliases: dict[str, list[str]] = field(default_factory=dict)
    may_be_partial: list[str] = field(default_factory=list)
    may_be_labelled_partial: list[str] = field(default_factory=list)
    may_warn: bool = False
    has_profile: bool = True

    def read(self, path: Path) -> Expectation:
        for line in path.read_text().splitlines():
            if line.startswith("#"):
                label, _, rest = line[1:].partition(":")
                self.read_note(label.strip(), rest.split())
            else:
                self.read_result(*line.split())
        return self

    def read_result(self, kind: str, *words: str) -> None:
        if kind == "status":
            self.status = int(words[0])
        elif kind == "calls":
            self.calls[words[0]] = int(words[1])
        elif kind == "arc":
            self.arcs[words[0], words[1]] = int(words[2])
        elif kind == "waits":
            self.waits.append(Waits(words[0], words[1], int(words[2]), int(words[3])))
        elif kind == "io":
            self.io[words[0]] = [int(word) for word in words[1:]]
        elif kind == "uncounted":
            self.uncounted += words
        else:
            raise ValueError(f"unknown expectation: {kind}")

    def read_note(self, label: str, words: list[str]) -> None:
        if label in ("env", "always"):
            name, _, value = words[0].partition("=")
            (self.settings if label == "env" else self.always)[name] = value
        elif label == "alias":
            self.aliases[words[0]] = words[1:]
        elif label == "may be partial":
            self.may_be_partial += words
        elif label == "may be labelled partial":
            self.may_be_labelled_partial += words
        elif label == "may warn":
            self.may_warn = True
        elif label == "no profile":
            self.has_profile = False


class Behaviour(NamedTuple):
    status: int
    output: str
    errors: str


def names() -> list[str]:
    return sorted(path.parent.name for path in CASES.glob("*/expect"))


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise AssertionError(complaint)


class Case:
    """One case in a scratch folder. A failure is an AssertionError, a skip a unittest.SkipTest."""

    def __init__(self, name: str, target: Target, folder: Path) -> None:
        self.target, self.folder = target, folder
        self.source, self.recorder = CASES / name, target.recorder
        if target.root:
            # Of this machine's files a root sees only the folder for temporary ones.
            self.source = shutil.copytree(CASES, folder / "source") / name
            self.recorder = Path(shutil.copy(target.recorder, folder))
        self.want = Expectation().read(self.source / "expect")
        self.build()
        self.plain = self.run({})
        require(self.plain.status == self.want.status,
                f"status {self.plain.status} even without soprof: {self.plain.errors[-500:]}")

    def execute(self, command: Sequence[object], env: Mapping[str, object]) -> Behaviour:
        enter = [support.SOURCE / "tests/in-root", self.target.root] if self.target.root else []
        with subprocess.Popen([str(word) for word in (*enter, *command)], cwd=self.folder,
                              env=support.environment(env), stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                              stderr=subprocess.PIPE, text=True, errors="replace", start_new_session=True) as child:
            try:
                output, errors = child.communicate(timeout=self.target.time_limit)
            except subprocess.TimeoutExpired:
                raise AssertionError(f"did not end in {self.target.time_limit:.0f} s") from None
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(child.pid, signal.SIGKILL)
        return Behaviour(128 - child.returncode if child.returncode < 0 else child.returncode, output, errors)

    def build(self) -> None:
        built = self.execute(["sh", self.source / "build"],
                             {"SRC": self.source, "CC": self.target.cc, "CXX": self.target.cxx,
                              "CASE_FLAGS": self.target.flags, "EMULATOR": " ".join(self.target.emulator)})
        if built.status == SKIP_STATUS:
            raise unittest.SkipTest(built.errors.strip().rpartition("\n")[2])
        require(built.status == 0, f"does not build: {built.errors[-2000:]}")

    def run(self, settings: Mapping[str, str], audited: bool = False) -> Behaviour:
        variables = {**self.want.always, **settings}
        auditors = [name for name in variables.pop("LD_AUDIT", "").split(":") if name]
        if audited and "{recorder}" not in auditors:
            auditors.append("{recorder}")
        auditors = [name.format(recorder=self.recorder) for name in auditors if audited or name != "{recorder}"]
        if auditors:
            variables["LD_AUDIT"] = ":".join(auditors)

        # The loader's variables are for the case alone, not for its launch script or the emulator.
        own = [f"{name}={value}" for name, value in variables.items() if name.startswith("LD_")]
        if self.target.emulator:
            command = [*self.target.emulator, *(word for setting in own for word in ("-E", setting))]
        else:
            command = ["env", *own]
        launch = ["sh", self.source / "launch"] if (self.source / "launch").exists() else []
        (self.folder / "expect-more").write_text("")
        shutil.rmtree(self.folder / "soprof.out", ignore_errors=True)
        return self.execute([*launch, *command, "./main"],
                            {name: value for name, value in variables.items() if not name.startswith("LD_")})

    def check(self, mode: Mode, harm_only: bool = False) -> None:
        """Runs the case under the recorder once."""
        seen = self.run({**self.target.settings, **mode.settings, **self.want.settings}, audited=True)
        require(seen.status == self.plain.status, f"harmed: status {seen.status}; {seen.errors[-500:]}")
        require(seen.output == self.plain.output, f"harmed: printed {seen.output[-500:]!r}")
        added = [line for line in seen.errors.splitlines() if line not in self.plain.errors.splitlines()]
        if not self.want.has_profile:
            require(len(added) == 1 and "soprof" in added[0], f"should say in one line why it cannot record: {added}")
            return
        require(all(self.want.may_warn and "soprof" in line for line in added), f"wrote to stderr: {added}")
        if mode.sees_every_call and not harm_only:
            self.check_profile(Expectation().read(self.source / "expect").read(self.folder / "expect-more"))

    def check_profile(self, want: Expectation) -> None:
        libraries = {DEFAULT_LIBRARY, *(name.partition(":")[0] for name in want.calls if ":" in name)}
        profiles = {library: self.read_report(library) for library in libraries}
        for name, count in want.calls.items():
            library, _, symbol = name.rpartition(":")
            profile = profiles[library or DEFAULT_LIBRARY]
            rows = rows_named(profile, [symbol, *want.aliases.get(name, [])])
            seen = sum(row["calls"] or 0 for row in rows)
            admits_less = any(row["counted"] != "exact" for row in rows) if rows else profile["warnings"]
            found = f"{name}: {seen} calls reported ({', '.join(row['counted'] for row in rows)}), {count} made"
            require(seen == count or (name in want.may_be_partial and admits_less and seen < count), found)
            if rows and name not in want.may_be_partial + want.may_be_labelled_partial:
                require(not admits_less, f"{found}; it should be exact, but: {[row['reason'] for row in rows]}")
        profile = profiles[DEFAULT_LIBRARY]
        for (caller, callee), count in want.arcs.items():
            seen = sum(arc["calls"] for arc in profile["arcs"] if (arc["caller"], arc["callee"]) == (caller, callee))
            require(seen == count, f"{caller} to {callee}: {seen} calls reported, {count} made")
        for row in rows_named(profile, want.uncounted):
            require(row["calls"] is None, f"{row['symbol']} was not to be counted")
        if want.waits or want.io:
            self.check_system_calls(want, self.read_report("--waiting", "--io", "--top=0"))

    def check_system_calls(self, want: Expectation, profile: Json) -> None:
        wrong = []
        for waits in want.waits:
            rows = [row for row in profile["waits"] if waits.symbol in row["stack"] and row["kind"] == waits.kind]
            blocked, unended = (sum(row[figure] for row in rows) for figure in ("blocked_ns", "open"))
            if unended or not waits.least_ns <= blocked <= waits.most_ns:
                wrong.append(f"{blocked} ns and {unended} open for {waits}")
        for symbol, made in want.io.items():
            seen = [sum(row[figure] for row in profile["io"] if row["function"] == symbol) for figure in IO_FIGURES]
            if seen != made:
                wrong.append(f"{symbol}: {seen} reported for {IO_FIGURES}, {made} made")
        require(not wrong, "\n".join(wrong + profile["warnings"]))

    def read_report(self, *words: str) -> Json:
        report = support.run([self.target.report, "--format=json", *words, self.folder / "soprof.out"])
        profile: Json = json.loads(report.stdout)
        return profile


def rows_named(profile: Json, symbols: Sequence[str]) -> list[Json]:
    return [row for row in profile["functions"] if {row["symbol"], *row["aliases"]} & set(symbols)]


@contextlib.contextmanager
def prepare(name: str, target: Target, keep: Path | None = None) -> Iterator[Case]:
    """Builds the case in a temporary folder, or afresh in the folder KEEP."""
    if keep:
        shutil.rmtree(keep, ignore_errors=True)
        keep.mkdir(parents=True)
    with support.scratch_folder() as scratch:
        yield Case(name, target, Path(keep or scratch).resolve())


def suite(chosen: Sequence[str], modes: Sequence[str], target: Callable[[], Target] = Target,
          repeat: int = 1) -> type[unittest.TestCase]:
    """A class with one test for each of the CHOSEN cases."""
    def check(test: unittest.TestCase, name: str) -> None:
        with prepare(name, target()) as case:
            for mode in modes:
                with test.subTest(mode):
                    for _ in range(repeat):
                        case.check(MODES[mode])

    return type("Hazards", (unittest.TestCase,),
                {f"test_{name}": functools.partialmethod(check, name) for name in chosen})
