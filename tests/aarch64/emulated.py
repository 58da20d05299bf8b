"""What the aarch64 tests share: a cross-built recorder, Debian's arm64 packages, and qemu-user with its limits.

What is built stays in aarch64/ in the build folder, and the packages in the cache of workloads.py.
"""

from __future__ import annotations

import contextlib
import fcntl
import fnmatch
import functools
import os
import shutil
import unittest
from pathlib import Path
from typing import Iterator, Sequence

import hazard
import support
import workloads

TRIPLET = "aarch64-linux-gnu"
CC, CXX, QEMU = f"{TRIPLET}-gcc", f"{TRIPLET}-g++", "qemu-aarch64"
FILES = support.SOURCE / "tests/aarch64/programs"
BUILD = support.BUILD / "aarch64"
PACKAGES = ["sqlite3", "libsqlite3-0", "libreadline8", "libtinfo6", "zlib1g", "libjemalloc2", "libtcmalloc-minimal4"]
# Has PAC, BTI, SVE and SME. The architecture's own signing algorithm is slow to emulate.
NEWEST_CPU = "max,pauth-impdef=on"

# The cases that a limit of qemu rules out. Each is skipped only once aarch64/limits.c has shown its limit.
LIMITS = {
    "daemon": ("subreaper", "qemu refuses PR_SET_CHILD_SUBREAPER"),
    "process-state": ("threads", "qemu has a thread of its own in the process"),
    "rlimit-as": ("address-space", "qemu's own memory counts against RLIMIT_AS"),
    "seccomp-fork": ("seccomp", "qemu has no seccomp filters"),
    "seccomp-later": ("seccomp", "qemu has no seccomp filters"),
    "under-gdb": ("ptrace", "qemu has no ptrace"),
    "under-strace": ("ptrace", "qemu has no ptrace"),
}
EXECUTING_CASES = ["asan", "by-loader", "exec-*", "static-tls*", "vfork-spawn", "preload-*"]
# These cases depend on a function's first instructions or on its return address, which branch protection changes.
AT_THE_EDGES = ("abi-", "backtrace", "coroutine", "cxx-", "entry-", "kept-", "longjmp", "patch-", "return-address",
                "tail-", "unwind-", "wait-")


