"""Systems that this machine is made to look like: by a tracer, a changed loader, or a library's names."""

import platform
import re
import shutil
import unittest
from pathlib import Path

import sample
import support

PROGRAMS = support.SOURCE / "tests/platforms/programs"
x86_64_only = unittest.skipUnless(platform.machine() == "x86_64", "written for x86_64")

FROM_MEMFD = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
int main(int argc, char **argv)
{
    char path[32];
    int fd = memfd_create("library", 0);
    sendfile(fd, open(argv[1], O_RDONLY), NULL, 1 << 20);
    sprintf(path, "/proc/self/fd/%d", fd);
    ((void (*)(void))dlsym(dlopen(path, RTLD_NOW), "foo_work"))();
}
"""

# The call is the function's first instruction, so a patch displaces it.
CALLS_AT_ONCE = """
__asm__(".globl foo_work; .type foo_work, @function; foo_work: .cfi_startproc; call 1f; ret; .cfi_endproc;"
        ".size foo_work, . - foo_work; .p2align 4; 1: ret");
"""
BETWEEN_SIGNALS = """
#include <signal.h>
void foo_work(void);
int main(void) { raise(SIGUSR1); foo_work(); foo_work(); raise(SIGUSR1); }
"""

ASKS_FOR_AMX = """
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
#define SPIN(name) __attribute__((noipa)) void name(void) \\
    { for (clock_t end = clock() + CLOCKS_PER_SEC / 10; clock() < end;) for (volatile int i = 0; i < 99999; i++); }
