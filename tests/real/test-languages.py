"""Python's frames beside py-spy's, CPython's own tests with frames being read, and stacks of node, a JVM and ffmpeg."""

import collections
from pathlib import Path

import pythons
import real
import support
import workloads

FILES = support.SOURCE / "tests/real/programs"
TRAIN = FILES / "train.py"
FUNCTIONS = "predict", "learn", "decode", "augment"


class Training(support.TestCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.command = [workloads.python_with("torch"), TRAIN]
        support.record(cls.command, cls.shared / "out", timeout=900)
        cls.profile = support.report_json(cls.shared / "out")

    def top_lines(self, pid):
        rows = support.report_json("--lines", f"--pid={pid}", self.shared / "out")["lines"]
        rows = [row for row in rows if row["file"] == str(TRAIN) and row["function"] != "<module>"]
        return [row["line"] for row in sorted(rows, key=lambda row: -row["cpu_self_ns"])]

    def test_the_costliest_lines_of_each_process(self):
        processes = self.profile["processes"]
        (main,) = (row["pid"] for row in processes if str(TRAIN) in row["command"] and not row["forked"])
        workers = [row["pid"] for row in processes if row["forked"] and row["samples"] > 50]
        passes = [pythons.line_with(f"# the {way} pass", TRAIN) for way in ("forward", "backward")]
        self.assertCountEqual(self.top_lines(main)[:2], passes)
        self.assertEqual(len(workers), 3)
        for worker in workers:
            self.assertCountEqual(self.top_lines(worker)[:2],
                                  [pythons.line_with(text, TRAIN) for text in ("# the decoding", "step * step")])

    def test_shares_are_within_five_points_of_py_spy(self):
        """py-spy counts a thread that waits for a core as running, so each kind of process is compared by itself."""
        support.run([workloads.from_conda("py-spy") / "py-spy", "record", "--subprocesses", "--nonblocking",
                     "--function", "--rate=200", "--format=raw", "-o", self.tmp / "spied", "--", *self.command],
                    timeout=900, status=None)
        spied = collections.Counter()
        for line in (self.tmp / "spied").read_text().splitlines():
            spied.update({name: int(line.split()[-1]) for name in FUNCTIONS if f";{name} (train.py" in line})
        ours = {name: pythons.function(self.profile, name, TRAIN)["cpu_total_ns"] for name in FUNCTIONS}
        for group in FUNCTIONS[:2], FUNCTIONS[2:]:
            for name in group:
                shares = [100 * sums[name] / sum(sums[each] for each in group) for sums in (ours, spied)]
                print(f"# {name}: {shares[0]:.1f}%, and {shares[1]:.1f}% by py-spy")
                self.assert_time(*shares, 5, name)


class Modules(real.InstalledSuite):
    def check(self, module):
        command = [workloads.python_with("test.test_os"), "-B", "-m", "test", "-W", "--randseed=1",
                   "--junit-xml=results.xml", f"test_{module}"]
        profile = self.same_verdicts(command, real.junit_verdicts)
        self.assertIn("python", {row["language"] for row in profile["functions"]})


real.add_cases(Modules, Modules.check, ["threading", "thread", "generators", "coroutines", "asyncgen", "asyncio", "gc",
                                        "multiprocessing_fork", "multiprocessing_spawn"])


class WholeStacks(real.RealProgram):
    def check(self, command, name=None):
        profile = self.same_with_soprof(command)
        for process in profile["processes"]:
            Path(f"/tmp/perf-{process['pid']}.map").unlink(missing_ok=True)
        run = profile["run"]
        cut, guessed = (100 * run[key] / run["cpu_ns"] for key in ("cpu_cut_ns", "cpu_guessed_ns"))
        print(f"# {Path(command[0]).name}: {cut:.1f}% cut short, {guessed:.1f}% guessed")
        self.assertLess(cut, 5)
        if name:
            self.assertTrue([row for row in profile["functions"] if row["language"] == "jit" and name in row["name"]])
            self.assertNotIn("no names", " ".join(profile["warnings"]))

    def test_node(self):
        self.check([workloads.installed("node"), "--perf-basic-prof", "--interpreted-frames-native-stack",
                    "--no-short-builtin-calls", FILES / "work.js"], "fibonacci")

    def test_jvm(self):
        self.check([workloads.installed("java"), "-XX:+UnlockDiagnosticVMOptions", "-XX:+DumpPerfMapAtExit",
                    "-XX:+PreserveFramePointer", FILES / "Work.java"], "Work.fibonacci")

    def test_ffmpeg(self):
        self.check([workloads.installed("ffmpeg"), *"-v error -filter_threads 1 -f lavfi -i testsrc2=d=40:s=640x360 "
                    "-threads 1 -c:v mpeg4 -f md5 -".split()])
