"""A row says truly and uniquely what it stands for, in every view and grouping."""

import csv
import io
import re
import unittest

import reading
import support
from reading import row, section

# Symbols as rustc and gfortran make them.
GROW = "_ZN6shapes3geo6Circle4grow17h6c73604458748805E"
AREA = "_RNvXNtCs5OopQKGS3lm_6shapes3geoNtB2_6CircleNtB2_5Shape4area"
APPLY = "_ZN6shapes5apply17h7c9435559c4f3053E", "_ZN6shapes5apply17h8b06bdc6161a3196E"
STEP = "__heat_solver_MOD_step"
FOREIGN = {GROW: 3, AREA: 4, APPLY[0]: 10, APPLY[1]: 20, STEP: 5}
EXPORTS = "csv", "folded", "speedscope", "svg", "callgrind", "dot", "html"


def library_of(calls, then=""):
    """C whose work() calls each symbol so many times, and THEN does that."""
    functions = "".join(f'long f{i}(long) __asm__("{symbol}"); long f{i}(long x) {{ return x + {i}; }}\n'
                        for i, symbol in enumerate(calls))
    loops = "".join(f"for (int i = 0; i < {count}; i++) f{i}(i);\n" for i, count in enumerate(calls.values()))
    return f"{functions}void work(void) {{ {loops}{then} }}\n"


