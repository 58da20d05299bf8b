"""The recorder gives up only what a program has really taken away, and says so."""

import signal

import support


class SteppingBack(support.TestCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        support.compile_library(cls.shared / "libwork.so", support.SOURCE / "tests/hazards/common/work.c", '-DHERE=""')
        cls.program = support.compile_program(cls.shared / "give-up-rights",
                                              support.SOURCE / "tests/recorder/programs/give-up-rights.c",
                                              '-DHERE=""', "-lwork")

    def profile(self, what, *more, **options):
        support.record([self.program, what, *more], self.tmp / what, **options)
        return support.report_json(self.tmp / what)

    def test_sampling_goes_on_unless_a_filter_forbids_it(self):
        for what in "refused-filter", "lenient-filter":
            with self.subTest(what):
                profile = self.profile(what, "then spin")
                self.assertGreater(support.function(profile, "through")["cpu_total_ns"], 0)
                self.assertNotIn("seccomp", str(profile["warnings"]))

    def test_a_strict_filter_is_named(self):
        profile = self.profile("strict-filter", "then spin")
        self.assertEqual(support.function(profile, "through")["calls"], 1)
        self.assertIn("seccomp filter", str(profile["warnings"]))

    def waits(self, what):
        support.record([self.program, what, "then sleep"], self.tmp / what)
        return support.report_json("--waiting", "--io", self.tmp / what)

    def test_waits_are_null_once_they_cannot_be_watched(self):
        for what in "strict-filter", "shared-thread", "libc-mapped", "libc-dropped", "libc-read":
            with self.subTest(what):
                profile = self.waits(what)
                self.assertEqual((profile["waits"], profile["io"]), (None, None))
                self.assertIsNone(support.function(profile, "work")["blocked_total_ns"])
                self.assertIn("sandbox or changed the C library", profile["run"]["no_waits_reason"])

    def test_the_exit_is_seen_without_the_hooks(self):
        self.profile("libc-mapped")
        self.assertNotIn("killed", support.report(self.tmp / "libc-mapped").stdout)

    def test_waits_are_watched_unless_a_filter_forbids_it(self):
        for what in "refused-filter", "lenient-filter":
            with self.subTest(what):
                self.assertEqual(sum(row["count"] for row in self.waits(what)["waits"] if row["kind"] == "sleep"), 2)

    def test_a_filtered_child_takes_no_more_room_than_another(self):
        def room(what):
            row = support.function(self.profile(what), "work")
            self.assertEqual((row["calls"], row["counted"]), (210, "exact"))
            return sum(path.stat().st_size for path in (self.tmp / what).rglob("*.soprof"))

        ordinary = room("children")
        for what in "lenient-children", "strict-children":
            with self.subTest(what):
                self.assertLess(room(what), 2 * ordinary)

    def test_a_failed_exec_is_not_the_end(self):
        self.profile("failed-exec", status=-signal.SIGKILL)
        self.assertNotIn("by exec", support.report(self.tmp / "failed-exec").stdout)
        self.assertIn("killed", support.report(self.tmp / "failed-exec").stdout)

    def test_the_alternate_stack_ends_in_a_guard(self):
        depth = int(support.record([self.program, "overrun"], self.tmp).stdout)
        self.assertTrue(200 << 10 < depth <= 257 << 10, depth)
