"""The aarch64 classifier says what objdump says of every instruction, and the recorder uses no vector register."""

import functools
import random
import re
import struct

import emulated
import support

OBJDUMP = f"{emulated.TRIPLET}-objdump"
KINDS = {
    "jump": "b", "jump-if": r"bc?\.\w+|[ct]bn?z", "call": "bl", "address": "adr", "page": "adrp",
    "jump-indirect": "br(a[ab]z?)?", "call-indirect": "blr(a[ab]z?)?", "return": "ret(a[ab])?",
    "trap": r"svc|hvc|smc|brk|hlt|dcps\d|udf|tcancel", "landing-pad": "bti", "sign": "paci[ab]sp",
    "strip": "xpaclri|xpaci", "anchored": r"movprfx|cpyf?[pme]\w*|setg?[pme]t?n?",
}
ACCESS = re.compile(r"(ld|st)(?:[ut]?r|n?p)s?([bhw]?) ([xw]\w+)(?:, ([xw]\w+))?, \[(\w+)(?:, ([^]]+))?](.*)")
SUM = re.compile(r"(add|sub|cmp|cmn)s? (?:([xw]\w+|sp), )?([xw]\w+|sp), #(\w+)(, lsl #12)?")
MOVE = re.compile(r"mov ([xw]\w+|sp), ([xw]\w+|sp)")
LINE = re.compile(r"^ *(\w+):\t(\w{8}) \t(\S+)\t?((?:[^/<\n]*[^/<\s])?)", re.MULTILINE)


@functools.lru_cache(maxsize=None)
def kind_of(mnemonic):
    return next((kind for kind, pattern in KINDS.items() if re.fullmatch(pattern, mnemonic)), None)


def number(register):
    return 32 if register is None else int(register[1:]) if register[1:].isdigit() else 31


def describe_access(direction, suffix, first, second, base, offset, after):
    size = {"b": 1, "h": 2, "w": 4}.get(suffix, 8 if first[0] == "x" else 4)
    indexed = bool(offset) and offset[0] != "#"
    return (f"{'load' if direction == 'ld' else 'store'} {size} {number(first)} {number(second)} {number(base)} "
            f"{int(offset[1:]) if offset and not indexed else 0}{' indexed' * indexed}{' moves' * bool(after)}")


def describe_sum(operation, result, source, amount, shift):
    addend = int(amount, 0) * (4096 if shift else 1) * (-1 if operation in ("sub", "cmp") else 1)
    return f"{'sum' if result else 'compare'} {number(result or 'sp')} {number(source)} {addend}"


def describe(mnemonic, operands):
    """What aarch64/classify.c should print, going by objdump's text alone."""
    text, target = f"{mnemonic} {operands}", operands.rpartition(" ")[2].removeprefix("0x")
    if mnemonic == "adr" and operands[0] == "z":
        return "plain"
    if kind := kind_of(mnemonic):
        return f"{kind} {target}" if kind in ("jump", "jump-if", "call", "address", "page") else kind
    if mnemonic in ("ldr", "ldrsw", "prfm") and "[" not in operands:
        return f"literal {target}"
    if found := ACCESS.fullmatch(text):
        return describe_access(*found.groups())
    if found := SUM.fullmatch(text):
        return describe_sum(*found.groups())
    if found := MOVE.fullmatch(text):
        result, source = found.groups()
        if "sp" in text:
            return f"sum {number(result)} {number(source)} 0"
        return f"move {number(source)}" if result[0] == "x" else "plain"
    return "plain"


def disassemble(*arguments):
    """The address, word, mnemonic and operands of each instruction that objdump knows."""
    return [line for line in LINE.findall(support.run([OBJDUMP, *arguments]).stdout) if line[2][0] != "."]


class Classifier(support.TestCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        support.need(OBJDUMP, emulated.CXX)
        decoder = support.SOURCE / "src/arch/aarch64/patch/decode.c"
        cls.classify = support.compile_program(cls.shared / "classify", emulated.FILES / "classify.c",
                                               f"-I{support.SOURCE}", decoder)

    def compare(self, instructions, at_least):
        words = "".join(f"{address} {word}\n" for address, word, _, _ in instructions)
        answers = support.run([self.classify], input=words).stdout.splitlines()
        self.assertEqual(len(answers), len(instructions))
        wrong = [f"{' '.join(line)}: {answer}, not {describe(*line[2:])}"
                 for line, answer in zip(instructions, answers) if answer != describe(*line[2:])]
        self.assertFalse(wrong[:20], f"{len(wrong)} differ")
        self.assertGreater(len(instructions), at_least)
        print(f"{self.id()}: {len(instructions)} instructions agree")

    def compare_library(self, name):
        path = support.run([emulated.CXX, f"-print-file-name={name}"]).stdout.strip()
        self.compare(disassemble("--disassemble", "--disassemble-zeroes", path), 200_000)

    def compare_words(self, words, at_least):
        (self.tmp / "words").write_bytes(struct.pack(f"<{len(words)}I", *words))
        self.compare(disassemble("-D", "-b", "binary", "-m", "aarch64", self.tmp / "words"), at_least)

    def test_libc(self):
        self.compare_library("libc.so.6")

    def test_libstdcxx(self):
        self.compare_library("libstdc++.so.6")

    def test_random_words(self):
        generator = random.Random(1)
        words = [generator.getrandbits(32) for _ in range(300_000)]
        # Only a newer objdump than the one that `describe` knows has names for these branches and signatures.
        self.compare_words([word for word in words if word >> 25 & 63 != 0x3a and word >> 24 not in (0x55, 0xf3)],
                           80_000)

    def test_hints_and_indirect_branches(self):
        hints = [0xd503201f | hint << 5 for hint in range(128) if hint != 39]
        self.compare_words(hints + [0xd61f0000 | form << 21 | key << 10 | operands for form in (0, 1, 2, 8, 9)
                                    for key in (0, 2, 3) for operands in range(1024)], 4000)


class Recorder(support.TestCase):
    def test_only_system_calls_touch_vector_registers_and_nothing_touches_x18(self):
        listing = support.run([OBJDUMP, "--disassemble", emulated.recorder()]).stdout
        users = {function.partition(">")[0].rpartition("<")[2] for function in listing.split("\n\n")
                 if any(re.search(r"\b([vzp]\d+\.|[qdshb]\d\d?,|[xw]18\b)", operands)
                        for _, _, _, operands in LINE.findall(function))}
        self.assertEqual(users, {"arch_syscall"})
