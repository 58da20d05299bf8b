"""Reports on a program that is still running."""

import os
import subprocess
import termios
import unittest

import reading
import support


class Live(support.TestCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.program = reading.build_split(cls.shared)

    def setUp(self):
        super().setUp()
        settings = support.environment({"LD_AUDIT": support.RECORDER, "SOPROF_OUTPUT": self.tmp})
        self.server = subprocess.Popen([self.program, "serve"], env=settings,
                                       stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.addCleanup(self.stop_server)
        self.assertEqual(self.server.stdout.readline(), b"ready\n")

    def stop_server(self):
        self.server.stdin.close()
        self.server.stdout.close()
        self.server.wait()

    def start_watching(self, **streams):
        watcher = subprocess.Popen([support.REPORT, "--watch=0.3", self.tmp],
                                   env=support.environment({"TERM": "xterm"}), **streams)
        self.addCleanup(watcher.wait)
        self.addCleanup(watcher.kill)
        return watcher

    def test_a_running_program_is_shown_as_such(self):
        self.assertIn("still running", support.report(self.tmp).stdout)
        self.assertIn("still running", support.report("--list", self.tmp).stdout)

    def test_a_window_leaves_out_the_start(self):
        window = support.report_json("--window=1", "libsplit.so", self.tmp)
        self.assertEqual([function["symbol"] for function in window["functions"] if function["calls"]], ["split_heavy"])
        self.assert_longer(window["run"]["elapsed_ns"] * 1.2, support.function(window, "split_heavy")["cpu_total_ns"])
        self.assertEqual(support.function(support.report_json(self.tmp), "split_light")["calls"], 1)

    def test_progress_is_shown_on_a_terminal_alone(self):
        ours, theirs = reading.open_terminal(80)
        self.addCleanup(os.close, ours)
        support.report("--window=1.5", self.tmp, stderr=theirs, env={"TERM": "xterm"})
        os.close(theirs)
        shown = b"".join(iter(lambda: reading.read_terminal(ours), b""))
        self.assertRegex(shown, rb"\rWatching the program: \d+%")
        self.assertTrue(shown.endswith(b"\r\x1b[K"))
        self.assertEqual(support.report("--window=1", self.tmp, env={"TERM": "xterm"}).stderr, "")

    def test_a_window_needs_a_running_program(self):
        self.stop_server()
        for option in "--window=1", "--watch":
            self.assertIn("has ended", support.report(option, self.tmp, status=1).stderr)

    def test_watching_ends_with_the_program(self):
        watcher = self.start_watching(stdout=subprocess.PIPE, text=True)
        with watcher.stdout as frames:
            seen = ""
            while seen.count("hidden_heavy") < 2:
                seen += frames.readline() or self.fail(seen)
            self.stop_server()
            seen += frames.read()
        self.assertEqual(watcher.wait(), 0)
        self.assertNotIn("split_light", seen)
        self.assertNotIn("\x1b", seen)
        self.assertIn("The program has ended", seen)

    def test_on_a_terminal_q_stops_and_restores_the_keyboard(self):
        ours, theirs = reading.open_terminal(80)
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        keyboard = termios.tcgetattr(theirs)
        watcher = self.start_watching(stdin=theirs, stdout=theirs)
        seen = b""
        while seen.count(b"hidden_heavy") < 2:
            seen += reading.read_terminal(ours)
        os.write(ours, b"q")
        os.set_blocking(ours, False)
        while watcher.poll() is None:
            reading.read_terminal(ours)
        self.assertEqual((watcher.returncode, termios.tcgetattr(theirs)), (0, keyboard))
        for frame in seen.split(b"\x1b[H"):
            self.assertLess(frame.count(b"\n"), 24)


class Blocked(support.TestCase):
    def test_a_window_shows_where_the_program_waits(self):
        support.compile_library(self.tmp / "libstuck.so", """#include <stdio.h>
            int stuck(void) { puts("ready"); fflush(stdout); return getchar() + 1; }""")
        program = support.compile_program(self.tmp / "app", "int stuck(void); int main() { stuck(); }", "-lstuck")
        settings = support.environment({"LD_AUDIT": support.RECORDER, "SOPROF_OUTPUT": self.tmp / "out"})
        with subprocess.Popen([program], env=settings, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
            child.stdout.readline()
            text = support.report("--window=0.3", self.tmp / "out").stdout
        self.assertIn("stuck", reading.row(reading.section(text, "Waiting"), "stuck"))


if __name__ == "__main__":
    unittest.main()
