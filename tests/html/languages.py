"""Python's frames, and generated code that a perf map names."""

from __future__ import annotations

import re
from pathlib import Path

import page
import support
import workloads

SCRIPT = """\
import time, zlib
def squeeze(end):
    while time.process_time() < end:
        zlib.compress(bytes(range(256)) * 4000, 9)
def count(end):
    while time.process_time() < end:
        sum(range(100000))
def nap():
    time.sleep(0.05)
squeeze(0.4)
count(0.5)
nap()
"""
GENERATOR = r"""
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
static void model(void)
{
    for (volatile int i = 0; i < 100000000; i++)
        ;
}
int main(void)
{
    char *code = mmap(0, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), path[64];
    sprintf(path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "wx");
    fprintf(map, "%lx 100 JS:*<b>hot</b> /srv/app.js:12:3\n", (long)code);
    fclose(map);
    __builtin___clear_cache(memcpy(code, model, 256), code + 256);
    ((void (*)(void))code)();
    puts(path);
}
"""
EVALUATOR = "_PyEval_EvalFrameDefault"


class Cases(page.TestCase):
    def open_script(self, *options: str) -> None:
        script, folder = self.shared / "script.py", self.shared / "python.out"
        if not folder.exists():
            script.write_text(SCRIPT)
            support.record([workloads.installed("python3"), "-S", script], folder)
        support.report("-o", self.tmp / "python.html", *options, folder)
        self.browser.open(self.tmp / "python.html")

    def test_python_functions_have_their_file_and_line(self) -> None:
        self.open_script()
        self.assertEqual(self.browser.texts(".python-lines .text")[0], "script.py:4 in squeeze")
        self.browser.click(".python-lines .rank")
        self.assertEqual(self.centre(), "squeeze")
        self.assertIn(f"{self.shared}/script.py:2", self.browser.texts(".graph-centre p"))
        self.assertEqual(self.browser.texts(".graph-centre .lines dt")[0], "line 4")
        self.assertEqual(self.browser.texts(".callers .symbol"), ["<module>"])
        self.assertEqual(self.browser.texts(".callees .symbol")[0], "deflate")
        self.show("Waits")
        self.assertEqual((self.row("nap")["Kind"], self.row("nap")["Under"].split()[0]), ("sleep", "<module>"))

    def test_the_interpreter_is_folded_away_as_in_the_text(self) -> None:
        for folded in [True, False]:
            options = [] if folded else ["--interpreter-frames"]
            self.open_script(*options)
            self.browser.press("2")
            self.search(f"/^(count|{EVALUATOR})$/")
            self.assertEqual(set(self.names()), {"count"} if folded else {"count", EVALUATOR})
            text = support.report("-p", "--all", "--width=200", *options, self.shared / "python.out").stdout
            line, = re.findall(r"^.*<python> +count\b.*$", text, re.M)
            self.assertEqual(self.row("count")["Share"], line.split()[0])
            self.browser.press("3")
            self.search(EVALUATOR)
            self.assertIn("no frame matches" if folded else "matches hold", self.browser.texts(".card-head .faint")[0])

    def test_generated_code_has_the_name_in_its_map(self) -> None:
        program = support.compile_program(self.tmp / "generator", GENERATOR, "-fno-stack-protector")
        self.addCleanup(Path(support.record([program], self.tmp / "out").stdout.strip()).unlink)
        support.report("-o", self.tmp / "jit.html", self.tmp / "out")
        self.browser.open(self.tmp / "jit.html", "#graph?library=%3Cjit%3E")
        self.assertIn("<b>hot</b>", self.centre())
        self.assertIn("/srv/app.js:12", self.browser.texts(".graph-centre")[0])
