"""Stacks through code that has no unwind data: the cases that hold on every CPU."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Callable

import pythons
import support

FILES = support.SOURCE / "tests/measure/programs"
CALLER = """
#include <time.h>
int bare_leaf(int), bare_large(int);
__attribute__((noinline)) int to_leaf(void) { return bare_leaf(300000) + 1; }
__attribute__((noinline)) int to_large(void) { return bare_large(600000) + 1; }
int main(void) { while (clock() < CLOCKS_PER_SEC * 3 / 4) to_leaf(), to_large(); }
"""
OUTER = "JS:*outer <a b>.js:1"


def suite(build: Callable[..., Path], record: Callable[..., Any]) -> Any:
    """BUILD is like support.compile_program, and RECORD like support.record."""

    class Generated(support.TestCase):
        def generate(self, how: str, **options: Any) -> Path:
            """Returns the map's path."""
            program = build(self.tmp / "generator", FILES / "generator.c", "-fno-omit-frame-pointer")
            map_file = Path(f"/tmp/perf-{int(record([program, how], self.tmp / 'out', **options).stdout)}.map")
            self.addCleanup(map_file.unlink, missing_ok=True)
            return map_file

        def test_frame_pointers_lead_through_generated_code(self) -> None:
            self.generate("map").unlink()
            stacks = pythons.stacks(self.tmp / "out")
            for leaf, path in ("inner", (OUTER, "inner")), ("helper", (OUTER, "inner", "helper")):
                ends = {stack[stack.index("main"):] if "main" in stack else stack: ns
                        for stack, ns in stacks.items() if stack[-1] == leaf}
                self.assertGreater(ends.get(("main", "enter", *path), 0), 0.95 * sum(ends.values()), ends)
            profile = support.report_json(self.tmp / "out")
            self.assertLess(profile["run"]["cpu_cut_ns"], 0.05 * profile["run"]["cpu_ns"])
            self.assertGreater(profile["run"]["cpu_guessed_ns"], 0.6 * profile["run"]["cpu_ns"])
            self.assertEqual({(row["name"], row["library"]) for row in profile["functions"]
                              if row["language"] == "jit" and row["cpu_total_ns"]},
                             {(OUTER, "<jit>"), ("inner", "<jit>")})

        def test_a_near_return_address_is_found_and_a_far_one_is_not_made_up(self) -> None:
            build(self.tmp / "libbare.so", FILES / "bare-library.c", "-shared", "-fPIC", "-fomit-frame-pointer",
                  "-fno-asynchronous-unwind-tables", "-fno-unwind-tables")
            (self.tmp / "caller.c").write_text(CALLER)
            record([build(self.tmp / "caller", self.tmp / "caller.c", "-lbare")], self.tmp / "out")
            stacks = pythons.stacks(self.tmp / "out")
            self.assertEqual({stack[-3:] for stack in stacks if stack[-1] == "bare_leaf"},
                             {("main", "to_leaf", "bare_leaf")})
            large = [stack for stack in stacks if stack[-1] == "bare_large"]
            self.assertTrue(large)
            for stack in large:
                self.assertTrue(stack[-3:] == ("main", "to_large", "bare_large") or len(stack) <= 2, stack)

    return Generated
