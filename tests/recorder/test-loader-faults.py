"""The restart for static TLS happens only when it is needed, and the program cannot tell."""

import re

import support

# Prints what a restart could disturb. The auxiliary vector is found as Go finds it, past the environment.
PROGRAM = r"""
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
int main(int argc, char **argv, char **envp)
{
    char name[16];
    sigset_t blocked;
    prctl(PR_GET_NAME, name);
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    printf("%s %s %d\n", name, (char *)getauxval(AT_EXECFN), sigismember(&blocked, SIGTERM));
    for (int i = 0; i < argc; i++)
        printf("[%s]\n", argv[i]);
    for (; *envp; envp++)
        if (strncmp(*envp, "LD_AUDIT=", 9) && strncmp(*envp, "SOPROF_OUTPUT=", 14))
            puts(*envp);
    for (unsigned long *entry = (unsigned long *)(envp + 1); entry[0]; entry += 2)
        if (entry[0] == AT_PAGESZ)
            printf("%lu\n", entry[1]);
    return !dlopen("libplugin.so", RTLD_NOW);
}
"""


def tls_library(path, size, model="initial-exec"):
    name = path.stem
    return support.compile_library(path, f'__thread char {name}[{size}] __attribute__((tls_model("{model}")));\n'
                                         f"char *{name}_address(void) {{ return {name}; }}")


class StaticTls(support.TestCase):
    def build(self, *sizes, plugin=1400, model="initial-exec", code=""):
        tls_library(self.tmp / "libplugin.so", plugin)
        libraries = [tls_library(self.tmp / f"libtls{i}.so", size, model) for i, size in enumerate(sizes)]
        return support.compile_program(self.tmp / "app", PROGRAM + code, "-Wl,--no-as-needed", *libraries, "-ldl")

    def assert_same(self, command, **env):
        plain = support.run(command, env=env)
        recorded = support.record(command, self.tmp / "out", env=env)
        self.assertEqual((recorded.stdout, recorded.stderr), (plain.stdout, ""))
        self.assertEqual(len(list(self.tmp.rglob("*.soprof"))), 1)

    def test_several_large_libraries(self):
        self.assert_same([self.build(4000, 8000, 600, 64), "", "two words", "x" * 100000])

    def test_the_users_tunables_stay_and_count(self):
        self.assert_same([self.build(4000, plugin=9000)],
                         GLIBC_TUNABLES="glibc.rtld.optional_static_tls=0x2400:glibc.malloc.arena_max=2")

    def test_the_program_makes_a_librarys_tls_static(self):
        app = self.build(4000, model="global-dynamic",
                         code="extern __thread char libtls0[]; char *use(void) { return libtls0; }")
        self.assert_same([app])

    def test_as_a_scripts_interpreter(self):
        script = self.tmp / "a-script-with-a-long-name"
        script.write_text(f"#!{self.build(4000)} option\n")
        script.chmod(0o755)
        self.assert_same([script, "argument"])

    def test_through_the_loader_by_hand(self):
        app = self.build(4000)
        segments = support.run(["readelf", "-l", app], env={"LC_ALL": "C"}).stdout
        loader = re.search(r"interpreter: (.*)]", segments).group(1)
        self.assert_same([loader, "--library-path", self.tmp, app, "argument"])

    def test_only_when_needed(self):
        for model, restarted in (("global-dynamic", False), ("initial-exec", True)):
            cat = support.record(["cat", "/proc/self/environ"], self.tmp / "out",
                                 env={"LD_PRELOAD": tls_library(self.tmp / "libtls.so", 4000, model)})
            self.assertEqual("SOPROF_RESTARTED=" in cat.stdout, restarted)
