"""The page and the text report give one figure for one quantity."""

import json
import random
import re
import unittest

import browser
import support

SAMPLE = support.SOURCE / "tests/format-1/x86_64"

PRINTER = r"""
#include <stdio.h>
#include "tools/print/units.h"
int main(void)
{
    for (unsigned long a, b; scanf("%lu %lu", &a, &b) == 2;)
        printf("%s %s\n", show_duration(a).text, show_share(a, b).text);
}
"""


def as_in_text(figure):
    return figure.replace(" ", "").replace("µ", "u")


class Rounding(support.TestCase):
    @classmethod
    def setUpClass(cls):
        support.need(browser.Chromium.PROGRAM)
        super().setUpClass()
        cls.browser = browser.Chromium(cls.shared / "chromium")
        cls.addClassCleanup(cls.browser.close)
        support.report("-o", cls.shared / "page.html", SAMPLE)
        cls.browser.resize(1700, 800)
        cls.browser.open(cls.shared / "page.html", "#functions")

    def test_durations_and_shares_round_alike(self):
        chance = random.Random(1)
        edges = [0, 1, 999, 1000, 1125, 9995, 10250, 99950, 100500, 999499, 999500, 9995 * 10**8, 5997 * 10**10]
        parts = edges + [int(10 ** chance.uniform(0, 15)) for _ in range(2000)]
        pairs = [(part, whole) for part in parts for whole in [max(part, 1), part + 1, 16 * part + 16, 10**15]]
        pairs += [(1, 400), (1, 16), (1999, 2000), (1, 2000), (1, 2001)]
        printer = support.compile_program(self.tmp / "printer", PRINTER, support.SOURCE / "tools/print/units.c",
                                          f"-I{support.SOURCE}")
        wanted = support.run([printer], input="".join(f"{a} {b}\n" for a, b in pairs)).stdout.split()
        shown = self.browser.evaluate(f"{json.dumps(pairs)}.flatMap(([a, b]) => [showDuration(a), showShare(a, b)])")
        self.assertEqual([as_in_text(figure) for figure in shown], wanted)

    def test_rows_have_the_shares_and_marks_of_the_text(self):
        text = support.report("-p", "--width=200", SAMPLE).stdout
        titles, cells = self.browser.texts("[role=columnheader]"), self.browser.texts("[role=gridcell]")
        rows = [dict(zip(titles, cells[i:])) for i in range(0, len(cells), len(titles))]
        timed = [row for row in rows if row["Wall total"] != "–"]
        self.assertTrue(timed)
        for row in timed:
            line, = re.findall(rf"^.* {re.escape(row['Function'])}$", text, re.M)
            self.assertEqual(line.split()[0], row["Share"])
            self.assertIn(f" {as_in_text(row['Wall total'])} ", line)


if __name__ == "__main__":
    unittest.main()
