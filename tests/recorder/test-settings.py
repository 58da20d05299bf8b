"""The SOPROF_* variables choose what is counted, and a bad one costs a line on stderr."""

import exit_files
import support

PROGRAM = """
#include <stdio.h>
int alpha_one(int), alpha_two(int), beta_one(int);
int main(void) { printf("%d\\n", alpha_one(1) + alpha_two(2) + alpha_two(3) + beta_one(4)); }
"""
ALPHA = {"alpha_one": 1, "alpha_two": 2}
BETA = {"beta_one": 1}


class Settings(support.TestCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        support.need("gprof")
        cls.libraries = []
        for name, functions in (("libalpha.so.1", ALPHA), ("libbeta.so.2", BETA)):
            code = "".join(f"int {function}(int x) {{ return x * 1000 + 7; }}\n" for function in functions)
            cls.libraries.append(support.compile_library(cls.shared / name, code))
        (cls.shared / "another-name").symlink_to("libbeta.so.2")
        cls.app = support.compile_program(cls.shared / "app", PROGRAM, *cls.libraries)

    def record(self, script="$0", **settings):
        """Returns the calls and the lines on stderr."""
        output = self.tmp / str(len(list(self.tmp.iterdir())))
        env = {f"SOPROF_{name}": value for name, value in settings.items()}
        done = support.record(["bash", "-c", script, self.app], output, env=env, cwd=self.shared)
        self.assertEqual(set(done.stdout.split()), {"10028"})
        calls = {name: count for library in self.libraries for name, count in exit_files.calls(library, output).items()}
        return calls, done.stderr.splitlines()

    def test_libraries(self):
        for patterns, expected in [
            ("", ALPHA | BETA), ("alpha", ALPHA), ("libbeta.so", BETA), ("alpha, beta", ALPHA | BETA),
            ("-alpha", BETA), ("lib*a,-libbeta", ALPHA), ("-absent", ALPHA | BETA), ("./libalpha.so.1", ALPHA),
            (f"{self.shared}/another-name", BETA), (f"{self.shared}/", ALPHA | BETA),
        ]:
            with self.subTest(patterns):
                self.assertEqual(self.record(LIBS=patterns), (expected, []))

    def test_functions(self):
        for patterns, expected in [("*_one", {"alpha_one": 1, "beta_one": 1}), ("-*_one", {"alpha_two": 2}),
                                   ("-alpha_two,alpha*", {"alpha_one": 1})]:
            with self.subTest(patterns):
                self.assertEqual(self.record(FUNCTIONS=patterns), (expected, []))

    def test_a_bad_value_gets_one_line_and_the_default(self):
        for name, value in [("SCOPE", "most"), ("TIMING", "on"), ("SAMPLE", "-1"), ("SAMPLE", "10001"),
                            ("SAMPLE", "4294967297"), ("SAMPLE", "1k"), ("RUN", "../out"), ("STAGE", "yes")]:
            with self.subTest(f"{name}={value}"):
                calls, lines = self.record("$0; $0; true", **{name: value})
                self.assertEqual(calls, {function: 2 * count for function, count in (ALPHA | BETA).items()})
                self.assertEqual(len(lines), 1, lines)
                self.assertIn(f"soprof: SOPROF_{name}={value} is not", lines[0])

    def test_each_bad_value_gets_its_line(self):
        self.assertEqual(len(self.record(SCOPE="x", TIMING="x", SAMPLE="x")[1]), 3)

    def test_a_pattern_that_matches_nothing_gets_the_closest_names(self):
        calls, lines = self.record("exec $0", LIBS="beta,libalhpa.so")
        self.assertEqual(calls, BETA)
        self.assertEqual(len(lines), 1, lines)
        self.assertRegex(lines[0], "'libalhpa.so' matched no library.* are libalpha.so.1")

    def test_a_match_in_any_process_is_enough(self):
        self.assertEqual(self.record("$0; true", LIBS="beta"), (BETA, []))
        self.assertEqual(len(self.record("$0; $0; true", LIBS="gamma")[1]), 1)

    def test_a_program_that_closes_stderr_at_exit_still_gets_the_note(self):
        done = support.record(["ls", self.tmp], self.tmp / "out", env={"SOPROF_LIBS": "gamma"})
        self.assertIn("'gamma' matched no library", done.stderr)

    def test_a_file_that_took_the_place_of_stderr_gets_no_note(self):
        self.record(f"$0; exec 2>{self.tmp}/data", LIBS="gamma")
        self.assertEqual((self.tmp / "data").read_text(), "")
