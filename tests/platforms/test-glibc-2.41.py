"""The recorder that was built here passes the hazard cases on glibc 2.41, built with that release's compiler."""

import hazard
import single_step
import workloads

Hazards = hazard.suite(hazard.names(), ["default"], lambda: hazard.Target(root=workloads.debian_root("trixie")))
# Cancellation works in another way there, and has probes of its own.
SingleStep = single_step.suite([("later-read", ["call-alternate", "jump", "cancel"], {})],
                               lambda: workloads.debian_root("trixie"))
