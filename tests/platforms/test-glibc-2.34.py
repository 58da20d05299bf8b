"""The recorder that was built here passes the hazard cases on RHEL 9's glibc 2.34."""

import hazard
import red_hat

Hazards = hazard.suite(hazard.names(), ["default"], lambda: red_hat.target("2.34"))
