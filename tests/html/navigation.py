"""The address holds every choice, and Back undoes one."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Callable

import page
import shown

# All that a user sees: the text, the controls, the marks and the picture.
SCREEN = """(() => {
    const visible = (selector) => [...document.querySelectorAll(selector)].filter((node) => node.checkVisibility());
    return {
        text: visible("[role=tabpanel], header").map((node) => node.innerText),
        controls: visible("input, select").map((node) => node.value),
        marks: visible("[role=tab], [aria-sort], a, button").map((node) =>
            [node.ariaSelected, node.ariaSort, node.ariaCurrent, node.ariaPressed, node.disabled].join()),
        shapes: visible("path").map((node) => node.getAttribute("d")),
        pictures: visible("canvas").map((node) => node.toDataURL()),
    };
})()"""
Step = Callable[[], None]


class Cases(page.TestCase):
    def screen(self) -> Any:
        """With the pointer and the focus out of the way, since no address holds those."""
        self.browser.click("h1")
        return self.browser.evaluate(SCREEN)

    def assert_same_screen(self, seen: Any, wanted: Any, address: str) -> None:
        for part in wanted:
            if part == "pictures":
                self.assertTrue(seen[part] == wanted[part], f"the flame graph differs at {address}")
            else:
                self.assertEqual(seen[part], wanted[part], f"{part} at {address}")

    def assert_steps_survive(self, file: Path, steps: list[Step]) -> None:
        """Each step makes a new screen, which Back and a fresh load of its address both show again."""
        self.browser.open(file)
        trail = [("", self.screen())]
        for step in steps:
            step()
            trail.append((self.browser.evaluate("location.hash"), self.screen()))
            self.assertTrue(trail[-1][1] != trail[-2][1], f"step {len(trail) - 1} changed nothing")
        for address, screen in reversed(trail[:-1]):
            self.browser.go_back()
            self.assert_same_screen(self.screen(), screen, f"{address}, by Back")
        for address, screen in trail[1:]:
            self.browser.open(file, address)
            self.assert_same_screen(self.screen(), screen, address)

    def test_every_state_survives_its_address(self) -> None:
        browser, (main, _) = self.browser, self.threads()
        self.assert_steps_survive(self.page, [
            lambda: browser.choose("#threads", f"pid {main['pid']}:"),
            lambda: browser.click(".rank", shown.LIBRARY),
            lambda: self.show("Functions"),
            lambda: browser.click("[role=columnheader] button", "Calls"),
            lambda: browser.click("[role=columnheader] button", "Calls"),
            lambda: self.search("i|a&b=%+?#"),
            lambda: self.show("Flame graph"),
            lambda: browser.click("canvas", offset=(5, 6 * page.FRAME_HEIGHT + 5)),
            lambda: browser.choose("#threads", f"shown {main['tid']}"),
            lambda: self.show("Overview"),
            lambda: self.show("Call graph"),
            lambda: browser.click(".callers a"),
            lambda: browser.click(".callees .plain", "more"),
            lambda: self.show("Timeline"),
            lambda: browser.click(".lane a", "</script>"),
        ])

    def test_the_states_of_time_and_files_survive_their_addresses(self) -> None:
        browser = self.browser
        self.assert_steps_survive(self.phases_page, [
            lambda: self.show("Files"),
            lambda: browser.click(".grid-body .grid-row", "journal"),
            lambda: self.show("Timeline"),
            lambda: browser.drag(".lane .plot", 0.02, 0.98),
            lambda: self.show("Waits"),
            lambda: browser.click("[role=columnheader] button", "Kind"),
            lambda: browser.click(".grid-body .grid-row", "append"),
            lambda: browser.click(".measures a", "Wall"),
            lambda: self.show("Slowest calls"),
            lambda: browser.click(".grid-body .grid-row", "late"),
        ])

    def test_the_state_of_a_diff_survives_its_address(self) -> None:
        browser = self.browser
        self.addCleanup(browser.resize, *page.WINDOW)
        browser.resize(800, 800)
        self.assert_steps_survive(self.diff_page, [
            lambda: browser.choose("#library", shown.LIBRARY),
            lambda: browser.click(".more-columns a"),
            lambda: browser.click("[role=columnheader] button", "Function"),
        ])

    def test_all_libraries_survives_where_the_page_starts_at_one(self) -> None:
        self.assert_steps_survive(self.sampled.export("html", shown.LIBRARY),
                                  [lambda: self.browser.choose("#library", "All")])

    def test_an_address_that_names_nothing_here_makes_no_choice(self) -> None:
        self.browser.open(self.page)
        wanted = self.screen()
        self.browser.open(self.page, "#absent?library=x&threads=tid-0&zoom=length&row=x&function=-1&%zz&measure=x"
                          "&since=9&until=x&file=x")
        self.assert_same_screen(self.screen(), wanted, "a wrong address")
        self.show("Call graph")
        self.assertEqual(self.centre(), "shapes::Box::fill")

    def test_back_returns_to_the_function_before_with_the_focus(self) -> None:
        self.browser.open(self.page)
        self.show("Call graph")
        self.browser.click(".callers a", "on_main")
        self.browser.click(".callees a", "ping")
        self.assertEqual(self.centre(), "ping")
        for centre, left_by in [("on_main", "ping"), ("shapes::Box::fill", "on_main")]:
            self.browser.go_back()
            self.assertEqual(self.centre(), centre)
            self.assertEqual(self.browser.texts(".graph-side :focus .symbol"), [left_by])
        self.browser.press("Enter")
        self.assertEqual(self.centre(), "on_main")

    def test_back_returns_to_the_row_of_the_table(self) -> None:
        self.browser.open(self.page, "#functions")
        self.browser.press("2", "ArrowDown", "ArrowDown", "Enter")
        opened = self.centre()
        self.browser.go_back()
        self.assertEqual(self.names().index(opened), 2)
        self.browser.press("Enter")
        self.assertEqual(self.centre(), opened)