@functools.lru_cache(maxsize=None)
def recorder() -> Path:
    """Builds it as the manual says, or brings it up to date."""
    support.need(CC, CXX, QEMU)
    if (support.SOURCE / "config.status").exists():
        raise unittest.SkipTest("the sources are configured in place, so automake allows no cross-build beside them")
    BUILD.mkdir(exist_ok=True)
    with (BUILD / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        afresh = ["env", "-i", f"PATH={os.environ['PATH']}"]
        if not (BUILD / "Makefile").exists():
            support.run([*afresh, support.SOURCE / "configure", f"--host={TRIPLET}", "--disable-tools",
                         "--enable-werror"], cwd=BUILD, timeout=600)
        support.run([*afresh, "make", f"-j{os.cpu_count()}"], cwd=BUILD, timeout=600)
    return BUILD / "src/libsoprof.so"


class Apt:
    """Has package lists of its own in FOLDER, so the machine needs no second architecture."""

    def __init__(self, folder: Path, release: str) -> None:
        self.folder, self.sources = folder, []
        if release:
            mirror = workloads.debian_mirror()
            if not mirror:
                raise unittest.SkipTest(f"needs a Debian mirror, for the packages of {release}")
            (folder / "sources.list").write_text(f"deb {mirror[0]} {release} main\n")
            self.sources = [f"Dir::Etc::SourceList={folder}/sources.list", "Dir::Etc::SourceParts=/dev/null"]
        (folder / "lists/partial").mkdir(parents=True)
        (folder / "archives/partial").mkdir(parents=True)

    def run(self, program: str, *words: str) -> str:
        settings = ["APT::Architecture=arm64", "APT::Architectures=arm64", f"Dir::State::Lists={self.folder}/lists",
                    f"Dir::Cache={self.folder}", "Dir::State::Status=/dev/null", "Debug::NoLocking=1", *self.sources]
        done = support.run([program, *(f"-o{setting}" for setting in settings), *words], cwd=self.folder,
                           status=None, timeout=900)
        if done.returncode != 0 and "update" not in words:
            raise unittest.SkipTest(f"cannot fetch arm64 packages: {done.stderr.strip()[-200:]}")
        return done.stdout

    def unpack(self, root: Path, *words: str) -> None:
        """Extracts the packages that apt-get fetches for WORDS."""
        self.run("apt-get", "-qq", *words)
        root.mkdir(parents=True)
        for package in list(self.folder.rglob("*.deb")):
            support.run(["dpkg-deb", "--extract", package, root], timeout=600)
            package.unlink()


@contextlib.contextmanager
def arm64_apt(release: str = "") -> Iterator[Apt]:
    """For a RELEASE of Debian, by default this machine's."""
    support.need("apt-get", "dpkg-deb")
    with support.scratch_folder() as scratch:
        apt = Apt(Path(scratch), release)
        apt.run("apt-get", "-qq", "update")
        yield apt


def packages() -> Path:
    """A folder with the files of PACKAGES."""
    root = workloads.CACHE / "arm64"
    with workloads.making(root) as new:
        if new:
            with arm64_apt() as apt:
                apt.unpack(new, "download", *PACKAGES)
    return root


def package_libraries() -> str:
    return ":".join(str(packages() / folder / TRIPLET) for folder in ("usr/lib", "lib"))


@functools.lru_cache(maxsize=None)
def qemu(cpu: str = NEWEST_CPU) -> tuple[str, ...]:
    support.need(CC, QEMU)
    libc = Path(support.run([CC, "-print-file-name=libc.so.6"]).stdout.strip()).resolve()
    return str(shutil.which(QEMU)), "-cpu", cpu, "-L", str(libc.parent.parent)


def build(output: Path, source: Path, *flags: support.Word) -> Path:
    """Like support.compile_program."""
    support.run([CC, "-O2", "-g", "-pthread", "-o", output, source, f"-L{output.parent}", "-Wl,-rpath,$ORIGIN", *flags])
    return output


def helper(name: str, compiler: Sequence[str], *flags: str) -> Path:
    """Builds aarch64/NAME.c. Test files run side by side, so it takes its place in one step."""
    recorder()
    unfinished = BUILD / f"{name}-{os.getpid()}"
    support.run([*compiler, "-O2", "-o", unfinished, FILES / f"{name}.c", *flags])
    return unfinished.replace(BUILD / name)


@functools.lru_cache(maxsize=None)
def has_limit(name: str) -> bool:
    probe = [*qemu(), helper("limits", [CC])]
    support.run([*probe, "none"])
    within = ["prlimit", f"--as={256 << 20}"] if name == "address-space" else []
    return support.run([*within, *probe, name], status=None).returncode != 0


@functools.lru_cache(maxsize=None)
def exec_wrapper() -> tuple[str, ...]:
    """What to put before qemu, so that the program in it can execute another."""
    command = ",".join(f'"{word}"' for word in qemu())
    wrapper = str(FILES / "with-exec"), str(helper("interpreter", support.CC, "-static", f"-DQEMU={command}"))
    tried = support.run([*wrapper, helper("limits", [CC]), "none"], status=None)
    if tried.returncode != 0:
        raise unittest.SkipTest(f"qemu leaves exec to binfmt_misc, and a private one fails: {tried.stderr.strip()}")
    return wrapper


def target(case: str, flags: str = "", emulator: Sequence[str] = ()) -> hazard.Target:
    """How to run the hazard case of that name."""
    emulator = [*(emulator or qemu())]
    if case in LIMITS and has_limit(LIMITS[case][0]):
        raise unittest.SkipTest(LIMITS[case][1])
    if case == "asan" and has_limit("ptrace"):
        emulator = ["env", "ASAN_OPTIONS=detect_leaks=0", *emulator]
    if any(fnmatch.fnmatch(case, pattern) for pattern in EXECUTING_CASES):
        emulator = [*exec_wrapper(), *emulator]
    cc = CC
    if case.startswith("preload-"):
        cc += f" -B{packages()}/usr/lib/{TRIPLET}"
        emulator += ["-E", f"LD_LIBRARY_PATH={package_libraries()}"]
    return hazard.Target(recorder=recorder(), cc=cc, cxx=CXX, flags=flags, emulator=emulator)


def suite(chosen: Sequence[str], modes: Sequence[str], flags: str = "", cpu: str = NEWEST_CPU,
          options: Sequence[str] = ()) -> type[unittest.TestCase]:
    """A class with one test for each of the CHOSEN hazard cases. OPTIONS are qemu's."""
    def target_of(case: str) -> hazard.Target:
        return target(case, flags, [*qemu(cpu), *options])

    classes = {case: hazard.suite([case], modes, functools.partial(target_of, case)) for case in chosen}
    return type("Hazards", (unittest.TestCase,),
                {f"test_{case}": vars(classes[case])[f"test_{case}"] for case in chosen})
