"""A signal or a cancellation at every instruction of the recorder harms nothing and loses no count."""

import single_step

SIGNALS = ["call", "call-alternate", "jump"]
ALL = [*SIGNALS, "jump-alternate", "cancel"]
# Each kind of handler and each stack once, for long ways that are mostly those of other scenarios.
FEW = ["call-alternate", "jump"]
EVERY, UNTIMED = {"SOPROF_TIMING": "every"}, {"SOPROF_TIMING": "off"}

# Scenario, actions, settings.
ROWS = [
    ("counted-call", ALL, {}),
    ("counted-call", ALL, {"SOPROF_SCOPE": "bound"}),
    ("counted-call", ALL, {"SOPROF_CALLERS": "sampled"}),
    ("redirected-call", ALL, {}),
    ("redirecting-call", FEW, UNTIMED),
    ("timed-call", SIGNALS, {}),
    ("later-call", ALL, EVERY),
    ("first-call", SIGNALS, {}),
    ("first-read", [*FEW, "cancel"], {}),
    ("later-read", ALL, {}),
    ("sleep", [*SIGNALS, "cancel"], {}),
    ("longjmp", SIGNALS, EVERY),
    ("unwinding", FEW, EVERY),
    *((hook, SIGNALS, {}) for hook in ["thread-start", "thread-end", "_exit", "exit", "clone", "execve", "abort",
                                       "chdir", "setuid", "dlsym", "sigaltstack", "rt_sigaction", "io_uring_enter",
                                       "arch_prctl", "mprotect", "madvise"]),
    *((hook, FEW, {}) for hook in ["fork", "seccomp", "refused-seccomp"]),
]

SingleStep = single_step.suite(ROWS)
