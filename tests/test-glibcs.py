"""The recorder that was built here passes the hazard cases on glibc 2.31 and 2.41, each with its own compiler."""

import hazard
import workloads


def in_root(release):
    suite = hazard.suite(hazard.names(), ["default"], lambda: hazard.Target(root=workloads.debian_root(release)))
    return type(release, (suite,), {})


Bullseye = in_root("bullseye")
Trixie = in_root("trixie")
