"""What a new user stumbles over: each case is a command that once did less than was expected of it."""

import re
import unittest
from xml.etree import ElementTree

import reading
import shown
import support
from reading import row, section

SVG = "{http://www.w3.org/2000/svg}"
BURN = """
#include <time.h>
static volatile long sink;
static inline __attribute__((always_inline)) void stir(void)
{
    for (int i = 0; i < 100; i++) sink++; /* shared */
}
#define LINE for (int i = 0; i < 100; i++) sink++;
__attribute__((noipa)) void leaf(long ms)
{
    for (long end = clock() + ms * 1000; clock() < end;)
        for (int round = 0; round < 100; round++) {
            stir();
            stir();
""" + "            LINE\n" * 30 + """
        }
}
__attribute__((noipa)) void left(long ms) { leaf(ms); sink++; }
__attribute__((noipa)) void right(long ms) { leaf(ms); sink++; }
__attribute__((noipa)) void other(long ms) { for (long end = clock() + ms * 1000; clock() < end;) { LINE LINE } }
"""
MAIN = """
#include <stdlib.h>
void left(long), right(long), other(long);
int main(int argc, char **argv)
{
    long ms = atol(argv[1]);

    left(3 * ms);
    right(ms);
    if (argc > 2)
        other(atol(argv[2]));
}
"""


def flame(path):
    """The frames of a picture, as (tip, left, right, y)."""
    frames = []
    for group in ElementTree.parse(path).getroot().iter(SVG + "g"):
        x, width, y = (float(group.find(SVG + "rect").get(key)) for key in ("x", "width", "y"))
        frames.append((group.find(SVG + "title").text, x, x + width, y))
    return frames


def frames_of(frames, name):
    return [frame for frame in frames if frame[0].startswith(f"{name} (")]


