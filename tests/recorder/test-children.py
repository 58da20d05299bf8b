"""A child that the recorder cannot follow is named in the report, with the cause."""

import os
import platform
import shutil
import unittest
from pathlib import Path

import sample
import support

NOBODY = 65534

SPAWNS = """
#include <spawn.h>
#include <sys/wait.h>
int main(int argc, char **argv)
{
    int child, status;
    return posix_spawn(&child, argv[1], 0, 0, argv + 1, 0) || wait(&status) != child || status;
}
"""

# Ends with the number of its environment's variables.
COUNTS_VARIABLES = """
    .globl _start
_start:
    mov (%esp), %eax
    lea 8(%esp, %eax, 4), %esi
    mov $-1, %ebx
1:  inc %ebx
    cmpl $0, (%esi, %ebx, 4)
    jne 1b
    mov $1, %eax
    int $0x80
"""


class Children(support.TestCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.app = sample.build(cls.shared)

    def warnings(self, *command, **options):
        done = support.record(command, self.tmp / "out", **options)
        self.assertEqual(done.stderr, "")
        return [text for text in support.report_json(self.tmp / "out")["warnings"] if text.startswith("`")]

    def assert_named(self, pattern, *command, **options):
        found = self.warnings(*command, **options)
        self.assertEqual(len(found), 1, found)
        self.assertRegex(found[0], pattern)

    def test_env_i_is_the_cause_of_the_empty_report(self):
        self.assert_named(r"`\S*/app 3` .*without LD_AUDIT", "env", "-i", self.app, 3)
        done = support.report("libfoo.so", self.tmp / "out", status=None)
        self.assertRegex(done.stderr + done.stdout, r"libfoo.so was not loaded by a recorded process.*`\S*/app 3`")

    def test_posix_spawn_with_no_environment(self):
        self.assert_named("app 1` .*without LD_AUDIT", support.compile_program(self.tmp / "spawn", SPAWNS), self.app, 1)

    def test_a_static_program_in_a_forked_child_and_as_an_interpreter(self):
        static = support.compile_program(self.tmp / "static", "int main(void) {}", "-static")
        script = self.tmp / "script"
        script.write_text(f"#!{static}\n")
        script.chmod(0o755)
        self.assert_named(r"script` .*/static is statically linked", "bash", "-c", f"{script}; true")

    def test_many_are_summed_up(self):
        found = self.warnings("sh", "-c", f"for i in 1 2 3 4 5 6 7 8; do env -i {self.app} $i; done")
        self.assertEqual(len(found), 5, found)
        self.assertIn("more commands were started and not recorded", support.report_json(self.tmp / "out")["warnings"])

    def test_a_setuid_program(self):
        if os.geteuid() != 0 or os.statvfs(self.tmp).f_flag & os.ST_NOSUID:
            raise unittest.SkipTest("needs root and a file system that honours setuid")
        program = Path(shutil.copy(shutil.which("true"), self.tmp))
        os.chown(program, NOBODY, NOBODY)
        program.chmod(0o4755)
        self.assert_named("true is setuid", "sh", "-c", f"{program}; true")

    def test_recorded_children_and_a_search_of_the_path_are_not_named(self):
        self.assertEqual(self.warnings("sh", "-c", "env app 1; env -i no-such-program 2>&1; true",
                                       env={"PATH": f"{os.environ['PATH']}:{self.shared}"}), [])

    @unittest.skipUnless(platform.machine() == "x86_64", "written for x86_64")
    def test_a_32_bit_child_is_silent_and_loses_only_ld_audit(self):
        loader, program = Path("/lib/ld-linux.so.2"), self.tmp / "narrow"
        if not loader.exists():
            raise unittest.SkipTest("needs libc6-i386")
        (self.tmp / "narrow.s").write_text(COUNTS_VARIABLES)
        support.run([*support.CC, "-m32", "-nostdlib", "-pie", "-o", program, self.tmp / "narrow.s"])
        variables = len(support.environment()) + len(["SOPROF_OUTPUT"])
        self.assert_named("narrow is a 32-bit", "env", program, status=variables)
        self.assertNotIn("ELF class", support.run([support.LAUNCHER, program], cwd=self.tmp, status=None).stderr)
