"""Every hazard case on aarch64, built with landing pads and signed return addresses."""

import emulated
import hazard

Hazards = emulated.suite(hazard.names(), ["all"], flags="-mbranch-protection=standard")
EveryCallTimed = emulated.suite([name for name in hazard.names() if name.startswith(emulated.AT_THE_EDGES)], ["every"],
                                flags="-mbranch-protection=standard")
