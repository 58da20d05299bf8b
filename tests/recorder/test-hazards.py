"""Every hazard case behaves as it does without soprof, and is counted rightly, in each of three modes."""

import hazard

Hazards = hazard.suite(hazard.names(), ["default", "all", "every"])
