"""Each way to get soprof, in a fresh Debian root, must end with the main job working by bare names."""

import os
import shlex
import unittest
from pathlib import Path

import fresh
import support
import workloads
from support import run


class Packages(support.TestCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        fresh.release()
        cls.sources = fresh.unpacked_release(cls.shared)

    def root_with_sources(self, original):
        root = fresh.Root(original, self.tmp / "root")
        run(["cp", "-a", self.sources, root.path / "root/sources"])
        return root

    def assert_main_job_works(self, root):
        job = workloads.ossim(workloads.Inputs())
        folder = Path(job.command[0]).parent
        done = root.run(f"LD_LIBRARY_PATH={folder}/lib LD_AUDIT=libsoprof.so {shlex.join(job.command)} >/dev/null\n"
                        "soprof-report libossim.so", shown=[folder, Path(job.command[-2])])
        self.assertNotIn("ld.so", done.stderr)
        self.assertRegex(next(line for line in done.stdout.splitlines() if "::" in line), "resample")
        self.assertIn("libfoo", root.run("soprof --libs=libfoo true").stderr)

    def test_tarball_without_autotools(self):
        root = self.root_with_sources(fresh.builder_root())
        root.run("if command -v autoconf || command -v automake; then exit 1; fi\n"
                 f"cd sources; ./configure; make -j{os.cpu_count()}; make install; cd ..; rm -r sources")
        self.assert_main_job_works(root)

    def test_clone_with_bootstrap(self):
        if not (support.SOURCE / ".git").exists():
            raise unittest.SkipTest("needs a git checkout")
        root = fresh.Root(fresh.minimal_root(), self.tmp / "root")
        run(["git", "-c", "safe.directory=*", "clone", f"file://{support.SOURCE}", root.path / "root/clone"])
        self.assertIn("sqlite3VdbeExec", root.run("clone/bootstrap demo").stdout)
        self.assertIn("sqlite3VdbeExec", (root.path / "root/clone/build/demo.html").read_text())
        root.run("make -C clone/build install; rm -r clone")
        self.assert_main_job_works(root)

    def test_debian_package(self):
        support.need("dpkg-buildpackage", "dh", "lintian")
        run(["cp", "-a", self.sources, self.tmp])
        run(["dpkg-buildpackage", "--no-sign"], cwd=self.tmp / self.sources.name, timeout=1200,
            env={"DEB_BUILD_OPTIONS": f"nocheck parallel={os.cpu_count()}", "MAKEFLAGS": ""})
        run(["lintian", "--fail-on=error,warning", *self.tmp.glob("*.changes")], timeout=600)
        package = next(self.tmp.glob("soprof_*.deb"))
        self.assertIn(f"_{self.sources.name.removeprefix('soprof-')}_", package.name, "debian/changelog is behind")
        root = fresh.Root(fresh.minimal_root(), self.tmp / "root")
        root.run(f"apt-get -qq update; {fresh.INSTALL} {package}", shown=[package])
        self.assert_main_job_works(root)

    def test_recorder_alone_needs_only_a_compiler(self):
        root = self.root_with_sources(workloads.debian_root("bullseye"))
        root.run(f"apt-get -qq update; {fresh.INSTALL} make")
        advice = root.run("cd sources; ./configure", status=1).stderr
        self.assertRegex(advice, "apt-get install libelf-dev libdw-dev libiberty-dev")
        root.run("cd sources; ./configure --disable-tools; make; make install; cd ..\n"
                 "LD_AUDIT=libsoprof.so ls /")
        self.assertIn("libselinux.so.1", [library["name"] for library in
                                          support.report_json(root.path / "root/soprof.out")["libraries"]])

    def test_another_cpu_gets_the_tools_alone(self):
        done = run([self.sources / "configure", "soprof_cv_arch=none"], cwd=self.tmp)
        self.assertIn("building the tools alone", done.stdout)
        plan = run(["make", "--dry-run"], cwd=self.tmp, env={"MAKEFLAGS": ""}).stdout
        self.assertIn("tools/soprof-report", plan)
        self.assertNotIn("src/libsoprof", plan)
