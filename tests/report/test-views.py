"""The text views and the JSON, on a program whose calls follow from its source."""

import json
import random
import re
import shlex
import struct
import unittest

import reading
import support
from reading import MS, nanoseconds, row, section

CALLS = {"geo::Circle::area(int)": 1234, "geo::Circle::edge": 1234, "fib": 177, "doze": 50,
         "geo::Circle::area(double)": 20, "even": 18, "odd": 15, "geo::Square::area": 7, "survey": 1}
VIEWS = ["-p", "-q", "-c", "--libraries", "--by=class", "--tree", "--callers=fib", "--callees=survey", "--percentiles",
         "--waiting", "--lines", "--annotate=fib", "--threads", "--processes", "--ranks", "--timeline", "--coverage"]
DAMAGE_ROUNDS = 25


class Views(support.TestCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.program = reading.build_shapes(cls.shared)
        cls.out = cls.shared / "a folder's name"
        support.record([cls.program], cls.out, env={"SOPROF_SAMPLE": 0, "SOPROF_TIMING": "every"})

    def text(self, *arguments):
        return support.report("libshapes.so", self.out, *arguments).stdout

    def flat_names(self, *arguments):
        return [line.split()[-1] for line in section(self.text("-p", *arguments), "Flat profile")[2:] if "%" in line]

    def test_json_has_the_fixed_fields(self):
        profile = support.report_json("libshapes.so", self.out)
        edge = support.function(profile, "_ZN3geo6Circle4edgeEi")
        self.assertEqual(profile["schema"], 1)
        self.assertEqual((edge["name"], edge["library"], edge["calls"], edge["counted"]),
                         ("geo::Circle::edge(int)", "libshapes.so", 1234, "exact"))
        self.assertEqual({function["library"] for function in profile["functions"]}, {"libshapes.so"})
        arcs = {(arc["caller"], arc["callee"]): arc["calls"] for arc in profile["arcs"]}
        known = {("main", "even"): 3, ("even", "odd"): 15, ("odd", "even"): 15, ("fib", "fib"): 176}
        self.assertEqual({pair: arcs[pair] for pair in known}, known)
        self.assertEqual(sum(arcs.values()), sum(CALLS.values()))

    def test_what_was_not_measured_is_null(self):
        self.assertIsNone(support.function(support.report_json(self.out), "doze")["cpu_self_ns"])
        self.assertIsNone(support.function(support.report_json(self.out), "main")["calls"])
        support.record([self.program], self.tmp, env={"SOPROF_TIMING": "off"})
        doze = support.function(support.report_json(self.tmp), "doze")
        self.assertEqual((doze["calls"], doze["wall_total_ns"], doze["median_ns"]), (50, None, None))

    def test_flat_profile(self):
        lines = section(self.text("-p"), "Flat profile")
        self.assertEqual({name: int(row(lines, name)[-2]) for name in CALLS}, CALLS)
        self.assertEqual(lines[2].split()[-1], "doze")

    def test_options_go_before_or_after_the_files(self):
        expected = self.text("-p", "-q", "-c")
        for words in (["-pqc", "libshapes.so", self.out],
                      [self.out, "--flat-profile", "libshapes", "--graph", "--call-pairs"]):
            self.assertEqual(support.report(*words, env={"POSIXLY_CORRECT": 1}).stdout, expected)

    def test_call_graph(self):
        text = self.text("-q")
        entries = re.split(r"^-+$", "\n".join(section(text, "Call graph")[2:]), flags=re.MULTILINE)

        def entry(name):
            found = next(each for each in entries if re.search(rf"^\[\d+\].*  {name}", each, re.MULTILINE))
            lines = found.strip("\n").splitlines()
            at = next(index for index, line in enumerate(lines) if line.startswith("["))
            return lines[:at], lines[at].split(), lines[at + 1:]

        callers, own, callees = entry("even")
        self.assertEqual((row(callers, "main").count("3/18"), row(callers, "odd").count("15/18")), (1, 1))
        self.assertIn("18", own)
        self.assertIn("15/15", row(callees, "odd"))
        self.assertEqual(row(callees, "odd")[-1], entry("odd")[1][0])
        self.assertIn("1+176", entry("fib")[1])
        self.assertIn("3+30", entry("<cycle 1 as a whole>")[1])
        self.assertEqual(row(section(text, "Index"), "even")[0], own[0])

    def test_call_pairs_keep_the_columns_of_sprof(self):
        pairs = [line.split()[:3] for line in section(self.text("-c"), "Call pairs")]
        self.assertIn(["survey", "geo::Circle::edge", "1234"], pairs)
        self.assertIn(["main", "even", "3"], pairs)

    def test_sorting_and_limits(self):
        self.assertEqual(self.flat_names("--sort=calls")[2:], list(CALLS)[2:])
        self.assertEqual(self.flat_names("--sort=calls", "--reverse", "--top=2"), ["survey", "geo::Square::area"])
        self.assertEqual(self.flat_names("--sort=name")[:3], ["doze", "even", "fib"])
        self.assertEqual(sorted(self.flat_names("--sort=calls", "--min-percent=5")), sorted(list(CALLS)[:3]))
        self.assertIn("and 7 more functions", self.text("-p", "--top=2"))
        self.assertEqual(len(support.report_json(self.out, "--top=3")["functions"]), 3)

    def test_focus_and_ignore(self):
        areas = {name for name in CALLS if "area" in name}
        for options, expected in (
                (["--focus=area"], areas), (["--focus=*::area"], areas), (["--focus=ar"], areas),
                (["--focus=geo::Circle::area(int)"], {"geo::Circle::area(int)"}),
                (["--focus=_ZN3geo6Square4areaEi"], {"geo::Square::area"}),
                (["--focus=^(even|odd)$"], {"even", "odd"}), (["--focus=/[fz]/"], {"fib", "doze"}),
                (["--focus=fib", "--focus=odd"], {"fib", "odd"}),
                (["--focus=geo::*", "--ignore=Circle"], {"geo::Square::area"})):
            self.assertEqual(set(self.flat_names(*options)), expected, options)

    def test_callers_and_callees(self):
        callers = section(self.text("--callers", "even"), "Callers of even")
        self.assertEqual((row(callers, "odd")[-2], row(callers, "main")[-3]), ("15", "3"))
        callees = section(self.text("--callees=survey"), "Callees of survey")
        self.assertEqual(row(callees, "geo::Circle::edge")[-2], "1,234")
        done = support.report(self.out, "--callers=nobody", status=1)
        self.assertEqual((done.stdout, "nobody" in done.stderr), ("", True))

    def test_totals_by_class_and_namespace(self):
        groups = {group["name"]: group["calls"] for group in support.report_json(self.out, "--by=class")["groups"]}
        self.assertEqual((groups["geo::Circle"], groups["geo::Square"]), (2488, 7))
        self.assertIn("2,495", row(section(self.text("--by=namespace"), "Wall time by namespace"), "geo"))
        libraries = section(self.text("--by=library"), "Wall time by library")
        self.assertIn(f"{sum(CALLS.values()):,}", row(libraries, "libshapes.so"))

    def test_tree_without_samples_follows_the_calls(self):
        lines = section(self.text("--tree", "--all"), "Call tree")
        survey, square = (next(line for line in lines if line.endswith(name)) for name in ("survey", "Square::area"))
        self.assertEqual((square.index("geo::"), square.split()[-2]), (survey.index("survey") + 2, "7"))

    def test_percentiles_show_the_one_slow_call(self):
        lines = section(self.text("--percentiles"), "Percentiles")
        doze = dict(zip(lines[1].split(), row(lines, "doze")))
        self.assertLess(nanoseconds(doze["median"]), MS)
        self.assertGreaterEqual(nanoseconds(doze["longest"]), 60 * MS)

    def test_estimated_and_partial_figures_are_marked(self):
        self.assertNotIn("~", "".join(row(section(self.text("-p"), "Flat profile"), "doze")))
        self.assertIn("~", "".join(row(section(self.text("--percentiles"), "Percentiles"), "doze")))
        support.record([self.program], self.tmp, env={"SOPROF_SCOPE": "bound"})
        text = support.report("-p", self.tmp).stdout
        self.assertIn(">=1234", row(section(text, "Flat profile"), "geo::Circle::edge"))
        self.assertIn("is a lower bound", text)

    def test_profiles_named_together_are_summed(self):
        support.record([self.program], self.tmp)
        self.assertEqual(support.function(support.report_json(self.out, self.tmp), "fib")["calls"], 2 * 177)

    def test_list(self):
        for word in "first", "second":
            support.record([self.program, word], self.tmp)
        runs = support.report_json("--list", self.tmp)["runs"]
        self.assertEqual([run["command"].split()[-1] for run in runs], ["first", "second"])
        self.assertIn(f"{runs[1]['path']} (newest)", support.report("--list", self.tmp).stdout)

    def test_the_summary_ends_on_a_command_that_works(self):
        lines = support.report("--summary", self.out).stdout.splitlines()
        self.assertIn("libshapes.so", lines[1])
        command = shlex.split(lines[-1].split("run: ")[1])
        self.assertEqual(command[0], "soprof-report")
        self.assertIn("doze", support.report(*command[1:]).stdout)

    def test_an_empty_report_names_its_cause(self):
        self.assertIn("libshapes.so", support.report("libshape.so", self.out, status=1).stderr)
        support.record([self.program], self.tmp,
                       env={"SOPROF_LIBS": "-shapes", "SOPROF_SAMPLE": 0, "SOPROF_WAITS": "off"})
        self.assertRegex(support.report("libshapes.so", self.tmp).stdout, "Nothing to show: .*SOPROF_LIBS")
        self.assertIn("SOPROF_LIBS", support.report_json("libshapes.so", self.tmp)["warnings"][0])

    def test_every_view_fits_the_terminal_and_keeps_text_harmless(self):
        support.record([self.program, "\x1b]0;title\x07\n" + "long " * 60], self.tmp)
        for columns in 80, 140:
            for views in [], VIEWS:
                text = reading.COLOUR.sub("", reading.on_terminal(columns, self.tmp, *views))
                self.assertEqual([line for line in text.splitlines() if len(line) > columns], [])
                self.assertIsNone(re.search("[\x00-\x09\x0b-\x1f\x7f]", text))
        self.assertIn(r'\x1b[2J\x0a\xff"</b>', self.text("--threads"))
        self.assertEqual(support.report_json(self.out)["threads"][0]["name"], '\x1b[2J\n\ufffd"</b>')

    def test_every_view_bears_absurd_figures(self):
        """A killed process's file has no checksum, so any number may reach the views."""
        support.record([self.program], self.tmp / "out", env={"SOPROF_SAMPLE": 1000})
        sound = next(self.tmp.glob("out/*/*.soprof"))
        original = bytearray(sound.read_bytes())
        original[16:32] = bytes(16)  # checksum and sealed_size
        used = len(original.rstrip(b"\0")) // 8
        chance, damaged, reports = random.Random(1), self.tmp / "damaged.soprof", 0
        for _ in range(DAMAGE_ROUNDS):
            data = original.copy()
            for word in chance.randrange(4, 16), *chance.sample(range(4, used), 6):
                value = chance.choice([0, 1, 2**32, 2**53, 2**63 - 1, 2**63, 2**64 - 1])
                struct.pack_into("<Q", data, 8 * word, value)
            damaged.write_bytes(data)
            views = [view for view in VIEWS if not view.startswith(("--call", "--annotate"))]
            for arguments in ["-w80"], ["-w80", *views], ["-fjson", *views], ["--diff", sound]:
                done = support.report(*arguments, damaged, status=None, timeout=30)
                self.assertIn(done.returncode, (0, 1), done.stderr)
                self.assertRegex(done.stderr, r"\A(soprof-report: .*\n)*\Z")
                if done.returncode == 0 and "-fjson" in arguments:
                    reports += json.loads(done.stdout)["schema"]
        self.assertGreater(reports, DAMAGE_ROUNDS // 4)

    def test_colour_is_for_terminals(self):
        self.assertIn("\x1b[1m", reading.on_terminal(80, self.out))
        self.assertNotIn("\x1b", reading.on_terminal(80, self.out, env={"NO_COLOR": "1"}))
        self.assertNotIn("\x1b", self.text())
        self.assertIn("\x1b[1m", self.text("--color=always"))
        self.assertTrue(reading.on_terminal(80, self.out, env={"LC_ALL": "C"}).isascii())


if __name__ == "__main__":
    unittest.main()
