"""The files of sprof and gprof: real ones from three glibcs and three CPUs, fresh ones, and damaged ones."""

import random
import shutil
import struct
import unittest

import support

FIXTURES = support.SOURCE / "tests/fixtures"
LIBRARY = FIXTURES / "x86_64-2.36/libtiny.so.1"
PROFILE = FIXTURES / "x86_64-2.36/libtiny.so.1.profile"
TICK_NS = 10_000_000

# From fixtures/src. LD_PROFILE sees only calls through a PLT, and no caller outside the library.
INNER_ARCS = {("tiny_even", "tiny_odd"): 15, ("tiny_odd", "tiny_even"): 15, ("tiny_work", "tiny_burn"): 4}
ENTRIES = {"tiny_fib": 1, "tiny_even": 3, "tiny_work": 4}
PLT_ARCS = {**INNER_ARCS, **{("<outside>", name): calls for name, calls in ENTRIES.items()}}
TRUE_ARCS = {**INNER_ARCS, **{("main", name): calls for name, calls in ENTRIES.items()},
             ("tiny_fib", "tiny_fib"): 176, ("tiny_work", "square"): 100}


def arcs_of(profile):
    return {(arc["caller"], arc["callee"]): arc["calls"] for arc in profile["arcs"] if arc["calls"]}


def calls_of(profile):
    return {row["symbol"]: row["calls"] for row in profile["functions"] if row["calls"]}


def times_of(profile):
    return {row["symbol"]: row["cpu_self_ns"] for row in profile["functions"] if row["cpu_self_ns"]}


