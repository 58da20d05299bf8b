"""Every hazard case on aarch64, built with landing pads and signed return addresses."""

import emulated
import hazard

Hazards = emulated.suite(hazard.names(), ["all", "every"], flags="-mbranch-protection=standard")
