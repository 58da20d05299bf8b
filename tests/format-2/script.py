"""The Python program in the stored recording."""

import os
import time


def save() -> None:
    file = os.open("saved", os.O_WRONLY | os.O_CREAT)
    for _ in range(3):
        os.write(file, bytes(1000))


def rest() -> None:
    time.sleep(0.2)


def count() -> None:
    while time.thread_time() < 0.2:
        sum(range(10000))


save()
rest()
count()
