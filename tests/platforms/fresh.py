"""Fresh roots of this machine's Debian release, and a release tarball to take into them."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import unittest
from pathlib import Path
from typing import Any, Iterable

import support
import workloads

# What building a release needs by docs/installing.md, which is no autotools; cmocka is for bootstrap.
BUILD_PACKAGES = ("gcc libc6-dev make libelf-dev libdw-dev libiberty-dev zlib1g-dev liblzma-dev "
                  "libzstd-dev libcmocka-dev")
INSTALL = "DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends"


def release() -> str:
    description = Path("/etc/os-release").read_text()
    name = re.search(r"^VERSION_CODENAME=(\w+)", description, re.MULTILINE)
    if os.geteuid() != 0 or not name or "\nID=debian\n" not in description:
        raise unittest.SkipTest("needs root on a Debian release, to make a fresh root")
    support.need("debootstrap", "bwrap")
    return name.group(1)


def minimal_root() -> Path:
    root = workloads.CACHE / "roots" / f"minimal-{release()}"
    with workloads.making(root) as new:
        if new:
            support.run(["debootstrap", "--variant=minbase", release(), new, *workloads.debian_mirror()],
                        timeout=1800)
            support.run(["chroot", new, "apt-get", "clean"])
    return root


def builder_root() -> Path:
    """A minimal root plus BUILD_PACKAGES."""
    minimal = minimal_root()
    root = workloads.CACHE / "roots" / f"builder-{release()}"
    with workloads.making(root) as new:
        if new:
            Root(minimal, new).run(f"apt-get -qq update && {INSTALL} {BUILD_PACKAGES} && apt-get clean")
    return root


class Root:
    """A copy of a root, for a test to install things in."""

    def __init__(self, original: Path, path: Path) -> None:
        self.path = path
        support.run(["cp", "-a", f"{original}/.", path])
        shutil.copy("/etc/resolv.conf", path / "etc/resolv.conf")

    def run(self, script: str, shown: Iterable[Path] = (), **options: Any) -> subprocess.CompletedProcess[str]:
        """Runs SCRIPT in /root, with the paths of SHOWN visible and read-only."""
        mounts = [word for path in shown for word in ("--ro-bind", path, path)]
        return support.run(["bwrap", "--bind", self.path, "/", "--proc", "/proc", "--dev", "/dev", *mounts,
                            "--unshare-pid", "--die-with-parent", "--chdir", "/root", "env", "-i", "HOME=/root",
                            "PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "sh", "-ec", script],
                           timeout=1200, **options)


def tarball(folder: Path) -> Path:
    """Runs `make dist` in FOLDER, so that tests that run at the same time do not share its files."""
    support.run([support.SOURCE / "configure"], cwd=folder)
    support.run(["make", "dist"], cwd=folder, env={"MAKEFLAGS": ""})
    return next(folder.glob("soprof-*.tar.gz"))


def unpacked_release(folder: Path) -> Path:
    archive = tarball(folder)
    support.run(["tar", "-xf", archive], cwd=folder)
    return folder / archive.name.removesuffix(".tar.gz")
