"""Red Hat's builds of glibc, which conda-forge has as sysroots, and a compiler whose runtime works with them.

A program that is built for one names that loader and those libraries, so it needs no root folder.
"""

from __future__ import annotations

import shlex
from pathlib import Path

import hazard
import workloads

TRIPLET = "x86_64-conda-linux-gnu"


def tool(name: str) -> Path:
    return toolchain() / f"bin/{TRIPLET}-{name}"


def toolchain() -> Path:
    return workloads.conda_folder("red-hat", "gxx_impl_linux-64=12", "binutils_impl_linux-64>=2.42",
                                  "sysroot_linux-64=2.28", "libjemalloc", "gperftools")


def sysroot(version: str) -> Path:
    folder = toolchain() if version == "2.28" else workloads.conda_folder(f"glibc-{version}",
                                                                          f"sysroot_linux-64={version}")
    return folder / TRIPLET / "sysroot"


def compiler(name: str, version: str, loader: Path | None = None) -> list[str]:
    libraries = sysroot(version) / "lib64"
    return [str(tool(name)), f"--sysroot={sysroot(version)}", f"-B{toolchain()}/lib", "-pthread",
            f"-Wl,--dynamic-linker={loader or libraries / 'ld-linux-x86-64.so.2'}",
            f"-Wl,-rpath,{libraries},--disable-new-dtags,-rpath-link,{toolchain()}/lib"]


def target(version: str) -> hazard.Target:
    return hazard.Target(cc=shlex.join(compiler("gcc", version)), cxx=shlex.join(compiler("g++", version)))
