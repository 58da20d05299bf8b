"""GLib's installed tests give the same verdicts. Needs libglib2.0-tests."""

import fnmatch
import re
import shlex
import unittest
from pathlib import Path

import real

INSTALLED = Path("/usr/share/installed-tests/glib")
SEED = "R02S" + "1" * 32
LEFT_OUT = {
    "need a message bus or a desktop": """*dbus* *portal* *notification* actions appmonitor debugcontroller defaultvalue
        gapplication application-command-line gmenumodel *-monitor* mount-operation trash volumemonitor win32-*""",
    "use the network's services": "network-* proxy-test resolver-* gsocketclient-slow",
    "test scripts, and not the libraries": "*.py",
    "have nothing to run, or skip all of it": "cxx* deftype static-link collate *-readonly testfilemonitor",
    "crash on the option that sets the seed": "mapping",
    "run for a fixed time, or for minutes": "*performance* *-slow *-refcount[0-9] closure-refcount",
}


def is_left_out(name):
    return any(fnmatch.fnmatch(name, pattern) for patterns in LEFT_OUT.values() for pattern in patterns.split())


def verdicts(output, folder):
    return {name: "skipped" if "# SKIP" in note else verdict
            for verdict, name, note in re.findall(r"^(not ok|ok) \d+ (\S+)(.*)", output, re.MULTILINE)}


class Programs(real.InstalledSuite):
    def check(self, name):
        command = shlex.split(re.search(r"^Exec=(.*)", (INSTALLED / f"{name}.test").read_text(), re.MULTILINE)[1])
        self.assert_counted(self.same_verdicts([*command, f"--seed={SEED}"], verdicts), "libglib")

    def test_they_are_installed(self):
        if not INSTALLED.exists():
            raise unittest.SkipTest("needs libglib2.0-tests")
        self.assertGreater(len(NAMES), 100)


NAMES = sorted(path.stem for path in INSTALLED.glob("*.test") if not is_left_out(path.stem))
real.add_cases(Programs, Programs.check, NAMES)
