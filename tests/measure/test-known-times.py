"""Blocked, charged and estimated wall times, against what programs/known.c learns from the kernel about itself."""

import collections
import contextlib
import os
import signal
import subprocess
import time

import figures
import support

PROGRAMS = support.SOURCE / "tests/measure/programs"
MS = 1e6


class Known(support.TestCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        support.compile_library(cls.shared / "libknown.so", PROGRAMS / "known-library.c")
        cls.program = support.compile_program(cls.shared / "known", PROGRAMS / "known.c", "-lknown")

    def record(self, case, crowded=False, **settings):
        with figures.on_a_core(crowded) as on_core:
            output = support.run([*on_core, "env", f"LD_AUDIT={support.RECORDER}", self.program, case],
                                 env={"SOPROF_OUTPUT": self.tmp / "out", **settings}).stdout
        self.truth = collections.defaultdict(collections.Counter)
        for name, *times in map(str.split, output.splitlines()):
            self.truth[name].update({what: float(ms) * MS for what, ms in zip(("wall", "cpu", "blocked"), times)})
        self.read()

    def read(self, *options):
        self.profile = support.report_json("--waiting", "--io", *options, self.tmp / "out")
        self.assertEqual(figures.impossible(self.profile), [])

    def text(self, *options):
        return " ".join(support.report(*options, self.tmp / "out").stdout.split())

    def row(self, symbol):
        return support.function(self.profile, symbol, "libknown.so")

    def waits(self, symbol):
        return [wait for wait in self.profile["waits"] if symbol in wait["stack"]]

    def assert_near(self, seen, truth, what=None):
        self.assert_time(seen, truth, 0.15 * truth + 12 * MS, what)

    def check_waits(self, kind, *symbols, count=None):
        """A thread that is late finds its event there, so there may be fewer waits than COUNT."""
        for symbol in symbols:
            self.assert_near(self.row(symbol)["blocked_total_ns"], self.truth[symbol]["blocked"], symbol)
            longest = max(self.waits(symbol), key=lambda wait: wait["blocked_ns"])
            self.assertEqual((longest["kind"], longest["open"]), (kind, 0), symbol)
            self.assertLessEqual(longest["count"], count or longest["count"], symbol)

    def check_covered(self, symbol):
        row, truth = self.row(symbol), self.truth[symbol]["wall"]
        self.assert_time(row["wall_total_ns"], truth, row["wall_total_error_ns"] + 0.05 * truth + 12 * MS, symbol)

    def check_wall(self, symbol):
        self.check_covered(symbol)
        self.assert_longer(self.row(symbol)["wall_total_ns"] / 2, self.row(symbol)["wall_total_error_ns"], symbol)

    @contextlib.contextmanager
    def running(self, command, env):
        """Yields the process once the program has printed its pid, and kills the program afterwards."""
        with subprocess.Popen(command, env=support.environment({"SOPROF_OUTPUT": self.tmp / "out", **env}), text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            pid = int(process.stdout.readline())
            self.assertGreater(pid, 1)
            try:
                yield process
            finally:
                os.kill(pid, signal.SIGKILL)
                self.messages = process.communicate()[1]


class Waits(Known):
    def check_sleeps(self):
        self.check_waits("sleep", "retry")
        (wait,) = self.waits("back_off")
        self.assertEqual((wait["count"], wait["stack"][-1]), (4, "_start"))
        self.assertEqual(self.row("back_off")["blocked_self_ns"], wait["blocked_ns"])
        self.assertEqual((self.row("retry")["blocked_self_ns"], self.row("compute")["blocked_total_ns"]), (0, 0))

    def test_a_sleep_under_a_hidden_function(self):
        self.record("sleeps")
        self.check_sleeps()
        blocked = self.row("retry")["blocked_total_ns"]
        self.assertRegex(self.text("--format=folded", "--measure=blocked"), rf";retry;back_off;\S+ {blocked}\b")
        self.assertRegex(self.text("--tree", "--measure=wall"), "(?=.* compute)(?=.* back_off)")
        self.assertNotIn("compute", self.text("--tree", "--measure=blocked"))

    def test_time_without_a_core_is_no_wait(self):
        self.record("sleeps", crowded=True)
        self.check_sleeps()
        no_core = sum(times["wall"] - times["cpu"] - times["blocked"] for times in self.truth.values())
        self.assert_longer(self.profile["run"]["no_core_ns"], 0.9 * no_core)
        self.assertIn("The machine was crowded", self.text())

    def test_short_sleeps_at_a_hot_site(self):
        self.record("short_sleeps")
        self.check_waits("sleep", "doze", count=500)

    def test_the_same_without_samples(self):
        self.record("short_sleeps", SOPROF_SAMPLE="0")
        self.check_waits("sleep", "doze", count=500)
        self.check_covered("doze")

    def test_each_sleep_keeps_its_own_delay_in_waking_up(self):
        self.record("uneven_sleeps", crowded=True)
        self.check_waits("sleep", "doze", "retry")
        self.assert_longer(self.row("await_poll")["blocked_total_ns"], 0.8 * self.truth["await_poll"]["blocked"])

    def test_one_of_a_million_calls_finds_the_lock_taken(self):
        self.record("locks")
        self.check_waits("lock", "look_up", "look_at", count=1)
        self.assertEqual(self.row("look_up")["calls"], 1000001)
        self.assertIn("A lock is contended: look_up, called by reader", self.text())

    def test_conditions_semaphores_barriers_and_joins(self):
        self.record("events")
        self.check_waits("lock", "await_turn", "take_token", "meet", "await_thread", count=10)
        self.assertNotIn("contended", self.text())

    def test_a_socket_and_a_full_pipe(self):
        self.record("streams")
        self.check_waits("read", "receive", count=10)
        self.check_waits("write", "deliver", count=10)

    def test_polls(self):
        self.record("polls")
        self.check_waits("poll", "await_poll", "await_select", "await_epoll", count=10)

    def test_children(self):
        self.record("children")
        self.check_waits("child", "await_child", "run_command", count=1)

    def test_waits_of_microseconds(self):
        self.record("ping_pong")
        self.assert_time(self.row("receive")["blocked_total_ns"], self.truth["receive"]["blocked"],
                         0.25 * self.truth["receive"]["wall"])

    def test_work_in_the_kernel_is_no_wait(self):
        self.record("no_waits", crowded=True)
        self.check_waits("sleep", "retry")
        for symbol in "receive", "await_poll":
            self.assert_longer(MS, self.row(symbol)["blocked_total_ns"], symbol)
        self.assert_longer(self.row("receive")["cpu_charged_ns"], self.truth["receive"]["cpu"] / 2)

    def test_short_threads_on_a_crowded_core(self):
        """Each has waited for its first core before the recorder hears of it."""
        self.record("short_threads", crowded=True)
        self.check_waits("sleep", "retry", count=100)

    def test_an_openmp_barrier(self):
        support.compile_library(self.tmp / "libteam.so", """
            #include <omp.h>
            #include <unistd.h>
            void team(void)
            {
                #pragma omp parallel num_threads(2)
                for (int i = 0; i < 5; i++) {
                    if (omp_get_thread_num())
                        usleep(60000);
                    #pragma omp barrier
                }
            }""", "-fopenmp")
        program = support.compile_program(self.tmp / "team", "void team(void); int main(void) { team(); }", "-lteam")
        support.record([program], self.tmp / "out", env={"OMP_WAIT_POLICY": "passive"})
        self.read()
        waits = [wait for wait in self.waits("team") if wait["kind"] == "lock"]
        self.assert_time(sum(wait["blocked_ns"] for wait in waits), 300 * MS, 90 * MS)

    def test_an_idle_pool_does_not_bury_the_wait_that_matters(self):
        self.record("idle_pool")
        self.assertIn("Look at back_off", self.text())
        self.assertNotIn("await_turn", self.text())
        self.assertRegex(self.text("--waiting"), "back_off.*Idle: .*await_turn")

    def test_a_spinning_thread_gets_a_hint(self):
        self.record("spinning")
        self.assertIn("A thread spins: spin_until", self.text())

    def test_without_probes_the_figures_are_null(self):
        self.record("sleeps", SOPROF_WAITS="off")
        self.assertIsNone(self.row("retry")["blocked_total_ns"])
        self.assertEqual((self.profile["waits"], self.profile["io"]), (None, None))
        self.assertIn("SOPROF_WAITS", self.text("--waiting"))


class Unfinished(Known):
    def await_deadlock(self):
        for _ in range(1000):
            self.read()
            if sum(wait["open"] for wait in self.waits("lock_both")) == 2:
                return
            time.sleep(0.01)
        self.fail("the live profile never showed both waits")

    def test_the_launcher_knows_when_a_deadlock_was_killed(self):
        with self.running([support.LAUNCHER, self.program, "deadlock"], {}):
            self.await_deadlock()
            earlier, start = self.row("lock_both")["blocked_total_ns"], time.monotonic_ns()
            time.sleep(0.4)
            hung = time.monotonic_ns() - start
        self.read()
        self.assert_near(self.row("lock_both")["blocked_total_ns"], earlier + 2 * hung)
        self.assertRegex(self.messages, r"mostly blocked: lock_both, .* \(lock, not ended\)")
        self.assertNotIn("at least", self.text())

    def test_without_it_the_deadlock_leads_however_short_it_seems(self):
        with self.running([self.program, "deadlock"], {"LD_AUDIT": support.RECORDER}):
            self.await_deadlock()
        self.assertRegex(self.text(), "Look at lock_both: it is blocked for at least .* may be a deadlock")

    def test_a_window_on_a_crowded_core(self):
        with figures.crowded_core() as on_core, \
                self.running([*on_core, "env", f"LD_AUDIT={support.RECORDER}", self.program, "server"], {}):
            time.sleep(0.5)
            self.read("--window=1")
        span, naps = self.profile["run"]["elapsed_ns"], self.row("retry")
        self.assert_time(self.row("look_up")["blocked_total_ns"], span, 0.02 * span)
        self.assert_near(naps["blocked_total_ns"], naps["calls"] * 20 * MS)
        self.assertEqual(self.row("compute")["blocked_total_ns"], 0)
        self.assert_longer(0.03 * span, self.profile["run"]["blocked_unseen_ns"])


class Work(Known):
    def test_the_runtime_is_charged_to_its_caller(self):
        self.record("runtime")
        for symbol in "copy", "allocate", "compute":
            self.assert_near(self.row(symbol)["cpu_charged_ns"], self.truth[symbol]["cpu"], symbol)
        self.assert_longer(40 * MS, self.row("copy")["cpu_self_ns"])
        with support.comparing_times():
            self.assertRegex(self.text("libknown.so"), "Top functions.* copy .* allocate .* compute")
        self.assertRegex(self.text("--annotate=copy"), r"% \d+ms \d+ memcpy")

    def check_tail_calls(self, case):
        self.record(case)
        self.check_waits("sleep", "jump_to_sleep")
        self.check_wall("jump_to_compute")
        row, truth = self.row("jump_to_compute"), self.truth["jump_to_compute"]
        self.assertEqual(row["blocked_total_ns"], 0)
        self.assert_time(row["waiting_ns"], truth["wall"] - truth["cpu"], 0.15 * truth["wall"])

    def test_a_function_that_left_by_a_tail_call(self):
        self.check_tail_calls("tail_calls")

    def test_the_same_through_a_pointer(self):
        self.check_tail_calls("tail_calls_by_pointer")

    def test_losing_the_core_does_not_land_on_a_tiny_function(self):
        self.record("tiny_calls", crowded=True)
        self.check_wall("among_tiny_calls")
        tiny, whole = self.row("tiny"), self.truth["among_tiny_calls"]["wall"]
        self.assert_longer(0.15 * whole, tiny["wall_total_ns"])
        self.assertEqual(self.waits("among_tiny_calls"), [])

    def test_rare_calls_hold_most_of_the_time(self):
        self.record("rare_slow_calls")
        self.check_wall("rarely_slow")

    def test_two_parents_share_a_hidden_helper(self):
        self.record("shared_helper")
        idle, busy = self.row("idle_parent"), self.row("busy_parent")
        self.assert_longer(0.15 * idle["wall_total_ns"], idle["wall_self_ns"])
        self.assert_time(busy["wall_self_ns"], busy["wall_total_ns"] / 2, busy["wall_self_error_ns"])
        self.assert_time(self.row("leaf")["wall_total_ns"], 2 * idle["wall_total_ns"], 2 * idle["wall_total_error_ns"])
