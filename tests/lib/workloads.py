"""Real programs with generated input, and the Debian roots that one of them and the glibc tests need.

What is slow to make stays in $WORKLOADS, by default ~/.cache/soprof-workloads.
"""

from __future__ import annotations

import contextlib
import fcntl
import hashlib
import math
import os
import re
import shutil
import unittest
from dataclasses import dataclass, field
from pathlib import Path
from typing import Callable, Iterator

import support

CACHE = Path(os.environ.get("WORKLOADS", Path.home() / ".cache/soprof-workloads"))
FOR_HAZARDS = "g++,libc6-dev,gdb-minimal,strace,libjemalloc2"
ROOT_PACKAGES = {"bullseye": f"{FOR_HAZARDS},libtcmalloc-minimal4,ossim-core",
                 "trixie": f"{FOR_HAZARDS},libtcmalloc-minimal4t64"}
RUNTIME = re.compile(r"/lib(c|m|dl|rt|pthread|resolv|gcc_s|stdc\+\+)\.so")


@dataclass
class Workload:
    """Runs for about a second at full size. Its result goes to standard output or to ./out.tif."""

    library: str
    command: list[str]
    env: dict[str, str] = field(default_factory=dict)


@contextlib.contextmanager
def making(path: Path) -> Iterator[Path | None]:
    """Yields a name to make PATH under, or None if it exists. A run that is cut short leaves no half of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = os.open(path.parent, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if path.exists():
            yield None
            return
        unfinished = path.with_name("unfinished-" + path.name)
        shutil.rmtree(unfinished, ignore_errors=True)
        yield unfinished
        unfinished.rename(path)
    finally:
        os.close(lock)


def debian_mirror() -> list[str]:
    """The mirror that this machine uses, if it runs Debian; else debootstrap has its default."""
    listing = support.run(["apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian"], status=None)
    return listing.stdout.split()[:1]


def debian_root(release: str) -> Path:
    """A root with a compiler, for tests/in-root. That of bullseye holds OSSIM too."""
    if os.geteuid() != 0 or support.run(["unshare", "--mount", "true"], status=None).returncode != 0:
        raise unittest.SkipTest(f"needs root and mount namespaces, to enter Debian {release}")
    root = CACHE / "roots" / release
    with making(root) as new:
        if new:
            support.need("debootstrap")
            support.run(["debootstrap", "--variant=minbase", f"--include={ROOT_PACKAGES[release]}", release, new,
                         *debian_mirror()], timeout=1800)
    return root


def ossim_folder() -> Path:
    """Debian 12 has no OSSIM, so this is Debian 11's, with all that it needs but the C and C++ runtime."""
    folder = CACHE / "ossim"
    if folder.exists():
        return folder
    root = debian_root("bullseye")
    with making(folder) as new:
        if new:
            (new / "lib").mkdir(parents=True)
            shutil.copy(root / "usr/bin/ossim-orthoigen", new)
            needed = support.run(["chroot", root, "ldd", "/usr/bin/ossim-orthoigen"]).stdout
            for path in re.findall(r"=> (/\S+)", needed):
                if not RUNTIME.search(path):
                    with (new / "lib" / Path(path).name).open("wb") as copy:
                        support.run(["chroot", root, "cat", path], stdout=copy)
    return folder


def write_terrain(path: Path, scale: float) -> None:
    support.need("gdal_translate")
    size = 256
    lines = [f"ncols {size}\nnrows {size}\nxllcorner 10\nyllcorner 45\ncellsize {0.5 * math.sqrt(scale) / size:g}"]
    for y in range(size):
        heights = (1200 + 600 * math.sin(x / 17) * math.cos(y / 23) + 200 * math.sin((x + 2 * y) / 5)
                   + (x * 7919 + y * 104729) % 37 for x in range(size))
        lines.append(" ".join(str(int(height)) for height in heights))
    grid = path.with_suffix(".asc")
    grid.write_text("\n".join(lines) + "\n")
    pixels = int(2048 * math.sqrt(scale))
    support.run(["gdal_translate", "-q", "-a_srs", "EPSG:4326", "-ot", "Int16", "-outsize", pixels, pixels,
                 "-r", "cubic", "-co", "TILED=YES", grid, path])
    grid.unlink()


