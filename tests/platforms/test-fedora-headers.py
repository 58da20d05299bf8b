"""The tools configure and compile where libiberty's headers lie as on Fedora and RHEL: in no folder of their own."""

import shlex
from pathlib import Path

import support
from support import run

SYSTEM = Path("/usr/include")
OF_BINUTILS_DEVEL = ["ansidecl.h", "demangle.h", "libiberty.h"]


class MockLayout(support.TestCase):
    def configure(self, headers, **options):
        """With a copy of this machine's headers in which HEADERS are all that there is of libiberty."""
        if not (SYSTEM / "libiberty").is_dir() or (support.SOURCE / "config.status").exists():
            self.skipTest("needs Debian's headers, and sources that are not configured in place")
        mock = self.tmp / "include"
        mock.mkdir()
        for path in SYSTEM.iterdir():
            if path.name not in ("libiberty", "bfd.h", *OF_BINUTILS_DEVEL):
                (mock / path.name).symlink_to(path)
        for name in headers:
            (mock / name).write_bytes((SYSTEM / "libiberty" / name).read_bytes())
        own, triplet = (run([*support.CC, f"-print-{what}"]).stdout.strip()
                        for what in ("file-name=include", "multiarch"))
        return run([support.SOURCE / "configure", f"CC={shlex.join(support.CC)}", "--enable-werror",
                    f"CPPFLAGS=-nostdinc -isystem {own} -isystem {mock} -isystem {SYSTEM / triplet}"],
                   cwd=self.tmp, **options)

    def test_the_demangler_compiles(self):
        self.assertIn("checking for libiberty/demangle.h... no", self.configure(OF_BINUTILS_DEVEL).stdout)
        run(["make", "libprof/elf/demangle.o"], cwd=self.tmp, env={"MAKEFLAGS": ""})

    def test_without_them_the_package_is_named(self):
        self.assertIn("dnf install binutils-devel\n", self.configure([], status=1).stderr)
