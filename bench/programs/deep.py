"""usage: deep.py compute|ping-pong. Works for about a second, under 50 functions of different names."""

import os
import sys


def compute() -> None:
    total = 0
    for number in range(15_000_000):
        total += number & 7


def ping_pong() -> None:
    there, back = os.pipe(), os.pipe()
    child = os.fork()
    inward, outward = (back[0], there[1]) if child else (there[0], back[1])
    for _ in range(150_000):
        os.write(outward, b"x") if child else os.read(inward, 1)
        os.read(inward, 1) if child else os.write(outward, b"x")
    os.wait() if child else os._exit(0)


functions = {"level_0": compute if sys.argv[1] == "compute" else ping_pong}
for level in range(1, 49):
    exec(f"def level_{level}():\n    return level_{level - 1}()", functions)
functions["level_48"]()
