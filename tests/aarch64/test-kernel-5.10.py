"""Linux 5.10, where a sample can interrupt a sleep. The same machine then gets an SELinux policy."""

import shutil

import emulated
import hazard
import machine
import sample
import support

# One type for everything. What it does not name is allowed, so only execmod is refused, and execmem if left out.
POLICY = """
class process
class file
sid kernel
sid security
sid unlabeled
class process { transition dyntransition execmem }
class file { execmod }
type all_t;
allow all_t all_t:process { transition dyntransition %s };
role all_r;
role all_r types all_t;
user all_u roles all_r;
sid kernel all_u:all_r:all_t
sid security all_u:all_r:all_t
sid unlabeled all_u:all_r:all_t
"""

MAPS_ITS_CODE = r"""
#include <stdio.h>
#include <string.h>
void foo_work(void);
int main(void)
{
    char line[512];
    foo_work();
    for (FILE *maps = fopen("/proc/self/maps", "r"); fgets(line, sizeof line, maps);)
        if (strstr(line, "libfoo.so") && strstr(line, "xp "))
            printf("%.4s\n", strchr(line, ' ') + 1);
}
"""

NEEDS_EXECMOD = """
#include <stdint.h>
#include <sys/mman.h>
static volatile char data[3 << 12] = { 1 };
int main(void)
{
    data[4096] = 2;
    return mprotect((void *)((uintptr_t)&data[4096] & -4096UL), 4096, PROT_READ | PROT_EXEC) != 0;
}
"""


class OldKernel(machine.TestCase):
    kernel = machine.DEBIAN_11

    def build(self, name, code, *flags):
        (self.tmp / f"{name}.c").write_text(code)
        return emulated.build(self.tmp / name, self.tmp / f"{name}.c", *flags)

    def record(self, *command):
        return self.machine.execute(["env", f"LD_AUDIT={shutil.copy(emulated.recorder(), self.tmp)}", *command], {},
                                    self.tmp)

    def enforce(self, allowed):
        support.need("checkpolicy")
        (self.tmp / "policy.conf").write_text(POLICY % allowed)
        support.run(["checkpolicy", "-U", "allow", "-c", "30", "-o", "policy", "policy.conf"], cwd=self.tmp)
        loaded = self.machine.execute(["sh", "-ec", """
            [ -e /sys/fs/selinux/load ] || mount -t selinuxfs none /sys/fs/selinux
            dd if=policy of=/sys/fs/selinux/load bs=1M
            echo 1 >/sys/fs/selinux/enforce"""], {}, self.tmp)
        self.assertEqual(loaded.status, 0, loaded.errors)
        self.assertEqual(self.machine.execute([self.build("probe", NEEDS_EXECMOD)], {}, self.tmp).status, 1)

    def work_as_counted(self):
        self.build("libfoo.so", sample.LIBRARY, "-shared", "-fPIC")
        self.assertEqual(self.record(self.build("app", MAPS_ITS_CODE, "-lfoo")), hazard.Behaviour(0, "r-xp\n", ""))
        row = support.function(support.report_json("libfoo.so", self.tmp / "soprof.out"), "foo_work")
        return row["calls"], row["counted"]

    def test_no_sleep_is_interrupted(self):
        naps = emulated.build(self.tmp / "naps", support.SOURCE / "tests/platforms/programs/naps.c")
        self.assertEqual(self.record(naps, 3), hazard.Behaviour(0, "0 sleeps were interrupted\n", ""))
        self.assertGreater(support.function(support.report_json(self.tmp / "soprof.out"), "main")["cpu_self_ns"], 1e8)

    def test_selinux_without_execmod_leaves_counts_exact_and_code_in_its_file(self):
        self.enforce("execmem")
        self.assertEqual(self.work_as_counted(), (1, "exact"))

    def test_selinux_without_execmod_and_a_filter_against_writable_code(self):
        self.enforce("execmem")
        self.check("no-writable-code")

    def test_selinux_without_execmem_leaves_plt_counts(self):
        self.enforce("")
        self.assertEqual(self.work_as_counted(), (1, "partial"))
