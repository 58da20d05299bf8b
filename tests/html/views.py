"""Each view and filter, used by mouse and keyboard, against the JSON of the same run."""

from __future__ import annotations

import re
import struct

import page
import shown
import support
from page import FRAME_HEIGHT, ROUNDING, nanoseconds

FIXTURES = support.SOURCE / "tests/fixtures"


class Cases(page.TestCase):
    def test_overview_leads_with_the_hottest(self) -> None:
        self.browser.open(self.page)
        self.assertEqual(self.browser.texts(".rank .symbol")[0], "shapes::Box::fill")
        self.assertEqual(self.browser.texts(".rank .text")[0], shown.LIBRARY)
        self.assert_shows(self.browser.texts(".tiles strong")[1], self.sampled.total("cpu_self_ns"))

    def test_table_has_the_figures_and_their_marks(self) -> None:
        self.browser.open(self.page, "#functions")
        for name, calls in shown.CALLS.items():
            self.assertEqual(self.row(name)["Calls"], f"{calls:,}")
            self.assert_shows(self.row(name)["CPU total"], self.sampled.function(name)["cpu_total_ns"])
        self.assertRegex(self.row("tiny")["Wall total"], "^[~<]")
        self.assertRegex(self.row("shapes::Box::fill")["Wall total"], r"^\d")
        self.assertEqual(self.row("main")["Calls"], "–")

    def test_table_sorts_both_ways_with_the_unknown_last(self) -> None:
        self.browser.open(self.page, "#functions")
        for descending in [True, False]:
            self.browser.click("[role=columnheader] button", "Calls")
            texts = [row["Calls"] for row in self.rows()]
            counts = sorted((int(re.sub(r"\D", "", text)) for text in texts if text != "–"), reverse=descending)
            self.assertEqual([text.lstrip("≥ ") for text in texts[:len(counts)]], [f"{count:,}" for count in counts])

    def test_search_by_words_alternatives_and_expression(self) -> None:
        self.browser.open(self.page, "#functions")
        for text, names in [("FILL box", {"shapes::Box::fill"}), ("/^p.ng$/", {"ping", "pong"}),
                            ("box fill|PONG", {"shapes::Box::fill", "pong"}), ("|d}", {shown.ODD_BAR})]:
            self.search(text)
            self.assertEqual(set(self.names()), names, text)
        self.browser.press("Escape")
        self.assertGreater(len(self.rows()), len(shown.CALLS))

    def test_a_search_that_finds_nothing_gives_a_hint(self) -> None:
        self.browser.open(self.page, "#functions")
        for text, hint in [("^p.ng$", "goes between slashes"), ("/(x/", "not a valid regular expression"),
                           ("absent", "No function matches the search.")]:
            self.search(text)
            self.assertEqual(self.names(), [])
            self.assertIn(hint, self.browser.texts(".status")[0])

    def test_functions_that_never_ran_are_listed_on_request(self) -> None:
        rows = self.sampled.json["functions"]
        callers = {(arc["caller_library"], arc["caller_address"]) for arc in self.sampled.json["arcs"]}
        unused = [row for row in rows if not (row["calls"] or row["cpu_total_ns"] or row.get("blocked_total_ns") or
                                              (row["library"], row["address"]) in callers)]
        self.assertIn("never_called", [row["name"] for row in unused])
        self.browser.open(self.page, "#functions")
        self.assertIn(f"{len(rows) - len(unused)} functions", self.browser.texts(".status")[0])
        self.search("never_called")
        self.assertEqual(self.names(), [])
        self.browser.click(".status a", "Show the 1 that never ran")
        self.browser.open(self.page, self.browser.evaluate("location.hash"))
        self.assertEqual(self.names(), ["never_called"])

    def test_names_stay_text(self) -> None:
        self.browser.open(self.page, "#functions")
        titles = self.browser.evaluate(self.browser.visible(".grid .symbol") + ".map((node) => node.title)")
        self.assertLessEqual(set(shown.ODD_NAMES.values()), set(titles))
        self.browser.press("1", "3", "4", "5")
        self.assertIn("</script><b>\\x1b\\xff", "".join(self.browser.texts(".lane")))
        self.assertEqual(self.browser.evaluate("document.querySelectorAll('img, b').length"), 0)

    def test_flame_graph_zooms_by_keyboard_and_mouse(self) -> None:
        self.browser.open(self.page)
        self.browser.press("3")
        depth = 0
        while "on_main" not in self.browser.texts(".status .symbol"):
            depth += 1
            self.assertLess(depth, 10)
            self.browser.press("ArrowDown")
        self.assert_shows(self.browser.texts(".status strong")[0], self.sampled.function("on_main")["cpu_total_ns"])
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

    def test_call_graph_recentres(self) -> None:
        self.browser.open(self.page, "#functions")
        self.browser.press("2", "Home", "Enter")
        self.assertEqual(self.centre(), "shapes::Box::fill")
        self.browser.press("ArrowLeft", "Enter")
        self.assertEqual(self.centre(), "on_main")
        self.browser.click(".callees a", "ping")
        self.assertEqual(self.browser.texts(".callers .symbol"), ["on_main", "pong"])
        self.assertIn("2 calls", self.browser.texts(".callers a")[1])

    def test_call_graph_starts_at_the_program_and_not_at_soprof(self) -> None:
        """A million timed calls of a tiny function make soprof's own cost the largest."""
        costly = shown.Run(self.program, "costly", SOPROF_TIMING="every")
        self.browser.open(costly.export("html", "--focus=<soprof>", "--focus=pong"), "#functions")
        with support.comparing_times():
            self.assertEqual(self.names(), ["<soprof>", "pong"])
        self.show("Call graph")
        self.assertEqual(self.centre(), "pong")

    def test_a_recursive_function_is_among_its_callees(self) -> None:
        uncounted = shown.Run(self.program, "uncounted", milliseconds=1, SOPROF_LIBS="absent")
        for run, calls in [(self.sampled, "3 calls"), (uncounted, "calls not counted")]:
            self.browser.open(run.export("html"), "#graph?search=descend")
            for threads in ["All", f"shown {run.json['processes'][0]['pid']}"]:
                self.browser.choose("#threads", threads)
                for side in ["callers", "callees"]:
                    self.assertEqual(self.browser.texts(f".{side} .symbol")[0], "descend")
                    self.assertIn(calls, self.browser.texts(f".{side} a")[0])

    def test_timeline_adds_up(self) -> None:
        self.browser.open(self.page, "#timeline")
        self.browser.press("5")
        self.browser.press("ArrowRight")
        self.browser.press(*["PageDown"] * 10, shift=True)
        total = self.sampled.total("cpu_self_ns")
        cpu = [text for text in self.browser.texts(".status > span") if not re.search("waits|idle", text)]
        self.assertAlmostEqual(sum(map(nanoseconds, cpu)), total, delta=total * ROUNDING)
        lanes = self.browser.texts(".lane > .plot + .number")
        for text, thread in zip(lanes, self.sampled.json["threads"]):
            self.assert_shows(text, thread["cpu_ns"])
        self.assertEqual(len(lanes), 3)

    def test_like_processes_share_a_heading(self) -> None:
        support.record(["sh", "-c", "sleep 0; sleep 0; sleep 0; :"], self.tmp / "out")
        support.report("-o", self.tmp / "like.html", self.tmp / "out")
        self.browser.open(self.tmp / "like.html", "#timeline")
        self.assertRegex(self.browser.texts(".lane-process")[-1], "sleep 0.*and 2 like it$")
        self.assertEqual([name.split()[0] for name in self.browser.texts(".lane a")[-3:]], ["sleep"] * 3)

    def test_filters_agree_with_the_command_line(self) -> None:
        main, worker = self.threads()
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
                    self.assert_shows(self.row(name)[column], expected[field])

    def test_a_lane_filters(self) -> None:
        self.browser.open(self.page, "#timeline")
        self.browser.click(".lane a", "</script>")
        self.browser.press("2")
        self.assertEqual(self.rows()[0]["Function"], "on_worker")
        self.assertNotIn("on_main", [row["Function"] for row in self.rows()])

    def test_elapsed_follows_the_thread(self) -> None:
        _, worker = self.threads()
        self.browser.open(self.page)
        self.assert_shows(self.tiles()["Elapsed"], self.sampled.json["run"]["elapsed_ns"])
        self.browser.choose("#threads", f"xff {worker['tid']}")
        self.assert_shows(self.tiles()["Elapsed"], worker["end_ns"] - worker["start_ns"])

    def test_flame_graph_and_timeline_follow_the_library(self) -> None:
        library, = [row for row in self.sampled.json["libraries"] if row["name"] == shown.LIBRARY]
        self.browser.open(self.page, "#flame")
        self.assert_shows(self.browser.texts(".status strong")[0], self.sampled.total("cpu_self_ns"))
        self.browser.choose("#library", shown.LIBRARY)
        self.assert_shows(self.browser.texts(".status strong")[0], library["cpu_total_ns"])
        self.show("Timeline")
        self.assertEqual(self.browser.texts(".legend > span")[0], shown.LIBRARY)
        self.assertNotIn("shown", self.browser.texts(".legend > span"))
        self.assertAlmostEqual(sum(map(nanoseconds, self.browser.texts(".lane > .plot + .number"))),
                               library["cpu_total_ns"], delta=library["cpu_total_ns"] * ROUNDING)

    def test_starts_at_the_library(self) -> None:
        self.browser.open(self.sampled.export("html", shown.LIBRARY), "#functions")
        self.assertEqual({row["Library"] for row in self.rows()}, {shown.LIBRARY})
        self.browser.choose("#library", "All")
        self.assertEqual(self.row("main")["Library"], "shown")

    def test_diff_leads_with_the_slower_function(self) -> None:
        self.browser.open(self.diff_page)
        first = self.rows()[0]
        self.assertEqual((first["Function"], first["Verdict"]), ("shapes::Box::fill", "slower"))
        self.assert_time(float(first["%"].rstrip("%")), 200, delta=70)
        self.browser.click(".grid-body .grid-row")
        self.assertEqual(self.centre(), "shapes::Box::fill")

    def test_diff_follows_the_library(self) -> None:
        self.browser.open(self.diff_page)
        for library, operand in [(shown.LIBRARY, shown.LIBRARY), ("shown", self.program)]:
            self.browser.evaluate(f"location.hash = '#diff?library={library}'")
            self.browser.wait_for_paint()
            wanted = support.report_json("--diff", operand, self.sampled.folder, self.slower.folder)["diff"]
            title, total = next(iter(self.tiles().items()))
            self.assertTrue(title.endswith(f"time of {library}"), title)
            self.assertAlmostEqual(float(total.rstrip("%").replace("−", "-")), wanted["total"]["change_percent"],
                                   delta=0.06)
            self.assertEqual({row["Library"] for row in self.rows()}, {library})

    def test_diff_accounts_for_all_cpu_time_of_both_runs(self) -> None:
        self.browser.open(self.slower.export("html", "--diff", shown.LIBRARY, self.sampled.folder))
        text, = self.browser.texts(".left-out")
        for side, run in enumerate([self.sampled, self.slower], 1):
            whole, own = run.total("cpu_self_ns"), run.total("cpu_self_ns", "libsoprof.so")
            for label, ns in [("went from ", whole), (r"soprof's own cost \(", own),
                              (r"not asked for \(", whole - own - run.total("cpu_self_ns", shown.LIBRARY))]:
                found = re.search(label + r"([\d.]+(?: \w?s)?) to ([\d.]+(?: \w?s)?)", text)
                self.assert_shows(found[side] if found else "0", ns)

    def test_missing_pictures_name_their_cause(self) -> None:
        legacy, empty = self.tmp / "legacy.html", self.tmp / "empty.html"
        support.report("-o", legacy, FIXTURES / "x86_64-2.36/libtiny.so.1.profile")
        support.report("-o", empty, "--focus=absent", self.sampled.folder)
        unsampled = shown.Run(self.program, "unsampled", SOPROF_SAMPLE=0).export("html")
        for file, cause in [(legacy, "no stacks"), (unsampled, "not sampled"), (empty, "left no function")]:
            with self.subTest(cause):
                self.browser.open(file)
                self.assertIn(cause, " ".join(self.browser.texts(".notice")))
                self.browser.press(*"2345678")

    def test_50000_functions_need_few_elements(self) -> None:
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
        self.assertEqual((self.centre(), self.browser.texts(".callees h3")), ("f1", [f"{count:,} callees"]))
        self.browser.press("3", "2", "/", *"f31415")
        self.assertEqual([row["Calls"] for row in self.rows()], ["≥ 31,415"])
        self.assertLess(self.browser.evaluate("document.querySelectorAll('*').length"), 2000)
