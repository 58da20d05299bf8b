"""usage: stress.py WALKER SECONDS. Has its frames walked amid exec, generators and collection; prints a summary.

Every function may be called only by those that CALLERS lists, and generated code carries its number in its name,
its file and its first line. So a frame that is stale, half built or read from freed code shows as a wrong one.
"""

import collections
import ctypes
import dis
import gc
import json
import sys
import time

walker = ctypes.PyDLL(sys.argv[1])
walker.stop.restype = ctypes.c_char_p
epoch = ctypes.c_long.in_dll(walker, "epoch")

CALLERS = {
    "<module>": {None}, "main": {"<module>"}, "round_": {"main"}, "generate": {"round_"},
    "made module": {"generate"}, "made": {"made module", "made"}, "leaf": {"made", "key", "inner", "deep", "__init__"},
    "key": {"round_"}, "outer": {"round_", "throw_into"}, "inner": {"outer"}, "throw_into": {"round_"},
    "deep": {"round_", "deep"}, "__init__": {"round_"}, "task": {"round_", "task"}, "__await__": {"task"},
}


def leaf(n):
    return n + 1


def key(n):
    return leaf(-n)


def inner():
    for i in range(4):
        try:
            yield leaf(i)
        except KeyError:
            leaf(i)


def outer():
    yield from inner()


def throw_into(generator):
    next(generator)
    generator.throw(KeyError())
    for _ in generator:
        pass


def deep(n):
    return deep(n - 1) if n else leaf(n)


class Cycle:
    def __init__(self):
        self.me = self, leaf(0)

    def __del__(self):
        pass

    def __await__(self):
        yield


async def task(thing, n):
    await (task(thing, n - 1) if n else thing)


def generate(number):
    epoch.value = number
    padding = "\n" * (number % 7)
    source = f"{padding}def made_{number}(n):\n    return made_{number}(n - 1) if n else leaf(n)\n"
    names = {"leaf": leaf}
    exec(compile(source + f"for i in range(40): made_{number}(3)", f"<made {number}>", "exec"), names)
    names.clear()


def round_(number):
    generate(number)
    for _ in range(10):
        sorted((1, 2, 3), key=key)
        sum(outer())
        throw_into(outer())
        coroutine = task(Cycle(), 2)
        for _ in coroutine.__await__():
            pass
    # Deep enough that the interpreter maps more stack for its frames, and unmaps it.
    deep(300 if number % 50 == 0 else 5)
    gc.collect(0)


def main():
    end, number = time.process_time() + float(sys.argv[2]), 0
    walker.start()
    while time.process_time() < end:
        number += 1
        round_(number)
    return walker.stop()


def kind_of(frame, number):
    """None if the frame cannot be right."""
    name, file, first, line = frame.split("@")
    if file == __file__:
        name = name.split(".")[-1]
        code = CODES.get(name)
        lines = code and {0, code.co_firstlineno, *(start for _, start in dis.findlinestarts(code))}
        return name if code and int(first) == code.co_firstlineno and int(line) in lines else None
    if file != f"<made {number}>":
        return None
    start = 1 + number % 7
    if name == f"made_{number}":
        return "made" if int(first) == start and int(line) in (0, start, start + 1) else None
    return "made module" if name == "<module>" and int(line) <= start + 2 else None


def verdict(line):
    number, _, rest = line.partition(" ")
    kinds = [kind_of(frame, int(number)) for frame in rest.split(";")[:-1]]
    if "__del__" in kinds:
        kinds.remove("__del__")
    if None in kinds:
        return "wrong"
    for callee, caller in zip(kinds, kinds[1:]):
        if caller not in CALLERS[callee]:
            return "wrong"
    return "whole" if kinds[-1:] == ["<module>"] else "part"


assert walker.prepare(sys.version_info.minor)
stacks = main().decode().splitlines()
CODES = {name: value.__code__ for name, value in {**globals(), **vars(Cycle)}.items() if hasattr(value, "__code__")}
CODES["<module>"] = sys._getframe().f_code
verdicts = collections.defaultdict(list)
for stack in set(stacks):
    verdicts[verdict(stack)].append(stack)
counts = collections.Counter(stacks)
print(json.dumps({"walks": len(stacks), "wrong": [stack[:600] for stack in verdicts["wrong"]],
                  "whole": sum(counts[stack] for stack in verdicts["whole"])}))
