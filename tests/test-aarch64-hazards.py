"""Every hazard case on aarch64, and some again on a CPU with no extensions and with larger pages."""

import emulated
import hazard

VARIED = ["bind-lazy", "contending-threads", "cxx-exception", "fork", "many-sites", "patch-branches", "signal-calls"]

Hazards = emulated.suite(hazard.names(), ["default", "every"])
OldestCpu = emulated.suite(VARIED, ["all"], cpu="cortex-a53")
Pages16K = emulated.suite(VARIED, ["all", "bound"], options=["-p", "16384"])
Pages64K = emulated.suite(VARIED, ["all", "bound"], options=["-p", "65536"])