class Fixtures(support.TestCase):
    def check(self, binary, path, arcs, ticks):
        profile = support.report_json(binary, path)
        self.assertEqual(arcs_of(profile), arcs)
        self.assertEqual(calls_of(profile), {name: sum(calls for (_, callee), calls in arcs.items() if callee == name)
                                             for _, name in arcs})
        self.assertEqual(times_of(profile), {"tiny_burn": ticks * TICK_NS})
        self.assertEqual(support.function(profile, "tiny_work")["cpu_total_ns"], ticks * TICK_NS)
        self.assertEqual(support.function(profile, "tiny_fib")["counted"], "partial")
        self.assertNotRegex(" ".join(profile["warnings"]), "lost|merged|several runs|rebuilt")

    def test_ld_profile(self):
        for folder, ticks in [("x86_64-2.31", 27), ("x86_64-2.36", 27), ("x86_64-2.41", 26), ("aarch64-2.36", 81),
                              ("i386-2.36", 29)]:
            with self.subTest(folder):
                self.check(FIXTURES / folder / LIBRARY.name, FIXTURES / folder / PROFILE.name, PLT_ARCS, ticks)

    def test_gcc_pg(self):
        for name, ticks in [("pie", 27), ("nopie", 32)]:
            with self.subTest(name):
                self.check(FIXTURES / "pg" / name, FIXTURES / "pg" / f"{name}.gmon.out", TRUE_ARCS, ticks)

    def test_full_table_says_how_many_calls_are_lost(self):
        profile = support.report_json(FIXTURES / "i386-2.36/libtiny.so.1", FIXTURES / "i386-2.36/full.profile")
        self.assertEqual(calls_of(profile), {"tiny_fib": 31, "tiny_even": 543, "tiny_odd": 450})
        self.assertEqual(arcs_of(profile)["<outside>", "tiny_even"], 93)
        self.assertIn(f"{100 + 1800 + 1500 - 31 - 543 - 450} calls were lost", " ".join(profile["warnings"]))

    def test_sprof_command_lines(self):
        for words in [["-p", LIBRARY.name, PROFILE.name], [LIBRARY.name, PROFILE.name, "-q"],
                      [PROFILE.name, LIBRARY.name, "-c"], ["tiny", PROFILE.name], [PROFILE.name]]:
            with self.subTest(words):
                self.assertIn("tiny_burn", support.report(*words, cwd=LIBRARY.parent).stdout)

    def test_library_is_found_as_the_loader_would(self):
        shutil.copy(PROFILE, self.tmp)
        self.assertIn("give its path", support.report(LIBRARY.name, PROFILE.name, cwd=self.tmp, status=1).stderr)
        path = f"{FIXTURES / 'i386-2.36'}:{LIBRARY.parent}"
        profile = support.report_json(LIBRARY.name, PROFILE.name, cwd=self.tmp, env={"LD_LIBRARY_PATH": path})
        self.assertEqual(arcs_of(profile), PLT_ARCS)

    def test_files_named_together_are_summed(self):
        profile = support.report_json(LIBRARY, PROFILE, shutil.copy(PROFILE, self.tmp))
        self.assertEqual(arcs_of(profile), {arc: 2 * calls for arc, calls in PLT_ARCS.items()})

    def test_wrong_binary_is_refused(self):
        rebuilt = support.compile_library(self.tmp / LIBRARY.name, FIXTURES / "src/tiny.c")
        for binary, path in [(rebuilt, PROFILE), (FIXTURES / "i386-2.36/libtiny.so.1", PROFILE),
                             (FIXTURES / "aarch64-2.36/libtiny.so.1", PROFILE),
                             (FIXTURES / "pg/nopie", FIXTURES / "pg/pie.gmon.out")]:
            with self.subTest(binary):
                self.assertIn("the very build", support.report(binary, path, status=1).stderr)

    def test_own_gmon_keeps_the_layout_and_the_figures(self):
        for folder in ["x86_64-2.36", "aarch64-2.36", "i386-2.36"]:
            with self.subTest(folder):
                library, gmon = FIXTURES / folder / LIBRARY.name, self.tmp / "tiny.gmon"
                original = support.report_json(library, FIXTURES / folder / PROFILE.name)
                support.report(library, FIXTURES / folder / PROFILE.name, "--format=gmon", "-o", gmon)
                by_syms_alone = support.report_json(gmon)
                gmon.with_suffix(".syms").unlink()
                for copy in [by_syms_alone, support.report_json(library, gmon)]:
                    self.assertEqual(arcs_of(copy), PLT_ARCS)
                    self.assertEqual(times_of(copy), times_of(original))
                    self.assertEqual(support.function(copy, "tiny_fib")["library"], LIBRARY.name)

    def test_own_gmon_keeps_its_names_after_a_rebuild(self):
        support.report(LIBRARY, PROFILE, "-o", self.tmp / "tiny.gmon")
        support.compile_library(self.tmp / LIBRARY.name, FIXTURES / "src/tiny.c")
        for library in [[], [LIBRARY.name], [self.tmp / LIBRARY.name]]:
            with self.subTest(library):
                self.assertEqual(arcs_of(support.report_json(*library, "tiny.gmon", cwd=self.tmp)), PLT_ARCS)
                lines = support.report(*library, "tiny.gmon", "--format=callgrind", cwd=self.tmp).stdout
                self.assertNotIn("tiny.c", lines)


class Fresh(support.TestCase):
    def ld_profile(self, program, library, runs):
        for _ in range(runs):
            support.run([program], env={"LD_PROFILE": library.name, "LD_PROFILE_OUTPUT": self.tmp})
        return support.report_json(library, self.tmp / f"{library.name}.profile")

    def test_runs_accumulate(self):
        library = support.compile_library(self.tmp / "libtiny.so", FIXTURES / "src/tiny.c", "-O0")
        program = support.compile_program(self.tmp / "app", FIXTURES / "src/main.c", "-O0", "-ltiny")
        profile = self.ld_profile(program, library, runs=3)
        self.assertEqual(arcs_of(profile), {arc: 3 * calls for arc, calls in PLT_ARCS.items()})
        self.assertIn("several runs", " ".join(profile["warnings"]))

    def test_merged_neighbours_are_named(self):
        library = support.compile_library(self.tmp / "libnear.so", """
            __attribute__((aligned(64))) int first(void) { return 1; }
            int second(void) { return 2; }
            __attribute__((aligned(64))) int has_a_plt_slot(void) { return first(); }
            """, "-fno-toplevel-reorder", "-falign-functions=1")
        program = support.compile_program(self.tmp / "app", """
            int first(void), second(void);
            int main(void) { int a = first(), b = second(); return a + b + second() - 5; }
            """, "-lnear")
        profile = self.ld_profile(program, library, runs=1)
        self.assertEqual(calls_of(profile), {"first": 3})
        self.assertRegex(" ".join(profile["warnings"]), "merged.*first.*second")

    def test_pg_callers_at_every_alignment(self):
        """gcc -pg rounds a caller's address down, which must not move the call to the function before."""
        count = 40
        source = "void leaf(void) {}\n" + "".join(
            f'void f{i}(void) {{ leaf(); __asm__("{"nop;" * (i % 7)}"); {"leaf();" * (i % 2)} }}\n'
            for i in range(count)) + f"int main(void) {{ {''.join(f'f{i}();' for i in range(count))} }}\n"
        for flags in [["-fPIE", "-pie"], ["-fno-pie", "-no-pie"]]:
            with self.subTest(flags):
                program = support.compile_program(self.tmp / "app", source, "-O0", "-pg", *flags)
                support.run([program], cwd=self.tmp)
                self.assertEqual(arcs_of(support.report_json(program, self.tmp / "gmon.out")),
                                 {**{(f"f{i}", "leaf"): 1 + i % 2 for i in range(count)},
                                  **{("main", f"f{i}"): 1 for i in range(count)}})


