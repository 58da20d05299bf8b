"""Ranges of time, waits, files and slow calls, against programs/phases.c and the command line."""

from __future__ import annotations

import re
from urllib.parse import parse_qsl

import page
import support
from page import ROUNDING, nanoseconds

# The command line cuts a range in whole samples, and the page does not.
PERIOD_NS = 4e6


class Cases(page.TestCase):
    def chosen_range(self) -> tuple[float, float]:
        state = dict(parse_qsl(self.browser.evaluate("location.hash").partition("?")[2]))
        return float(state["since"]), float(state["until"])

    def slow_call(self, symbol: str) -> support.Json:
        call: support.Json = next(call for call in self.phases_json["slowest"] if call["symbol"] == symbol)
        return call

    def middle_of_stall(self) -> float:
        call = self.slow_call("append")
        return float(call["start_ns"] + call["wall_ns"] / 2)

    def flame_total(self) -> float:
        return nanoseconds(self.browser.texts(".status strong")[0])

    def test_a_drag_narrows_every_view(self) -> None:
        elapsed, middle = self.phases_json["run"]["elapsed_ns"], self.middle_of_stall()
        self.browser.open(self.phases_page, "#timeline")
        self.browser.drag(".chart", middle / elapsed, 0.998)
        since, until = self.chosen_range()
        self.assertAlmostEqual(since * 1e9, middle, delta=elapsed / 40)
        self.assertAlmostEqual(until * 1e9, elapsed, delta=elapsed / 40)
        wanted = support.report_json(f"--since={since}", f"--until={until}", self.phases)
        cpu = sum(row["cpu_self_ns"] for row in wanted["functions"])

        self.assertGreaterEqual(nanoseconds(self.browser.texts(".axis span")[0]), since * 1e9 - 1)
        self.show("Overview")
        self.assert_shows(self.tiles()["Elapsed"], wanted["run"]["elapsed_ns"])
        self.assertAlmostEqual(nanoseconds(self.tiles()["CPU time"]), cpu, delta=2 * PERIOD_NS)
        self.assertEqual(self.tiles()["Counted calls"], "–")
        self.show("Functions")
        self.assertNotIn("early", self.names())
        self.assertNotIn("Calls", self.row("late"))
        self.assertAlmostEqual(nanoseconds(self.row("late")["CPU total"]),
                               support.function(wanted, "late")["cpu_total_ns"], delta=2 * PERIOD_NS)
        self.show("Flame graph")
        self.assertAlmostEqual(self.flame_total(), cpu, delta=2 * PERIOD_NS)
        self.show("Call graph")
        self.assertEqual(self.centre(), "late")
        self.show("Waits")
        self.assert_time(nanoseconds(self.row("append")["Blocked"]),
                         support.function(wanted, "append")["blocked_self_ns"], 0.1 * 250e6)
        self.show("Files")
        self.assertIn("not known for a range", self.browser.texts(".status")[0])
        self.show("Slowest calls")
        self.assertEqual({"early", "append", "late"} & set(self.names()), {"append", "late"})
        self.browser.click("#range")
        self.assertIn("early", self.names())

    def test_keys_choose_a_range(self) -> None:
        self.browser.open(self.phases_page)
        self.browser.press("5", "ArrowRight", "ArrowRight")
        step = nanoseconds(self.browser.texts(".card-head .faint")[0])
        self.browser.press("ArrowRight", "ArrowRight", shift=True)
        self.browser.press("Enter")
        self.assertEqual([round(seconds * 1e9 / step, 3) for seconds in self.chosen_range()], [1, 4])
        self.browser.press("Escape")
        self.assertEqual(self.browser.evaluate("location.hash"), "#timeline")

    def test_no_range_has_more_than_the_whole_run(self) -> None:
        self.browser.open(self.phases_page)
        excesses = self.browser.evaluate_in_page("""(() => {
            const profile = readProfile(JSON.parse(document.getElementById("data").textContent));
            const whole = new Slice(profile), found = [];
            for (let first = 0; first < 10; first++) for (let last = first + 1; last <= 10; last++) {
                const range = { since: profile.elapsed * first / 10, until: profile.elapsed * last / 10 };
                const part = new Slice(profile, { range }), { life, running, blocked, noCore } = part.states;
                const check = (what, ns, most) => ns >= -1 && ns <= most + 1 || found.push([what, first, last, ns]);
                check("life", life, 2 * (range.until - range.since));
                check("states", running + blocked + noCore, life);
                [running, blocked, noCore ?? 0].forEach((ns) => check("state", ns, life));
                for (const measure of ["cpu", "blocked", "wall"]) {
                    part.weights[measure].forEach((ns, i) => check(measure, ns, whole.weights[measure][i]));
                }
                part.waits.forEach(({ longest, blocked }) => check("longest", longest?.ns ?? 0, blocked));
            }
            for (let since = 0; since < profile.elapsed; since += profile.elapsed / 100) {
                const part = new Slice(profile, { range: { since, until: since + 1e6 } });
                const wall = part.weights.wall.reduce((sum, ns) => sum + ns);
                wall <= part.livingThreads.length * (1e6 + 1) || found.push(["one millisecond", since, wall]);
            }
            return found })()""")
        self.assertEqual(excesses, [])

    def test_a_page_of_a_range_keeps_the_times_of_the_run(self) -> None:
        since = round(self.middle_of_stall() / 1e9, 3)
        support.report(f"--since={since}", "-o", self.tmp / "part.html", self.phases)
        self.browser.open(self.tmp / "part.html", "#functions")
        self.assertEqual({"early", "late"} & set(self.names()), {"late"})
        self.assertNotIn("Calls", self.row("late"))
        self.show("Timeline")
        self.assertGreaterEqual(nanoseconds(self.browser.texts(".axis span")[0]), since * 1e9 - 1)

    def test_a_diff_of_two_ranges_names_them(self) -> None:
        middle = f"{self.middle_of_stall() / 1e9:.3f}"
        support.report("--diff", "--since=0", f"--until={middle}", f"--since={middle}", "-o", self.tmp / "diff.html",
                       self.phases)
        self.browser.open(self.tmp / "diff.html")
        old, new = self.browser.texts(".runs dt")
        self.assertEqual(old, f"Old, 0.000 s to {middle} s")
        self.assertTrue(new.startswith(f"New, {middle} s to "), new)

    def test_a_wait_leads_to_its_stack(self) -> None:
        blocked = support.function(self.phases_json, "append")["blocked_self_ns"]
        self.browser.open(self.phases_page, "#waits")
        row = self.row("append")
        self.assertEqual([row[column] for column in ["Kind", "In", "Under", "Waits"]],
                         ["lock", "pthread_mutex_lock", "main", "1"])
        self.assert_shows(row["Blocked"], blocked)
        self.assert_shows(row["Longest"], blocked)
        self.browser.click(".grid-body .grid-row", "append")
        self.assertEqual(self.browser.texts(".measures [aria-current]"), ["Blocked"])
        self.assert_shows(self.browser.texts(".status strong")[0], blocked)

    def test_flame_graph_has_each_measure_of_the_exports(self) -> None:
        for measure, title in [("cpu", "CPU"), ("blocked", "Blocked"), ("wall", "Wall")]:
            folded = support.report("--format=folded", f"--measure={measure}", self.phases).stdout
            support.report(f"--measure={measure}", "-o", self.tmp / f"{measure}.html", self.phases)
            self.browser.open(self.tmp / f"{measure}.html", "#flame")
            self.assertEqual(self.browser.texts(".measures [aria-current]"), [title])
            self.assert_shows(self.browser.texts(".status strong")[0],
                              sum(int(line.split()[-1]) for line in folded.splitlines()))

    def test_threads_time_is_split_three_ways(self) -> None:
        threads = self.phases_json["threads"]
        self.browser.open(self.phases_page)
        shares = {name: float(share.lstrip("<")) for share, name in
                  (text.split("% ") for text in self.browser.texts(".states .legend > span"))}
        self.assertAlmostEqual(sum(shares.values()), 100, delta=0.3)
        life = sum(thread["end_ns"] - thread["start_ns"] for thread in threads)
        self.assertAlmostEqual(shares["blocked"] + shares.get("idle", 0),
                               100 * sum(thread["blocked_ns"] for thread in threads) / life, delta=1)
        self.show("Timeline")
        for column, field in [(4, "blocked_ns"), (5, "no_core_ns")]:
            texts = self.browser.texts(f".lane > :nth-child({column})")
            self.assertEqual(len(texts), 2)
            for text, thread in zip(texts, threads):
                self.assert_shows(text, thread[field])

    def test_files_have_their_calls_and_bytes(self) -> None:
        columns = ["Reads", "Bytes read", "Writes", "Bytes written"]
        self.browser.open(self.phases_page, "#files")
        row, = [row for row in self.rows() if row["File"] == str(self.shared / "journal")]
        self.assertEqual([row[column] for column in columns], ["1", "2,500", "3", "3,000"])
        self.browser.click(".grid-body .grid-row", "journal")
        self.assertEqual({row["Function"]: [row[column] for column in columns] for row in self.rows()},
                         {"save": ["0", "0", "3", "3,000"], "load": ["1", "2,500", "0", "0"]})

    def test_a_slow_call_leads_to_its_moment(self) -> None:
        call = self.slow_call("append")
        self.browser.open(self.phases_page, "#slowest")
        row = next(row for row in self.rows() if row["Function"] == "append")
        self.assert_shows(row["Took"], call["wall_ns"])
        self.assert_shows(row["Blocked"], call["blocked_ns"])
        self.assertEqual((row["Began at"], row["Called by"]), (f"{call['start_ns'] / 1e9:.3f} s", "main"))
        self.browser.click(".status a", "Start with append")
        since, until = self.chosen_range()
        self.assertTrue(since * 1e9 <= call["start_ns"] and call["start_ns"] + call["wall_ns"] <= until * 1e9)
        self.assertLessEqual(self.flame_total(), (until - since) * 1e9 * (1 + ROUNDING) + PERIOD_NS)
        self.show("Waits")
        self.assertEqual(self.names()[0], "append")

    def test_the_overview_names_what_the_text_does(self) -> None:
        for folder, file in [(self.sampled.folder, self.page), (self.phases, self.phases_page)]:
            text = support.report("--width=1000", folder).stdout
            self.browser.open(file)
            named = re.findall(r"^(?:Look at|The run also waits:) ([\w:]+?):? ", text, re.M)
            self.assertEqual(self.browser.texts(".answer a")[0], named[0])
            self.assertLessEqual(set(named), set(self.browser.texts(".answer a")))
        self.browser.choose("#library", "libc")
        self.assertEqual(self.browser.texts(".answer"), [])

    def test_waits_that_were_not_watched_are_not_zero(self) -> None:
        support.record([self.shared / "phases", self.tmp / "journal"], self.tmp / "out", env={"SOPROF_WAITS": "off"})
        support.report("-o", self.tmp / "off.html", self.tmp / "out")
        self.browser.open(self.tmp / "off.html", "#flame?measure=blocked")
        self.assertEqual(self.browser.texts(".measures a"), ["CPU"])
        for view in ["Waits", "Files"]:
            self.show(view)
            self.assertRegex(self.browser.texts(".status")[0], f"^{view} are not known: .*SOPROF_WAITS")
