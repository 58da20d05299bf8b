"""An installed tree: what is in it, that it can move, that the README's examples run on it, and its removal."""

import os
import re

import sample
import support
from support import run

FILES = {"bin/soprof", "bin/soprof-report", "lib/libsoprof.so", "share/man/man1/soprof.1",
         "share/man/man1/soprof-report.1", "share/bash-completion/completions/soprof",
         "share/bash-completion/completions/soprof-report"}

# A line of a code block that uses soprof, with or without a prompt.
EXAMPLE = re.compile(r"^(?:    )?(?:\$ )?((?:[A-Z_]+=\S+ +)*(?:LD_AUDIT=|soprof(?:-report)?(?: |$)).*)")


def make(target, destination):
    run(["make", "-C", support.BUILD, target, f"DESTDIR={destination}"], env={"MAKEFLAGS": ""})


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir()]


def readme_examples():
    """The commands in ```sh blocks and indented ones, and those after a prompt in any block."""
    language = None
    for line in (support.SOURCE / "README").read_text().splitlines():
        if line.startswith("```"):
            language = line[3:] if language is None else None
        elif language == "sh" or line.startswith("    " if language is None else "$ "):
            yield from EXAMPLE.findall(line)


class Installed(support.TestCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        make("install", cls.shared / "staged")
        cls.tree = (cls.shared / "staged").rename(cls.shared / "moved here")
        cls.paths = {path.name: path for path in files_in(cls.tree) if "completions" not in path.parts}

    def test_every_file_is_there(self):
        self.assertCountEqual([path.name for path in files_in(self.tree)], map(os.path.basename, FILES))

    def test_uninstall_leaves_no_file(self):
        make("install", self.tmp)
        self.assertTrue(files_in(self.tmp))
        make("uninstall", self.tmp)
        self.assertEqual(files_in(self.tmp), [])

    def test_a_moved_tree_uses_its_own_recorder_even_through_a_link(self):
        (self.tmp / "link").symlink_to(self.paths["soprof"])
        done = run(["./link", "sh", "-c", 'echo "$LD_AUDIT"; "$0" 100', sample.build(self.tmp)], cwd=self.tmp)
        self.assertEqual(done.stdout, f"{self.paths['libsoprof.so']}\ndone\n")
        self.assertIn("libfoo.so", done.stderr)

    def test_the_recorder_needs_no_library(self):
        self.assertNotIn("NEEDED", run(["readelf", "--dynamic", self.paths["libsoprof.so"]]).stdout)

    def test_the_tools_need_no_library_of_binutils(self):
        """Their sonames change with each release."""
        for tool in "soprof", "soprof-report":
            needed = re.findall(r"NEEDED.*\[(.*)\]", run(["readelf", "--dynamic", self.paths[tool]]).stdout)
            self.assertIn("libc.so.6", needed)
            self.assertNotRegex(" ".join(needed), "bfd|opcodes|iberty|sframe")

    def test_readme_examples(self):
        """They may use examples/, sqlite3, and an ./app that calls libfoo.so."""
        support.need("sqlite3")
        sample.build(self.tmp)
        (self.tmp / "examples").symlink_to(support.SOURCE / "examples")
        env = {"PATH": f"{self.paths['soprof'].parent}:{os.defpath}",
               "LD_LIBRARY_PATH": self.paths["libsoprof.so"].parent}
        examples = list(readme_examples())
        self.assertGreaterEqual(len(examples), 2)
        for example in examples:
            with self.subTest(example):
                self.assertNotIn("ld.so", run(["sh", "-c", example], cwd=self.tmp, env=env).stderr)

    def test_completion(self):
        support.need("bash")
        script = 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _${1//-/_} "$1"; echo "${COMPREPLY[*]}"'
        for words, expected in [(["soprof", "--sc"], "--scope="), (["soprof", "--scope", "=", "e"], "exported"),
                                (["soprof", "-q", "--timing", "="], "auto every off"),
                                (["soprof", "--scope", "=", "all", "--qu"], "--quiet"),
                                (["soprof", "-l", "foo", "soprof-r"], "soprof-report"),
                                (["soprof", "true", "--sc"], ""), (["soprof-report", "--form"], "--format="),
                                (["soprof-report", "--format", "=", "js"], "json"),
                                (["soprof-report", "--sort", "wall"], "wall-self wall-total")]:
            with self.subTest(words):
                completion = next(self.tree.rglob(f"completions/{words[0]}"))
                done = run(["bash", "-c", script, completion, *words],
                           env={"PATH": f"{self.paths['soprof'].parent}:{os.defpath}"})
                self.assertEqual(" ".join(dict.fromkeys(done.stdout.split())), expected)
