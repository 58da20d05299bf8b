"""Two lines that call libraries, and one that does its own work. Which costs the most?"""

import hashlib
import zlib


def make_table() -> bytes:
    return "\n".join(f"{number},{number * number % 9973}" for number in range(400_000)).encode()


def archive(table: bytes) -> str:
    packed = zlib.compress(table, 9)
    return hashlib.pbkdf2_hmac("sha256", packed[:64], b"salt", 100_000).hex()


print(archive(make_table()))