SPIN(before) SPIN(after)
int main(int argc, char **argv)
{
    sigaltstack(&(stack_t){ .ss_sp = malloc(atoi(argv[1])), .ss_size = atoi(argv[1]) }, NULL);
    before();
    if (syscall(SYS_arch_prctl, 0x1023, 18) != 0)
        return 1;
    after();
}
"""

CHECKS_ITSELF = """
#include <stdlib.h>
void %s(void) {}
void foo_work(void) { for (volatile int i = 0; i < 9; i++); }
__attribute__((constructor)) static void check(void)
{
    /* No compiler starts this function with a jump. */
    unsigned char *code = (unsigned char *)foo_work;
    if (code[0] == 0xe9 || code[4] == 0xe9)
        abort();
}
"""

LARGE_TLS = """
__thread char cache[4000] __attribute__((tls_model("initial-exec")));
void foo_work(void) { cache[0]++; }
"""
SHOWS_ITS_START = r"""
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
void foo_work(void);
int main(int argc, char **argv)
{
    char name[16];
    foo_work();
    prctl(PR_GET_NAME, name);
    printf("%s [%s]", name, getenv("LD_AUDIT"));
    while (*argv)
        printf(" [%s]", *argv++);
}
"""


def audited(out, *command, **settings):
    """For a tracer to run, which is not to be recorded itself."""
    variables = {"LD_AUDIT": support.RECORDER, "SOPROF_OUTPUT": out, **settings}
    return ["env", *(f"{name}={value}" for name, value in variables.items()), *command]


def work(out):
    profile = support.report_json("libfoo.so", out)
    row = support.function(profile, "foo_work")
    return row["calls"], row["counted"], " ".join(profile["warnings"])


@x86_64_only
class Tracers(support.TestCase):
    def test_without_execmod_a_library_from_memfd_is_counted(self):
        sample.build(self.tmp)
        tracer = support.compile_program(self.tmp / "tracer", PROGRAMS / "no-execmod.c")
        app = support.compile_program(self.tmp / "opener", FROM_MEMFD, "-ldl")
        done = support.run([tracer, *audited(self.tmp / "out", app, self.tmp / "libfoo.so")])
        self.assertRegex(done.stdout, r"^[1-9]\d* refused")
        self.assertEqual(work(self.tmp / "out")[:2], (1, "exact"))

    def test_shadow_stacks_stay_whole_where_they_are_asked_for(self):
        tracer = support.compile_program(self.tmp / "tracer", PROGRAMS / "shadow-stack.c")
        support.compile_library(self.tmp / "libfoo.so", CALLS_AT_ONCE)
        app = support.compile_program(self.tmp / "app", BETWEEN_SIGNALS, "-lfoo")
        support.run([tracer, *audited(self.tmp / "usual", app, SOPROF_SAMPLE=0, SOPROF_TIMING="off")], status=1)
        support.run([tracer, *audited(self.tmp / "out", app, SOPROF_SAMPLE=0,
                                      GLIBC_TUNABLES="glibc.cpu.hwcaps=SHSTK")])
        calls, counted, warnings = work(self.tmp / "out")
        self.assertEqual((calls, counted), (2, "partial"))
        self.assertIn("shadow stacks", warnings)


class Kernels(support.TestCase):
    def test_an_old_kernel_is_sampled_outside_itself_only(self):
        support.need("setarch")
        support.run(["setarch", "--uname-2.6", *audited(self.tmp, "dd", "if=/dev/zero", "of=/dev/null", "bs=4M",
                                                        "count=1500")])
        profile = support.report_json(self.tmp)
        [process] = profile["processes"]
        self.assertLess(sum(row["cpu_self_ns"] for row in profile["libraries"]), process["system_ns"] / 4)
        self.assertIn("time in the kernel", " ".join(profile["warnings"]))


@x86_64_only
class Amx(support.TestCase):
    def test_sampling_ends_only_on_a_stack_without_room_for_two_frames_with_tiles(self):
        tracer = support.compile_program(self.tmp / "grant-amx", PROGRAMS / "grant-amx.c")
        app = support.compile_program(self.tmp / "app", ASKS_FOR_AMX)
        for size, sampled in (16 << 10, {"before"}), (32 << 10, {"before", "after"}):
            support.run([tracer, *audited(self.tmp / str(size), app, size)])
            profile = support.report_json(self.tmp / str(size))
            self.assertEqual({row["symbol"] for row in profile["functions"]} & {"before", "after"}, sampled)
            self.assertEqual("alternate signal stack" in " ".join(profile["warnings"]), "after" not in sampled)


@x86_64_only
class Libraries(support.TestCase):
    def test_those_known_to_check_their_code_are_not_patched(self):
        for name in "SymCryptModuleInit", "BORINGSSL_integrity_test", "FIPS_incore_fingerprint", "unknown":
            with self.subTest(name):
                support.compile_library(self.tmp / "libfoo.so", CHECKS_ITSELF % name)
                app = support.compile_program(self.tmp / "app", sample.PROGRAM, "-lfoo")
                support.record([app, 3], self.tmp / name, status=-6 if name == "unknown" else 0)
        self.assertEqual(work(self.tmp / "SymCryptModuleInit")[:2], (3, "partial"))


class Loaders(support.TestCase):
    def setUp(self):
        super().setUp()
        headers = support.run(["readelf", "--segments", shutil.which("env")]).stdout
        self.loader = Path(re.search(r"interpreter: (.*)\]", headers)[1])

    def assert_runs_unprofiled(self, loader, library, reason):
        support.compile_library(self.tmp / "libfoo.so", library)
        app = support.compile_program(self.tmp / "app", SHOWS_ITS_START, "-lfoo", f"-Wl,--dynamic-linker={loader}")
        script = self.tmp / "script"
        script.write_text(f"#!{app} -x\n")
        script.chmod(0o755)
        for command in [app, "", "two words"], [script, "one"]:
            done = support.record(command, self.tmp / "out")
            self.assertEqual(done.stdout, support.run(command).stdout)
            self.assertRegex(done.stderr, rf"\Asoprof: .* run unprofiled: .*{reason}.*\n\Z")
        self.assertEqual(list(self.tmp.rglob("*.soprof")), [])

    def test_one_without_the_tunable_for_static_tls(self):
        changed = Path(shutil.copy(self.loader, self.tmp))
        changed.write_bytes(changed.read_bytes().replace(b"optional_static_tls", b"unknown_to_the_user"))
        self.assert_runs_unprofiled(changed, LARGE_TLS, "thread-local data")

    def test_one_named_like_that_of_2_27(self):
        self.assert_runs_unprofiled(shutil.copy(self.loader, self.tmp / "ld-2.27.so"), sample.LIBRARY, "older than")

    def test_ld_preload_gets_one_line_for_a_whole_script(self):
        done = support.run(["sh", "-c", "env true; env true"], env={"LD_PRELOAD": support.RECORDER}, cwd=self.tmp)
        self.assertRegex(done.stderr, r"\Asoprof: .*LD_AUDIT.*\n\Z")
        self.assertEqual(list(self.tmp.iterdir()), [])

    def test_ld_preload_beside_ld_audit_changes_nothing(self):
        done = support.record([sample.build(self.tmp), 3], self.tmp / "out", env={"LD_PRELOAD": support.RECORDER})
        self.assertEqual((done.stderr, sample.calls(self.tmp / "out")), ("", 3))
