"""Each setting removes the signs of profiling that docs/visibility.md says it does, and no others."""

import support

SIGNS = {"library-code", "libc-code", "extra-frame", "second-copy", "signal", "alternate-stack", "lock-limit"}
REMOVED_BY = {
    ("SOPROF_SCOPE", "bound"): {"library-code"},
    ("SOPROF_TIMING", "off"): {"extra-frame", "second-copy"},
    ("SOPROF_SAMPLE", "0"): {"signal", "alternate-stack"},
}


class Signs(support.TestCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        support.compile_library(cls.shared / "libwork.so", support.SOURCE / "tests/hazards/common/work.c", '-DHERE=""')
        source = support.SOURCE / "tests/recorder/programs/list-signs.c"
        cls.program = support.compile_program(cls.shared / "list-signs", source, "-lwork", "-ldl", "-rdynamic")

    def signs(self, settings, *wrapper):
        if support.run(["bash", "-c", "ulimit -x"]).stdout != "unlimited\n":
            self.skipTest("needs ulimit -x to be unlimited")
        variables = {"LD_AUDIT": support.RECORDER, "SOPROF_OUTPUT": self.tmp, **dict(settings)}
        command = [*wrapper, "env", *(f"{name}={value}" for name, value in variables.items()), self.program]
        return set(support.run(command).stdout.split())

    def test_none_without_soprof(self):
        self.assertLessEqual(set(support.run([self.program]).stdout.split()), {"lock-limit"})

    def test_all_by_default(self):
        self.assertEqual(self.signs([]), SIGNS)

    def test_each_setting(self):
        for setting, removed in REMOVED_BY.items():
            with self.subTest(setting):
                self.assertEqual(self.signs([setting]), SIGNS - removed)

    def test_none_with_all_settings_and_a_finite_limit(self):
        self.assertEqual(self.signs(REMOVED_BY.keys(), "prlimit", "--locks=1000"), set())
