"""An emulated arm64 machine with one of Debian's kernels, and the hazard cases on it.

That has what qemu-user lacks: seccomp, ptrace, a vDSO, true page sizes, and system calls that clear SVE registers.
Cases are built here, and their folder travels to the machine and back for each run.
"""

from __future__ import annotations

import functools
import lzma
import re
import select
import shlex
import shutil
import subprocess
import tarfile
import time
import unittest
from pathlib import Path
from typing import Mapping, NamedTuple, Sequence

import emulated
import hazard
import support
import workloads

QEMU = "qemu-system-aarch64"
PACKAGES = ["busybox-static", "dash", "coreutils", "util-linux", "mount", "grep", "sed", "tar", "strace", "gdb-minimal",
            "libstdc++6", "libasan8", "libjemalloc2", "libtcmalloc-minimal4"]
# With its own page tables for the kernel, each system call makes qemu forget every address that it has translated.
# And a store is very slow in a page that once held code, unless plain stores have since filled the page.
QUICK_TO_EMULATE = "nokaslr kpti=0 mitigations=off rodata=off cryptomgr.notests page_poison=1"
# In the order of loading. Not every kernel has each as a module.
MODULES = ["virtio", "virtio_ring", "virtio_mmio", "netfs", "fscache", "9pnet", "9pnet_virtio", "9p"]
# A build script is told of an emulator only if it must run a program, do less, or skip the case here too.
EMULATED = ["abi-avx512", "big-fork", "gccgo-library", "many-threads", "moved-headers", "tsan", "under-valgrind",
            "unwind-llvm", "uring-library"]
# These run a program only to try whether the kernel has something.
NEED_MDWE = ["mdwe", "mdwe-later", "reload-locked"]
SURE_TO_WORK = ["no-writable-code", *NEED_MDWE]


class Kernel(NamedTuple):
    release: str  # of Debian
    flavour: str
    cpu: str = "neoverse-n1"
    has_mdwe: bool = False
    cores: int = 1  # on a busy host, a second one spends its time spinning for the first


DEBIAN_11 = Kernel("bullseye", "arm64", cores=2)
DEBIAN_12 = Kernel("bookworm", "arm64")
DEBIAN_13_16K = Kernel("trixie", "arm64-16k", emulated.NEWEST_CPU, has_mdwe=True)


def root() -> Path:
    folder = workloads.CACHE / "arm64-root"
    with workloads.making(folder) as new:
        if new:
            with emulated.arm64_apt() as apt:
                apt.unpack(new, "install", "--download-only", "--no-install-recommends", *PACKAGES)
            for name in "exchange", "proc", "sys", "dev", "tmp":
                (new / name).mkdir(exist_ok=True)
    return folder


def kernel_files(kernel: Kernel) -> Path:
    """A folder with `kernel` and the `modules` that reach the host's files."""
    folder = workloads.CACHE / f"linux-{kernel.release}-{kernel.flavour}"
    with workloads.making(folder) as new:
        if new:
            with emulated.arm64_apt(kernel.release) as apt:
                needs = apt.run("apt-cache", "depends", f"linux-image-{kernel.flavour}")
                apt.unpack(new / "all", "download", *re.findall(r"Depends: (linux-image-\S+)", needs))
            (new / "modules").mkdir()
            for index, name in enumerate(MODULES):
                for module in (new / "all").rglob(f"{name}.ko*"):
                    content = lzma.decompress(module.read_bytes()) if module.suffix == ".xz" else module.read_bytes()
                    (new / f"modules/{index}-{name}.ko").write_bytes(content)
            next((new / "all/boot").glob("vmlinuz*")).rename(new / "kernel")
            shutil.rmtree(new / "all")
    return folder


