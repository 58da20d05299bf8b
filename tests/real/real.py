"""What the tests of large real programs share."""

from __future__ import annotations

import functools
import os
import textwrap
import unittest
from pathlib import Path
from typing import Any, Callable, Mapping, Sequence
from xml.etree import ElementTree

import support
from support import Json


def without_network() -> list[str]:
    """What to put before a command, so that all it can reach is a loopback device of its own."""
    support.need("unshare", "ip")
    prefix = ["unshare", "--net", *(["--map-root-user"] if os.geteuid() else []),
              "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    if support.run([*prefix, "true"], status=None).returncode != 0:
        raise unittest.SkipTest("may not make a network namespace")
    return prefix


class RealProgram(support.TestCase):
    def same_with_soprof(self, command: Sequence[Any], **options: Any) -> Json:
        """Requires the same output under default settings as without soprof, and returns the profile."""
        plain = support.run(command, cwd=self.tmp, timeout=600, **options)
        recorded = support.record(command, self.tmp / "out", cwd=self.tmp, timeout=600, **options)
        self.assertTrue(plain.stdout)
        self.assertEqual(recorded.stdout, plain.stdout)
        self.assertNotIn("soprof:", recorded.stderr)
        return support.report_json(self.tmp / "out")

    def assert_counted(self, profile: Json, library: str) -> None:
        rows = [row for row in profile["functions"] if row["library"].startswith(library)]
        self.assertTrue(any(row["calls"] and row["counted"] == "exact" for row in rows),
                        f"no exact count in {library}; warnings: {profile['warnings']}")

    def assert_sampled(self, profile: Json, library: str) -> None:
        sampled = [row["name"] for row in profile["libraries"] if row["cpu_self_ns"]]
        self.assertTrue(any(name.startswith(library) for name in sampled), f"{library} is not among {sampled}")


class InstalledSuite(RealProgram):
    """Another project's tests. Some may fail here even without soprof, but then they must fail with it too."""

    def same_verdicts(self, command: Sequence[Any], read: Callable[[str, Path], Mapping[str, str]]) -> Json:
        """READ gets the output and the folder of a run, and gives each test's verdict. Returns the profile."""
        said = {}

        def verdicts(name: str, *settings: str) -> dict[str, object]:
            home = self.tmp / name
            home.mkdir()
            own = {"HOME": home, "TMPDIR": home, "XDG_RUNTIME_DIR": home, "LC_ALL": "C.UTF-8",
                   **{f"DBUS_{bus}_BUS_ADDRESS": f"unix:path={home}/none" for bus in ("SESSION", "SYSTEM")}}
            done = support.run([*without_network(), "env", *settings, *command], cwd=home, env=own, status=None,
                               timeout=1800)
            said[name] = textwrap.indent(done.stdout[-3000:] + done.stderr[-3000:], "  ")
            return {**read(done.stdout, home), "exit status": done.returncode}

        plain = verdicts("plain")
        self.assertIn("ok", plain.values(), f"nothing passes even without soprof:\n{said['plain']}")
        recorded = verdicts("audit", f"LD_AUDIT={support.RECORDER}", f"SOPROF_OUTPUT={self.tmp / 'out'}")
        changes = [f"{name}: {recorded.get(name)} in place of {plain.get(name)}"
                   for name in {**plain, **recorded} if plain.get(name) != recorded.get(name)]
        self.assertFalse(changes[:5], f"{len(changes)} verdicts differ:\n{said['audit']}")
        print(f"# {len(plain) - 1} verdicts are the same")
        return support.report_json(*(self.tmp / "out").iterdir())


def junit_verdicts(output: str, folder: Path) -> dict[str, str]:
    if not (folder / "results.xml").exists():
        return {}
    return {case.get("name", ""): next((part.tag for part in case if part.tag in ("failure", "error", "skipped")), "ok")
            for case in ElementTree.parse(folder / "results.xml").iter("testcase")}


def add_cases(suite: type[RealProgram], check: Callable[[Any, str], None], names: Sequence[str]) -> None:
    for name in names:
        setattr(suite, f"test_{name}", functools.partialmethod(check, name))
