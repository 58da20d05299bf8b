"""usage: lines-and-damage.py WALKER. Holds the walker's lines to Python's own, then gives it damaged memory."""

import argparse
import asyncio.tasks
import ctypes
import dis
import random
import sys
import types
from ctypes import c_char_p, c_size_t, c_uint

walker = ctypes.PyDLL(sys.argv[1])
walker.line_at.argtypes = c_char_p, c_size_t, c_uint, c_size_t
walker.walk_damaged.argtypes = c_size_t, c_size_t
walker.walk_damaged.restype = c_char_p
walker.words_used.argtypes = ctypes.c_void_p, c_size_t
assert walker.prepare(sys.version_info.minor)
chance = random.Random(1)


def codes_in(code):
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from codes_in(constant)


def check_lines(source):
    for code in codes_in(compile(source, "source", "exec")):
        modern = hasattr(code, "co_lines")
        table = code.co_linetable if modern else code.co_lnotab
        starts = [(start, line) for start, end, line in code.co_lines() if end > start] if modern else \
            dis.findlinestarts(code)
        for offset, line in starts:
            seen = walker.line_at(table, len(table), code.co_firstlineno, offset)
            assert seen == (line or 0), (code, offset, seen, line)


def check_damage(depth):
    """Any word that a walk reads may hold anything."""
    if depth:
        return sum(check_damage(depth - 1) for _ in range(1))
    spare, words = c_size_t(), (c_size_t * 4096)()
    assert b"check_damage@" in walker.walk_damaged(ctypes.addressof(spare), 0)
    used = words[:walker.words_used(words, len(words))]
    assert used
    for address in used:
        for value in 0, 8, 1 << 46, -8, address, chance.choice(used), chance.getrandbits(64):
            walker.walk_damaged(address, value)
    return 0


for module in argparse, asyncio.tasks:
    with open(module.__file__, encoding="utf-8") as file:
        check_lines(file.read())
check_lines("f(" + "\n" * 70000 + "a,\n" + "b + " * 300 + "c)\nwhile x:" + "\n" * 300 + " y()")
for _ in range(3000):
    noise = chance.randbytes(chance.randrange(12))
    assert walker.line_at(noise, len(noise), chance.getrandbits(32), chance.randrange(99)) >= 0
check_damage(3)