class Machine:
    def __init__(self, kernel: Kernel, exchange: Path) -> None:
        support.need(QEMU, "cpio")
        self.kernel, self.exchange, files = kernel, exchange, kernel_files(kernel)
        start = shutil.copytree(files / "modules", exchange / "start/modules").parent
        (start / "bin").mkdir()
        shutil.copy(next(root().rglob("bin/busybox")), start / "bin")
        shutil.copy(emulated.FILES / "init", start)
        support.run(["sh", "-c", "find . | cpio --quiet -o -H newc >../initrd"], cwd=start)
        self.process = subprocess.Popen(
            [QEMU, "-M", "virt", "-cpu", kernel.cpu, "-smp", str(kernel.cores), "-m", "1G", "-nodefaults",
             "-no-reboot", "-display", "none", "-serial", "stdio", "-kernel", files / "kernel",
             "-initrd", exchange / "initrd", "-append", f"quiet panic=-1 security=selinux {QUICK_TO_EMULATE}",
             "-fsdev", f"local,id=root,path={root()},security_model=none,readonly=on",
             "-device", "virtio-9p-device,fsdev=root,mount_tag=root",
             "-fsdev", f"local,id=exchange,path={exchange},security_model=none",
             "-device", "virtio-9p-device,fsdev=exchange,mount_tag=exchange"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)

    def wait(self, seconds: float = 300) -> None:
        assert self.process.stdout
        said, deadline = b"", time.monotonic() + seconds
        while b"soprof-ready" not in said:
            ready = select.select([self.process.stdout], [], [], max(deadline - time.monotonic(), 0))[0]
            more = self.process.stdout.read(4096) if ready else b""
            hazard.require(more, f"the machine stopped answering: {said[-1000:]!r}")
            said += more

    def execute(self, command: Sequence[object], env: Mapping[str, object], folder: Path,
                seconds: float = 240) -> hazard.Behaviour:
        assert self.process.stdin
        with tarfile.open(self.exchange / "files.tar", "w") as files:
            files.add(folder, ".")
        words = shlex.join([*(f"{name}={value}" for name, value in env.items()), *map(str, command)])
        # The shell is busybox, whose own commands start many times faster than those of the root.
        # Output goes through pipes, which a limit on the size of files does not bind.
        (self.exchange / "job").write_text(f"""
            mkdir -p {folder} && cd {folder} && tar -xf /exchange/files.tar
            {{ {{ (exec timeout -s KILL {seconds} env PATH=/usr/bin:/bin:/usr/sbin:/sbin {words} \\
                </dev/null >&3 2>&4 3>&- 4>&-)
                echo $? >/exchange/status; }} 4>&1 2>/dev/null | cat >/tmp/errors; }} 3>&1 | cat >/tmp/output
            cp /tmp/output /tmp/errors /exchange
            rm -rf libsoprof.so source && tar -cf /exchange/files.tar . && rm -r {folder}""")
        self.process.stdin.write(b"\n")
        self.wait(seconds + 60)
        support.run(["tar", "--no-same-owner", "-xf", self.exchange / "files.tar"], cwd=folder)
        status, output, errors = ((self.exchange / name).read_text(errors="replace")
                                  for name in ("status", "output", "errors"))
        return hazard.Behaviour(int(status), output, errors)

    def stop(self) -> None:
        self.process.kill()
        self.process.communicate()


class GuestCase(hazard.Case):
    def __init__(self, name: str, machine: Machine, folder: Path) -> None:
        if name in NEED_MDWE and not machine.kernel.has_mdwe:
            raise unittest.SkipTest("the kernel or emulator has no PR_SET_MDWE")
        self.machine = machine
        self.emulator = emulated.qemu(machine.kernel.cpu) if name in EMULATED else ["true"] * (name in SURE_TO_WORK)
        cc = f"{emulated.CC} -B{root()}/usr/lib/{emulated.TRIPLET}" if "preload" in name else emulated.CC
        super().__init__(name, hazard.Target(recorder=emulated.recorder(), cc=cc, cxx=emulated.CXX, root=root(),
                                             flags="-mbranch-protection=standard", time_limit=240), folder)

    def build(self) -> None:
        super().build()
        support.run([f"{emulated.TRIPLET}-strip", "--strip-debug", self.recorder])
        # The sources of other cases need not travel.
        for other in self.source.parent.iterdir():
            if other.is_dir() and other != self.source:
                shutil.rmtree(other)

    def execute(self, command: Sequence[object], env: Mapping[str, object]) -> hazard.Behaviour:
        if "SRC" not in env:
            command = ["/bin/sh" if word == "sh" else word for word in command]
            # The search for leaks is very slow under emulation.
            env = {**env, "ASAN_OPTIONS": "detect_leaks=0"}
            return self.machine.execute(command, env, self.folder, self.target.time_limit)
        built = support.run(command, env={**env, "EMULATOR": " ".join(self.emulator)}, cwd=self.folder, status=None)
        return hazard.Behaviour(built.returncode, built.stdout, built.stderr)


class TestCase(support.TestCase):
    """Boots the class's `kernel` once for all its cases."""

    kernel: Kernel
    machine: Machine

    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        emulated.recorder()
        cls.machine = Machine(cls.kernel, cls.shared)
        cls.addClassCleanup(cls.machine.stop)
        cls.machine.wait()

    def check(self, name: str) -> None:
        GuestCase(name, self.machine, self.tmp).check(hazard.MODES["default"])

    @classmethod
    def add_hazards(cls, names: Sequence[str]) -> None:
        for name in names:
            setattr(cls, f"test_{name}", functools.partialmethod(TestCase.check, name))
