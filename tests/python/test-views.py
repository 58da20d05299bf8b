"""What the report says of Python: examples/demo.py, and two versions of a script."""

import gzip
import json
import re

import pythons
import support
import workloads

DEMO = support.SOURCE / "examples/demo.py"
SCRIPT = """{padding}
import queue, threading, time, other
def spin(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        sum(range(2000))
class Model:
    def forward(self):
        end = time.thread_time() + {seconds}
        while time.thread_time() < end:
            sum(range(2000))
def starved(items):
    return items.get()
def work():
    spin(0.1)
items = queue.Queue()
threading.Timer(0.2, items.put, [1]).start()
starved(items)
Model().forward()
work()
other.work(spin)
"""


def text(*arguments):
    return support.report("--width=200", *arguments).stdout


class Demo(support.TestCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.out = cls.shared / "out"
        support.run([support.LAUNCHER, "-o", cls.out, workloads.installed("python3"), DEMO])
        cls.hottest = f"demo.py:{pythons.line_with('zlib.compress', DEMO)}"

    def test_lines_lead_with_the_one_that_calls_the_library(self):
        self.assertRegex(text("--lines", self.out), rf"function\n.* {self.hottest} +archive .*zlib.compress\(table")
        self.assertIn(f"By Python line (--lines): {self.hottest} (archive, ", text(self.out))

    def test_a_library_says_whom_it_works_for(self):
        self.assertRegex(text("libz.so", self.out), r"Its time comes from Python's archive \(demo.py:\d+, (100|9\d)%\)")
        profile = support.report_json("libz.so", self.out)
        (library,) = (row for row in profile["libraries"] if row["selected"])
        self.assertEqual(profile["python_callers"][0]["function"], "archive")
        self.assertEqual(sum(row["cpu_total_ns"] for row in profile["python_callers"]), library["cpu_total_ns"])

    def test_the_text_views_fold_the_interpreter_away(self):
        for view in [], ["-p", "--all"], ["-q"], ["--tree"], ["--tree", "-r"], ["--callers=deflate"], ["--lines"]:
            with self.subTest(view):
                self.assertNotRegex(text(*view, self.out), r"_PyEval|Py_\w*Main|python3[.\d]*\+0x")
        self.assertRegex(text("--callers=deflate", self.out), r"100.* archive \(demo.py:\d+\)")

    def test_the_interpreter_comes_back_when_it_is_asked_for(self):
        (program,) = (row["library"] for row in support.report_json(self.out)["functions"]
                      if row["symbol"] == "_PyEval_EvalFrameDefault")
        for words in ["--tree", "--interpreter-frames"], ["--callers=_PyEval_EvalFrameDefault"], ["-p", "-a", program]:
            with self.subTest(words):
                self.assertIn("_PyEval_EvalFrameDefault", text(*words, self.out))

    def test_annotate_shows_a_function_with_all_that_it_calls(self):
        shown = text("--annotate=archive", self.out)
        self.assertRegex(shown, r"\d% +[\d.]+m?s +\d+ +packed = zlib.compress")
        self.assertNotIn("debug", shown)

    def test_the_exports_have_both_languages(self):
        for name in "folded", "callgrind", "speedscope", "csv", "svg", "pprof":
            with self.subTest(name):
                support.report(f"--format={name}", "-o", self.tmp / name, self.out)
                data = (self.tmp / name).read_bytes()
                for word in b"archive", b"deflate", b"_PyEval_EvalFrameDefault":
                    self.assertIn(word, gzip.decompress(data) if name == "pprof" else data)
        self.assertIn({"name": "archive", "file": str(DEMO), "line": pythons.line_with("def archive", DEMO)},
                      json.loads((self.tmp / "speedscope").read_text())["shared"]["frames"])

    def test_a_pack_keeps_the_lines(self):
        support.report("--pack", "-o", self.tmp / "pack", self.out)
        self.assertIn(self.hottest, text("--lines", self.tmp / "pack"))

    def test_the_launcher_can_turn_it_off(self):
        support.run([support.LAUNCHER, "--python=off", "-o", self.tmp, workloads.installed("python3"), "-c", "pass"])
        self.assertNotIn("python_callers", support.report_json(self.tmp))


class TwoVersions(support.TestCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        (cls.shared / "other.py").write_text("def work(spin):\n    spin(0.05)\n")
        for name, padding, seconds in ("old", "", 0.1), ("new", "\n\n\n", 0.4):
            (cls.shared / f"{name}.py").write_text(SCRIPT.format(padding=padding, seconds=seconds))
            support.record([workloads.installed("python3"), "-B", cls.shared / f"{name}.py"], cls.shared / name)
        cls.old, cls.new = cls.shared / "old", cls.shared / "new"

    def test_a_diff_follows_a_function_that_has_moved(self):
        done = support.report("--diff", self.old, self.new, "--fail-above=50", status=3)
        self.assertRegex(done.stdout, r"SLOWER.*forward \(new.py\)")
        rows = support.report_json("--diff", self.old, self.new)["diff"]["functions"]
        (row,) = (row for row in rows if row["name"].endswith("forward"))
        self.assertEqual(row["verdict"], "slower")
        self.assert_time(row["change_ns"], 300e6, 40e6)

    def test_namesakes_are_told_apart_by_their_files(self):
        self.assertEqual(re.findall("Callees of (.*)", text("--callees=work", self.old)),
                         ["work (old.py:14)", "work (other.py:1)"])
        for pattern in "other.py:work", "work (other.py:1)":
            self.assertEqual(re.findall("Callees of (.*)", text("--callees", pattern, self.old)), ["work (other.py:1)"])

    def test_a_wait_in_the_standard_library_names_the_user_s_function(self):
        self.assertRegex(text("--waiting", self.old), r"lock .*wait.* < starved")
        self.assertRegex(text("--lines", "--measure=blocked", self.old), r"old.py:13 +starved")


class Threads(support.TestCase):
    SCRIPT = """
import threading, time
def count(seconds):
    while time.thread_time() < seconds:
        for _ in range(100000):
            pass
for _ in range(2):
    threading.Thread(target=count, args=[60], daemon=True).start()
last = threading.Thread(target=count, args=[0.2])
last.start()
last.join()
"""

    def test_rivals_for_the_gil_are_no_deadlock_and_a_join_is_idle(self):
        support.record([workloads.installed("python3"), "-c", self.SCRIPT], self.tmp)
        shown = " ".join(text(self.tmp).split())
        self.assertNotIn("deadlock", shown)
        with support.comparing_times():
            self.assertIn("Threads take turns at the GIL: count", shown)
        self.assertRegex(text("--waiting", self.tmp), r"(?s)Idle: .*join")
