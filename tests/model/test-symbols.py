"""Names and lines that a profile does not hold come only from files of the build that was profiled."""

from __future__ import annotations

import ctypes.util
import functools
import http.server
import os
import shutil
import threading
import unittest
from pathlib import Path
from typing import Any

from support import (Json, TestCase, compile_library, compile_program, function, need, record, report, report_json,
                     run)

LIBRARY = """\
#define QUOTE(word) #word
#define NAME(macro) QUOTE(macro)

static volatile unsigned sink;

static inline __attribute__((always_inline)) void stir(unsigned i)
{
    sink += i * 3 + (sink >> 1); /* the hot line */
}

static __attribute__((noinline)) void HIDDEN(void)
{
    for (unsigned i = 0; i < 100000; i++)
        stir(i); /* the inlined call */
}

static void __second_name(void) __attribute__((used, alias(NAME(HIDDEN))));

void work(void)
{
    HIDDEN();
    sink++;
}
"""
PROGRAM = """\
#include <time.h>
void work(void);

int main(void)
{
    while (clock() < CLOCKS_PER_SEC / 8)
        for (int i = 0; i < 20; i++)
            work();
}
"""


def line_of(text: str) -> int:
    return LIBRARY[:LIBRARY.index(text)].count("\n") + 1


def build_id(path: Path) -> str:
    return run(["readelf", "-n", path]).stdout.split("Build ID: ")[1].split()[0]


def place(source: Path, target: Path) -> Path:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy2(source, target)
    return target


class SymbolCase(TestCase):
    def build(self, *flags: str, name: str = "secret") -> None:
        """Leaves a stripped `library`, and its debug data in `debug`, where nothing looks for it."""
        need("objcopy", "readelf", "nm")
        self.library = compile_library(self.tmp / "libhid.so", LIBRARY, f"-DHIDDEN={name}", "-Wl,--build-id", *flags)
        self.debug = self.tmp / f"{name}.kept"
        self.address = int(next(line.split()[0] for line in run(["nm", self.library]).stdout.splitlines()
                                if line.endswith(f" {name}")), 16)
        run(["objcopy", "--only-keep-debug", self.library, self.debug])
        run(["objcopy", "--strip-all", self.library])

    def profile(self) -> None:
        record([compile_program(self.tmp / "app", PROGRAM, "-lhid")], self.tmp / "out")

    def json(self, *options: Any, **more: Any) -> Json:
        return report_json(*options, "libhid.so", self.tmp / "out", **more)

    def hottest(self, *options: Any, **more: Any) -> Json:
        row: Json = max(self.json(*options, **more)["functions"], key=lambda row: row["cpu_self_ns"])
        return row

    def by_build_id(self, folder: Path) -> Path:
        name = build_id(self.library)
        return place(self.debug, folder / ".build-id" / name[:2] / f"{name[2:]}.debug")


