#!/usr/bin/env python3
"""Measures soprof against its targets and its peers, and prints Markdown. Start it in the build folder."""

from __future__ import annotations

import argparse
import os
import platform
import re
import sys
import time
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(1, str(Path(__file__).resolve().parent.parent / "tests/lib"))

import accuracy  # noqa: E402
import calls  # noqa: E402
import measure  # noqa: E402
import probes  # noqa: E402
import python  # noqa: E402
import reporting  # noqa: E402
import slowdown  # noqa: E402
import space  # noqa: E402
import startup  # noqa: E402
import support  # noqa: E402

GROUPS = {
    "workloads": (slowdown.run, slowdown.ROWS),
    "calls": (calls.run, list(calls.ROWS)),
    "probes": (probes.run, list(probes.ROWS)),
    "python": (python.run, list(python.ROWS)),
    "startup": (startup.run, list(startup.ROWS)),
    "space": (space.run, list(space.ROWS)),
    "report": (reporting.run, list(reporting.ROWS)),
    "accuracy": (accuracy.run, list(accuracy.ROWS)),
}
ROWS = [f"{group}/{row}" for group, (_, rows) in GROUPS.items() for row in rows]
PACKAGES = ("clang debootstrap ffmpeg gdal-bin ghostscript imagemagick libxml2-utils linux-perf python3-torch "
            "r-base-core redis-server ruby sqlite3 tcl uftrace valgrind")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", default=["*"], metavar="ROW",
                        help="a group or a row, with globs: calls, startup/clang, 'workloads/*/default'")
    parser.add_argument("-r", "--rounds", type=int, default=5, help="default: 5; slow peers and sizes take fewer")
    parser.add_argument("--no-peers", dest="peers", action="store_false", help="leave out peers that set no target")
    parser.add_argument("--list", action="store_true", help="print the names of all rows")
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("it takes at least one round")
    for pattern in options.patterns:
        if not any(measure.matches(row, pattern) for row in ROWS):
            parser.error(f"no row matches {pattern}; see --list")
    return options


def describe_machine() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return (f"{model.group(1) if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores, "
            f"Linux {platform.release().partition('-')[0]}, {os.confstr('CS_GNU_LIBC_VERSION')}")


def main() -> int:
    options = parse_options()
    if options.list:
        print("\n".join(ROWS))
        return 0
    if not support.RECORDER.exists():
        sys.exit(f"{support.RECORDER} is missing; start in the build folder, or name it in TOP_BUILDDIR")

    start = time.monotonic()
    print(f"{describe_machine()}. CPU time: medians of up to {options.rounds} rounds, with quartiles.")
    with support.scratch_folder() as folder:
        bench = measure.Bench(Path(folder), options.patterns, options.rounds, options.peers)
        for run, _ in GROUPS.values():
            run(bench)
    if bench.not_measured:
        print("\n## Not measured\n", *(f"- {row}" for row in bench.not_measured), sep="\n")
        print(f"\nAll that the benchmark uses, on Debian: `apt-get install {PACKAGES}`")
    print(f"\n{bench.met} met, {bench.missed} missed, {len(bench.not_measured)} not measured, "
          f"in {time.monotonic() - start:.0f} s")
    return 1 if bench.failed else 0


if __name__ == "__main__":
    sys.exit(main())
