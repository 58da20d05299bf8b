"""A small program and its library, for tests of what surrounds a profile: launching, installing, containers.

`app CALLS` calls foo_work that many times and prints "done". With a second argument it then waits for a signal.
"""

from __future__ import annotations

from pathlib import Path

import support

LIBRARY = """
static volatile unsigned long sum;
static __attribute__((noinline)) void foo_hidden(void) { for (int i = 0; i < 1000000; i++) sum += i; }
void foo_work(void) { foo_hidden(); sum++; }
"""

PROGRAM = """
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
void foo_work(void);
int main(int argc, char **argv)
{
    for (int calls = argc > 1 ? atoi(argv[1]) : 100; calls > 0; calls--)
        foo_work();
    puts("done");
    fflush(stdout);
    return argc > 2 ? pause() : 0;
}
"""


def write(folder: Path) -> list[str]:
    """Writes the sources and returns the command that builds them in FOLDER, for use in another root."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "foo.c").write_text(LIBRARY)
    (folder / "app.c").write_text(PROGRAM)
    return ["sh", "-c", "gcc -O2 -g -shared -fPIC -Wl,-soname,libfoo.so -o libfoo.so foo.c && "
                        "gcc -O2 -g -o app app.c -L. -lfoo '-Wl,-rpath,$ORIGIN'"]


def build(folder: Path) -> Path:
    support.run(write(folder), cwd=folder)
    return folder / "app"


def calls(profile: Path) -> int:
    """How often foo_work was called in the run or the output folder PROFILE."""
    return int(support.function(support.report_json("libfoo.so", profile), "foo_work")["calls"])
