"""Record in a Debian 11 container and report on the host, after the container is gone.

The cases run under bubblewrap too, which stands in where no Docker daemon starts.
"""

import contextlib
import json
import re
import shutil
import time
import unittest
from pathlib import Path

import engines
import fresh
import sample
import support
import workloads
from support import run

KILLED = 137
RECIPES = support.SOURCE / "examples/containers"
resources = contextlib.ExitStack()


def setUpModule():
    global docker, debian11
    unittest.addModuleCleanup(resources.close)
    debian11 = workloads.debian_root("bullseye")
    docker = resources.enter_context(engines.private_docker(Path(resources.enter_context(support.scratch_folder()))))
    if docker:
        docker.add_image("debian11", debian11, "usr/lib/gcc", "usr/include", "var/lib/apt")


def busiest(profile):
    return max(profile["functions"], key=lambda row: row["cpu_self_ns"])


class Locked:
    """Cases for either engine."""

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.engine = cls.choose_engine()
        run([support.SOURCE / "tests/in-root", debian11, *sample.write(cls.shared / "app")], cwd=cls.shared / "app")

    def setUp(self):
        super().setUp()
        self.output = self.tmp / "soprof.out"

    def start_ossim(self, meters):
        job = workloads.ossim(workloads.Inputs())
        arguments = [{"12": meters, job.command[-2]: "/input/dem.tif"}.get(word, word) for word in job.command[1:]]
        self.engine.start("debian11", ["/usr/bin/ossim-orthoigen", *arguments], self.tmp,
                          {"/input/dem.tif": Path(job.command[-2])})
        return job

    def start_app(self, *arguments, folder="/opt/app"):
        self.engine.start("debian11", [f"{folder}/app", *arguments], self.tmp, {folder: self.shared / "app"})

    def wait_for_calls(self, library, name, calls):
        deadline = time.monotonic() + 120
        while time.monotonic() < deadline:
            done = support.report("--format=json", library, self.output, status=None)
            rows = json.loads(done.stdout)["functions"] if done.returncode == 0 else []
            if any(name in row["name"] and (row["calls"] or 0) >= calls for row in rows):
                return
            time.sleep(0.1)
        self.fail(f"{name} was not called: {done.stderr}")

    def leading_resample(self):
        row = busiest(support.report_json("libossim.so", self.output))
        self.assertIn("ossimFilterResampler::resample", row["name"])
        self.assertEqual(row["counted"], "exact")
        text = support.report("libossim.so", cwd=self.tmp).stdout
        first = next(line for line in text.splitlines() if "::" in line and not line.startswith("Look at"))
        self.assertIn("resample", first)
        self.assertIn(str(row["calls"]), first.replace(",", "").split())
        return row

    def test_ossim_has_the_count_that_gdb_sees(self):
        support.need("gdb")
        job = self.start_ossim("12")
        self.assertEqual(self.engine.remove(), 0)
        row = self.leading_resample()
        script = ["set breakpoint pending on", f"break {row['symbol']}", "ignore 1 1000000", "run", "info breakpoints"]
        hits = run(["gdb", "-nx", "-batch", *(f"-ex={line}" for line in script), "--args", *job.command],
                   cwd=self.tmp, env=job.env).stdout
        self.assertEqual(row["calls"], int(re.search(r"already hit (\d+) times", hits).group(1)))

    def test_ossim_killed_in_mid_run(self):
        self.start_ossim("2")
        self.wait_for_calls("libossim.so", "ossimFilterResampler::resample", 200)
        self.engine.kill()
        self.assertEqual(self.engine.remove(), KILLED)
        self.assertGreaterEqual(self.leading_resample()["calls"], 200)

    def test_stopped_as_pid_1(self):
        self.start_app(30, "wait")
        self.wait_for_calls("libfoo.so", "foo_work", 30)
        self.engine.stop()
        self.assertEqual(self.engine.remove(), KILLED, "pid 1 ignores SIGTERM, with or without soprof")
        self.assertEqual(sample.calls(self.output), 30)

    def test_two_containers_with_the_same_pid_are_two_runs(self):
        for calls in (3, 4):
            self.start_app(calls)
            self.assertEqual(self.engine.remove(), 0)
        self.assertEqual(sorted(sample.calls(folder) for folder in self.output.iterdir() if folder.is_dir()), [3, 4])

    def test_another_build_on_the_host_gives_no_name_and_sysroot_does(self):
        folder = self.shared / "same-path"
        folder.mkdir()
        support.compile_library(folder / "libfoo.so", sample.LIBRARY.replace("foo_", "host_"))
        self.start_app(300, folder=str(folder))
        self.assertEqual(self.engine.remove(), 0)
        self.assertEqual(sample.calls(self.output), 300)
        self.assertNotIn("host_", support.report("--format=json", "libfoo.so", self.output).stdout)

        shutil.copytree(self.shared / "app", self.tmp / "image" / folder.relative_to("/"))
        named = support.report_json("--sysroot", self.tmp / "image", "libfoo.so", self.output)
        self.assertEqual(busiest(named)["symbol"], "foo_hidden")
        self.assertIn("foo.c", support.report("--lines", "--sysroot", self.tmp / "image", self.output).stdout)


class UnderBubblewrap(Locked, support.TestCase):
    @staticmethod
    def choose_engine():
        support.need("bwrap")
        engine = engines.Bubblewrap()
        engine.add_image("debian11", debian11)
        return engine


class UnderDocker(Locked, support.TestCase):
    @staticmethod
    def choose_engine():
        if not docker:
            raise unittest.SkipTest("no Docker daemon starts here, so these cases ran under bubblewrap alone")
        return docker

    def test_compose_recipe(self):
        support.need("docker-compose")
        (self.tmp / "compose.yaml").write_text(json.dumps({"services": {"app": {
            "image": "debian11", "network_mode": "none", "command": ["/opt/app/app", "12"],
            "volumes": [f"{self.shared}/app:/opt/app:ro"]}}}))
        compose = ["docker-compose", "-H", docker.socket, "-f", "compose.yaml", "-f", RECIPES / "compose.yaml"]
        for action in ("up", "down"):
            run([*compose, action], cwd=self.tmp, env={**docker.env, "RECORDER": support.RECORDER})
        self.assertEqual(sample.calls(self.output), 12)

    def test_image_of_the_dockerfile(self):
        """It copies the recorder out as the Kubernetes recipe does, and reports inside a container."""
        docker.add_image("builder", fresh.builder_root())
        (self.tmp / "release").mkdir()
        docker.docker("build", "--network=none", "--build-arg=BASE=builder", "--tag=soprof",
                      "--file=examples/containers/Dockerfile", ".", cwd=fresh.unpacked_release(self.tmp / "release"))
        inside = ["run", "--rm", "--pull=never", "--network=none", f"--volume={self.tmp}:/soprof", "--workdir=/soprof"]
        docker.docker(*inside, "soprof", "cp", "/usr/local/lib/libsoprof.so", "/soprof/")
        docker.docker(*inside, f"--env=LD_AUDIT={engines.RECORDER}", f"--volume={self.shared}/app:/opt/app",
                      "debian11", "/opt/app/app", "47")
        report = docker.docker(*inside, "soprof", "soprof-report", "--format=json", "libfoo.so").stdout
        self.assertEqual(support.function(json.loads(report), "foo_work")["calls"], 47)
