"""Python's frames in the stacks of the system's Python: in the program, in libpython, and where things go wrong."""

import os
import signal
import textwrap

import pythons
import support
import workloads

PYTHON = workloads.installed("python3")
MINOR = int(support.run([PYTHON, "-c", "import sys; print(sys.version_info.minor)"]).stdout)
EMBEDDER = """
#include <dlfcn.h>
int main(int count, char **words)
{
    void *python = dlopen(LIBRARY, RTLD_NOW | RTLD_GLOBAL);
    return python ? ((int (*)(int, char **))dlsym(python, "Py_BytesMain"))(count, words) : 9;
}
"""


def sandboxed_embedder(folder):
    library = f'-DLIBRARY="libpython3.{MINOR}.so.1.0"'
    return [support.compile_program(folder / "sandbox", pythons.FILES / "refuse-copies.c"),
            support.compile_program(folder / "embedder", EMBEDDER, library, "-ldl", "-s")]


class Plain(pythons.native_suite(lambda folder: [PYTHON], MINOR)):
    pass


class EmbeddedInASandbox(pythons.native_suite(sandboxed_embedder, MINOR)):
    pass


class Scripts(support.TestCase):
    def record(self, source, **options):
        self.script = self.tmp / "script.py"
        self.script.write_text(textwrap.dedent(source))
        return support.record([PYTHON, "-S", self.script], self.tmp / "out", cwd=self.tmp, **options)

    def test_an_open_wait_and_the_names_survive_sigkill(self):
        self.record("""
            import os, threading, time
            def doomed():
                time.sleep(0.3)
                os.kill(os.getpid(), 9)
            def waits(lock, timeout):
                lock.acquire(timeout=timeout)
            def early(lock):
                waits(lock, 0.01)
            def stuck(lock):
                waits(lock, 60)
            lock = threading.Lock()
            lock.acquire()
            early(lock)
            threading.Thread(target=doomed).start()
            stuck(lock)
            """, status=-signal.SIGKILL)
        self.script.unlink()
        profile = support.report_json(self.tmp / "out")
        self.assert_longer(pythons.function(profile, "stuck", self.script)["blocked_total_ns"], 200e6)
        self.assert_longer(100e6, pythons.function(profile, "early", self.script)["blocked_total_ns"])

    def test_short_waits_are_shared_fairly(self):
        """Both callers have the same native stack and the same innermost line, and take turns."""
        self.record("""
            import time
            def doze():
                time.sleep(0.0001)
            def rare():
                doze()
            def often():
                doze()
            for _ in range(2000):
                rare(), often(), often(), often()
            """)
        profile = support.report_json(self.tmp / "out")
        rare, often = (pythons.function(profile, name, self.script)["blocked_total_ns"] for name in ("rare", "often"))
        print(f"# {rare / (rare + often):.2f} of the short waits for a quarter")
        self.assert_time(rare / (rare + often), 0.25, 0.12)

    def test_a_long_wait_amid_a_stream_of_calls_has_its_own_callers(self):
        self.record("""
            import select
            def wait(seconds):
                select.select([], [], [], seconds)
            def stream():
                for _ in range(100000):
                    wait(0)
            def stall():
                wait(0.2)
            stream(), stall(), stream()
            """)
        profile = support.report_json(self.tmp / "out")
        self.assert_time(pythons.function(profile, "stall", self.script)["blocked_total_ns"], 200e6, 40e6)

    def test_brief_writes_from_two_functions_are_told_apart(self):
        self.record("""
            import os
            file = os.open("data", os.O_WRONLY | os.O_CREAT)
            def one():
                os.write(file, b"1")
            def other():
                os.write(file, b"22")
            for _ in range(20000):
                one(), other()
            """)
        rows = support.report_json("--io", self.tmp / "out")["io"]
        self.assertEqual({row["function"]: row["bytes_written"] for row in rows if row["path"].endswith("/data")},
                         {"one": 20000, "other": 40000})

    def test_a_stack_deeper_than_the_limit_keeps_its_inner_end(self):
        self.record("""
            import sys, time
            sys.setrecursionlimit(10000)
            def bottom():
                while time.thread_time() < 0.2:
                    sum(range(1000))
            def descend(depth):
                return descend(depth - 1) if depth else bottom()
            descend(5000)
            """)
        profile = support.report_json(self.tmp / "out")
        self.assert_longer(pythons.function(profile, "bottom", self.script)["cpu_total_ns"], 100e6)
        self.assert_longer(profile["run"]["cpu_cut_ns"], 100e6)

    def test_odd_names_stay_text(self):
        self.record(r"""
            import time
            def plain():
                while time.thread_time() < 0.1:
                    sum(range(1000))
            names = {"co_name": "a\x1b[2J;\0\n<b>\ud800" + "x" * 5000, "co_filename": "\udcff,\x07.py"}
            if hasattr(plain.__code__, "co_qualname"):
                names["co_qualname"] = names["co_name"]
            plain.__code__ = plain.__code__.replace(**names)
            plain()
            """)
        self.assertTrue([row for row in support.report_json(self.tmp / "out")["functions"] if "<b>" in row["name"]])
        for view in [], ["-p", "-q", "--tree", "--lines", "--annotate=xxx"], ["-f", "folded"], ["-f", "csv"]:
            self.assertNotRegex(support.report(*view, self.tmp / "out").stdout, "[\0\a\x1b\ufffd]")

    def test_a_forked_child_takes_little_disk(self):
        self.record("""
            import os, time, zlib
            def deep(n):
                return deep(n - 1) if n else time.sleep(0.002)
            for _ in range(10):
                os.wait() if os.fork() else os._exit(deep(20) or zlib.crc32(b""))
            """)
        files = list((self.tmp / "out").glob("*/*"))
        sizes = sorted(os.stat(file).st_blocks * 512 for file in files if file.suffix == ".soprof")
        self.assertEqual(len(sizes), 11)
        self.assertLessEqual(sizes[-2], 32 << 10)

    def test_off_leaves_stacks_native(self):
        self.record("sum(range(3000000))", env={"SOPROF_PYTHON": "off"})
        profile = support.report_json(self.tmp / "out")
        self.assertEqual({row["language"] for row in profile["functions"]}, {"native"})
        self.assertIn("_PyEval_EvalFrameDefault", support.report("--tree", self.tmp / "out").stdout)


