"""The recorder that was built here passes the hazard cases on glibc 2.41, built with that release's compiler."""

import hazard
import workloads

Hazards = hazard.suite(hazard.names(), ["default"], lambda: hazard.Target(root=workloads.debian_root("trixie")))
