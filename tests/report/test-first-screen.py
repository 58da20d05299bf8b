"""The report with no option: its sentences, its one table, and the command that it suggests."""

import datetime
import os
import re
import subprocess
import unittest

import reading
import support
from reading import row, section

LIBRARY = r"""
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define OWN __attribute__((noipa))
#define FOR_MS(ms) for (long end = clock() + (ms) * 1000; clock() < end;)
#define SPIN(ms) FOR_MS(ms) for (volatile int i = 0; i < 200000; i++) continue
static char from[1 << 22], to[1 << 22];
static pthread_mutex_t held = PTHREAD_MUTEX_INITIALIZER;

OWN void crunch(int ms) { SPIN(ms); }
OWN void copy(int ms) { FOR_MS(ms) { memcpy(to, from, sizeof to - (size_t)ms); from[0] = to[1]; } }
OWN int doze(int ms) { return usleep(ms * 1000) + 1; }
OWN void *jam(void *unused) { pthread_mutex_lock(&held); return unused; }
#define PART(n) OWN void part##n(void) { SPIN(24); }
#define FIVE(n) PART(n##0) PART(n##1) PART(n##2) PART(n##3) PART(n##4)
#define ALL FIVE(1) FIVE(2) FIVE(3) FIVE(4)
ALL
#undef PART
#define PART(n) part##n();
OWN int spread(void) { ALL return 1; }
"""
PROGRAM = r"""
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>
void crunch(int), copy(int), *jam(void *);
int doze(int), spread(void);

int main(int argc, char **argv)
{
    const char *mode = argv[argc - 1];
    pthread_t thread;

    if (!strcmp(mode, "crunch")) crunch(400), copy(100);
    if (!strcmp(mode, "brief")) crunch(40);
    if (!strcmp(mode, "copy")) crunch(100), copy(400);
    if (!strcmp(mode, "doze")) doze(600), crunch(10);
    if (!strcmp(mode, "both")) doze(300), crunch(300);
    if (!strcmp(mode, "spread")) spread();
    if (!strcmp(mode, "jam")) jam(0), pthread_create(&thread, 0, jam, 0), doze(500), raise(SIGKILL);
    for (int i = 0; i < 2 && (!strcmp(mode, "names") || !strcmp(mode, "titles")); i++) {
        if (fork())
            continue;
        if (*mode == 'n')
            prctl(PR_SET_NAME, i ? "writer" : "reader");
        else
            strcpy(argv[0], i ? "app: writer" : "app: reader");
        crunch(100);
        puts("ready");
        fflush(stdout);
        return getchar() == 'x';
    }
    while (wait(0) > 0)
        continue;
}
"""


