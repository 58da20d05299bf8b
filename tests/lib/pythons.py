"""What must hold for every build of Python: the cases that programs/scenes.py is recorded for."""

from __future__ import annotations

import collections
from pathlib import Path
from typing import Any, Sequence

import support
import workloads
from support import Json

FILES = support.SOURCE / "tests/python/programs"
SCENES = FILES / "scenes.py"
MINORS = range(9, 15)


def from_conda(minor: int) -> Path:
    return workloads.conda_folder(f"python3.{minor}", f"python=3.{minor}") / "bin/python3"


def line_with(text: str, script: Path = SCENES) -> int:
    (number,) = (number for number, line in enumerate(script.read_text().splitlines(), 1) if text in line)
    return number


def function(profile: Json, name: str, script: Path = SCENES) -> Json:
    """The row of a Python function, whether or not its version qualifies names."""
    rows: list[Json] = [row for row in profile["functions"] if row["language"] == "python"
                        and row.get("file") == str(script) and row["name"].rpartition(".")[2] == name]
    if len(rows) != 1:
        raise AssertionError(f"{len(rows)} rows for {name}; warnings: {profile['warnings']}")
    return rows[0]


def stacks(*arguments: Any) -> collections.Counter[tuple[str, ...]]:
    """Nanoseconds by stack, outermost first."""
    found: collections.Counter[tuple[str, ...]] = collections.Counter()
    for line in support.report("--format=folded", *arguments).stdout.splitlines():
        frames, _, weight = line.rpartition(" ")
        found[tuple(frame.partition(" (")[0] for frame in frames.split(";"))] += int(weight)
    return found


def in_order(names: Sequence[str], stack: Sequence[str]) -> bool:
    rest = iter(stack)
    return all(name in rest for name in names)


def scenes_suite() -> Any:
    """A base for a class that has `record_scenes`. It is made on demand, or unittest would run the base too."""

    class Scenes(support.TestCase):
        minor = 11
        spawns = True
        output: Path
        profile: Json
        cpu: collections.Counter[tuple[str, ...]]

        @classmethod
        def record_scenes(cls) -> str:
            """Records into `output` from the folder `shared`, and returns what was printed."""
            raise NotImplementedError

        @classmethod
        def setUpClass(cls) -> None:
            super().setUpClass()
            cls.output = cls.shared / "out"
            assert cls.record_scenes() == "done\n"
            cls.profile = support.report_json("--lines", "--waiting", "--io", cls.output)
            cls.cpu = stacks(cls.output)

        def assert_under(self, name: str, *order: str) -> None:
            """The stacks that hold NAME have these frames too. One whose frame was half built may lack some."""
            holding = {stack: ns for stack, ns in self.cpu.items() if name in stack}
            wrong = {stack: ns for stack, ns in holding.items() if not in_order(order, stack)}
            self.assertTrue(holding, f"no sample in {name}")
            self.assertLessEqual(sum(wrong.values()), sum(holding.values()) / 4, list(wrong)[:1])

        def test_the_split_is_within_a_tenth(self) -> None:
            for name, ms in ("small", 200), ("large", 400), ("two_lines", 300):
                seen = function(self.profile, name)["cpu_total_ns"] / 1e6
                print(f"# 3.{self.minor} {name}: {seen:.0f} of {ms} ms")
                self.assert_time(seen, ms, ms / 10, name)

        def test_lines_have_their_own_time(self) -> None:
            lines = {row["line"]: row for row in self.profile["lines"] if row["file"] == str(SCENES)}
            for text, ms in ("# the short burn", 100), ("# the long burn", 200):
                self.assertEqual(lines[line_with(text)]["function"], "two_lines")
                self.assert_time(lines[line_with(text)]["cpu_self_ns"] / 1e6, ms, 10 + ms / 10, text)
            self.assert_longer(lines[line_with("# the nap")]["blocked_self_ns"], 250e6)

        def test_a_row_has_the_name_the_file_and_the_first_line(self) -> None:
            row = function(self.profile, "計算")
            name = "Größe.計算" if self.minor >= 11 else "計算"
            self.assertEqual((row["name"], row["symbol"], row["library"], row["line"], row["calls"]),
                             (name, name, "<python>", line_with("def 計算"), None))
            addresses = [row["address"] for row in self.profile["functions"] if row["language"] == "python"]
            self.assertEqual(len(set(addresses)), len(addresses))

        def test_python_calls_c_which_calls_python(self) -> None:
            self.assert_under("called_back", "<module>", "main", "calls_c", "call_back", "called_back", "burn")

        def test_generators_and_coroutines_are_under_whoever_resumed_them(self) -> None:
            self.assert_under("produce", "main", "consume", "produce", "spin")
            self.assert_under("awaited", "main", "run", "awaiting", "awaited", "spin")

        def test_a_thread_that_has_released_the_gil(self) -> None:
            self.assert_under("without_gil", "without_gil", "burn")
            self.assertFalse([stack for stack in self.cpu if "without_gil" in stack and "main" in stack])

        def test_workers(self) -> None:
            self.assert_under("forked", "main", "forked", "spin")
            if self.spawns:
                self.assert_under("spawned", "spawn_main", "spawned", "spin")

        def test_waiting_for_the_gil_is_named(self) -> None:
            blocked = stacks("--measure=blocked", self.output)
            in_rivals = {stack: ns for stack, ns in blocked.items() if "rival" in stack}
            named = sum(ns for stack, ns in in_rivals.items() if "<waiting for the GIL>" in stack)
            self.assert_longer(named, 0.9 * sum(in_rivals.values()))
            self.assert_longer(named, 20e6)

        def test_long_waits_with_one_native_stack_keep_their_callers(self) -> None:
            for name, ms in ("first_sleeper", 100), ("second_sleeper", 200):
                self.assert_time(function(self.profile, name)["blocked_total_ns"] / 1e6, ms, 45, name)

        def test_writes_go_to_the_function_that_made_them(self) -> None:
            self.assertEqual([(row["function"], row["writes"], row["bytes_written"]) for row in self.profile["io"]
                              if row["path"].endswith("/written")], [("writes", 100, 1000)])

    return Scenes


def native_suite(find_python: Any, minor: int, env: dict[str, str] | None = None) -> Any:
    """Those cases for the command that FIND_PYTHON gives, once it has a folder to build in."""
    def record_scenes(cls: Any) -> str:
        library = support.compile_library(cls.shared / "libbusy.so", FILES / "busy.c")
        command = [*find_python(cls.shared), SCENES, library]
        return support.record(command, cls.output, cwd=cls.shared, env=env).stdout

    return type("Scenes", (scenes_suite(),), {"minor": minor, "record_scenes": classmethod(record_scenes)})
