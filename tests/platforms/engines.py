"""Runs a program in a locked-down container: by a private Docker daemon, or by bubblewrap where none starts.

The program is pid 1, has an arbitrary uid, no capability and no network, and its root is read-only. It sees the
recorder as /soprof/libsoprof.so and can write only to /work, its current folder.
"""

from __future__ import annotations

import contextlib
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path
from typing import Any, Iterator, Mapping, Sequence

import support

UID = 4321
RECORDER = "/soprof/libsoprof.so"
START_SECONDS = 60


def mounts_with(work: Path, shown: Mapping[str, Path]) -> list[tuple[Path, str, bool]]:
    """Each is a source, a target and whether it can be written."""
    work.chmod(0o1777)
    return [(support.RECORDER, RECORDER, False), (work, "/work", True),
            *((source, target, False) for target, source in shown.items())]


class Docker:
    """Talks only to the daemon at SOCKET."""

    name = "Docker"

    def __init__(self, folder: Path) -> None:
        self.socket = f"unix://{folder}/socket"
        self.env = {"DOCKER_HOST": self.socket, "DOCKER_CONFIG": str(folder / "client"), "DOCKER_BUILDKIT": "0"}

    def docker(self, *words: Any, **options: Any) -> subprocess.CompletedProcess[str]:
        return support.run(["/usr/bin/docker", "-H", self.socket, *words], env=self.env, timeout=900, **options)

    def add_image(self, image: str, root: Path, *left_out: str) -> None:
        excluded = [f"--exclude=./{path}" for path in ("var/cache/apt/archives/*", "usr/share/doc/*", *left_out)]
        with subprocess.Popen(["tar", "-c", "-C", root, *excluded, "."], stdout=subprocess.PIPE) as tar:
            self.docker("import", "-", image, stdin=tar.stdout)

    def start(self, image: str, command: Sequence[Any], work: Path, shown: Mapping[str, Path]) -> None:
        volumes = [f"--volume={source}:{target}:{'rw' if writable else 'ro'}"
                   for source, target, writable in mounts_with(work, shown)]
        self.container = self.docker("run", "--detach", "--pull=never", "--network=none", f"--user={UID}:{UID}",
                                     "--cap-drop=ALL", "--security-opt=no-new-privileges", "--read-only",
                                     "--workdir=/work", f"--env=LD_AUDIT={RECORDER}", *volumes, image,
                                     *command).stdout.strip()

    def kill(self) -> None:
        self.docker("kill", self.container)

    def stop(self) -> None:
        self.docker("stop", "--time=1", self.container)

    def remove(self) -> int:
        """Waits for the program, removes its container and returns its exit status."""
        status = int(self.docker("wait", self.container).stdout)
        print(self.docker("logs", self.container).stderr)
        self.docker("rm", self.container)
        return status


class Bubblewrap:
    name = "bubblewrap"

    def __init__(self) -> None:
        self.roots: dict[str, Path] = {}

    def add_image(self, image: str, root: Path, *left_out: str) -> None:
        self.roots[image] = root

    def start(self, image: str, command: Sequence[Any], work: Path, shown: Mapping[str, Path]) -> None:
        words: list[Any] = ["--proc", "/proc", "--dev", "/dev"]
        for name in ("bin", "etc", "lib", "lib64", "usr"):
            path = self.roots[image] / name
            words += ["--symlink", path.readlink(), f"/{name}"] if path.is_symlink() else \
                ["--ro-bind-try", path, f"/{name}"]
        for source, target, writable in mounts_with(work, shown):
            words += ["--bind" if writable else "--ro-bind", source, target]
        words += ["--remount-ro", "/", "--unshare-all", "--as-pid-1", "--die-with-parent", "--cap-drop", "ALL",
                  "--uid", UID, "--gid", UID, "--chdir", "/work", "--setenv", "LD_AUDIT", RECORDER, *command]
        self.process = subprocess.Popen(["bwrap", *map(str, words)], env={"PATH": os.defpath},
                                        stdout=subprocess.DEVNULL)

    def send(self, number: int) -> None:
        pid = self.process.pid
        os.kill(int(Path(f"/proc/{pid}/task/{pid}/children").read_text()), number)

    def kill(self) -> None:
        self.send(signal.SIGKILL)

    def stop(self) -> None:
        self.send(signal.SIGTERM)
        try:
            self.process.wait(1)
        except subprocess.TimeoutExpired:
            self.kill()

    def remove(self) -> int:
        return self.process.wait(300)


def answers(docker: Docker, daemon: subprocess.Popen[bytes]) -> bool:
    deadline = time.monotonic() + START_SECONDS
    while daemon.poll() is None and time.monotonic() < deadline:
        if docker.docker("info", status=None).returncode == 0:
            return True
        time.sleep(0.2)
    return False


@contextlib.contextmanager
def private_docker(folder: Path) -> Iterator[Docker | None]:
    """Yields None if no daemon starts."""
    if not shutil.which("dockerd") or not os.path.exists("/usr/bin/docker"):
        yield None
        return
    docker = Docker(folder)
    (folder / "daemon.json").write_text("{}")
    with (folder / "daemon.log").open("wb") as log:
        daemon = subprocess.Popen(
            ["dockerd", f"--config-file={folder}/daemon.json", f"--data-root={folder}/data",
             f"--exec-root={folder}/exec", f"--pidfile={folder}/pid", "-H", docker.socket, "--bridge=none",
             "--iptables=false", "--ip-forward=false", "--ip-masq=false"], stdout=log, stderr=log)
    try:
        yield docker if answers(docker, daemon) else None
    finally:
        daemon.terminate()
        daemon.wait(START_SECONDS)
        # The daemon leaves the mount of its network namespace behind.
        support.run(["umount", folder / "exec/netns/default"], status=None)
