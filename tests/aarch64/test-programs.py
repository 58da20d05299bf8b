"""The aarch64 recorder on Debian's sqlite3, on awkward entries and under the sampler, read by this soprof-report."""

import re

import emulated
import peers
import support
import workloads

PROTECTED = "-mbranch-protection=standard"
SQLITE = "libsqlite3.so.0"


def record(command, output, settings=None, options=()):
    return support.run([*emulated.qemu(), *options, "-E", f"LD_AUDIT={emulated.recorder()}", *command],
                       env={"SOPROF_OUTPUT": output, **(settings or {})})


def stacks_of(output):
    lines = support.report("--format=folded", output).stdout.splitlines()
    return [line.rpartition(" ")[0].split(";") for line in lines]


def whole_share(output):
    """Of the sampled time, the part whose stacks reach the outermost frame."""
    profile = support.report_json(output)
    return 1 - profile["run"]["cpu_cut_ns"] / sum(library["cpu_self_ns"] for library in profile["libraries"])


class Sqlite(support.TestCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        workloads.write_queries(cls.shared / "queries.sql", 0.05)
        cls.command = ["-E", f"LD_LIBRARY_PATH={emulated.package_libraries()}", emulated.packages() / "usr/bin/sqlite3",
                       ":memory:", f".read {cls.shared}/queries.sql"]
        cls.plain = support.run([*emulated.qemu(), *cls.command]).stdout
        cls.output = cls.shared / "out"
        cls.recorded = record(cls.command, cls.output, {"SOPROF_SCOPE": "all"})

    def test_output_is_the_same_in_each_scope_and_timing(self):
        self.assertRegex(self.plain, r"^10007\|20000\n\d+\n$")
        self.assertEqual((self.recorded.stdout, self.recorded.stderr), (self.plain, ""))
        for settings in {}, {"SOPROF_TIMING": "every"}, {"SOPROF_TIMING": "off"}:
            self.assertEqual(record(self.command, self.tmp, settings).stdout, self.plain)

    def test_plt_calls_are_those_of_ld_profile(self):
        self.assertEqual(record(self.command, self.tmp / "out", {"SOPROF_SCOPE": "bound"}).stdout, self.plain)
        calls = sum(row["calls"] or 0 for row in support.report_json(SQLITE, self.tmp / "out")["functions"])
        plain = workloads.Workload(SQLITE, [*emulated.qemu(), *map(str, self.command)])
        self.assertGreater(calls, 1_000_000)
        self.assertEqual(calls, peers.ld_profile_calls(plain, self.tmp))
        print(f"{SQLITE}: {calls} calls, as LD_PROFILE has")

    def test_nearly_every_function_is_counted_exactly(self):
        rows = support.report_json(SQLITE, self.output)["functions"]
        inexact = [row["name"] for row in rows if row["counted"] != "exact" and not row["name"].endswith("@plt")]
        self.assertGreater(len(rows), 500)
        self.assertLess(len(inexact), 0.01 * len(rows), inexact)

    def test_stacks_are_whole(self):
        self.assertGreaterEqual(whole_share(self.output), 0.99)

    def test_every_format_reads_the_run(self):
        for name in "text", "json", "csv", "callgrind", "folded", "speedscope", "dot":
            with self.subTest(name):
                self.assertIn("sqlite3VdbeExec", support.report(f"--format={name}", self.output).stdout)
        for name in "pprof", "html", "gmon":
            with self.subTest(name):
                support.report(f"--format={name}", "-o", self.tmp / name, SQLITE, self.output)
                self.assertGreater((self.tmp / name).stat().st_size, 1000)

    def test_gprof_reads_the_files_left_at_exit(self):
        (counts,) = self.output.glob(f"*/{SQLITE}*.gmon")
        library = emulated.packages() / "usr/lib" / emulated.TRIPLET / SQLITE
        gprof = [f"{emulated.TRIPLET}-gprof", "-b", "-p", "-S", counts.with_suffix(".syms")]
        flat = support.run([*gprof, library, counts])
        calls = support.function(support.report_json(SQLITE, self.output), "sqlite3BtreeInsert")["calls"]
        self.assertGreater(calls, 40_000)
        self.assertRegex(flat.stdout, rf" {calls} .* sqlite3BtreeInsert\n")


class Entries(support.TestCase):
    def counts(self, source):
        """Calls each function of the library 1,000 times."""
        emulated.recorder()
        names = re.findall(r"\tfunction (\w+)", (emulated.FILES / source).read_text())
        library = emulated.build(self.tmp / "libentries.so", emulated.FILES / source, "-shared", "-nostartfiles")
        program = emulated.build(self.tmp / "call-each", emulated.FILES / "call-each.c", "-ldl")
        record([program, library, *names], self.tmp / "out")
        profile = support.report_json(library.name, self.tmp / "out")
        rows = {name: support.function(profile, name) for name in names}
        return {name: row["calls"] if row["counted"] == "exact" else None for name, row in rows.items()}

    def test_loops_are_not_calls_and_constants_are_not_patched(self):
        counts = self.counts("entries.S")
        self.assertIsNone(counts.pop("holds_data"))
        self.assertEqual(counts, dict.fromkeys(counts, 1000))

    def test_a_library_longer_than_a_branch_reaches(self):
        self.assertEqual(self.counts("large.S"), {"near_start": 1000, "near_end": None})


class History(support.TestCase):
    def test_an_untimed_call_is_found_with_its_wait(self):
        emulated.recorder()
        programs = support.SOURCE / "tests/history/programs"
        emulated.build(self.tmp / "libmoments.so", programs / "moments-library.c", "-shared", "-fPIC", PROTECTED)
        record([emulated.build(self.tmp / "moments", programs / "moments.c", "-lmoments"), "rare"], self.tmp / "out")
        call = max(support.report_json("--slowest", "--focus=sleeps", self.tmp / "out")["slowest"],
                   key=lambda row: row["blocked_ns"])
        self.assertEqual(call["caller"], "call")
        self.assert_time(call["blocked_ns"], 10e6, 4e6)
        waits = support.report_json("--waiting", f"--since={call['since_ns']}ns", f"--until={call['until_ns']}ns",
                                    self.tmp / "out")["waits"]
        self.assertIn("sleeps", waits[0]["stack"])


class Samples(support.TestCase):
    def test_unwinders_get_out_of_every_instruction(self):
        """qemu delivers a signal only between its blocks, so each instruction is made one."""
        emulated.recorder()
        stepping = "-one-insn-per-tb" if "one-insn" in support.run([emulated.QEMU, "-h"]).stdout else "-singlestep"
        # Even without soprof, backtrace crashes on the wrong unwind data of glibc's lazy binding.
        flags = PROTECTED, "-Wl,-z,now"
        emulated.build(self.tmp / "libstacks.so", emulated.FILES / "stacks-library.c", "-shared", "-fPIC", *flags)
        program = emulated.build(self.tmp / "stacks", emulated.FILES / "stacks.c", "-lstacks", *flags)
        for scope, timing in ("exported", "every"), ("exported", "auto"), ("bound", "every"):
            with self.subTest(scope=scope, timing=timing):
                output = self.tmp / f"{scope}-{timing}"
                done = record([program], output, {"SOPROF_SCOPE": scope, "SOPROF_TIMING": timing}, [stepping])
                whole, astray = map(int, done.stdout.split())
                self.assertEqual(astray, 0)
                self.assertGreater(whole, 50)
                inside = [stack for stack in stacks_of(output) if {"keep_busy", "framed", "leaf"} & set(stack)]
                self.assertGreater(len(inside), 2)
                self.assertEqual([stack for stack in inside if "main" not in stack], [])
                self.assertGreater(whole_share(output), 0.98)

    def test_cpu_time_goes_to_the_right_functions(self):
        emulated.recorder()
        programs = support.SOURCE / "tests/measure/programs"
        emulated.build(self.tmp / "libsampled.so", programs / "sampled-library.c", "-shared", "-fPIC", PROTECTED,
                       "-fomit-frame-pointer")
        record([emulated.build(self.tmp / "sampled", programs / "sampled.c", "-lsampled")], self.tmp / "out")
        profile = support.report_json("libsampled.so", self.tmp / "out")
        for name, milliseconds in ("hidden_large", 400), ("with_hidden", 700), ("in_thread", 600), ("in_child", 300):
            self.assertAlmostEqual(support.function(profile, name)["cpu_total_ns"] / 1e6, milliseconds,
                                   delta=20 + 0.1 * milliseconds, msg=name)
        self.assertGreaterEqual(support.function(profile, "sleeper")["wall_total_ns"], 295e6)