def write_shop(path: Path, scale: float) -> None:
    items = (f'<item id="i{i}" cat="c{i % 97}"><name>Item {i} &amp; co</name>'
             f"<price>{i * 7919 % 1000}.{i % 100:02}</price><note>lorem ipsum dolor {i * 31}</note></item>\n"
             for i in range(int(200000 * scale)))
    path.write_text(f'<?xml version="1.0"?>\n<shop>\n{"".join(items)}</shop>\n')


def write_queries(path: Path, scale: float) -> None:
    path.write_text(f"""\
CREATE TABLE t(id INTEGER PRIMARY KEY,k INT,s TEXT);
WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i+1 FROM c WHERE i<{int(400000 * scale)})
  INSERT INTO t SELECT i,i*7919%10007,printf('name%08d',i*104729%400009) FROM c;
CREATE INDEX ts ON t(s);
SELECT count(*),sum(n) FROM (SELECT k,count(*) n,max(s) FROM t GROUP BY k);
SELECT count(*) FROM t a JOIN t b ON a.s=b.s WHERE a.s LIKE '%7%';
""")


def write_words(path: Path, scale: float) -> None:
    path.write_text(f"""\
require "json"
words = (1..{int(250000 * scale)}).map {{ |i| (i * 7919 % 100_003).to_s(36) }}
groups = words.group_by {{ |word| word.chars.sort.join }}
rows = groups.map {{ |key, list| {{ "key" => key, "n" => list.size, "text" => list.join(" ").gsub(/[aeiou]/, "_") }} }}
puts JSON.parse(JSON.generate(rows)).sort_by {{ |row| [-row["n"], row["key"]] }}.first(3).inspect
""")


def write_tables(path: Path, scale: float) -> None:
    path.write_text("""\
#include <algorithm>
#include <map>
#include <sstream>
#include <string>
#include <vector>

template <class Key> std::string tabulate(std::vector<Key> keys)
{
    std::map<Key, int> counts;
    std::ostringstream out;
    std::stable_sort(keys.begin(), keys.end());
    for (const Key &key : keys)
        out << key << ' ' << ++counts[key] << '\\n';
    return out.str();
}

template std::string tabulate(std::vector<int>);
template std::string tabulate(std::vector<std::string>);
""")


@dataclass
class Inputs:
    """Input files in FOLDER, for runs SCALE times as long as usual."""

    folder: Path = CACHE
    scale: float = 1

    def file(self, name: str, write: Callable[[Path, float], None]) -> str:
        with making(self.folder / name) as new:
            if new:
                write(new, self.scale)
        return str(self.folder / name)


def installed(program: str) -> str:
    """Prefers the system's build, which uses shared libraries, to one earlier in PATH."""
    support.need(program)
    return shutil.which(program, path=os.defpath) or program


def ossim(inputs: Inputs) -> Workload:
    folder = ossim_folder()
    return Workload("libossim.so.1", [str(folder / "ossim-orthoigen"), "--utm", "--meters", "12", "--resample-type",
                                      "cubic", inputs.file("dem.tif", write_terrain), "out.tif"],
                    {"LD_LIBRARY_PATH": str(folder / "lib")})


def gdal(inputs: Inputs) -> Workload:
    options = "-q -overwrite -t_srs EPSG:32632 -tr 14 14 -r cubic -dstnodata -9999 -co COMPRESS=LZW -co TILED=YES"
    program = installed("gdalwarp")
    return Workload(needed_library(program, "libgdal"),
                    [program, *options.split(), inputs.file("dem.tif", write_terrain), "out.tif"],
                    {"GTIFF_SRS_SOURCE": "EPSG"})


