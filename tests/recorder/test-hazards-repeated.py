"""The cases whose outcome could depend on a race pass many times in a row: 20, or $HAZARD_REPEATS."""

import os

import hazard

RACY = ("thread", "signal", "sigprof", "eintr", "coroutines", "drop-uid", "full-stack", "tiny-stacks")

Hazards = hazard.suite([name for name in hazard.names() if any(word in name for word in RACY)], ["default"],
                       repeat=int(os.environ.get("HAZARD_REPEATS", 20)))
