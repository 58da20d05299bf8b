"""Usage: seeds.py FOLDER. Writes a few sound inputs for each fuzz target into FOLDER/TARGET/."""

from __future__ import annotations

import re
import struct
import sys
from pathlib import Path

import sample
import shown
import support

FIXTURES = support.SOURCE / "tests/fixtures"


def sections(binary: Path, first: str, last: str) -> bytes:
    """The bytes of BINARY from the start of one section to the end of another."""
    table = support.run(["readelf", "--wide", "--sections", binary]).stdout
    bounds = {name: (int(offset, 16), int(size, 16))
              for name, offset, size in re.findall(r"\] (\S+) +\S+ +\w+ (\w+) (\w+)", table)}
    return binary.read_bytes()[bounds[first][0]:sum(bounds[last])]


def code_seeds() -> dict[str, list[bytes]]:
    libraries = [FIXTURES / folder / "libtiny.so.1" for folder in ("x86_64-2.36", "aarch64-2.36")]
    return {"eh-frame": [sections(library, ".eh_frame_hdr", ".eh_frame") for library in libraries],
            "x86-decode": [sections(libraries[0], ".text", ".text")]}


def text_seeds() -> dict[str, list[bytes]]:
    library = support.run([*support.CXX, "-print-file-name=libstdc++.so"]).stdout.strip()
    symbols = re.findall(r" (_Z\w+)", support.run(["nm", "--dynamic", library]).stdout)[::25]
    symbols += ["_ZZN1a1fIiEEvT_ENKUlvE_clEv.cold", "_ZN12_GLOBAL__N_11fB5cxx11Ev@plt", "_ZN1acvPFviEEv",
                "_RNvCs1234_7mycrate3foo", "_ZN4core3ptr13drop_in_place17h0123456789abcdefE"]
    patterns = ["foo,-lib[a-c]*.so.?, /usr/lib/\n/usr/lib/libfoo-1.2.so.3", "/^a(b|c)$/\nab", "b::*\na::b::c(int)",
                "operator*\nx::operator*"]
    return {"short-name": [symbol.encode() for symbol in symbols], "pattern": [text.encode() for text in patterns],
            "perf-map": [b"1000 20 JS:*f a.js:1\n0x00007f0000001000 0x0000000000000010 int A.b(int)\r\n8 10 c"]}


def legacy_seeds(own_gmon: Path) -> dict[str, list[bytes]]:
    support.report("-o", own_gmon, FIXTURES / "pg/pie", FIXTURES / "pg/pie.gmon.out")
    files = [FIXTURES / "x86_64-2.36/libtiny.so.1.profile", *FIXTURES.glob("i386-2.36/*.profile")]
    return {"ld-profile": [file.read_bytes().rstrip(b"\0") + bytes(43) for file in files],
            "gmon": [(FIXTURES / "pg/pie.gmon.out").read_bytes(), own_gmon.read_bytes() + b"\1"]}


def unsealed(recording: bytes) -> bytes:
    """As a killed process leaves it: with no checksum, which any change would break."""
    return recording[:16] + bytes(16) + recording[32:].rstrip(b"\0") + bytes(1024)


def plain_pack(recordings: list[bytes]) -> bytes:
    """A pack of RECORDINGS before compression, with every kind of item."""
    items = [(1, bytes(8))]
    for recording in recordings:
        items += [(2, bytes(9) + b"1.soprof\0"), (3, recording)]
    items += [(4, b"unreadable\0"), (5, bytes(16) + b"libfoo.so\0/libfoo.so\0\0" + bytes(8) + b"f\0"), (0, b"")]
    return b"\x7fSOPACK\n\1\0\0\0" + b"".join(struct.pack("<II", kind, len(body)) + body for kind, body in items)


def recorded_seeds(folder: Path) -> dict[str, list[bytes]]:
    support.record([sample.build(folder), 20], folder / "small")
    runs = [folder / "small", shown.Run(shown.build(folder), "large").folder]
    small, large = ([unsealed(file.read_bytes()) for file in run.glob("*/*.soprof")] for run in runs)
    support.report("--pack", "-o", folder / "pack", runs[0])
    return {"soprof": small + large,
            "pack": [plain_pack(small), plain_pack(small * 2) + b"\0", (folder / "pack").read_bytes()]}


def main(folder: Path) -> None:
    (folder / "gmon").mkdir(parents=True, exist_ok=True)
    with support.scratch_folder() as scratch:
        seeds = {**code_seeds(), **text_seeds(), **legacy_seeds(folder / "gmon/own.gmon"),
                 **recorded_seeds(Path(scratch))}
    for target, inputs in seeds.items():
        (folder / target).mkdir(exist_ok=True)
        for number, data in enumerate(inputs):
            (folder / target / str(number)).write_bytes(data)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