class Names(SymbolCase):
    def test_without_debug_data_a_function_is_named_by_its_place(self) -> None:
        self.build()
        self.profile()
        row = self.hottest()
        self.assertIsNone(row["symbol"])
        self.assertEqual(row["name"], f"libhid.so+{self.address:#x} (under work)")

    def test_debug_dir_serves_by_build_id_when_the_library_is_gone(self) -> None:
        self.build()
        self.profile()
        self.by_build_id(self.tmp / "debug dir")
        self.assertEqual(self.hottest("--debug-dir", self.tmp / "debug dir")["symbol"], "secret")
        self.library.unlink()
        self.assertEqual(self.hottest("--debug-dir", self.tmp / "debug dir")["symbol"], "secret")

    def test_a_debug_link_serves_by_its_checksum(self) -> None:
        self.build("-Wl,--build-id=none")
        linked = place(self.debug, self.tmp / ".debug/linked")
        run(["objcopy", f"--add-gnu-debuglink={linked}", self.library])
        self.profile()
        self.assertEqual(self.hottest()["symbol"], "secret")
        linked.write_bytes(linked.read_bytes().replace(b"secret", b"others"))
        self.assertIsNone(self.hottest()["symbol"])

    def test_mini_debug_info(self) -> None:
        need("xz")
        self.build()
        run(["objcopy", "--strip-debug", self.debug, self.tmp / "mini"])
        run(["xz", self.tmp / "mini"])
        run(["objcopy", "--add-section", f".gnu_debugdata={self.tmp}/mini.xz", self.library])
        self.profile()
        self.assertEqual(self.hottest()["symbol"], "secret")

    def test_a_rebuilt_library_gives_no_names_but_a_sysroot_does(self) -> None:
        self.build()
        self.profile()
        root = self.tmp / "image"
        place(self.library, root / self.library.relative_to("/"))
        self.by_build_id(root / "usr/lib/debug")
        self.build(name="impostor")
        place(self.debug, self.tmp / "libhid.so.debug")
        self.assertIsNone(self.hottest()["symbol"])
        self.assertIn("another build", " ".join(self.json()["warnings"]))
        self.assertEqual(function(self.json(), "work")["counted"], "exact")
        self.assertEqual(self.hottest("--sysroot", root)["symbol"], "secret")
        self.assertNotIn("another build", " ".join(self.json("--sysroot", root)["warnings"]))

    def test_without_a_build_id_a_changed_file_is_not_used(self) -> None:
        self.build("-Wl,--build-id=none")
        run(["objcopy", f"--add-gnu-debuglink={self.debug}", self.library])
        self.profile()
        self.assertEqual(self.hottest()["symbol"], "secret")
        os.utime(self.library, (1, 1))
        self.assertIsNone(self.hottest()["symbol"])

    def test_a_library_that_is_replaced_during_the_run_gives_no_names(self) -> None:
        library, later = (compile_library(self.tmp / f"lib{name}.so", LIBRARY, f"-DHIDDEN={name}",
                                          "-Wl,--build-id=none") for name in ("hid", "impostor"))
        source = "#include <stdio.h>\n" + PROGRAM.replace("while", f'rename("{later}", "{library}");\n    while')
        record([compile_program(self.tmp / "app", source, "-lhid")], self.tmp / "out")
        text = report("-p", "--lines", "libhid.so", self.tmp / "out").stdout
        self.assertIn("work", text)
        self.assertNotIn("impostor", text)

    def test_code_without_unwind_data_is_divided_by_debug_symbols(self) -> None:
        self.build("-fno-asynchronous-unwind-tables", "-fno-unwind-tables")
        self.profile()
        self.assertIsNone(self.hottest()["symbol"])
        place(self.debug, self.tmp / "libhid.so.debug")
        self.assertEqual(self.hottest()["symbol"], "secret")
        self.assertIn("secret", report("--threads", self.tmp / "out").stdout)

    def test_a_pack_carries_the_names(self) -> None:
        self.build()
        self.profile()
        debug = place(self.debug, self.tmp / "libhid.so.debug")
        before = self.json()
        report(f"--pack={self.tmp}/pack", self.tmp / "out")
        debug.unlink()
        self.library.unlink()
        self.assertEqual(report_json("libhid.so", self.tmp / "pack")["functions"], before["functions"])
        self.assertGreater(function(before, "secret")["cpu_self_ns"], 0)
        self.assertEqual(function(before, "secret")["aliases"], ["__second_name"])

    def test_debuginfod_is_asked_only_on_request(self) -> None:
        if not ctypes.util.find_library("debuginfod"):
            self.skipTest("needs libdebuginfod")
        self.build()
        self.profile()
        place(self.debug, self.tmp / "served/buildid" / build_id(self.library) / "debuginfo")
        asked: list[str] = []

        class Handler(http.server.SimpleHTTPRequestHandler):
            def log_message(self, *_: Any) -> None:
                asked.append(self.path)

        handler = functools.partial(Handler, directory=self.tmp / "served")
        with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            self.addCleanup(server.shutdown)
            env = {"DEBUGINFOD_URLS": f"http://127.0.0.1:{server.server_port}", "no_proxy": "127.0.0.1",
                   "DEBUGINFOD_CACHE_PATH": self.tmp / "cache"}
            self.assertIsNone(self.hottest(env=env)["symbol"])
            self.assertEqual(asked, [])
            self.assertEqual(self.hottest("--debuginfod", env=env)["symbol"], "secret")


class Lines(SymbolCase):
    def check_lines(self, *flags: str) -> None:
        self.build(*flags)
        self.profile()
        self.library.unlink()
        place(self.debug, self.tmp / "libhid.so.debug")
        text = report("--lines", "--width=200", "libhid.so", self.tmp / "out").stdout
        row = next(row for row in text.splitlines() if f"libhid.so.c:{line_of('the hot line')}" in row)
        self.assertIn("stir", row)
        self.assertIn("secret", text)

    def test_dwarf_5(self) -> None:
        self.check_lines("-gdwarf-5")

    def test_compressed_dwarf_4(self) -> None:
        self.check_lines("-gdwarf-4", "-gz")

    def test_split_dwarf(self) -> None:
        for version in "-gdwarf-4", "-gdwarf-5":
            self.check_lines(version, "-gsplit-dwarf")

    def test_a_missing_dwo_file_is_named(self) -> None:
        self.check_lines("-gsplit-dwarf")
        split, = self.tmp.glob("*.dwo")
        split.unlink()
        profile = self.json("--lines")
        self.assertIn(line_of("the hot line"), [row["line"] for row in profile["lines"]])
        self.assertIn(f"-gsplit-dwarf, and {split} is missing", " ".join(profile["warnings"]))

    def test_zstd(self) -> None:
        if "zstd" not in run(["ld", "--help"]).stdout:
            self.skipTest("needs binutils 2.40")
        self.check_lines("-g3", "-Wl,--compress-debug-sections=zstd")
        debug, magic = self.tmp / "libhid.so.debug", b"\x28\xb5\x2f\xfd"
        self.assertIn(magic, debug.read_bytes())
        debug.write_bytes(debug.read_bytes().replace(magic, b"junk"))
        self.assertIn("compressed with zstd", " ".join(self.json("--lines")["warnings"]))


if __name__ == "__main__":
    unittest.main()
