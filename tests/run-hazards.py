#!/usr/bin/env python3
"""Runs hazard cases in ways that `make check` does not. Start it in the build folder."""

from __future__ import annotations

import argparse
import collections
import fnmatch
import os
import shlex
import sys
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent / "lib"))

import hazard  # noqa: E402


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    default = hazard.Target()
    add = parser.add_argument
    add("patterns", nargs="*", metavar="CASE", help="names or globs (default: all)")
    add("--mode", action="append", choices=hazard.MODES, help="may be repeated (default: default)")
    add("--harm-only", action="store_true", help="compare behaviour, not counts")
    add("--repeat", type=int, default=1, metavar="N", help="runs in each mode; 0 tries the case without soprof")
    add("--recorder", type=Path, default=default.recorder)
    add("--report", type=Path, default=default.report)
    add("--cc", default=default.cc)
    add("--cxx", default=default.cxx)
    add("--flags", default="", help="for the compilers, such as --flags=-mbranch-protection=standard")
    add("--emulator", default="", help="qemu-user with its options, such as 'qemu-aarch64 -L /usr/aarch64-linux-gnu'")
    add("--root", type=Path, help="build and run inside this root folder, with its compiler and C library")
    add("--time-limit", type=float, default=default.time_limit, metavar="SECONDS", help="for each run")
    add("--keep", type=Path, metavar="FOLDER", help="build in FOLDER/CASE and leave it there, for a debugger")
    return parser.parse_args()


def check_modes(case: hazard.Case, options: argparse.Namespace) -> None:
    for mode in options.mode or ["default"]:
        for attempt in range(1, options.repeat + 1):
            try:
                case.check(hazard.MODES[mode], options.harm_only)
            except AssertionError as failure:
                raise AssertionError(f"{mode}, run {attempt}: {failure}") from None


def try_case(name: str, target: hazard.Target, options: argparse.Namespace) -> str:
    try:
        with hazard.prepare(name, target, options.keep and options.keep / name) as case:
            check_modes(case, options)
    except unittest.SkipTest as reason:
        print(f"skipped {name}: {reason}", flush=True)
        return "skipped"
    except AssertionError as failure:
        print(f"FAILED {name}: {failure}".rstrip(), flush=True)
        return "failed"
    return "passed"


def main() -> int:
    options = parse_options()
    target = hazard.Target(
        recorder=options.recorder.resolve(), report=options.report.resolve(), cc=options.cc, cxx=options.cxx,
        flags=options.flags, emulator=shlex.split(options.emulator), root=options.root and options.root.resolve(),
        settings={name: value for name, value in os.environ.items() if name.startswith("SOPROF_")},
        time_limit=options.time_limit)
    chosen: list[str] = []
    for pattern in options.patterns or ["*"]:
        chosen += fnmatch.filter(hazard.names(), pattern) or sys.exit(f"no case matches {pattern}")
    totals = collections.Counter(try_case(name, target, options) for name in dict.fromkeys(chosen))
    print(", ".join(f"{totals[outcome]} {outcome}" for outcome in ("passed", "failed", "skipped")))
    return 1 if totals["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
