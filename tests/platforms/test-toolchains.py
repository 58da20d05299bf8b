"""What is newer or older than Debian's own: APX, mold, and glibc 2.17 and 2.28."""

import os
import shutil

import red_hat
import sample
import support

# Enters foo_last by a tail call.
TAIL_CALLER = "void foo_last(void); void foo_first(void) { foo_last(); }"

SPINS_FROM_THE_START = """
#include <time.h>
#define SPIN for (clock_t end = clock() + CLOCKS_PER_SEC / 20; clock() < end;) for (volatile int i = 0; i < 99999; i++)
__attribute__((constructor)) void early(void) { SPIN; }
int main(void) { SPIN; }
"""

SHOWS_FIRST_ENVIRONMENT = """
#include <stdio.h>
int main(void)
{
    FILE *file = fopen("/proc/self/environ", "r");
    for (int byte; (byte = getc(file)) != EOF;)
        putchar(byte);
}
"""

APX = """
    .globl foo_apx
    .type foo_apx, @function
foo_apx:
    .cfi_startproc
    pushp %rbx
    add data(%rip), %r17, %r16
    popp %rbx
    ret
    .cfi_endproc
    .size foo_apx, . - foo_apx
    .data
data: .quad 0
    .section .note.GNU-stack, "", @progbits
"""


class Toolchains(support.TestCase):
    def test_the_decoder_agrees_with_an_objdump_that_knows_apx(self):
        (self.tmp / "objdump").symlink_to(red_hat.tool("objdump"))
        support.run([support.BUILD / "tests/x86_64/test-decode"], env={"PATH": f"{self.tmp}:{os.environ['PATH']}"})

    def test_a_function_that_starts_with_apx_is_patched(self):
        (self.tmp / "apx.s").write_text(APX)
        support.run([red_hat.tool("as"), "-o", "apx.o", "apx.s"], cwd=self.tmp)
        support.compile_library(self.tmp / "libfoo.so", sample.LIBRARY, self.tmp / "apx.o")
        support.record([support.compile_program(self.tmp / "app", sample.PROGRAM, "-lfoo"), 1], self.tmp / "out")
        rows = support.report_json("libfoo.so", self.tmp / "out")["functions"]
        self.assertEqual([row["symbol"] for row in rows if row["counted"] != "exact" and row["exported"]], [])

    def test_a_tail_call_is_seen_through_the_plt_of_mold(self):
        support.need("mold")
        support.compile_library(self.tmp / "libfoo.so", TAIL_CALLER + "volatile int n; void foo_last(void) { n++; }",
                                "-fuse-ld=mold")
        app = support.compile_program(self.tmp / "app", "void foo_first(void); int main(void) { foo_first(); }",
                                      "-lfoo", "-fuse-ld=mold")
        support.record([app], self.tmp / "out", env={"SOPROF_TIMING": "off"})
        arcs = support.report_json("libfoo.so", self.tmp / "out")["arcs"]
        self.assertEqual([arc["caller"] for arc in arcs if arc["callee"] == "foo_last"], ["foo_first"])

    def test_sampling_goes_on_once_libpthread_has_set_its_handler(self):
        (self.tmp / "app.c").write_text(SPINS_FROM_THE_START)
        support.run([*red_hat.compiler("gcc", "2.28"), "-std=gnu11", "-o", "app", "app.c", "-Wl,--no-as-needed",
                     "-lpthread"], cwd=self.tmp)
        support.record([self.tmp / "app"], self.tmp / "out")
        profile = support.report_json(self.tmp / "out")
        for name in "early", "main":
            self.assertGreater(support.function(profile, name)["cpu_self_ns"], 0)

    def test_the_recorders_own_tls_does_not_make_every_program_start_twice(self):
        """Of the supported glibcs, 2.28 has the most TLS itself. That leaves the recorder 64 bytes."""
        (self.tmp / "app.c").write_text(SHOWS_FIRST_ENVIRONMENT)
        support.run([*red_hat.compiler("gcc", "2.28"), "-o", "app", "app.c"], cwd=self.tmp)
        shown = support.record([self.tmp / "app"], self.tmp / "out").stdout
        self.assertEqual(("LD_AUDIT=" in shown, "SOPROF_RESTARTED=" in shown), (True, False))

    def test_glibc_2_17_gets_one_line_and_runs_unprofiled(self):
        sample.write(self.tmp)
        loader = red_hat.sysroot("2.17") / "lib64/ld-linux-x86-64.so.2"
        for path in loader, shutil.copy(loader, self.tmp):
            support.run([*red_hat.compiler("gcc", "2.17", path), "-o", "app", "app.c", "foo.c"], cwd=self.tmp)
            for command in ["./app", 1], [path, "./app", 1]:
                done = support.record(command, self.tmp / "out", cwd=self.tmp)
                self.assertEqual(done.stdout, "done\n")
                self.assertRegex(done.stderr, r"\Asoprof: .*older than 2\.28.*\n\Z")
