"""Seen from outside, the soprof command is its program: signals arrive once, and stops and deaths are the same."""

import contextlib
import fcntl
import os
import pty
import select
import signal
import subprocess
import termios
import time
from pathlib import Path

import support

PATIENCE = 30

# Prints its pid, then each signal. SIGRTMAX is a fence: being the highest, it is relayed and
# taken last. Real-time signals queue, so one that is delivered twice shows twice.
LISTENER = r"""
#include <signal.h>
#include <stdio.h>
#include <unistd.h>
int main(void)
{
    int numbers[] = { SIGINT, SIGHUP, SIGUSR1, SIGALRM, SIGRTMIN, SIGRTMAX };
    sigset_t set;
    siginfo_t info;
    sigemptyset(&set);
    for (unsigned i = 0; i < sizeof numbers / sizeof *numbers; i++)
        sigaddset(&set, numbers[i]);
    sigprocmask(SIG_BLOCK, &set, NULL);
    dprintf(1, "%d\n", getpid());
    for (;;)
        if (sigwaitinfo(&set, &info) > 0)
            dprintf(1, "%d\n", info.si_signo);
}
"""


def state(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    except (FileNotFoundError, ProcessLookupError):
        return "Z"


class Signals(support.TestCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.listener = support.compile_program(cls.shared / "listener", LISTENER)

    def start(self, *command, **options):
        options.setdefault("preexec_fn", os.setpgrp)
        options.setdefault("stdin", subprocess.DEVNULL)
        self.launcher = subprocess.Popen([support.LAUNCHER, "-q", *command], cwd=self.tmp, bufsize=0,
                                         env=support.environment(), stdout=subprocess.PIPE, **options)
        self.addCleanup(self.end, self.launcher)

    def end(self, launcher):
        with launcher, contextlib.suppress(ProcessLookupError):
            if launcher.poll() is None:
                os.killpg(launcher.pid, signal.SIGKILL)

    def line(self):
        self.assertTrue(select.select([self.launcher.stdout], [], [], PATIENCE)[0], "the program is silent")
        return self.launcher.stdout.readline()

    def wait_until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.01)

    def listen(self, **options):
        """Returns the listener's pid, once the launcher has started its signal monitor too."""
        self.start(self.listener, **options)
        pid = int(self.line())
        self.assertEqual(self.received(), [])
        return pid

    def received(self):
        self.launcher.send_signal(signal.SIGRTMAX)
        return list(iter(lambda: int(self.line()), signal.SIGRTMAX))

    def test_a_signal_to_the_launcher_is_relayed(self):
        self.listen()
        for number in (signal.SIGINT, signal.SIGHUP, signal.SIGUSR1, signal.SIGRTMIN):
            self.launcher.send_signal(number)
            self.assertEqual(self.received(), [number])

    def test_a_signal_to_the_group_arrives_once(self):
        self.listen()
        for _ in range(50):
            os.killpg(self.launcher.pid, signal.SIGRTMIN)
            self.assertEqual(self.received(), [signal.SIGRTMIN])
            self.launcher.send_signal(signal.SIGRTMIN)
            self.assertEqual(self.received(), [signal.SIGRTMIN])

    def test_terminal_interrupt_and_hangup_arrive_once(self):
        def take_terminal():
            os.setsid()
            fcntl.ioctl(0, termios.TIOCSCTTY, 0)

        master, terminal = pty.openpty()
        self.listen(stdin=terminal, preexec_fn=take_terminal)
        os.write(master, b"\3")
        self.assertEqual(int(self.line()), signal.SIGINT)
        self.assertEqual(self.received(), [])
        os.close(terminal)
        os.close(master)
        self.assertEqual(int(self.line()), signal.SIGHUP)
        self.assertEqual(self.received(), [])

    def test_an_inherited_alarm_reaches_the_program(self):
        self.start("sleep", "1000", preexec_fn=lambda: (os.setpgrp(), signal.alarm(1)))
        self.assertEqual(self.launcher.wait(PATIENCE), -signal.SIGALRM)

    def test_a_signal_to_the_parent_reaches_the_launchers_parent(self):
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2])
        self.addCleanup(signal.pthread_sigmask, signal.SIG_UNBLOCK, [signal.SIGUSR2])
        self.start("sh", "-c", "kill -USR2 $PPID")
        self.assertIsNotNone(signal.sigtimedwait([signal.SIGUSR2], PATIENCE))
        self.assertEqual(self.launcher.wait(PATIENCE), 0)

    def test_the_same_if_the_program_has_ended_before_the_launcher_looks(self):
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2])
        self.addCleanup(signal.pthread_sigmask, signal.SIG_UNBLOCK, [signal.SIGUSR2])
        self.start("sh", "-c", "echo $$; read -r line; kill -USR2 $PPID", stdin=subprocess.PIPE)
        program = int(self.launcher.stdout.readline())
        self.launcher.send_signal(signal.SIGSTOP)
        self.wait_until(lambda: state(self.launcher.pid) == "T")
        self.launcher.stdin.close()
        self.wait_until(lambda: state(program) == "Z")
        self.launcher.send_signal(signal.SIGCONT)
        self.assertIsNotNone(signal.sigtimedwait([signal.SIGUSR2], PATIENCE))
        self.assertEqual(self.launcher.wait(PATIENCE), 0)

    def test_it_dies_by_the_programs_signal(self):
        for number in (signal.SIGTERM, signal.SIGSEGV, signal.SIGKILL, signal.SIGPIPE):
            with self.subTest(number):
                self.start("sh", "-c", f"ulimit -c 0; kill -{number:d} $$")
                self.assertEqual(self.launcher.wait(PATIENCE), -number)

    def test_killing_the_launcher_kills_the_program(self):
        program = self.listen()
        self.launcher.kill()
        self.wait_until(lambda: state(program) == "Z")

    def test_it_stops_and_continues_with_the_program(self):
        program = self.listen()
        group, launcher = -self.launcher.pid, self.launcher.pid
        for stopped, number, continued in [(group, signal.SIGTSTP, group), (launcher, signal.SIGTSTP, launcher),
                                           (program, signal.SIGSTOP, program), (group, signal.SIGSTOP, launcher)]:
            with self.subTest(stopped=stopped, continued=continued):
                os.kill(stopped, number)
                self.assertEqual(os.WSTOPSIG(os.waitpid(launcher, os.WUNTRACED)[1]), number)
                self.wait_until(lambda: state(program) == "T")
                os.kill(continued, signal.SIGCONT)
                self.assertEqual(self.received(), [])

    def test_output_ends_when_the_program_closes_it(self):
        self.start("sh", "-c", "exec sleep 1000 >&-")
        self.assertEqual(self.line(), b"")
        self.assertIsNone(self.launcher.poll())
