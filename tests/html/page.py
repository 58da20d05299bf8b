"""What the tests of the page share: a browser, a recorded run, and ways to read the screen."""

from __future__ import annotations

import re
from pathlib import Path

import shown
import support
from browser import Browser, Chromium, Firefox

NS = {"ns": 1, "µs": 1e3, "ms": 1e6, "s": 1e9}
ROUNDING = 0.0051
FRAME_HEIGHT = 20
WINDOW = (1700, 800)  # wide enough for every column


def nanoseconds(text: str) -> float:
    """The first duration in TEXT."""
    found = re.search(r"([\d.]+) (ns|µs|ms|s)\b|^0$", text)
    assert found, f"no duration in {text!r}"
    return float(found[1]) * NS[found[2]] if found[2] else 0


class TestCase(shown.TestCase):
    """`page` shows the run `sampled`, and `diff_page` compares it with `slower`. `phases_page` shows the run of
    programs/phases.c in the folder `phases`."""

    BROWSER: type[Chromium] | type[Firefox]
    browser: Browser
    page: Path
    slower: shown.Run
    diff_page: Path
    phases: Path
    phases_json: support.Json
    phases_page: Path

    @classmethod
    def setUpClass(cls) -> None:
        support.need(cls.BROWSER.PROGRAM)
        super().setUpClass()
        cls.page = cls.sampled.export("html").rename(cls.shared / "page.html")
        cls.slower = shown.Run(cls.program, "slower", milliseconds=1200)
        cls.diff_page = cls.slower.export("html", "--diff", cls.sampled.folder).rename(cls.shared / "diff.html")
        cls.record_phases()
        cls.browser = cls.BROWSER(cls.shared / "browser")
        cls.addClassCleanup(cls.browser.close)
        cls.browser.resize(*WINDOW)

    @classmethod
    def record_phases(cls) -> None:
        source = support.SOURCE / "tests/html/programs/phases.c"
        support.compile_library(cls.shared / "libphases.so", source, "-O0", "-DLIBRARY")
        program = support.compile_program(cls.shared / "phases", source, "-O0", "-lphases")
        cls.phases, cls.phases_page = cls.shared / "phases.out", cls.shared / "phases.html"
        support.record([program, cls.shared / "journal"], cls.phases)
        cls.phases_json = support.report_json("--slowest", cls.phases)
        support.report("-o", cls.phases_page, cls.phases)

    def tearDown(self) -> None:
        self.assertEqual(self.browser.take_problems(), [])

    def rows(self) -> list[dict[str, str]]:
        """The rows in sight, each as a dict by column."""
        titles, cells = self.browser.texts("[role=columnheader]"), self.browser.texts("[role=gridcell]")
        return [dict(zip(titles, cells[i:])) for i in range(0, len(cells), len(titles))]

    def names(self) -> list[str]:
        return [row["Function"] for row in self.rows()]

    def row(self, name: str) -> dict[str, str]:
        row, = [row for row in self.rows() if row["Function"] == name]
        return row

    def tiles(self) -> dict[str, str]:
        return dict(zip(self.browser.texts(".tiles dt"), self.browser.texts(".tiles strong")))

    def centre(self) -> str:
        return self.browser.texts(".graph-centre h2")[0]

    def show(self, view: str) -> None:
        self.browser.click("[role=tab]", view)

    def search(self, text: str) -> None:
        self.browser.press("/", *text, "Enter")

    def assert_shows(self, text: str, ns: float) -> None:
        self.assertAlmostEqual(nanoseconds(text), ns, delta=ns * ROUNDING, msg=text)

    def threads(self) -> list[support.Json]:
        """The first process's main thread and its worker."""
        return [thread for thread in self.sampled.json["threads"]
                if thread["pid"] == self.sampled.json["processes"][0]["pid"]]
