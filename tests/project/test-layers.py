"""Each layer of the source uses only the layers below it, and no folder grows beyond what a reader can take in."""

import collections
import re
from pathlib import PurePath

import support
from support import BUILD, SOURCE

# Lowest first. The folders of one row may not use each other. FOLDER/* takes its subfolders as one layer.
RECORDER = """
    libprof/shared
    src/base
    src/setup
    src/store
    src/objects
    src/patch
    src/unwind  src/python
    src/glibc
    src/measure/counts  src/measure/history
    src/measure/stacks  src/measure/times
    src/measure/samples  src/measure/waits
    src/measure
    src
"""
TOOLS = """
    libprof/shared
    libprof/util
    libprof/model
    libprof/elf
    libprof/derive
    libprof/read/*
    libprof/query
    tools/print
    tools/views
    tools/views/text  tools/views/json  tools/views/export
    tools/views/html
    tools/report  tools/launcher
"""
STACKS = [{layer: height for height, row in enumerate(table.splitlines()) for layer in row.split()}
          for table in (RECORDER, TOOLS)]
MOST_SOURCES = 22
CPUS = [folder for folder in (SOURCE / "src/arch").iterdir() if folder.is_dir()]


def files(top, suffixes):
    return sorted(path.relative_to(SOURCE) for path in (SOURCE / top).rglob("*")
                  if path.suffix in suffixes and "node_modules" not in path.parts)


def product_files(*suffixes):
    return [path for top in ("src", "libprof", "tools") for path in files(top, suffixes)]


def layer_of(path):
    """src/arch/CPU/LAYER/* and src/arch/LAYER.h belong to src/LAYER, and the rest of src/arch/ to src/base."""
    known = {layer for stack in STACKS for layer in stack}
    if path.is_relative_to("src/arch"):
        word = path.stem if len(path.parts) == 3 else path.parent.name
        return next((name for name in (f"src/{word}", f"src/{word}/*") if name in known), "src/base")
    for name in (str(path.parent), *(f"{parent}/*" for parent in path.parents)):
        if name in known:
            return name
    raise AssertionError(f"{path.parent} is no layer; give it a row in {__file__}")


def may_use(user, used):
    upper, lower = layer_of(user), layer_of(used)
    # The assembly of all that measures lies between the program and its parts, and they call each other.
    if used.is_relative_to("src/arch") and lower == "src/measure" and upper.startswith("src/measure/"):
        return True
    return upper == lower or any(stack[lower] < stack[upper] for stack in STACKS if {upper, lower} <= stack.keys())


def wrong_includes(path, text):
    for name in re.findall(r'^\s*#\s*include\s*["<](.*?)[">]', text, re.MULTILINE):
        for folder in (SOURCE / path.parent, SOURCE, *CPUS):
            header = (folder / name).resolve()
            if header.is_file() and not may_use(path, header.relative_to(SOURCE)):
                yield f"{path} includes {name}"


def wrong_symbols(objects):
    """OBJECTS maps each source of one program to its object file."""
    definers, users = collections.defaultdict(list), []
    for source, built in objects.items():
        for line in support.run(["nm", "--portability", "--extern-only", built]).stdout.splitlines():
            symbol, kind = line.split()[:2]
            if kind in "Uwv":
                users.append((source, symbol))
            else:
                definers[symbol].append(source)
    return [f"{user} uses {symbol} of {definers[symbol][0]}" for user, symbol in users
            if symbol in definers and not any(may_use(user, definer) for definer in definers[symbol])]


def built_objects(prefix):
    """automake puts PREFIX before the objects of a program that has flags of its own."""
    paths = {source: BUILD / source.with_name(f"{prefix}{source.stem}.o") for source in product_files(".c", ".S")}
    return {source: built for source, built in paths.items() if built.exists()}


class Layers(support.TestCase):
    def assert_none(self, faults):
        self.assertFalse(faults, "\n" + "\n".join(faults))

    def test_includes_point_down(self):
        self.assert_none([fault for path in product_files(".c", ".h", ".S")
                          for fault in wrong_includes(path, (SOURCE / path).read_text())])

    def test_symbols_of_the_recorder_point_down(self):
        support.need("nm", str(support.RECORDER))
        objects = built_objects("libsoprof_so-")
        self.assertIn(PurePath("src/audit.c"), objects)
        self.assert_none(wrong_symbols(objects))

    def test_symbols_of_the_tools_point_down(self):
        support.need("nm")
        objects = {**built_objects(""), **built_objects("soprof-")}
        objects = {source: built for source, built in objects.items() if source.parts[0] != "src"}
        self.assertLessEqual({PurePath("tools/report/main.c"), PurePath("tools/launcher/main.c")}, objects.keys())
        self.assert_none(wrong_symbols(objects))

    def test_no_folder_is_crowded(self):
        sources = product_files(".c", ".S") + files("tests", (".c", ".cc", ".S", ".py"))
        sizes = collections.Counter(path.parent for path in sources)
        self.assert_none([f"{folder} has {size} sources" for folder, size in sizes.items() if size > MOST_SOURCES])


class TheCheckItself(support.TestCase):
    def test_a_wrong_include_is_found(self):
        for path, header, wrong in [("src/patch/new.c", "src/base/sys.h", False),
                                    ("src/base/new.c", "src/setup/settings.h", True),
                                    ("src/base/new.c", "../setup/settings.h", True),
                                    ("src/arch/x86_64/patch/new.c", "src/setup/settings.h", False),
                                    ("src/arch/x86_64/new.c", "src/setup/settings.h", True),
                                    ("src/measure/counts/new.c", "src/measure/times/pace.h", True),
                                    ("src/measure/waits/new.c", "src/measure/samples/sampler.h", True),
                                    ("src/new.c", "libprof/util/error.h", True),
                                    ("tools/report/new.c", "src/base/sys.h", True),
                                    ("libprof/query/new.c", "tools/print/units.h", True),
                                    ("tools/views/export/new.c", "tools/views/text/text.h", True)]:
            with self.subTest(path=path, header=header):
                self.assertEqual(any(wrong_includes(PurePath(path), f'#include "{header}"\n')), wrong)

    def test_a_call_upwards_is_found_without_any_include(self):
        support.need("nm")
        codes = {"src/base/low.c": "void high(void); void low(void) { high(); }",
                 "src/patch/high.c": "void low(void); void high(void) { low(); }"}
        objects = {PurePath(path): support.compile_program(self.tmp / PurePath(path).stem, code, "-c")
                   for path, code in codes.items()}
        self.assertEqual(wrong_symbols(objects), ["src/base/low.c uses high of src/patch/high.c"])
