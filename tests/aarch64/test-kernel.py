"""The hazard cases on a real arm64 kernel, in an emulated machine.

That has what qemu-user lacks: seccomp, ptrace, a vDSO, true 16 KB pages, and system calls that clear SVE registers.
Cases are built here, and their folder travels to the machine and back for each run.
"""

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

import emulated
import hazard
import support
import workloads

MACHINE = "qemu-system-aarch64"
PACKAGES = ["busybox-static", "dash", "coreutils", "util-linux", "mount", "grep", "sed", "tar", "strace", "gdb-minimal",
            "libstdc++6", "libasan8", "libjemalloc2", "libtcmalloc-minimal4"]
MODULES = ["netfs", "9pnet", "9pnet_virtio", "9p"]
# Their build scripts would skip them, or go another way, under an emulator. Others run a program in qemu-user.
AS_IF_NATIVE = ["by-loader", "reload-often", "rlimit-as", "seccomp-fork", "seccomp-later", "under-gdb", "under-strace"]
# These only try whether the system has something that this kernel has.
SURE_TO_WORK = ["mdwe", "mdwe-later", "no-writable-code", "reload-locked"]


def fetch(folder):
    with emulated.arm64_apt() as apt:
        kernels = re.findall(r"^linux-image-\d\S*-arm64-16k(?= )", apt.run("apt-cache", "search", "16k"), re.MULTILINE)
        if not kernels:
            raise unittest.SkipTest("the package lists have no arm64 kernel with 16 KB pages")
        apt.unpack(folder / "root", "install", "--download-only", "--no-install-recommends", *PACKAGES)
        apt.unpack(folder / "all", "download", max(kernels, key=lambda name: [*map(int, re.findall(r"\d+", name))]))
    for name in "exchange", "proc", "dev", "tmp":
        (folder / "root" / name).mkdir(exist_ok=True)
    (folder / "modules").mkdir()
    for index, name in enumerate(MODULES):
        packed = next((folder / "all").rglob(f"{name}.ko.xz"))
        (folder / f"modules/{index}-{name}.ko").write_bytes(lzma.decompress(packed.read_bytes()))
    next((folder / "all/boot").glob("vmlinuz*")).rename(folder / "kernel")
    shutil.rmtree(folder / "all")


class Machine:
    def __init__(self, exchange):
        support.need(MACHINE, "cpio")
        self.files, self.exchange = workloads.CACHE / "arm64-machine", exchange
        with workloads.making(self.files) as new:
            if new:
                fetch(new)
        start = shutil.copytree(self.files / "modules", exchange / "start/modules").parent
        (start / "bin").mkdir()
        shutil.copy(next((self.files / "root").rglob("bin/busybox")), start / "bin")
        shutil.copy(emulated.FILES / "init", start)
        support.run(["sh", "-c", "find . | cpio --quiet -o -H newc >../initrd"], cwd=start)
        self.process = subprocess.Popen(
            [MACHINE, "-M", "virt", "-cpu", emulated.NEWEST_CPU, "-smp", "2", "-m", "4G", "-nodefaults", "-no-reboot",
             "-display", "none", "-serial", "stdio", "-kernel", self.files / "kernel", "-initrd", exchange / "initrd",
             "-append", "quiet panic=-1",
             "-virtfs", f"local,path={self.files}/root,mount_tag=root,security_model=none,readonly=on",
             "-virtfs", f"local,path={exchange},mount_tag=exchange,security_model=none"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)

    def wait(self, seconds=300):
        said, deadline = b"", time.monotonic() + seconds
        while b"soprof-ready" not in said:
            ready = select.select([self.process.stdout], [], [], max(deadline - time.monotonic(), 0))[0]
            more = self.process.stdout.read(4096) if ready else b""
            hazard.require(more, f"the machine stopped answering: {said[-1000:]!r}")
            said += more

    def execute(self, command, env, folder, seconds):
        with tarfile.open(self.exchange / "files.tar", "w") as files:
            files.add(folder, ".")
        words = shlex.join(["env", *(f"{name}={value}" for name, value in env.items()), *map(str, command)])
        (self.exchange / "job").write_text(f"""
            export PATH=/usr/bin:/bin:/usr/sbin:/sbin
            mkdir -p {folder} && cd {folder} && tar -xf /exchange/files.tar
            (timeout -s KILL {seconds} {words} </dev/null >/tmp/output 2>/tmp/errors) 2>/dev/null
            echo $? >/exchange/status
            cp /tmp/output /tmp/errors /exchange && tar -cf /exchange/files.tar . && rm -r {folder}""")
        self.process.stdin.write(b"\n")
        self.wait(seconds + 60)
        support.run(["tar", "--no-same-owner", "-xf", self.exchange / "files.tar"], cwd=folder)
        status, output, errors = ((self.exchange / name).read_text(errors="replace")
                                  for name in ("status", "output", "errors"))
        return hazard.Behaviour(int(status), output, errors)

    def stop(self):
        self.process.kill()
        self.process.communicate()


class GuestCase(hazard.Case):
    def __init__(self, name, machine, folder):
        self.name, self.machine = name, machine
        cc = f"{emulated.CC} -B{machine.files}/root/usr/lib/{emulated.TRIPLET}" if "preload" in name else emulated.CC
        super().__init__(name, hazard.Target(recorder=emulated.recorder(), cc=cc, cxx=emulated.CXX, root=machine.files,
                                             flags="-mbranch-protection=standard", time_limit=240), folder)

    def execute(self, command, env):
        if "SRC" not in env:
            return self.machine.execute(command, env, self.folder, self.target.time_limit)
        emulator = [] if self.name in AS_IF_NATIVE else ["true"] if self.name in SURE_TO_WORK else emulated.qemu()
        built = support.run(command, env={**env, "EMULATOR": " ".join(emulator)}, cwd=self.folder, status=None)
        return hazard.Behaviour(built.returncode, built.stdout, built.stderr)


class Hazards(support.TestCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        emulated.recorder()
        cls.machine = Machine(cls.shared)
        cls.addClassCleanup(cls.machine.stop)
        cls.machine.wait()

    def check(self, name):
        GuestCase(name, self.machine, self.tmp).check(hazard.MODES["default"])


for case in hazard.names():
    setattr(Hazards, f"test_{case}", functools.partialmethod(Hazards.check, case))
