"""Stock gprof shows the right counts and times from the files that a process leaves at exit."""

import re

import exit_files
import support

LIBRARY = """
#include <time.h>
static volatile unsigned long sum;
static inline __attribute__((always_inline)) void burn(long ms)
{
    struct timespec start, now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    do {
        for (int i = 0; i < 100000; i++)
            sum += i;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    } while ((now.tv_sec - start.tv_sec) * 1000 + (now.tv_nsec - start.tv_nsec) / 1000000 < ms);
}
static __attribute__((noinline)) void hidden(void) { burn(200); }
void leaf(void) { sum += 3; }
void busy(void) { burn(100); hidden(); for (int i = 0; i < 5000; i++) leaf(); sum++; }
void nap(void) { nanosleep(&(struct timespec){ 0, 100000000 }, 0); sum++; }
void naps(void) { nap(); nap(); sum++; }
"""
PROGRAM = "void busy(void), leaf(void), naps(void); int main(void) { busy(); leaf(); naps(); return 0; }"
CALLS = {"busy": 1, "leaf": 5001, "nap": 2, "naps": 1}


class ExitFiles(support.TestCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        support.need("gprof")
        cls.library = support.compile_library(cls.shared / "libwork.so", LIBRARY)
        support.compile_library(cls.shared / "libidle.so", "void idle(void) {}")
        cls.app = support.compile_program(cls.shared / "app", PROGRAM, "-lwork", "-Wl,--no-as-needed", "-lidle")

    def gmon(self, app=None, **env):
        support.record([app or self.app], self.tmp / "out", env=env)
        [gmon] = self.tmp.rglob("*.gmon")
        self.assertTrue(gmon.name.startswith("libwork.so."))
        return gmon

    def test_counts_with_and_without_the_syms_file(self):
        gmon = self.gmon()
        for with_syms in (True, False):
            rows = exit_files.flat_profile(self.library, gmon, with_syms)
            self.assertEqual({name: row.calls for name, row in rows.items() if row.calls}, CALLS)
        graph = support.run(["gprof", "-b", "-q", "-S", gmon.with_suffix(".syms"), self.library, gmon]).stdout
        self.assertRegex(graph, r"5000/5001 +busy")
        self.assertRegex(graph, r" 1/5001 +<outside>")

    def test_time_comes_from_samples_also_in_a_stripped_library(self):
        address = re.search(r"0*(\w+) t hidden", support.run(["nm", self.library]).stdout).group(1)
        stripped = support.compile_library(self.tmp / "libwork.so", LIBRARY, "-s")
        app = support.compile_program(self.tmp / "app", PROGRAM, "-lwork")
        rows = exit_files.flat_profile(stripped, self.gmon(app))
        self.assertAlmostEqual(rows[f"libwork.so+0x{address}"].seconds, 0.2, delta=0.04)
        self.assertAlmostEqual(rows["busy"].seconds, 0.1, delta=0.04)
        self.assertLess(rows["nap"].seconds, 0.02)

    def test_without_samples_it_is_wall_self_time(self):
        rows = exit_files.flat_profile(self.library, self.gmon(SOPROF_SAMPLE=0))
        self.assertGreaterEqual(rows["nap"].seconds, 0.2)
        self.assertGreaterEqual(rows["busy"].seconds, 0.29)
        self.assertLess(rows["naps"].seconds, rows["nap"].seconds / 4)

    def test_two_libraries_with_one_soname(self):
        for name in ("a", "b"):
            (self.tmp / name).mkdir()
            support.compile_library(self.tmp / name / "libsame.so", f"int {name}(int x) {{ return x * 1000 + 7; }}")
        app = support.compile_program(self.tmp / "app", """
            #include <dlfcn.h>
            static void call(char *path, char *name) { ((int (*)(int))dlsym(dlopen(path, RTLD_NOW), name))(1); }
            int main(void) { call("a/libsame.so", "a"); call("b/libsame.so", "b"); }
            """, "-ldl")
        support.record([app], self.tmp / "out", cwd=self.tmp)
        self.assertEqual(exit_files.calls(self.tmp / "a/libsame.so", self.tmp / "out"), {"a": 1, "b": 1})