class Written(support.TestCase):
    """Layouts that no machine at hand produces."""

    def test_big_endian_with_sums_past_the_fields(self):
        def histogram(address, ticks):
            return struct.pack(">BIIII15scH", 0, address, address + 2, 1, 1_000_000, b"seconds", b"s", ticks)
        arc = struct.pack(">BIII", 1, 0, 0x101, 2**32 - 1)
        blocks = struct.pack(">BIII", 2, 1, 0x101, 9)
        (self.tmp / "x.gmon").write_bytes(struct.pack(">4sI12x", b"gmon", 1) + histogram(0x200, 0) + arc + blocks +
                                          3 * histogram(0x100, 65535) + arc)
        (self.tmp / "x.syms").write_text("0 T <outside>\n200 T <other-code>\n202 T <end-of-libx.so>\n101 T odd\n")
        profile = support.report_json("libx.so", self.tmp / "x.gmon")
        self.assertEqual(calls_of(profile), {"odd": 2 * (2**32 - 1)})
        self.assertEqual(times_of(profile), {"odd": 3 * 65535 * 1000})


class Damaged(support.TestCase):
    def originals(self):
        own = self.tmp / "own.gmon"
        support.report(LIBRARY, PROFILE, "--format=gmon", "-o", own)
        used_part = 64 + 2048 + 8 + 20 * len(PLT_ARCS)
        return [(LIBRARY, PROFILE.read_bytes()[:used_part]), (LIBRARY, own.read_bytes()),
                (FIXTURES / "pg/pie", (FIXTURES / "pg/pie.gmon.out").read_bytes())]

    def test_cut_file_is_reported_with_a_warning(self):
        for binary, data in self.originals():
            (self.tmp / "cut").write_bytes(data[:-3])
            profile = support.report_json(binary, self.tmp / "cut")
            self.assertIn("cut short", " ".join(profile["warnings"]))
            for arc, calls in arcs_of(profile).items():
                self.assertLessEqual(calls, {**PLT_ARCS, **TRUE_ARCS}[arc])

    def test_seeded_damage_gives_a_report_or_names_the_file(self):
        rng = random.Random(1)
        path = self.tmp / "damaged"
        for binary, data in self.originals():
            for _ in range(60):
                damaged = bytearray(data[:rng.randrange(len(data))] if rng.random() < 0.2 else data)
                # The bins in the middle can hold anything; the structure is at the ends.
                for _ in range(rng.randint(1, 4) if damaged else 0):
                    damaged[rng.randrange(-130, 64) % len(damaged)] = rng.choice([0, 1, 0xff, rng.randrange(256)])
                path.write_bytes(damaged)
                done = support.report(binary, path, status=None, timeout=20)
                self.assertIn(done.returncode, (0, 1), done.stderr)
                if done.returncode:
                    self.assertRegex(done.stderr, f"^soprof-report: {path}: .*\n$")


if __name__ == "__main__":
    unittest.main()
