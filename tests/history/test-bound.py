"""A run with more to tell than its history has room for: 260,000 waits of 1 ms, and then SIGKILL."""

import collections
import struct
import unittest

import noted
import support
from noted import MS, Stretch

HISTORY_TYPES = 16, 17


def history_bytes(path):
    """The size of the history's records, and of the room that the file has not used yet."""
    data = path.read_bytes()
    sizes = collections.Counter()
    at, = struct.unpack_from("<I", data, 12)
    while at < len(data) and (record := struct.unpack_from("<IH", data, at))[0]:
        sizes[record[1]] += record[0]
        at += record[0]
    return sum(sizes[kind] for kind in HISTORY_TYPES), len(data) - at


class Bound(support.TestCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.program = noted.build(cls.shared)
        cls.flood = noted.Run(cls.program, cls.shared / "flood", "flood")
        cls.short = noted.Run(cls.program, cls.shared / "short", "fork")

    def test_the_history_stays_under_8_mb(self):
        used, spare = history_bytes(*self.flood.folder.glob("*/*.soprof"))
        self.assertGreater(used, 6_000_000)
        self.assertLess(used + spare, 8_000_000)

    def test_a_short_process_pays_little(self):
        for path in self.short.folder.glob("*/*.soprof"):
            self.assertIn(history_bytes(path)[0], range(1, 4096))

    def test_the_report_states_the_coarser_resolution(self):
        resolution = self.flood.whole["run"]["resolution_ns"]
        self.assertLessEqual(self.short.whole["run"]["resolution_ns"], MS)
        self.assertGreater(resolution, MS)
        self.assertRegex(self.flood.text("--since=1"), r"at a resolution of [\d.]+ms")
        self.assertIn("coarse for this range", self.flood.text("--since=1", "--until=1.002"))

    def test_resolution_is_lost_evenly(self):
        """The first naps were recorded before any thinning, and the last after all of it."""
        first = min(each.start for each in self.flood.noted["early_nap"])
        last = max(each.end for each in self.flood.noted["late_nap"])
        cuts = [first + (last - first) * i // 5 for i in range(6)]
        for part in map(Stretch, cuts, cuts[1:]):
            stacks = self.flood.text("--format=folded", "--measure=wall", *part.options).splitlines()
            for name in "early_nap", "late_nap":
                threads = self.flood.noted[name]
                truth = sum(max(min(each.end, part.end) - max(each.start, part.start), 0) for each in threads)
                self.assert_time(sum(int(line.split()[-1]) for line in stacks if name in line), truth,
                                 0.05 * len(threads) * part.length, f"{name} in {part}")

    def test_a_long_wait_is_kept_whole(self):
        truth = self.flood["rest"]
        wait, = self.flood.json("--slowest", "--focus=rest")["longest_waits"]
        self.assert_time(wait["start_ns"], truth.start, 5 * MS)
        self.assert_time(wait["blocked_ns"], truth.length, 5 * MS)

    def test_a_function_keeps_its_longest_calls_among_longer_ones(self):
        call, = self.flood.json("--slowest", "--focus=sleeps")["slowest"]
        self.assert_time(call["start_ns"], self.flood["sleeps"].start, 5 * MS)


if __name__ == "__main__":
    unittest.main()
