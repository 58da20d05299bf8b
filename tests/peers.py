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

import support
from support import Json
from workloads import Workload

Place = tuple[str, int]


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


def callgrind_executions(workload: Workload, folder: Path, *options: str) -> collections.Counter[Place]:
    """How often each instruction ran.

    That of a function's first instruction is its number of calls. callgrind's own call counts miss the tail
    calls between functions that have no symbol.
    """
    support.need("valgrind")
    output = folder / "callgrind.out"
    support.run(["valgrind", "-q", "--tool=callgrind", f"--callgrind-out-file={output}", "--dump-instr=yes",
                 "--dump-line=no", "--compress-pos=no", "--compress-strings=no", "--skip-plt=no", *options,
                 *workload.command], env=workload.env, cwd=folder, timeout=900)
    executions: collections.Counter[Place] = collections.Counter()
    path = ""
    with output.open(errors="replace") as lines:
        for line in lines:
            if line.startswith("ob="):
                path = real_path(line[3:].strip())
            elif line.startswith("calls="):
                next(lines)  # the callee's inclusive cost
            elif line.startswith("0x"):
                address, count = line.split()
                executions[path, int(address, 16)] += int(count)
    return executions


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


def function_at(path: str, offset: int) -> Place:
    starts = function_starts(path)
    index = bisect.bisect(starts, offset + code_shift(path))
    return path, starts[index - 1] if index else 0


def perf_samples(workload: Workload, folder: Path) -> collections.Counter[Place]:
    """Samples by function. One in the kernel goes to its first user frame, as in a thread's CPU clock."""
    support.need("perf")
    record = ["perf", "record", "-q", "-g", "-e", "cpu-clock", "-F", "1000", "-o", "perf.data", "--no-buildid-cache", "--"]
    if support.run([*record, "true"], cwd=folder, status=None).returncode != 0:
        raise unittest.SkipTest("perf may not record here")
    support.run([*record, *workload.command], env=workload.env, cwd=folder)
    script = support.run(["perf", "script", "-F", "ip,dso", "--no-inline"], cwd=folder).stdout
    samples: collections.Counter[Place] = collections.Counter()
    for stack in script.split("\n\n"):
        frame = re.search(r"^\s*([0-9a-f]{1,12}) \((.*)\)$", stack, re.MULTILINE)
        if frame:
            samples[function_at(real_path(frame.group(2)), int(frame.group(1), 16))] += 1
    return samples


@functools.lru_cache(maxsize=None)
def exports(path: str) -> set[int]:
    """The addresses of a library's exported functions."""
    symbols = support.run(["readelf", "--dyn-syms", "--wide", path]).stdout
    return {int(address, 16) for address in re.findall(r": (\w+) +\w+ FUNC +(?:GLOBAL|WEAK) +\w+ +\d", symbols)}
