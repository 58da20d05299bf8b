"""CPU samples, against a program whose functions each use a known amount of CPU time."""

import support

PROGRAMS = support.SOURCE / "tests/measure/programs"
LIBRARY = "libsampled.so"
MS = 1_000_000


class KnownSplit(support.TestCase):
    """The library is stripped and has no frame pointers. Its debug file lies where only --debug-dir finds it."""

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        library = support.compile_library(cls.shared / LIBRARY, PROGRAMS / "sampled-library.c",
                                          "-fomit-frame-pointer", "-Wl,--build-id=0x0123456789abcdef")
        symbols = map(str.split, support.run(["nm", "--defined-only", library]).stdout.splitlines())
        cls.addresses = {name: int(address, 16) for address, _, name in symbols}
        debug_file = cls.shared / "debug/.build-id/01/23456789abcdef.debug"
        debug_file.parent.mkdir(parents=True)
        support.run(["objcopy", "--only-keep-debug", library, debug_file])
        support.run(["strip", library])
        cls.program = support.compile_program(cls.shared / "sampled", PROGRAMS / "sampled.c", "-lsampled")
        cls.output = cls.shared / "out"
        support.record([cls.program], cls.output)
        cls.profile = support.report_json(LIBRARY, cls.output)

    def assert_cpu(self, row, milliseconds, column="cpu_self_ns"):
        """A phase can gain or lose a kernel tick, up to 10 ms, at each end."""
        self.assert_time(row[column] / MS, milliseconds, 20 + 0.05 * milliseconds, row["name"])

    def test_hidden_functions_are_rows_of_their_own(self):
        by_address = {int(row["address"], 16): row for row in self.profile["functions"]}
        for name, milliseconds in ("hidden_small", 200), ("hidden_large", 400):
            row = by_address[self.addresses[name]]
            self.assert_cpu(row, milliseconds)
            self.assertEqual((row["symbol"], row["calls"], row["counted"]), (None, None, "none"))
        self.assert_cpu(support.function(self.profile, "with_hidden"), 100)
        self.assert_cpu(support.function(self.profile, "with_hidden"), 700, "cpu_total_ns")

    def test_a_debug_file_names_them(self):
        profile = support.report_json("--debug-dir", self.shared / "debug", LIBRARY, self.output)
        self.assert_cpu(support.function(profile, "hidden_small"), 200)
        self.assert_cpu(support.function(profile, "hidden_large"), 400)

    def test_each_thread_has_its_own_time_though_it_blocks_all_signals(self):
        self.assert_cpu(support.function(self.profile, "in_thread"), 600)
        for thread, milliseconds in ("light", 200), ("heavy", 400):
            profile = support.report_json("--thread", thread, LIBRARY, self.output)
            self.assert_cpu(support.function(profile, "in_thread"), milliseconds)

    def test_a_forked_child_is_sampled(self):
        self.assert_cpu(support.function(self.profile, "in_child"), 300)

    def test_a_sleep_takes_wall_time_and_no_cpu_time(self):
        row = support.function(self.profile, "sleeper")
        self.assert_longer(row["wall_total_ns"], 295 * MS)
        self.assert_cpu(row, 0, "cpu_total_ns")

    def test_stacks_pass_through_timed_calls_to_main(self):
        self.assert_cpu(support.function(support.report_json(self.output), "main"), 1000, "cpu_total_ns")

    def test_threads_that_live_a_millisecond(self):
        """Where ticks come faster than samples, chance decides; this bound is five standard deviations."""
        support.record([self.program, "brief"], self.tmp)
        row = support.function(support.report_json(LIBRARY, self.tmp), "in_brief_thread")
        self.assert_time(row["cpu_total_ns"] / MS, 1000, 300)

    def test_sampling_can_be_turned_off(self):
        support.record([self.program], self.tmp, env={"SOPROF_SAMPLE": 0})
        row = support.function(support.report_json(LIBRARY, self.tmp), "in_thread")
        self.assertEqual(row["calls"], 2)
        self.assertFalse(row["cpu_total_ns"])


class BetweenTicks(support.TestCase):
    def record(self, *arguments):
        program = support.compile_program(self.tmp / "app", support.SOURCE / "tests/measure/programs/between-ticks.c")
        truth = int(support.record([program, *arguments], self.tmp / "out").stdout)
        profile = support.report_json(self.tmp / "out")
        self.assert_time(sum(library["cpu_self_ns"] for library in profile["libraries"]), truth, truth / 10)
        return profile, truth

    def test_time_that_no_tick_met_is_not_lost(self):
        self.record()

    def test_it_does_not_land_on_one_function(self):
        profile, truth = self.record("compute")
        largest = max(row["cpu_self_ns"] for row in profile["functions"] if row["name"].startswith("part_"))
        self.assert_time(largest, truth / 10, truth / 5)