class Friction(support.TestCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        reading.need_recorder()
        support.compile_library(cls.shared / "libburn.so", BURN)
        cls.program = support.compile_program(cls.shared / "app", MAIN, "-lburn")
        cls.out, cls.brief = cls.shared / "soprof.out", cls.shared / "brief"
        support.record([cls.program, 200, 200], cls.out)
        support.record([cls.program, 8], cls.brief)
        cls.json = support.report_json(cls.out)

    def text(self, *arguments):
        return support.report(*arguments, self.out).stdout

    def cpu(self, name, field="cpu_total_ns"):
        return support.function(self.json, name)[field]

    def test_svg_is_a_flame_graph(self):
        support.report("-o", self.tmp / "flame.svg", self.out)
        frames = flame(self.tmp / "flame.svg")
        (_, start, end, bottom), = frames_of(frames, "all")
        for name in "main", "left", "right", "leaf":
            width = sum(right - left for _, left, right, _ in frames_of(frames, name))
            self.assertAlmostEqual(width / (end - start), self.cpu(name) / self.json["run"]["cpu_ns"], 3, name)
        for tip, left, right, y in frames:
            beside = [each for each in frames if each[3] == y and each[1] < right - 0.02 and each[2] > left + 0.02]
            under = [each for each in frames if each[3] == y + 16 and each[1] < left + 0.02 and each[2] > right - 0.02]
            self.assertEqual((len(beside), len(under)), (1, y < bottom), tip)
        self.assertEqual(self.text("--format=svg"), (self.tmp / "flame.svg").read_text())

    def test_svg_keeps_odd_names_as_text(self):
        frames = flame(shown.Run(shown.build(self.tmp), "odd").export("svg"))
        for name in shown.ODD_NAMES.values():
            self.assertTrue(frames_of(frames, name), name)

    def test_svg_of_nothing_says_so(self):
        self.assertIn("Nothing to show", "".join(ElementTree.fromstring(self.text("-fsvg", "--ignore=*")).itertext()))

    def test_another_picture_gets_text_and_a_warning(self):
        self.assertRegex(support.report("-o", self.tmp / "a.png", self.out).stderr, r"warning: .*a\.png .*\.svg")
        self.assertEqual((self.tmp / "a.png").read_text(), self.text())
        self.assertEqual(support.report("-o", self.tmp / "a.log", self.out).stderr, "")

    def test_a_folder_with_no_profile_names_a_library(self):
        (self.tmp / "burn/src").mkdir(parents=True)
        (self.tmp / "empty").mkdir()
        here = {"cwd": self.tmp, "env": {"SOPROF_OUTPUT": self.out}}
        for words in ["burn"], ["burn", self.out], [self.out, "burn"], ["--diff", "burn", self.out, self.out]:
            rows = support.report_json(*words, **here)["functions"]
            self.assertEqual({each["library"] for each in rows}, {"libburn.so"})
        for words in ["empty"], ["./empty"], ["libburn.so", "empty"], ["--diff", "empty", self.out]:
            self.assertIn("holds no profile", support.report(*words, status=1, **here).stderr)

    def test_a_mistake_gets_a_suggestion(self):
        for typed, meant, status in (
                ("--calers=leaf", "--callers", 2), ("--trea", "--tree", 2), ("-tree", "--tree", 2),
                ("--call", "--call-pairs, --callers or --callees", 2), ("--json", "--format=json", 2),
                ("--flamegraph", "-o flame.svg", 2), ("--format=jsno", "json", 2), ("--sort=cals", "calls", 2),
                ("--callers=rihgt", "right", 1), ("--annotate=OTHER", "other", 1), ("--focus=othre", "other", 0)):
            self.assertIn(f"did you mean {meant}?", support.report(typed, self.out, status=status).stderr)
        for typed, status in ("--xyzzy", 2), ("--callers=xyzzy", 1):
            self.assertNotIn("did you mean", support.report(typed, self.out, status=status).stderr)

    def test_an_option_that_names_a_function_may_be_repeated(self):
        for option, title in ("callers", "Callers"), ("callees", "Callees"), ("annotate", "Source"):
            text = self.text(f"--{option}=leaf", f"--{option}=other")
            self.assertEqual(re.findall(rf"^{title} of (\w+)", text, re.M), ["leaf", "other"])
            self.assertEqual(support.report(f"--{option}=leaf", f"--{option}=xyzzy", self.out, status=1).stdout, "")

    def test_the_tree_grows_from_the_leaves_up(self):
        unsampled = self.tmp / "unsampled"
        support.record([self.program, 20], unsampled, env={"SOPROF_SAMPLE": 0})
        for out in unsampled, self.out:
            lines = section(support.report("--tree", "--reverse", "libburn.so", out).stdout, "Call tree")[2:]
            places = [(line.split()[-1], line.rindex(" ")) for line in lines]
            margin = places[0][1]
            self.assertEqual(places[:3], [("leaf", margin), ("left", margin + 2), ("main", margin + 4)])
            self.assertIn(("right", margin + 2), places)
        for name in "leaf", "left", "right":
            self.assertAlmostEqual(reading.nanoseconds(row(lines, name)[1]), self.cpu(name), delta=self.cpu(name) / 50)

    def test_lines_shows_the_top_ones(self):
        brief, whole = (re.findall(r"^ *\S+% ", self.text("--lines", *more), re.M) for more in ([], ["--all"]))
        self.assertEqual(len(brief), 15)
        self.assertGreater(len(whole), 20)
        self.assertIn(f"and {len(whole) - 15} more lines; --all", self.text("--lines"))

    def test_lines_and_annotate_give_the_same_shares(self):
        listed = re.findall(r"^ *(\S+%) .*libburn\.so\.c:(\d+) ", self.text("--lines", "--all", "--focus=leaf"), re.M)
        margin = {line: share for share, line
                  in re.findall(r"^ *(\S+%) +\S+ +(\d+) ", self.text("--annotate=leaf", "--all"), re.M)}
        shared = str(BURN[:BURN.index("/* shared")].count("\n") + 1)
        self.assertEqual([line for _, line in listed].count(shared), 1)
        self.assertEqual(listed, [(margin[line], line) for _, line in listed])

    def test_a_diff_shows_both_commands_and_fitting_verdicts(self):
        support.record([self.program, 8, 1], self.tmp)
        text = support.report("--diff", "--all", self.tmp, self.brief).stdout
        self.assertRegex(text, r"(?m)^Old: .*app 8 1\n(.*\n)+New: .*app 8$")
        with support.comparing_times():
            self.assertEqual(row(text.splitlines(), "other")[0], "unsure")
        self.assertNotRegex(text, r"(?m)^same +(gone|new|x\d|[+-](1[1-9]|[2-9]\d|\d\d\d)%)")

    def test_a_few_samples_keep_their_stacks(self):
        self.assertIn(support.report_json(self.brief)["run"]["samples"], range(1, 20))
        done = {name: support.report(f"--format={name}", self.brief) for name in ("folded", "speedscope", "svg")}
        for each in done.values():
            self.assertRegex(each.stderr, r"warning: only \d+ CPU sample")
            self.assertNotIn("no samples", each.stderr)
            self.assertNotIn("wall time", each.stdout)
        self.assertIn("main;left;leaf", done["folded"].stdout)


if __name__ == "__main__":
    unittest.main()