class Unknown(support.TestCase):
    MOCK = """
        const unsigned long Py_Version = VERSION;
        char PyCode_Type[8], PyUnicode_Type[8], PyBytes_Type[8], _PyRuntime[8];
        void _PyEval_EvalFrameDefault(void) { for (volatile int i = 0; i < 30000000; i++); }
        void PyEval_EvalCode(void) { _PyEval_EvalFrameDefault(); }
        void MORE(void) {}
        """

    def test_other_versions_and_builds_get_native_stacks_and_one_note(self):
        for version, more, words in (("0x036300f0", "other", "not one of the versions"),
                                     ("0x030e00a1", "other", "a prerelease"),
                                     ("0x030d00f0", "_Py_MergeZeroLocalRefcount", "free-threaded")):
            with self.subTest(words):
                support.compile_library(self.tmp / "libpython.so", self.MOCK, f"-DVERSION={version}", f"-DMORE={more}")
                program = support.compile_program(
                    self.tmp / "main", "void PyEval_EvalCode(void); int main(void) { PyEval_EvalCode(); }", "-lpython")
                self.assertEqual(support.record([program], self.tmp / version).stderr, "")
                profile = support.report_json(self.tmp / version)
                (note,) = (warning for warning in profile["warnings"] if "Python" in warning)
                self.assertIn(words, note)
                self.assertGreater(support.function(profile, "_PyEval_EvalFrameDefault")["cpu_self_ns"], 0)