def xml(inputs: Inputs) -> Workload:
    program = installed("xmllint")
    return Workload(needed_library(program, "libxml2"),
                    [program, "--xpath", 'sum(//item[contains(name,"7") and @cat!="c3"]/price)',
                     inputs.file("shop.xml", write_shop)])


def sqlite(inputs: Inputs) -> Workload:
    program = installed("sqlite3")
    return Workload(needed_library(program, "libsqlite3"),
                    [program, ":memory:", f".read '{inputs.file('queries.sql', write_queries)}'"])


def ruby(inputs: Inputs) -> Workload:
    program = installed("ruby")
    return Workload(needed_library(program, "libruby-[0-9.]+"), [program, inputs.file("words.rb", write_words)])


def ffmpeg(inputs: Inputs) -> Workload:
    program = installed("ffmpeg")
    options = f"-v error -filter_threads 1 -f lavfi -i testsrc2=d={40 * inputs.scale:g}:s=640x360 -threads 1 -c:v mpeg4"
    return Workload(needed_library(program, "libavcodec"), [program, *options.split(), "-f", "md5", "-"])


def clang(inputs: Inputs) -> Workload:
    program = installed("clang++")
    return Workload(needed_library(program, "libLLVM[-0-9]*"),
                    [program, "-O2", "-c", inputs.file("tables.cc", write_tables), "-o", "out.o"])


def find(inputs: Inputs) -> Workload:
    return Workload("libc.so.6", [installed("find"), "/usr/share", "/usr/include", "/usr/lib", "-size", "+1G"])


def forks(inputs: Inputs) -> Workload:
    return Workload("libz.so.1", [python_with("zlib"), "-S", "-c", f"""import os, zlib
for _ in range({int(1000 * inputs.scale)}):
    os.wait() if os.fork() else os._exit(zlib.crc32(b"") & 1)"""])


def needed_library(program: str, stem: str) -> str:
    found = re.search(rf"\b{stem}\.so\S*", support.run(["ldd", program], status=None).stdout)
    if not found:
        raise unittest.SkipTest(f"{program} does not use {stem} as a shared library")
    return found.group()


ALL = {"ossim": ossim, "gdal": gdal, "xml": xml, "sqlite": sqlite}
# Those that no peer is compared on: an interpreter, 200 libraries, a flat profile, system calls and children.
OTHERS = {"ruby": ruby, "ffmpeg": ffmpeg, "clang": clang, "find": find, "forks": forks}


def result(workload: Workload, folder: Path, env: dict[str, str] | None = None) -> str:
    """Runs WORKLOAD in FOLDER and returns what it made: a digest of its image, or else its output."""
    image = folder / "out.tif"
    image.unlink(missing_ok=True)
    done = support.run(workload.command, env={**workload.env, **(env or {})}, cwd=folder)
    return hashlib.sha256(image.read_bytes()).hexdigest() if image.exists() else done.stdout


def python_with(module: str) -> str:
    """The system's Python, once it has imported MODULE."""
    python = installed("python3")
    if support.run([python, "-c", f"import {module}"], status=None).returncode != 0:
        raise unittest.SkipTest(f"needs python3-{module}")
    return python


def conda_folder(name: str, *packages: str) -> Path:
    """Where PACKAGES are installed, which Debian lacks and conda-forge has."""
    folder = CACHE / "conda" / name
    # Packages learn their own path, so only a mark can be made elsewhere and moved into place.
    with making(folder.with_name(f"{name}-installed")) as mark:
        if mark:
            support.need("micromamba")
            shutil.rmtree(folder, ignore_errors=True)
            done = support.run(["micromamba", "create", "-y", "-q", "-p", folder, "-c", "conda-forge", *packages],
                               status=None, timeout=1500)
            if done.returncode != 0:
                raise unittest.SkipTest(f"cannot install {' '.join(packages)}: {done.stderr.strip()[-200:]}")
            mark.touch()
    return folder


def from_conda(package: str) -> Path:
    """The folder with a package's programs."""
    return conda_folder(package, package) / "bin"
