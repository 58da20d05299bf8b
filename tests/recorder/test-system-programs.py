"""With every function patched, at least 200 of the system's programs answer --version as they do without soprof."""

import unittest
from pathlib import Path

import support

# A fixed list: not every program in /usr/bin knows the option, and some would get to work instead.
PROGRAMS = """
    addr2line apt apt-cache apt-config apt-get apt-mark ar arch as b2sum base32 base64 basename basenc bash bison
    c++filt cat chcon chgrp chmod choom chown chrt cksum clang clang-format clang-tidy cmake cmp comm cp cpack cpp
    cppcheck csplit ctest curl cut date dd df diff diff3 dir dircolors dirname dmesg dpkg dpkg-deb dpkg-divert
    dpkg-query dpkg-split dpkg-statoverride dpkg-trigger du dwp elfedit env expand expr factor fallocate file fincore
    find findmnt flock fmt fold free g++ gawk gcc gcc-ar gcc-nm gcc-ranlib gcov gcov-dump gcov-tool gdal_translate
    gdalinfo gdalwarp gdb gencat getconf getent getopt gettext gfortran git gpg gpgconf gpgv gprof grep groups gzip
    hardlink head hostid hostname iconv id install ionice ipcmk ipcrm ipcs java join ld ld.bfd ld.gold less link ln
    locale localedef logger logname ls lsblk lscpu lsipc lslocks lslogins lsmem lsns m4 make mcookie md5sum mkdir
    mkfifo mknod mktemp more mountpoint msgfmt mv namei nice nl nm node nohup nproc nsenter numfmt objcopy objdump od
    ogr2ogr ogrinfo paste patch pathchk perf perl pgrep pinky pkg-config pmap pr printenv printf prlimit ps psql ptx
    pwdx python3 ranlib readelf readlink realpath redis-cli renice rev rm rmdir rsync runcon script scriptreplay sdiff
    sed seq setarch setpriv setsid setterm sha1sum sha224sum sha256sum sha384sum sha512sum shred shuf size sleep sort
    split sqlite3 stat stdbuf strace strings strip stty sum sync tac tail tar taskset tee timeout touch tr true
    truncate tsort tty uname unexpand uniq unlink unshare update-alternatives uptime users utmpdump vdir vmstat wc wget
    whereis who whoami xargs xmllint xz yes zdump zstd
""".split()


class SystemPrograms(support.TestCase):
    def test_version(self):
        installed = [path for path in (Path("/usr/bin", name) for name in PROGRAMS) if path.exists()]
        for path in installed:
            plain = support.run([path, "--version"], status=None, cwd=self.tmp)
            for libraries in ({}, {"SOPROF_LIBS": f"*,libc.so.6,libstdc++.so.6,{path.resolve()}"}):
                with self.subTest(path.name, **libraries):
                    recorded = support.record([path, "--version"], self.tmp / "out", status=None, cwd=self.tmp,
                                              env={"SOPROF_SCOPE": "all", **libraries})
                    # The line that tells of a library which was named but never loaded is expected.
                    errors = [line for line in recorded.stderr.splitlines() if "SOPROF_LIBS" not in line]
                    self.assertEqual((recorded.returncode, recorded.stdout, errors),
                                     (plain.returncode, plain.stdout, plain.stderr.splitlines()))
        print(f"{len(installed)} programs")
        self.assertGreaterEqual(len(list((self.tmp / "out").glob("*/*.soprof"))), 2 * len(installed))
        if len(installed) < 200:
            raise unittest.SkipTest(f"only {len(installed)} of the programs are installed; those passed")
