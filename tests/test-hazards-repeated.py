"""The cases whose outcome could depend on a race pass 200 times in a row."""

import hazard

RACY = ("thread", "signal", "sigprof", "eintr", "coroutines", "drop-uid", "full-stack", "tiny-stacks")

Hazards = hazard.suite([name for name in hazard.names() if any(word in name for word in RACY)], ["default"], repeat=200)
