"""Recordings of format version 1, from both CPUs, read rightly on any. Never record them again.

The right answers follow from format-1/known.c and main.c, built with -O1. The aarch64 run was made under qemu.
"""

from __future__ import annotations

import unittest

from support import SOURCE, TestCase, function, report, report_json

STORED = SOURCE / "tests/format-1"
MS = 1_000_000


class Stored(TestCase):
    def check(self, name: str) -> None:
        profile = report_json("libknown.so", STORED / name)
        called = [row for row in profile["functions"] if row["calls"]]
        self.assertEqual({row["symbol"]: (row["calls"], row["counted"]) for row in called},
                         {"tick": (1_000_013, "exact"), "burn": (2, "exact"), "nap": (1, "exact"),
                          "descend": (5, "exact")})
        self.assertEqual({(arc["caller"], arc["callee"]): arc["calls"] for arc in profile["arcs"] if arc["calls"]},
                         {("main", "tick"): 1_000_007, ("nap", "tick"): 1, ("descend", "tick"): 5,
                          ("main", "burn"): 1, ("work", "burn"): 1, ("main", "nap"): 1,
                          ("main", "descend"): 1, ("descend", "descend"): 4})
        self.assertAlmostEqual(function(profile, "burn")["cpu_total_ns"], 600 * MS, delta=30 * MS)
        self.assertAlmostEqual(function(profile, "nap")["wall_total_ns"], 300 * MS, delta=15 * MS)
        self.assertAlmostEqual(function(profile, "nap")["waiting_ns"], 300 * MS, delta=15 * MS)
        self.assertEqual([warning for warning in profile["warnings"] if "damaged" in warning], [])

        worker = report_json("--thread=worker", "libknown.so", STORED / name)
        self.assertAlmostEqual(function(worker, "burn")["cpu_total_ns"], 400 * MS, delta=20 * MS)
        endings = report("--processes", "--width=200", STORED / name).stdout
        self.assertIn("exited with status 3", endings)
        self.assertIn("killed", endings)

    def test_x86_64(self) -> None:
        self.check("x86_64")

    def test_aarch64(self) -> None:
        self.check("aarch64")

    def test_pack(self) -> None:
        self.check("x86_64.soprof.zst")


if __name__ == "__main__":
    unittest.main()
