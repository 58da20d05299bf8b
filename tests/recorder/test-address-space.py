"""The recorder knows what lies at an address, and leaves the program its share of the kernel's mappings."""

import platform
import shutil

import support

LIBRARY = "volatile int sum; void foo_work(void) { sum++; }"

# Runs a copy of a function in the middle of the gap between two of its own segments.
IN_GAP = """
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
void foo_work(void);
static int data = 1;
static __attribute__((noinline)) int call(void (*function)(void)) { function(); return 0; }
int (*volatile original)(void (*)(void)) = call;
int main(void)
{
    void *gap = (void *)(((uintptr_t)&data - (4 << 20)) & -65536UL);
    char *copy = mmap(gap, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (copy != gap)
        return 1;
    memcpy(copy, original, 64);
    __builtin___clear_cache(copy, copy + 64);
    mprotect(copy, 4096, PROT_READ | PROT_EXEC);
    return ((__typeof__(original))copy)(foo_work);
}
"""

# Opens 0.so, 1.so and so on, calls each, and prints the number of its mappings halfway and at the end.
OPEN_MANY = """
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
static void count_mappings(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    int lines = 0;
    for (int c; (c = getc(maps)) != EOF;)
        lines += c == '\\n';
    fclose(maps);
    printf("%d\\n", lines);
}
int main(int argc, char **argv)
{
    for (int i = 0, count = atoi(argv[1]); i < count; i++) {
        char name[32];
        sprintf(name, "./%d.so", i);
        ((void (*)(void))dlsym(dlopen(name, RTLD_LAZY), "foo_enter"))();
        if (i + 1 == count / 2 || i + 1 == count)
            count_mappings();
    }
}
"""
PLUGIN = LIBRARY + """
static __attribute__((noinline)) void foo_hidden(void) { foo_work(); sum++; }
void foo_enter(void) { foo_hidden(); sum++; }
"""
PLUGINS = 400


class AddressSpace(support.TestCase):
    def test_code_between_two_segments_is_not_the_programs(self):
        support.compile_library(self.tmp / "libfoo.so", LIBRARY)
        app = support.compile_program(self.tmp / "app", IN_GAP, "-lfoo", "-Wl,-z,noseparate-code",
                                      "-Wl,-z,norelro", "-Wl,-Tdata=0x1000000")
        support.record([app], self.tmp / "out")
        arcs = support.report_json("libfoo.so", self.tmp / "out")["arcs"]
        self.assertEqual([(arc["caller_library"], arc["calls"]) for arc in arcs if arc["callee"] == "foo_work"],
                         [("[anonymous]", 1)])

    def test_further_libraries_cost_no_further_mappings(self):
        plugin = support.compile_program(self.tmp / "plugin.so", PLUGIN, "-shared", "-fPIC")
        for number in range(PLUGINS):
            shutil.copy(plugin, self.tmp / f"{number}.so")
        command = [support.compile_program(self.tmp / "app", OPEN_MANY, "-ldl"), PLUGINS]
        half, whole = map(int, support.run(command, cwd=self.tmp).stdout.split())
        for scope in "exported", "bound":
            with self.subTest(scope):
                done = support.record(command, self.tmp / scope, cwd=self.tmp, env={"SOPROF_SCOPE": scope})
                recorded_half, recorded_whole = map(int, done.stdout.split())
                self.assertLess(recorded_whole - recorded_half, whole - half + 20)
                (self.tmp / f"{PLUGINS - 1}.so").rename(self.tmp / "hidden")
                arcs = support.report_json(f"{PLUGINS - 1}.so", self.tmp / scope)["arcs"]
                (self.tmp / "hidden").rename(self.tmp / f"{PLUGINS - 1}.so")
                self.assertIn(("foo_hidden", "foo_work", 1),
                              [(arc["caller"], arc["callee"], arc["calls"]) for arc in arcs])

    def test_a_reader_of_a_library_that_was_given_up_on_may_still_finish(self):
        program = support.compile_program(self.tmp / "app", support.SOURCE / "tests/recorder/programs/late-holder.c",
                                          "-D_GNU_SOURCE", f"-I{support.SOURCE}", f"-I{support.BUILD}",
                                          f"-I{support.SOURCE}/src/arch/{platform.machine()}",
                                          "-ffunction-sections", "-Wl,--gc-sections")
        self.assertEqual(support.run([program]).stdout.split(), ["1", "0", "0", "1", "0"])
