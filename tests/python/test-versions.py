"""Each version of CPython, as conda-forge builds it: its headers, the scenes, and the walker under stress."""

import functools
import json
import os
import platform

import pythons
import support

SECONDS = os.environ.get("PYTHON_STRESS_SECONDS", "1")
INCLUDES = [f"-I{support.SOURCE}", f"-I{support.SOURCE}/src/arch/{platform.machine()}", "-D_GNU_SOURCE="]
WALKER_SOURCES = ["base/peek.c", "base/sys.c", "base/text.c", f"arch/{platform.machine()}/unwind/registers.c",
                  *(f"python/{name}.c" for name in ("code", "copies", "frames", "layout", "lines", "thread-state"))]


class Walker(support.TestCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.walker = support.compile_library(cls.shared / "libwalker.so", pythons.FILES / "walker.c", *INCLUDES,
                                             *(support.SOURCE / "src" / source for source in WALKER_SOURCES), "-lrt")

    def check_layout(self, minor):
        headers = pythons.from_conda(minor).parents[1] / f"include/python3.{minor}"
        support.run([support.compile_program(self.tmp / "check", pythons.FILES / "check-layout.c", f"-I{headers}",
                                             *INCLUDES[:1], support.SOURCE / "src/python/layout.c")])

    def check_stress(self, minor):
        done = support.run([pythons.from_conda(minor), pythons.FILES / "stress.py", self.walker, SECONDS],
                           timeout=120 + 20 * float(SECONDS))
        result = json.loads(done.stdout)
        print(f"# 3.{minor}: {result['walks']} walks, {result['whole']} of them whole")
        self.assertEqual(result["wrong"], [])
        self.assertGreater(result["whole"], 0.9 * result["walks"])
        self.assert_longer(result["walks"], 2000 * float(SECONDS))

    def check_lines_and_damage(self, minor):
        support.run([pythons.from_conda(minor), pythons.FILES / "lines-and-damage.py", self.walker])


for each in pythons.MINORS:
    for check in "layout", "stress", "lines_and_damage":
        setattr(Walker, f"test_{check}_3_{each}", functools.partialmethod(getattr(Walker, f"check_{check}"), each))
    name = f"Scenes_3_{each}"
    globals()[name] = type(name, (pythons.native_suite(lambda _, minor=each: [pythons.from_conda(minor)], each),), {})