class FirstScreen(support.TestCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        reading.need_recorder()
        support.compile_library(cls.shared / "libcase.so", LIBRARY)
        cls.program = support.compile_program(cls.shared / "app", PROGRAM, "-lcase")

    def screen(self, mode, *arguments, **settings):
        """Records a run, and checks what holds for every first screen."""
        self.out = self.tmp / "a run"
        support.run([support.LAUNCHER, "-q", "-o", self.out, self.program, mode], env=settings, status=None)
        narrow = reading.COLOUR.sub("", reading.on_terminal(80, *arguments, self.out))
        self.assertLess(narrow[:narrow.index("Next:")].count("\n"), 16, narrow)
        self.assertEqual(len(re.findall(r"^ *(share|blocked)  ", narrow, re.M)), 1, narrow)
        self.assertLessEqual(max(map(len, narrow.splitlines())), 80, narrow)
        self.next = support.run(["sh", "-c", re.search(r"^Next: ((.*\\\n)*.*)", narrow, re.M)[1]],
                                env={"PATH": f"{support.REPORT.parent}:{os.environ['PATH']}"}).stdout
        return support.report(*arguments, self.out).stdout

    def test_a_hot_function(self):
        text = self.screen("crunch")
        self.assertRegex(text, r"The CPU time is in libcase\.so \(\d\d%\)")
        self.assertRegex(text, r"Look at crunch: \d\d% of the CPU time, called by main\.")
        self.assertIn("Source of crunch", self.next)
        lines = section(text, "Top functions")
        self.assertNotRegex(lines[0], "self|total|wall|blocked")
        self.assert_time(reading.nanoseconds(row(lines, "crunch")[1]), 400 * reading.MS, 60 * reading.MS)

    def test_the_runtime_counts_as_its_caller(self):
        self.assertRegex(self.screen("copy"), r"is in libc\.so\.6 (?s:.*)Look at copy: \d\d% of the CPU time")
        self.assertRegex(support.report("libcase.so", self.out).stdout,
                         r"libcase\.so has [12]\d% of the CPU time, and (9\d|100).*% with all that it calls")
        _, time, samples, *_ = row(section(support.report("--lines", self.out).stdout, "Source lines"), "copy")
        self.assert_longer(int(samples) * 16 * reading.MS, reading.nanoseconds(time))

    def test_a_run_that_waits(self):
        text = self.screen("doze")
        self.assertRegex(text, r"goes to waiting.*\nLook at doze: it is blocked for \d\d\dms in usleep\.")
        self.assertIn("doze", row(section(self.next, "Waiting"), "doze"))

    def test_a_run_that_does_both(self):
        text = self.screen("both")
        with support.comparing_times():
            self.assertRegex(text, r"Look at crunch: .*\nThe run also waits: doze is blocked for \d\d\dms")
            self.assertIn("blocked", section(text, "Top functions")[0])

    def test_a_parent_that_waits_for_its_child_is_not_the_answer(self):
        support.record(["sh", "-c", '"$0" doze; true', self.program], self.tmp)
        self.assertIn("Look at doze: it is blocked", support.report(self.tmp).stdout)

    def test_a_lock_that_never_came_leads(self):
        self.assertRegex(self.screen("jam"), "Look at jam: .* in pthread_mutex_lock, and still was when")

    def test_a_flat_profile_names_a_branch(self):
        text = self.screen("spread", "libcase.so")
        with support.comparing_times():
            self.assertRegex(text, r"No function stands out: .* Look under spread, ")
            self.assertEqual(section(self.next, "Call tree")[2].split()[-1], "spread")

    def test_without_samples_or_timing(self):
        self.assertIn("Look at crunch", self.screen("crunch", SOPROF_SAMPLE=0))
        text = self.screen("brief", SOPROF_SAMPLE=0, SOPROF_TIMING="off")
        self.assertIn("Look at crunch: 100% of the calls", text)
        self.assertEqual(section(text, "Top functions")[0].split(), ["share", "calls", "function"])

    def test_the_next_command_keeps_to_the_same_data(self):
        text = self.screen("brief", "--thread", "app", "--top=3", "case")
        self.assertRegex(text, rf"(?m)^Next: soprof-report --\S+ .*crunch --thread app case '{self.out}'$")

    def test_the_header_gives_the_date(self):
        self.screen("brief")
        start = support.report_json(self.out)["run"]["start_unix_ns"] // 10**9
        date = datetime.datetime.fromtimestamp(start, datetime.timezone(datetime.timedelta(hours=2)))
        self.assertIn(f"\n{date:%F %T}, ", support.report(self.out, env={"TZ": "EET-2"}).stdout)

    def assert_told_apart(self, out, *titles):
        text = support.report("--processes", "--width=120", out).stdout
        for title in titles:
            self.assertIn(title, "\n".join(section(text, "CPU time by process")))
            self.assertRegex(support.report(out).stdout, rf"By process: .*{title}")

    def test_processes_go_by_their_names(self):
        self.screen("names")
        self.assert_told_apart(self.out, "reader: app", "writer: app")

    def test_processes_go_by_the_arguments_that_differ(self):
        for job in "first", "second":
            support.record([self.program, *["--a-long-option"] * 12, job, "brief"], self.tmp, env={"SOPROF_RUN": "r"})
        self.assert_told_apart(self.tmp, "app .. first brief", "app .. second brief")

    def test_processes_go_by_their_titles(self):
        settings = support.environment({"LD_AUDIT": support.RECORDER, "SOPROF_OUTPUT": self.tmp})
        with subprocess.Popen([self.program, "titles"], env=settings, stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE) as server:
            self.assertEqual([server.stdout.readline() for _ in range(2)], [b"ready\n"] * 2)
            self.assert_told_apart(self.tmp, "app: reader", "app: writer")


if __name__ == "__main__":
    unittest.main()
