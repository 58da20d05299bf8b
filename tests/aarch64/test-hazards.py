"""Hazard cases on aarch64 without branch protection, on a CPU with no extensions, and with larger pages.

test-protected.py has them all.
"""

import emulated
import hazard

VARIED = ["bind-lazy", "contending-threads", "cxx-exception", "fork", "many-sites", "patch-branches", "signal-calls"]


def pages_of(size):
    """qemu 7.2 fails a system call on the rest of the loader's last page. A large block makes it allocate elsewhere."""
    return ["-p", str(size), "-E", f"GLIBC_TUNABLES=glibc.rtld.optional_static_tls={size}"]


Hazards = emulated.suite([name for name in hazard.names() if name.startswith(emulated.AT_THE_EDGES)], ["default"])
OldestCpu = emulated.suite(VARIED, ["all"], cpu="cortex-a53")
Pages16K = emulated.suite(VARIED, ["all", "bound"], options=pages_of(16384))
Pages64K = emulated.suite(VARIED, ["all", "bound"], options=pages_of(65536))
