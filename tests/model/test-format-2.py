"""Recordings of format version 2 open whole, on any CPU. Never record them again.

x86_64/ is a run of format-1/known.c and main.c, built with -O1. python.soprof.zst is one of format-2/script.py.
"""

import figures
from support import SOURCE, TestCase, function, report, report_json

STORED = SOURCE / "tests/format-2"
MS = 1_000_000


class Stored(TestCase):
    def read(self, name, *options):
        profile = report_json("--waiting", "--io", *options, STORED / name)
        self.assertNotRegex("\n".join(profile["warnings"]), "damaged|left out")
        self.assertEqual(figures.impossible(profile), [])
        return profile

    def test_counts_and_times(self):
        profile = self.read("x86_64")
        self.assertEqual({row["symbol"]: row["calls"] for row in profile["functions"] if row["counted"] == "exact"},
                         {"tick": 1_000_013, "burn": 2, "nap": 1, "descend": 5})
        self.assertAlmostEqual(function(profile, "burn")["cpu_total_ns"], 600 * MS, delta=30 * MS)
        self.assertAlmostEqual(function(profile, "nap")["blocked_self_ns"], 300 * MS, delta=15 * MS)
        waits = [wait for wait in profile["waits"] if wait["kind"] != "child"]  # it may have ended by then
        self.assertEqual({(wait["function"], wait["kind"], wait["count"]) for wait in waits},
                         {("main", "lock", 1), ("nap", "sleep", 1)})
        (worker,) = (thread for thread in profile["threads"] if thread["name"] == "worker")
        self.assertAlmostEqual(worker["running_ns"], 400 * MS, delta=20 * MS)
        self.assertEqual(worker["blocked_ns"], 0)

    def test_history(self):
        elapsed = self.read("x86_64")["run"]["elapsed_ns"]
        late = self.read("x86_64", f"--since={elapsed // MS - 200}ms")
        self.assertAlmostEqual(function(late, "nap")["blocked_self_ns"], 200 * MS, delta=50 * MS)
        self.assertRegex(report("--slowest", STORED / "x86_64").stdout, r"(?s)\bburn\b.*\bburn\b")

    def test_python_and_files(self):
        profile = self.read("python.soprof.zst")
        rest = function(profile, "rest", "<python>")
        self.assertEqual((rest["language"], rest["line"]), ("python", 13))
        self.assertAlmostEqual(rest["blocked_total_ns"], 200 * MS, delta=10 * MS)
        self.assertAlmostEqual(function(profile, "count", "<python>")["cpu_total_ns"], 200 * MS, delta=50 * MS)
        (saved,) = (row for row in profile["io"] if row["path"].endswith("/saved"))
        self.assertEqual((saved["writes"], saved["bytes_written"]), (3, 3000))

    def test_every_format_can_be_written(self):
        for name in "x86_64", "python.soprof.zst":
            for format in "text", "html", "trace", "pprof", "speedscope", "callgrind", "folded":
                report(f"--format={format}", "-o", self.tmp / "report", STORED / name)
                self.assertGreater((self.tmp / "report").stat().st_size, 100)
