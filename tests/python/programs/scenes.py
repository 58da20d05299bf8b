"""usage: scenes.py LIBBUSY. Spends known times in the ways that Python code can run. Tests find lines by their
comments."""

import asyncio
import ctypes
import multiprocessing
import os
import sys
import threading
import time

busy = ctypes.CDLL(sys.argv[1])


def spin(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        sum(number * number for number in range(2000))


def small():
    spin(0.2)


def large():
    spin(0.4)


def two_lines():
    busy.burn(100)  # the short burn
    busy.burn(
        0)
    busy.burn(200)  # the long burn


def called_back():
    busy.burn(40)
    return 0


def calls_c():
    busy.call_back(ctypes.CFUNCTYPE(ctypes.c_int)(called_back))


def produce():
    for _ in range(2):
        yield spin(0.02)


def consume():
    return list(produce())


async def awaited():
    await asyncio.sleep(0)
    spin(0.04)


async def awaiting():
    await awaited()


class Größe:
    def 計算(self):
        spin(0.04)


def without_gil():
    busy.burn(40)


def rival():
    spin(0.06)


def forked():
    spin(0.04)


def spawned():
    spin(0.04)


def nap():
    time.sleep(0.1)  # the nap


def first_sleeper():
    nap()


def second_sleeper():
    nap()
    nap()


def run(*tasks):
    for task in tasks:
        task.start()
    for task in tasks:
        task.join()


def writes():
    with open("written", "wb", buffering=0) as file:
        for _ in range(100):
            file.write(b"0123456789")


def main():
    small()
    large()
    two_lines()
    calls_c()
    consume()
    asyncio.run(awaiting())
    Größe().計算()
    run(threading.Thread(target=without_gil))
    run(threading.Thread(target=rival), threading.Thread(target=rival))
    run(multiprocessing.get_context("fork").Process(target=forked))
    if not os.environ.get("CANNOT_EXECUTE"):
        run(multiprocessing.get_context("spawn").Process(target=spawned))
    first_sleeper()
    second_sleeper()
    writes()
    print("done")


if __name__ == "__main__":
    main()
