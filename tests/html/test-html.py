"""The page of --format=html in Chromium, used by mouse and keyboard, against the JSON of the same run."""

import re
import struct
import unittest

import browser
import shown
import support

FIXTURES = support.SOURCE / "tests/fixtures"
NS = {"ns": 1, "µs": 1e3, "ms": 1e6, "s": 1e9}
ROUNDING = 0.0051
FRAME_HEIGHT = 20


def nanoseconds(text):
    """The first duration in TEXT."""
    number, unit = re.search(r"([\d.]+) (ns|µs|ms|s)\b|^0$", text).groups()
    return float(number) * NS[unit] if unit else 0


class Page(shown.TestCase):
    @classmethod
    def setUpClass(cls):
        support.need(browser.PROGRAM)
        super().setUpClass()
        cls.browser = browser.Browser(cls.shared / "chromium")
        cls.addClassCleanup(cls.browser.close)
        cls.page = cls.sampled.export("html").rename(cls.shared / "page.html")

    def tearDown(self):
        problems, self.browser.problems = self.browser.problems, []
        self.assertEqual(problems, [])
        self.assertEqual({url.partition(":")[0] for url in self.browser.requests}, {"file"})

    def rows(self):
        """The rows in sight, each as a dict by column."""
        titles, cells = self.browser.texts("[role=columnheader]"), self.browser.texts("[role=gridcell]")
        return [dict(zip(titles, cells[i:])) for i in range(0, len(cells), len(titles))]

    def row(self, name):
        row, = [row for row in self.rows() if row["Function"] == name]
        return row

    def assert_time(self, text, ns):
        self.assertAlmostEqual(nanoseconds(text), ns, delta=ns * ROUNDING, msg=text)

    def centre(self):
        return self.browser.texts(".graph-centre h2")[0]

    def test_overview_leads_with_the_hottest(self):
        self.browser.open(self.page)
        self.assertEqual(self.browser.texts(".rank .symbol")[0], "shapes::Box::fill")
        self.assertEqual(self.browser.texts(".rank .text")[0], shown.LIBRARY)
        self.assert_time(self.browser.texts(".tiles strong")[1], self.sampled.total("cpu_self_ns"))

    def test_table_has_the_figures_and_their_marks(self):
        self.browser.open(self.page, "#functions")
        for name, calls in shown.CALLS.items():
            self.assertEqual(self.row(name)["Calls"], f"{calls:,}")
            self.assert_time(self.row(name)["CPU total"], self.sampled.function(name)["cpu_total_ns"])
        self.assertTrue(self.row("tiny")["Wall total"].startswith("~"))
        self.assertFalse(self.row("shapes::Box::fill")["Wall total"].startswith("~"))
        self.assertEqual(self.row("main")["Calls"], "–")

    def test_table_sorts_both_ways_with_the_unknown_last(self):
        self.browser.open(self.page, "#functions")
        for descending in [True, False]:
            self.browser.click("[role=columnheader] button", "Calls")
            texts = [row["Calls"] for row in self.rows()]
            counts = sorted((int(re.sub(r"\D", "", text)) for text in texts if text != "–"), reverse=descending)
            self.assertEqual([text.lstrip("≥ ") for text in texts[:len(counts)]], [f"{count:,}" for count in counts])

    def test_search_by_words_and_by_expression(self):
        self.browser.open(self.page, "#functions")
        for text, names in [("FILL box", {"shapes::Box::fill"}), ("/^p.ng$/", {"ping", "pong"}), ("/(/", set())]:
            self.browser.press("/", *text, "Enter")
            self.assertEqual({row["Function"] for row in self.rows()}, names)
        self.assertIn("No function matches the search", self.browser.texts(".status")[0])
        self.browser.press("Escape")
        self.assertGreater(len(self.rows()), len(shown.CALLS))

    def test_names_stay_text(self):
        self.browser.open(self.page, "#functions")
        titles = self.browser.evaluate(self.browser.visible(".grid .symbol") + ".map((node) => node.title)")
        self.assertLessEqual(set(shown.ODD_NAMES.values()), set(titles))
        self.browser.press("1", "3", "4", "5")
        self.assertIn("</script><b>\\x1b\\xff", "".join(self.browser.texts(".lane")))
        self.assertEqual(self.browser.evaluate("document.querySelectorAll('img, b').length"), 0)

    def test_flame_graph_zooms_by_keyboard_and_mouse(self):
        self.browser.open(self.page)
        self.browser.press("3")
        depth = 0
        while "on_main" not in self.browser.texts(".status .symbol"):
            depth += 1
            self.assertLess(depth, 10)
            self.browser.press("ArrowDown")
        self.assert_time(self.browser.texts(".status strong")[0], self.sampled.function("on_main")["cpu_total_ns"])
        right_edge = (self.browser.evaluate(self.browser.visible("canvas") + "[0].clientWidth") - 3,
                      depth * FRAME_HEIGHT + 5)
        painted = self.browser.visible("canvas") + "[0].toDataURL()"
        before = self.browser.evaluate(painted)
        self.browser.press("Enter")
        self.assertNotEqual(self.browser.evaluate(painted), before)
        self.browser.click("canvas", offset=right_edge)
        self.assertEqual(self.browser.texts(".status .symbol"), ["on_main"])
        self.browser.click("canvas", offset=(5, (depth + 1) * FRAME_HEIGHT + 5))
        self.assertEqual(self.browser.texts(".status .symbol"), [shown.FILL])
        self.browser.press("Escape")
        self.assertIn("100%", self.browser.texts(".status strong")[0])

    def test_call_graph_recentres_and_goes_back(self):
        self.browser.open(self.page, "#functions")
        self.browser.press("2", "Home", "Enter")
        self.assertEqual(self.centre(), "shapes::Box::fill")
        self.browser.press("ArrowLeft", "Enter")
        self.assertEqual(self.centre(), "on_main")
        self.browser.click(".callees button", "ping")
        self.assertEqual(self.browser.texts(".callers .symbol"), ["on_main", "pong"])
        self.assertIn("2 calls", self.browser.texts(".callers button")[1])
        self.browser.evaluate("new Promise((done) => { onpopstate = () => done(); history.back(); })")
        self.assertEqual(self.centre(), "on_main")

    def test_timeline_adds_up(self):
        self.browser.open(self.page, "#timeline")
        self.browser.press("5")
        steps = {}
        while True:
            self.browser.press("ArrowRight")
            span, = self.browser.texts(".status strong")
            if span in steps:
                break
            steps[span] = sum(map(nanoseconds, self.browser.texts(".status > span")))
        total = self.sampled.total("cpu_self_ns")
        self.assertAlmostEqual(sum(steps.values()), total, delta=total * ROUNDING)
        lanes = self.browser.texts(".lane .number")[::2]
        for text, thread in zip(lanes, self.sampled.json["threads"]):
            self.assert_time(text, thread["cpu_ns"])
        self.assertEqual(len(lanes), 3)

    def test_filters_agree_with_the_command_line(self):
        main, worker = [thread for thread in self.sampled.json["threads"] if thread["pid"] ==
                        self.sampled.json["processes"][0]["pid"]]
        child = self.sampled.json["processes"][1]["pid"]
        for choice, option, name, calls in [(f"xff {worker['tid']}", f"--thread={worker['tid']}", "on_worker", 2),
                                            (f"shown {main['tid']}", f"--thread={main['tid']}", "ping", 3),
                                            (f"pid {child}:", f"--pid={child}", "on_worker", 1)]:
            with self.subTest(choice):
                self.browser.open(self.page, "#functions")
                self.browser.choose("#threads", choice)
                expected = support.function(support.report_json(option, self.sampled.folder), name)
                self.assertEqual(self.row(name)["Calls"], str(calls))
                for column, field in [("CPU self", "cpu_self_ns"), ("CPU total", "cpu_total_ns"),
                                      ("Wall total", "wall_total_ns")]:
                    self.assert_time(self.row(name)[column], expected[field])

    def test_a_lane_filters(self):
        self.browser.open(self.page, "#timeline")
        self.browser.click(".lane", "</script>")
        self.browser.press("2")
        self.assertEqual(self.rows()[0]["Function"], "on_worker")
        self.assertNotIn("on_main", [row["Function"] for row in self.rows()])

    def test_starts_at_the_library(self):
        self.browser.open(self.sampled.export("html", shown.LIBRARY), "#functions")
        self.assertEqual({row["Library"] for row in self.rows()}, {shown.LIBRARY})
        self.browser.choose("#library", "All")
        self.assertEqual(self.row("main")["Library"], "shown")

    def test_theme_follows_the_system_and_the_key(self):
        def is_dark():
            return int(self.browser.evaluate("getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]")) < 99
        self.addCleanup(self.browser.evaluate, "localStorage.clear()")
        for scheme in ["dark", "light"]:
            self.browser.call("Emulation.setEmulatedMedia",
                              features=[{"name": "prefers-color-scheme", "value": scheme}])
            self.browser.open(self.page)
            self.assertEqual(is_dark(), scheme == "dark")
        self.browser.press("t")
        self.assertTrue(is_dark())

    def test_diff_leads_with_the_slower_function(self):
        slower = shown.Run(self.program, "slower", milliseconds=1200)
        self.browser.open(slower.export("html", "--diff", self.sampled.folder))
        first = self.rows()[0]
        self.assertEqual((first["Function"], first["Verdict"]), ("shapes::Box::fill", "slower"))
        self.assertAlmostEqual(float(first["%"].rstrip("%")), 200, delta=70)
        self.browser.click(".grid-body .grid-row")
        self.assertEqual(self.centre(), "shapes::Box::fill")

    def test_missing_pictures_name_their_cause(self):
        legacy, empty = self.tmp / "legacy.html", self.tmp / "empty.html"
        support.report("-o", legacy, FIXTURES / "x86_64-2.36/libtiny.so.1.profile")
        support.report("-o", empty, "--focus=absent", self.sampled.folder)
        unsampled = shown.Run(self.program, "unsampled", SOPROF_SAMPLE=0).export("html")
        for page, cause in [(legacy, "no stacks"), (unsampled, "not sampled"), (empty, "left no function")]:
            with self.subTest(cause):
                self.browser.open(page)
                self.assertIn(cause, " ".join(self.browser.texts(".notice")))
                self.browser.press(*"2345")

    def test_50000_functions_need_few_elements(self):
        count, end = 50_000, 0x1000000
        records = [struct.pack("<4sI12x", b"gmon", 1)]
        for address, ticks in [(end, 0), *((16 * i, i) for i in range(1, count + 1))]:
            records.append(struct.pack("<BQQII15scH", 0, address, address + 2, 1, 10**6, b"seconds", b"s", ticks))
            records.append(struct.pack("<BQQI", 1, 16, address, ticks))
        (self.tmp / "big.gmon").write_bytes(b"".join(records))
        (self.tmp / "big.syms").write_text(f"{end:x} T <other-code>\n{end + 2:x} T <end-of-libbig.so>\n" +
                                           "".join(f"{16 * i:x} T f{i}\n" for i in range(1, count + 1)))
        support.report("-o", self.tmp / "big.html", self.tmp / "big.gmon")
        self.browser.open(self.tmp / "big.html")
        self.browser.press("2")
        self.assertEqual(self.rows()[0]["Function"], f"f{count}")
        self.browser.press("End", "Enter")
        self.assertEqual((self.centre(), self.browser.texts(".callees h3")), ("f1", [f"{count - 1:,} callees"]))
        self.browser.press("3", "2", "/", *"f31415")
        self.assertEqual([row["Calls"] for row in self.rows()], ["≥ 31,415"])
        self.assertLess(self.browser.evaluate("document.querySelectorAll('*').length"), 2000)


if __name__ == "__main__":
    unittest.main()
