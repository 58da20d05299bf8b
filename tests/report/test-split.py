"""A program with a known split over threads, a forked child, static functions and a sleep."""

import re
import shutil
import unittest

import reading
import support
from reading import MS, nanoseconds, row, section

SLACK_NS = 50 * MS


def source_line(marker):
    lines = (reading.PROGRAMS / "split-lib.c").read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if marker in line)


class Split(support.TestCase):
    """The library is stripped. Its debug file lies in a folder that only --debug-dir names."""

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        support.need("objcopy", "nm", "readelf")
        program = reading.build_split(cls.shared / "app")
        library = program.with_name("libsplit.so")
        cls.addresses = {name: int(address, 16) for address, name in
                         re.findall(r"^(\w+) [tT] (\w+)$", support.run(["nm", library]).stdout, re.MULTILINE)}
        build_id = re.search(r"Build ID: (\w+)", support.run(["readelf", "-n", library]).stdout)[1]
        debug_file = cls.shared / f"debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug"
        debug_file.parent.mkdir(parents=True)
        support.run(["objcopy", "--only-keep-debug", library, debug_file])
        cls.unstripped = shutil.copy(library, cls.shared / "unstripped")
        support.run(["objcopy", "--strip-all", library])
        cls.library, cls.out, cls.debug = library, cls.shared / "out", f"--debug-dir={cls.shared / 'debug'}"
        cls.parent, cls.child = map(int, support.record([program, "split"], cls.out).stdout.split())

    def text(self, *arguments):
        return support.report(self.out, *arguments).stdout

    def json(self, *arguments):
        return support.report_json(self.out, *arguments)

    def assert_ms(self, ns, ms):
        self.assert_time(ns, ms * MS, SLACK_NS)

    def hidden(self, profile, name):
        return next(function for function in profile["functions"]
                    if function["library"] == "libsplit.so" and int(function["address"], 16) == self.addresses[name])

    def check_split(self, profile):
        for name, ms in ("hidden_heavy", 600), ("hidden_light", 200):
            function = self.hidden(profile, name)
            self.assert_ms(function["cpu_self_ns"], ms)
            self.assertEqual((function["calls"], function["counted"]), (None, "none"))
        for name, calls, own, total in (("split_heavy", 3, 0, 600), ("split_light", 1, 0, 200),
                                        ("split_child", 1, 400, 400), ("split_nap", 1, 0, 0)):
            function = support.function(profile, name)
            self.assertEqual((function["calls"], function["counted"]), (calls, "exact"))
            self.assert_ms(function["cpu_self_ns"], own)
            self.assert_ms(function["cpu_total_ns"], total)
        self.assert_longer(support.function(profile, "split_nap")["waiting_ns"], 480 * MS)

    def test_stripped(self):
        profile = self.json()
        self.check_split(profile)
        heavy = self.hidden(profile, "hidden_heavy")
        self.assertIsNone(heavy["symbol"])
        self.assertEqual(heavy["name"], f"libsplit.so+{heavy['address']} (under split_heavy)")

        text = self.text()
        self.assertTrue(section(text, "Top functions")[1].endswith(heavy["name"]), text)
        self.assertIn("--debug-dir", text)

    def test_with_a_separate_debug_file(self):
        profile = self.json(self.debug)
        self.check_split(profile)
        self.assertEqual(self.hidden(profile, "hidden_heavy")["symbol"], "hidden_heavy")

        text = self.text(self.debug)
        leaders = [line.split()[-1] for line in section(text, "Top functions")[1:4]]
        with support.comparing_times():
            self.assertEqual(leaders, ["hidden_heavy", "split_child", "hidden_light"])
        self.assertNotIn("no debug data", text)

    def test_sysroot_gives_the_names(self):
        copy = self.tmp / self.library.relative_to("/")
        copy.parent.mkdir(parents=True)
        shutil.copy(self.unstripped, copy)
        self.assertEqual(self.hidden(self.json("--sysroot", self.tmp), "hidden_light")["symbol"], "hidden_light")

    def test_first_screen_has_the_answer(self):
        for columns in 80, 140:
            screen = reading.COLOUR.sub("", reading.on_terminal(columns, self.out, self.debug)).splitlines()[:23]
            self.assertIn("The CPU time is in libsplit.so (", "\n".join(screen))
            self.assert_ms(nanoseconds(row(section("\n".join(screen), "Top functions"), "hidden_heavy")[1]), 600)

    def test_the_sleep_stands_out(self):
        self.assert_longer(nanoseconds(row(section(self.text("--waiting"), "Waiting"), "split_nap")[0]), 480 * MS)
        focused = self.text("--focus=split_nap")
        with support.comparing_times():
            self.assertIn("split_nap is blocked for", focused)

    def test_threads(self):
        profile = self.json("--threads", self.debug)
        for name, ms, hottest in ("heavy", 600, "hidden_heavy"), ("light", 200, "hidden_light"):
            index, thread = next(pair for pair in enumerate(profile["threads"]) if pair[1]["name"] == name)
            self.assert_ms(thread["cpu_ns"], ms)
            self.assertEqual((thread["pid"], thread["hottest"]), (self.parent, hottest))
            first = next(part for part in profile["thread_functions"] if part["thread"] == index)
            self.assertEqual(first["function"], hottest)
            top_functions = section(self.text("--threads", self.debug), "Top functions")
            self.assertIn(hottest, row(top_functions, str(thread["tid"])))
        lines = section(self.text("--threads"), "CPU time by thread")
        self.assertEqual(lines[2].split()[-1], "heavy")
        imbalance = float(re.search(r"used ([0-9.]+) times the mean", lines[-1])[1])
        self.assert_time(imbalance, 600 / (1200 / 4), 0.2)

    def test_processes_and_their_endings(self):
        processes = {process["pid"]: process for process in self.json()["processes"]}
        statuses = {pid: process["exit_status"] for pid, process in processes.items()}
        self.assertEqual(statuses, {self.parent: 0, self.child: 7})
        self.assert_ms(processes[self.child]["cpu_ns"], 400)
        lines = section(self.text("--processes"), "CPU time by process")
        self.assertIn("status 7", " ".join(row(lines, str(self.child))))
        self.assertIn("1 exited with status 7", self.text())

    def test_filters(self):
        for option, ms, symbol in ((f"--pid={self.child}", 400, "split_child"), ("--thread=heavy", 600, "split_heavy"),
                                   ("--thread=li*", 200, "split_light")):
            profile = self.json(option, "libsplit.so")
            self.assert_ms(profile["run"]["cpu_ns"], ms)
            self.assertEqual([function["symbol"] for function in profile["functions"] if function["calls"]], [symbol])
        self.assertIn("Nothing to show", self.text("--thread=nobody"))

    def test_timeline(self):
        profile = self.json("--timeline")
        ours = [series for series in profile["timeline"] if series["library"] == "libsplit.so"]
        self.assert_ms(sum(sum(series["cpu_ns"]) for series in ours), 1200)
        strips = section(self.text("--timeline"), "By thread")
        drawn = {line.split()[0]: line.split("|") for line in strips}
        self.assert_ms(nanoseconds(drawn["heavy"][2].strip()), 600)
        self.assert_longer(len(drawn["heavy"][1].replace(" ", "")), len(drawn["light"][1].replace(" ", "")))

    def test_tree(self):
        lines = section(self.text("--tree", self.debug), "Call tree")
        at = next(index for index, line in enumerate(lines) if line.endswith(" split_heavy"))
        self.assertEqual(lines[at + 1].index("hidden_heavy"), lines[at].index("split_heavy") + 2)
        self.assert_ms(nanoseconds(lines[at].split()[1]), 600)

        focused = section(self.text("--tree", "--focus=split_light", self.debug), "Call tree")
        self.assertEqual([line.split()[-1] for line in focused[2:4]], ["split_light", "hidden_light"])

    def test_lines_name_the_inlined_loop(self):
        hottest = max(self.json("--lines", self.debug)["lines"], key=lambda line: line["cpu_self_ns"])
        self.assertEqual((hottest["function"], hottest["inlined"][0]["name"]), ("hidden_heavy", "burn"))
        self.assertIn(hottest["line"] - source_line("the hot loop"), (0, 1))

        first, second = section(self.text("--lines", self.debug), "Source lines")[1:3]
        self.assertEqual(first.split()[-2:], [f"split-lib.c:{hottest['line']}", "burn"])
        call = source_line("heavy's call")
        self.assertEqual(second.split(), ["inlined", "at", f"split-lib.c:{call}", "hidden_heavy"])

    def test_lines_without_debug_data_say_what_to_do(self):
        self.assertIn("libsplit.so has no debug data", self.text("--lines"))

    def test_annotate(self):
        lines = self.text("--annotate=hidden_heavy", self.debug).splitlines()
        call = next(line for line in lines if "heavy's call" in line).split()
        self.assert_ms(nanoseconds(call[1]), 600)
        self.assertEqual(int(call[2]), source_line("heavy's call"))

        inlined = self.text("--annotate=burn", self.debug)
        self.assertIn("the hot loop", inlined)
        self.assert_ms(nanoseconds(section(inlined, "Source of burn")[0].split()[0]), 1200)
        done = support.report(self.out, "--annotate=nothing", status=1)
        self.assertEqual((done.stdout, "no function" in done.stderr), ("", True))

    def test_coverage_gives_the_reason(self):
        text = self.text("--coverage", "libsplit.so", self.debug)
        reason = self.hidden(self.json(), "hidden_heavy")["reason"]
        self.assertIn("hidden_heavy", next(block for block in text.split("\n\n") if reason in block))
        self.assertEqual(row(section(text, "Coverage"), "libsplit.so")[:4], ["100%", "6", "0", "4"])

    def test_a_pack_reads_like_its_run(self):
        support.report("--pack", self.out, self.debug, cwd=self.tmp)
        (pack,) = self.tmp.iterdir()
        self.check_split(support.report_json(pack))
        self.assertIn("hidden_heavy", support.report(pack).stdout)


