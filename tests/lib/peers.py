"""What LD_PROFILE, callgrind and perf say about a workload: the truth that soprof is held to.

A place is a file's real path and a link-time address in it.
"""

from __future__ import annotations

import bisect
import collections
import functools
import os
import re
import struct
import unittest
from pathlib import Path
from typing import Iterator

import support
from support import Json
from workloads import Workload

Place = tuple[str, int]
PERF_PERIOD_NS = 1_000_000


@functools.lru_cache(maxsize=None)
def real_path(path: str) -> str:
    return os.path.realpath(path)


def rows_by_place(profile: Json) -> dict[Place, Json]:
    paths = {library["name"]: real_path(library["path"] or "") for library in profile["libraries"]}
    return {(paths[row["library"]], int(row["address"], 16)): row for row in profile["functions"]}


def ld_profile_calls(workload: Workload, folder: Path) -> int:
    """The calls into the workload's library that pass a PLT slot."""
    support.run(workload.command, cwd=folder,
                env={**workload.env, "LD_PROFILE": workload.library, "LD_PROFILE_OUTPUT": folder})
    data = (folder / f"{workload.library}.profile").read_bytes()
    (bins,) = struct.unpack_from("<I", data, 40)
    arcs_header = 64 + 2 * bins
    (count,) = struct.unpack_from("<I", data, arcs_header + 4)
    return sum(calls for _, _, calls in struct.iter_unpack("<QQI", data[arcs_header + 8:][:20 * count]))


class Trace:
    """How often each instruction ran under callgrind, and from where in the same file it was reached."""

    def __init__(self, workload: Workload, folder: Path, *options: str) -> None:
        support.need("valgrind")
        output = folder / "callgrind.out"
        support.run(["valgrind", "-q", "--tool=callgrind", f"--callgrind-out-file={output}", "--dump-instr=yes",
                     "--dump-line=no", "--compress-pos=no", "--compress-strings=no", "--skip-plt=no",
                     "--collect-jumps=yes", *options, *workload.command], env=workload.env, cwd=folder, timeout=900)
        self.executions: collections.Counter[Place] = collections.Counter()
        self.sources: dict[Place, collections.Counter[int]] = collections.defaultdict(collections.Counter)
        with output.open(errors="replace") as lines:
            self.read(lines)

    def read(self, lines: Iterator[str]) -> None:
        path, leaves_file = "", False
        for line in lines:
            kind, _, value = line.strip().partition("=")
            if kind == "ob":
                path = real_path(value)
            elif kind == "cob":
                leaves_file = real_path(value) != path
            elif kind in ("calls", "jump", "jcnd"):
                count, target = value.split()
                source = next(lines).split()[0]
                if not leaves_file:
                    self.sources[path, int(target, 16)][int(source, 16)] += int(count.partition("/")[0])
                leaves_file = False
            elif line.startswith("0x"):
                address, count = line.split()
                self.executions[path, int(address, 16)] += int(count)

    def calls(self, entry: Place) -> int:
        """The runs of a function's first instruction, less those of its own loops, which are direct jumps.

        callgrind's own call counts miss the tail calls between functions that have no symbol.
        """
        path, code = entry[0], function_bounds(*entry)
        loops = sum(count for source, count in self.sources[entry].items()
                    if source in code and re.search(rf"\b{source:x}:\s+j\w+ +\w", disassembly(path, code)))
        return self.executions[entry] - loops

    def depends_on_cpu(self, entry: Place) -> bool:
        """Whether a caller asks what the CPU can do, to which valgrind has its own answer."""
        path = entry[0]
        return any("\tcpuid" in disassembly(path, function_bounds(path, source)) for source in self.sources[entry])


@functools.lru_cache(maxsize=None)
def disassembly(path: str, code: range) -> str:
    return support.run(["objdump", "--disassemble", "--no-show-raw-insn", f"--start-address={code.start}",
                        f"--stop-address={code.stop}", path]).stdout


@functools.lru_cache(maxsize=None)
def function_starts(path: str) -> list[int]:
    frames = support.run(["readelf", "--debug-dump=frames,no-follow-links", path], status=None).stdout
    return sorted(int(start, 16) for start in re.findall(r" FDE .* pc=([0-9a-f]+)", frames))


@functools.lru_cache(maxsize=None)
def code_shift(path: str) -> int:
    """What turns a file offset in the code into an address."""
    segments = support.run(["readelf", "--segments", "--wide", path], status=None).stdout
    code = re.search(r"LOAD +(0x\w+) (0x\w+) .* R E ", segments)
    return int(code.group(2), 16) - int(code.group(1), 16) if code else 0


def function_bounds(path: str, address: int) -> range:
    """From the start of the unwind entry at or before ADDRESS to that of the next."""
    starts = function_starts(path)
    index = bisect.bisect(starts, address)
    return range(starts[index - 1] if index else 0, starts[index] if index < len(starts) else address + 16)


def perf_samples(workload: Workload, folder: Path) -> collections.Counter[Place]:
    """Samples by function. One in the kernel goes to its first user frame, as in a thread's CPU clock."""
    support.need("perf")
    record = f"perf record -q -g -e cpu-clock -c {PERF_PERIOD_NS} -o perf.data --no-buildid-cache --".split()
    if support.run([*record, "true"], cwd=folder, status=None).returncode != 0:
        raise unittest.SkipTest("perf may not record here")
    support.run([*record, *workload.command], env=workload.env, cwd=folder)
    script = support.run(["perf", "script", "-F", "ip,dso", "--no-inline"], cwd=folder).stdout
    samples: collections.Counter[Place] = collections.Counter()
    for stack in script.split("\n\n"):
        frame = re.search(r"^\s*([0-9a-f]{1,12}) \((.*)\)$", stack, re.MULTILINE)
        if frame:
            path = real_path(frame.group(2))
            samples[path, function_bounds(path, int(frame.group(1), 16) + code_shift(path)).start] += 1
    return samples


@functools.lru_cache(maxsize=None)
def exports(path: str) -> set[int]:
    """The addresses of a library's exported functions."""
    symbols = support.run(["readelf", "--dyn-syms", "--wide", path]).stdout
    return {int(address, 16) for address in re.findall(r": (\w+) +\w+ FUNC +(?:GLOBAL|WEAK) +\w+ +\d", symbols)}
