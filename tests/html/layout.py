"""No figure is cut off at any width, and the timeline's parts line up."""

from __future__ import annotations

import page

# The figures that reach past their own cell, or past the side of anything that clips them.
CUT_FIGURES = r"""(() => {
    const walker = document.createTreeWalker(document.querySelector("[role=tabpanel]:not([hidden])"), 4);
    const range = document.createRange();
    const found = { cut: [], count: 0 };
    while (walker.nextNode()) {
        const text = walker.currentNode;
        const figure = /^[~<≥±+− ]*[\d.,]+( ?(ns|µs|ms|s|%|calls?|[KMG]iB))?/.exec(text.data);
        if (!figure || text.parentElement.closest(".symbol") || !text.parentElement.checkVisibility()) {
            continue;
        }
        range.setStart(text, 0);
        range.setEnd(text, figure[0].length);
        const box = range.getBoundingClientRect();
        found.count++;
        for (let node = text.parentElement; node; node = node.parentElement) {
            const { left, right } = node.getBoundingClientRect();
            const bounds = getComputedStyle(node).overflowX !== "visible" || node.matches(".number, .card");
            if (bounds && (box.left < left - 1 || box.right > right + 1)) {
                found.cut.push(text.data);
            }
        }
    }
    return found;
})()"""


class Cases(page.TestCase):
    def test_no_figure_is_cut_off(self) -> None:
        self.addCleanup(self.browser.resize, *page.WINDOW)
        # The million calls of tiny become as many as a long run makes.
        huge = self.tmp / "huge.html"
        huge.write_text(self.diff_page.read_text().replace("1000003,", "1000000000003,"))
        for file, views in [(huge, "123459"), (self.phases_page, "1678")]:
            self.browser.open(file)
            for width in [500, 760, 1024]:
                self.browser.resize(width, 800)
                for view in views:
                    self.browser.press(view)
                    found = self.browser.evaluate(CUT_FIGURES)
                    self.assertEqual(found["cut"], [], f"view {view} of {file.name} in {width} pixels")
                    self.assertGreater(found["count"], 0, view)

    def test_columns_that_do_not_fit_are_offered(self) -> None:
        self.addCleanup(self.browser.resize, *page.WINDOW)
        self.browser.open(self.page, "#functions")
        columns = list(self.rows()[0])
        self.browser.resize(700, 800)
        self.browser.wait_for_paint()
        missing = len(columns) - len(self.rows()[0])
        self.assertEqual(self.browser.texts(".more-columns"), [f"{missing} more columns"])
        self.browser.click(".more-columns a")
        self.assertEqual(list(self.rows()[0]), columns)

    def test_lanes_line_up_with_the_axis(self) -> None:
        self.browser.open(self.page, "#timeline")
        axis, = self.browser.boxes(".axis")
        drawings = self.browser.boxes(".plot svg")
        self.assertEqual([(box["left"], box["right"]) for box in drawings], [(axis["left"], axis["right"])] * 4)
        (first, *_, last), labels = self.browser.boxes(".axis span"), self.browser.texts(".axis span")
        pixels_for_ns = (last["left"] - first["left"]) / page.nanoseconds(labels[-1])
        for life, thread in zip(self.browser.boxes(".lane .life"), self.sampled.json["threads"]):
            self.assertAlmostEqual(life["left"] - first["left"], thread["start_ns"] * pixels_for_ns, delta=1.5)
            self.assertAlmostEqual(life["right"] - first["left"], thread["end_ns"] * pixels_for_ns, delta=1.5)