class Jobs(support.TestCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.program = reading.build_split(cls.shared)

    def test_the_slow_rank_is_named(self):
        for rank in range(4):
            settings = {"SOPROF_RUN": "job", "OMPI_COMM_WORLD_RANK": rank, "OMPI_COMM_WORLD_SIZE": 4}
            support.record([self.program, "slow" if rank == 2 else "quick"], self.tmp, env=settings)
        profile = support.report_json(self.tmp)
        spread = support.function(profile, "split_child")["ranks"]["cpu_self_ns"]
        self.assertEqual((profile["run"]["slowest_rank"], spread["max_rank"]), (2, 2))
        for key, ms in ("min", 100), ("mean", 175), ("max", 400):
            self.assert_time(spread[key], ms * MS, SLACK_NS)

        text = support.report(self.tmp).stdout
        self.assertIn("The slowest is rank 2", text)
        self.assertIn("rank 2", " ".join(row(section(text, "Functions over 4 ranks"), "split_child")))
        self.assertEqual(support.function(support.report_json(self.tmp, "--rank=0,3"), "split_child")["calls"], 2)

    def test_tiny_calls_get_a_hint(self):
        support.record([self.program, "chatter"], self.tmp)
        self.assertIn("split_tiny is called 20,000,000 times from outside libsplit.so", support.report(self.tmp).stdout)

    def test_a_lone_worker_gets_a_hint(self):
        support.record([self.program, "lopsided"], self.tmp / "lopsided")
        support.record([self.program, "quick"], self.tmp / "single")
        lopsided = support.report(self.tmp / "lopsided").stdout
        with support.comparing_times():
            self.assertIn("One thread does nearly all the work", lopsided)
        self.assertNotIn("One thread", support.report(self.tmp / "single").stdout)


if __name__ == "__main__":
    unittest.main()
