"""Hot call instructions are redirected where that is allowed, and are counted rightly either way."""

import support

SWEEPS, SITES = 20000, 128


class Redirects(support.TestCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        source = support.SOURCE / "tests/hazards/thread-hot-sites/lib.c"
        support.compile_library(cls.shared / "libcase.so", source, '-DHERE=""')
        cls.program = support.compile_program(cls.shared / "main",
                                              support.SOURCE / "tests/recorder/programs/changed-calls.c",
                                              '-DHERE=""', "-lcase", "-ldl")

    def changed_bytes(self, way, **settings):
        changed, protection = support.record([self.program, way], self.tmp, env=settings).stdout.split()
        self.assertEqual(protection, "r-xp")
        self.profile = support.report_json(self.tmp)
        self.assertEqual(support.function(self.profile, "far")["calls"], SWEEPS * SITES // 2)
        return int(changed)

    def test_every_hot_call_in_a_single_thread(self):
        self.assertGreaterEqual(self.changed_bytes("alone"), 2 * SITES)

    def test_beside_another_thread_those_that_take_one_store(self):
        self.assertGreaterEqual(self.changed_bytes("threaded"), SITES)

    def test_none_in_a_sandbox(self):
        self.assertEqual(self.changed_bytes("sandboxed"), 0)

    def test_none_in_code_that_was_not_patched(self):
        self.assertEqual(self.changed_bytes("alone", SOPROF_SCOPE="bound"), 0)

    def test_with_sampled_callers_functions_are_exact_and_arcs_have_no_count(self):
        self.changed_bytes("alone", SOPROF_CALLERS="sampled")
        for name in ("near", "far"):
            row = support.function(self.profile, name)
            self.assertEqual((row["calls"], row["counted"]), (SWEEPS * SITES // 2, "exact"))
        self.assertEqual([arc for arc in self.profile["arcs"] if arc["calls"] is not None], [])
