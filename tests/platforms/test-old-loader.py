"""On glibc 2.31 the recorder fills PLT slots itself, lazy or not, and leaves constructors and RELRO alone."""

import shutil

import exit_files
import support
import workloads

LIBRARY = "int work(int x) { return x * 1000 + 7; }"

PLUGIN = r"""
#include <stdio.h>
int work(int);
void early(void) { printf("init %d\n", work(NUMBER)); }
int late(void) { return work(1) + work(2); }
"""

PROGRAM = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
int work(int);
/* A slot that still leads into its own library goes through the resolver at every call. */
static void list_unfilled_slots(struct link_map *map)
{
    ElfW(Addr) tags[DT_NUM] = { 0 };
    Dl_info target;
    for (ElfW(Dyn) *entry = map->l_ld; entry->d_tag; entry++)
        if (entry->d_tag < DT_NUM)
            tags[entry->d_tag] = entry->d_un.d_ptr;
    for (ElfW(Rela) *slot = (void *)tags[DT_JMPREL]; (ElfW(Addr))slot < tags[DT_JMPREL] + tags[DT_PLTRELSZ]; slot++)
        if (dladdr(*(void **)(map->l_addr + slot->r_offset), &target) && target.dli_fbase == (void *)map->l_addr)
            puts("an unfilled slot");
}
int main(int argc, char **argv)
{
    char line[512];
    for (int round = 0; round < 2; round++) {
        printf("%d %d\n", work(round), !dlopen("./libbroken.so", RTLD_NOW));
        void *plugin = dlopen("./libplugin19.so", strcmp(argv[1], "now") ? RTLD_LAZY : RTLD_NOW);
        printf("%d\n", ((int (*)(void))dlsym(plugin, "late"))());
        list_unfilled_slots(plugin);
        for (FILE *maps = fopen("/proc/self/maps", "r"); fgets(line, sizeof line, maps);)
            if (strstr(line, "libplugin19.so") && strstr(line, " rw"))
                puts("a writable mapping");
        dlclose(plugin);
    }
}
"""

BUILD = """
gcc -O2 -shared -fPIC -o libwork.so work.c
gcc -O2 -o app app.c -ldl -L. -lwork -Wl,-rpath,'$ORIGIN'
gcc -O2 -shared -fPIC -DNUMBER=0 -Dwork=missing -o libbroken.so plugin.c
for i in $(seq 0 19); do
    gcc -O2 -shared -fPIC -DNUMBER=$i -Dearly=early$i -Wl,-init=early$i,-z,now,--no-as-needed,-rpath,'$ORIGIN' \\
        -o libplugin$i.so plugin.c -L. -lwork $earlier
    earlier="$earlier -lplugin$i"
done
"""


class OldLoader(support.TestCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        support.need("gprof")
        cls.enter = [support.SOURCE / "tests/in-root", workloads.debian_root("bullseye")]
        for name, code in (("work.c", LIBRARY), ("plugin.c", PLUGIN), ("app.c", PROGRAM)):
            (cls.shared / name).write_text(code)
        support.run([*cls.enter, "sh", "-ec", BUILD], cwd=cls.shared)
        cls.recorder = shutil.copy(support.RECORDER, cls.shared)

    def check(self, mode, *settings):
        recording = [f"LD_AUDIT={self.recorder}", f"SOPROF_OUTPUT={self.tmp}", "SOPROF_SCOPE=bound"]
        plain = support.run([*self.enter, *settings, "./app", mode], cwd=self.shared)
        recorded = support.run([*self.enter, *settings, *recording, "./app", mode], cwd=self.shared)
        self.assertEqual((recorded.stdout, recorded.stderr), (plain.stdout, ""))
        self.assertEqual(exit_files.calls(self.shared / "libwork.so", self.tmp), {"work": 2 * (1 + 20 + 2)})

    def test_lazy(self):
        self.check("lazy")

    def test_rtld_now(self):
        self.check("now")

    def test_ld_bind_now(self):
        self.check("lazy", "LD_BIND_NOW=1")
