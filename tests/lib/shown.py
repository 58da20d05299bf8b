"""A recorded run for the tests of the exports and the page, with what viewers stumble over."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import support

LIBRARY = "libshown.so"
FILL = "shapes::Box<int>::fill(int, char)"
CALLS = {"on_main": 1, "on_worker": 3, "ping": 3, "pong": 2, "descend": 4, "landing": 1, "tiny": 1_000_003}
ODD_BAR = '=cmd("a", b\\n) &amp; {c|d}'

# Symbols as they are in the library, and as every view must show them.
ODD_NAMES = {
    b"</script><img src=x onerror=a()>": "</script><img src=x onerror=a()>",
    b'=cmd("a", b\\n) &amp; {c|d}': ODD_BAR,
    b"line\nbreak\x1b[31m\xff": "line\\x0abreak\\x1b[31m\\xff",
    b"(7) semi;colon 12": "(7) semi;colon 12",
}


def build(folder: Path) -> Path:
    programs = support.SOURCE / "tests/lib/programs"
    library = support.compile_library(folder / LIBRARY, programs / "shown-library.cc", "-O0")
    image = library.read_bytes()
    for number, name in enumerate(ODD_NAMES):
        placeholder = b"odd_name_%d_with_room_for_another" % number
        image = image.replace(placeholder, name.ljust(len(placeholder), b"\0"))
    library.write_bytes(image)
    return support.compile_program(folder / "shown", programs / "shown.c", "-O0", "-lshown")


class Run:
    """One run of PROGRAM, and its JSON report."""

    def __init__(self, program: Path, name: str, milliseconds: int = 400, **settings: Any) -> None:
        self.folder = program.parent / name
        support.record([program, milliseconds], self.folder, env=settings)
        self.json = support.report_json(self.folder)

    def export(self, format_name: str, *arguments: Any) -> Path:
        path = self.folder.with_suffix(f".{format_name}")
        support.report(f"--format={format_name}", "-o", path, *arguments, self.folder)
        return path

    def function(self, name: str) -> support.Json:
        row: support.Json
        row, = [row for row in self.json["functions"] if row["name"] == name]
        return row

    def total(self, field: str, library: str | None = None) -> int:
        return sum(row[field] or 0 for row in self.json["functions"] if library in (None, row["library"]))


class TestCase(support.TestCase):
    """Has the built `program` and a run of it, `sampled`."""

    program: Path
    sampled: Run

    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        support.need(str(support.RECORDER))
        cls.program = build(cls.shared)
        cls.sampled = Run(cls.program, "sampled")