class Names(support.TestCase):
    def setUp(self):
        super().setUp()
        reading.need_recorder()
        self.out = self.tmp / "out"

    def record(self, source, *flags, cxx=False, out=None, **settings):
        support.compile_library(self.tmp / "libcase.so", source, *flags, cxx=cxx)
        program = support.compile_program(self.tmp / "app", "void work(void); int main(void) { work(); }", "-lcase")
        support.record([program], out or self.out, env={"SOPROF_SAMPLE": 0, "SOPROF_TIMING": "off", **settings})

    def text(self, *arguments):
        return support.report(*arguments, self.out).stdout

    def calls(self, *arguments):
        """The flat profile's calls, by all that follows them in the row."""
        rows = re.findall(r"% +(\d+)  (.*)", self.text("-p", "libcase.so", *arguments))
        return {name: int(calls) for calls, name in rows}

    def groups(self, grouping):
        groups = support.report_json(f"--by={grouping}", "libcase.so", self.out)["groups"]
        return {group["name"]: (group["calls"], group["counted"]) for group in groups}

    def test_functions_that_the_linker_merged(self):
        support.need("ld.gold")
        self.record("""long area(long x) { return x * x + 3; }
                       long power(long x) { return x * x + 3; }
                       void work(void) { area(1); for (int i = 0; i < 999; i++) power(i); }""",
                    "-ffunction-sections", "-fuse-ld=gold", "-Wl,--icf=all")
        self.assertEqual(self.calls(), {"area or power": 1000, "work": 1})
        for view in "-q", "-c", "--tree", "--callers=power", *(f"--format={name}" for name in EXPORTS):
            self.assertIn("area or power", self.text(view), view)
        function = support.function(support.report_json(self.out), "power")
        self.assertEqual((function["name"], function["merged_with"]), ("area", ["power"]))

    def test_another_spelling_is_no_other_function(self):
        aliases = "__lib_solve", "solve_", "SOLVE", "solve__internal"
        self.record("long solve(long x) { return x; } void work(void) { solve(1); }" +
                    "".join(f'long {name}(long) __attribute__((alias("solve")));' for name in aliases))
        self.assertEqual(sorted(name.lower() for name in self.calls()), ["solve", "work"])

    def test_code_that_classes_share(self):
        self.record("""struct A { A(); static int size(); };
                       struct B { static int count() __attribute__((alias("_ZN1A4sizeEv"))); };
                       A::A() {}
                       int A::size() { return 7; }
                       extern "C" void work() { A a; A::size(); B::count(); }""", cxx=True)
        self.assertEqual(self.calls(), {"A::A": 1, "A::size or B::count": 2, "work": 1})
        self.assertEqual(self.calls("--focus=count"), {"A::size or B::count": 2})
        groups = self.groups("class")
        self.assertEqual((groups["A"], groups["A or B"]), ((1, "partial"), (2, "exact")))

    def test_a_long_cxx_name(self):
        types = [f"field_with_a_long_name_{i}" for i in range(60)]
        self.record("".join(f"struct {name};" for name in types) +
                    "namespace table { template <class... T> __attribute__((noipa)) int scan() { return 1; } }"
                    f'extern "C" int work() {{ return table::scan<{",".join(types)}>() + 1; }}', cxx=True)
        self.assertEqual(self.calls(), {"table::scan": 1, "work": 1})
        self.assertIn(f"int table::scan<{', '.join(types)}>()", self.calls("--full-names"))

    def test_rust_and_fortran(self):
        self.record(library_of(FOREIGN))
        self.assertEqual(self.calls(), {"shapes::geo::Circle::grow": 3, "<shapes::geo::Circle as Shape>::area": 4,
                                        "shapes::apply": 20, "shapes::apply#2": 10, "heat_solver::step": 5, "work": 1})
        self.assertEqual(len(self.calls("--full-names")), 6)
        self.assertEqual(list(self.calls("--focus=Circle::area").values()), [4])
        self.assertEqual(list(self.calls(f"--focus={STEP}").values()), [5])
        self.assertEqual(self.groups("class")["shapes::geo::Circle"], (7, "exact"))
        namespaces = self.groups("namespace")
        self.assertEqual((namespaces["shapes"], namespaces["heat_solver"]), ((37, "exact"), (5, "exact")))
        for name in EXPORTS:
            self.assertRegex(self.text(f"--format={name}"), "(?s)(?=.*heat_solver::step)(?=.*geo::Circle::grow)")

    def test_a_diff_looks_past_the_hash_of_a_rust_symbol(self):
        self.record(library_of({GROW: 3}), out=self.tmp / "old")
        self.record(library_of({GROW.replace("6c73", "ffe2"): 5}))
        rows = support.report_json("--diff", self.tmp / "old", self.out)["diff"]["functions"]
        self.assertEqual([(each["old"]["calls"], each["new"]["calls"]) for each in rows if "grow" in each["name"]],
                         [(3, 5)])

    def test_a_class_with_a_function_that_is_not_counted(self):
        source = """struct Open { static int f(); };
                    struct Shy { static int f(); __attribute__((visibility("hidden"), noipa)) static int g(); };
                    int Open::f() { return 1; } int Shy::f() { return g() + 1; } int Shy::g() { return 2; }
                    extern "C" void work() { Open::f(); Shy::f(); }"""
        for settings, shy in (({}, (1, "partial")), ({"SOPROF_SCOPE": "all"}, (2, "exact")),
                              ({"SOPROF_SCOPE": "all", "SOPROF_FUNCTIONS": "*1fEv"}, (1, "partial"))):
            self.record(source, cxx=True, **settings)
            groups = self.groups("class")
            self.assertEqual((groups["Open"], groups["Shy"]), ((1, "exact"), shy), settings)
        lines = section(self.text("--by=class", "libcase.so"), "Calls by class")
        self.assertEqual((row(lines, "Open")[-3], row(lines, "Shy")[-3]), ("1", ">=1"))

    def record_plugins(self, out, counts):
        for name, count in counts.items():
            (self.tmp / name / "lib").mkdir(parents=True, exist_ok=True)
            # Views of time leave out a library that takes none.
            source = library_of({"mix": count}, then="for (volatile int i = 0; i < 100000; i++) continue;")
            support.compile_library(self.tmp / name / "lib/plugin.so", source)
        program = support.compile_program(self.tmp / "app", """#include <dlfcn.h>
            int main(int argc, char **argv) {
                while (--argc) ((void (*)(void))dlsym(dlopen(argv[argc], RTLD_NOW), "work"))(); }""", "-ldl")
        support.record([program, *(self.tmp / name / "lib/plugin.so" for name in counts)], out,
                       env={"SOPROF_SAMPLE": 0})

    def mixes(self, *arguments):
        rows = csv.DictReader(io.StringIO(support.report("--format=csv", *arguments).stdout))
        return {each["library"]: int(each["calls"]) for each in rows if each["name"] == "mix"}

    def test_libraries_that_share_a_file_name(self):
        both = {"audio/lib/plugin.so": 3, "video/lib/plugin.so": 50}
        self.record_plugins(self.out, {"audio": 3, "video": 50})
        self.assertEqual((self.mixes(self.out), self.mixes("plugin.so", self.out)), (both, both))
        for name, calls in both.items():
            self.assertEqual(self.mixes(name, self.out), {name: calls})
            for view in [], ["--libraries"], ["-p", "plugin.so"], ["--by=class"], ["--format=folded"]:
                self.assertIn(name, self.text(*view), view)
        support.report(f"--pack={self.tmp}/pack", self.out)
        self.assertEqual(self.mixes(self.tmp / "pack"), both)

        self.record_plugins(self.tmp / "new", {"video": 70, "audio": 4})
        rows = support.report_json("--diff", self.out, self.tmp / "new")["diff"]["functions"]
        self.assertEqual({each["library"]: (each["old"]["calls"], each["new"]["calls"])
                          for each in rows if each["name"] == "mix"},
                         {"audio/lib/plugin.so": (3, 4), "video/lib/plugin.so": (50, 70)})

    def test_two_builds_of_one_file(self):
        self.record_plugins(self.out, {"audio": 3})
        self.record_plugins(self.tmp / "new", {"audio": 4})
        mixes = self.mixes(self.out, self.tmp / "new")
        self.assertEqual(sorted(mixes.values()), [3, 4])
        for name, calls in mixes.items():
            self.assertRegex(name, r"^plugin\.so@\w+$")
            self.assertEqual(self.mixes(name, self.out, self.tmp / "new"), {name: calls})


if __name__ == "__main__":
    unittest.main()
