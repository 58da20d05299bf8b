"""Counts, arcs and wall times, against the source and the program's own clock."""

import support

PROGRAMS = support.SOURCE / "tests/measure/programs"
ARCS = {
    ("main", "nap"): 5, ("main", "spin"): 5, ("main", "descend"): 4, ("descend", "descend"): 36,
    ("main", "mixed"): 4, ("mixed", "nap"): 4, ("mixed", "spin"): 4,
    ("main", "quick_caller"): 1, ("quick_caller", "shared"): 40,
    ("main", "slow_caller"): 1, ("slow_caller", "shared"): 2,
    ("worker", "in_thread"): 12, ("main", "print_totals"): 1,
}


def arcs_into(profile, library):
    return [arc for arc in profile["arcs"] if arc["callee_library"] == library]


def sum_by_pair(arcs, column):
    sums = {}
    for arc in arcs:
        pair = arc["caller"], arc["callee"]
        sums[pair] = sums.get(pair, 0) + arc[column]
    return sums


class KnownTimes(support.TestCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        # At -O1 no call becomes a loop or a jump, and with -fPIC even recursion goes through the PLT.
        support.compile_library(cls.shared / "libtimed.so", PROGRAMS / "timed-library.c", "-O1")
        cls.program = support.compile_program(cls.shared / "timed", PROGRAMS / "timed.c", "-O1", "-ltimed")

    def record(self, **settings):
        output = support.record([self.program], self.tmp, env=settings).stdout
        self.truth = {name: int(time) for name, time in map(str.split, output.splitlines())}
        self.profile = support.report_json("libtimed.so", self.tmp)
        self.arcs = arcs_into(self.profile, "libtimed.so")

    def check_counts(self):
        self.assertEqual(sum_by_pair(self.arcs, "calls"), ARCS)
        for callee in {callee for _, callee in ARCS}:
            calls = sum(count for pair, count in ARCS.items() if pair[1] == callee)
            self.assertEqual(support.function(self.profile, callee)["calls"], calls, callee)

    def check_times(self):
        arc_times = sum_by_pair(self.arcs, "wall_total_ns")
        for name, truth in self.truth.items():
            if ">" in name:
                seen = arc_times[tuple(name.split(">"))]
            elif name.endswith("-self"):
                seen = support.function(self.profile, name.removesuffix("-self"))["wall_self_ns"]
            else:
                seen = support.function(self.profile, name)["wall_total_ns"]
            self.assert_time(seen, truth, 0.05 * truth, name)

    def test_default(self):
        self.record()
        self.check_counts()
        self.check_times()
        self.assertEqual({row["counted"] for row in self.profile["functions"] if row["calls"]}, {"exact"})

    def test_every_call_timed(self):
        self.record(SOPROF_TIMING="every")
        self.check_counts()
        self.check_times()

    def test_counts_only(self):
        self.record(SOPROF_TIMING="off")
        self.check_counts()
        self.assertFalse(support.function(self.profile, "spin")["wall_total_ns"])

    def test_bound_scope(self):
        """This scope sees every call here, but cannot know that."""
        self.record(SOPROF_SCOPE="bound")
        self.check_counts()
        self.check_times()
        self.assertEqual(support.function(self.profile, "descend")["counted"], "partial")


class TailCalls(support.TestCase):
    LIBRARY = """
        #define SEPARATE __attribute__((noipa))
        SEPARATE long last(long x) { return x * 3 + 1000; }
        SEPARATE long middle(long x) { return last(x + 1000); }
        SEPARATE long first(long x) { return middle(x + 1000); }
        SEPARATE static long hidden(long x) { return last(x + 2000); }
        SEPARATE long through_hidden(long x) { return hidden(x) + 1; }
    """
    PROGRAM = """
        long first(long), last(long), through_hidden(long);
        int main(void)
        {
            for (long i = 0; i < 100000; i++)
                first(i), last(i), through_hidden(i);
        }
    """
    TRUE_ARCS = {("main", "first"), ("first", "middle"), ("middle", "last"), ("main", "last"),
                 ("main", "through_hidden"), ("through_hidden", "hidden"), ("hidden", "last")}

    def test_an_arc_has_its_true_caller_or_is_marked(self):
        support.compile_library(self.tmp / "libtail.so", self.LIBRARY)
        program = support.compile_program(self.tmp / "tail", self.PROGRAM, "-ltail")
        for scope in ("bound", "exported", "all"):
            for timing in ("auto", "every", "off"):
                with self.subTest(scope=scope, timing=timing):
                    folder = self.tmp / f"{scope}-{timing}"
                    support.record([program], folder, env={"SOPROF_SCOPE": scope, "SOPROF_TIMING": timing})
                    profile = support.report_json("libtail.so", folder)
                    arcs = [arc for arc in arcs_into(profile, "libtail.so") if arc["calls"]]
                    unmarked = sum_by_pair([arc for arc in arcs if not arc["via_tail_call"]], "calls")
                    self.assertLessEqual(unmarked.keys(), self.TRUE_ARCS)
                    self.assertEqual(set(unmarked.values()), {100000})
                    self.assertIn(("main", "last"), unmarked)
                    self.assertEqual(sum(arc["calls"] for arc in arcs if arc["callee"] == "last"), 300000)


class UnseenTime(support.TestCase):
    """Where the end of a call cannot be seen, the stated error still covers its time."""

    LIBRARY = """
        #include <dlfcn.h>
        #include <unistd.h>
        int hot(int x) { return x < 0 ? usleep(-x) + 1 : x + 1; }
        void *load(const char *name) { return name ? (usleep(150000), dlopen(name, RTLD_NOW)) : 0; }
    """
    PROGRAM = """
        #include <pthread.h>
        #include <unistd.h>
        int hot(int);
        void *load(const char *);
        volatile int asleep;
        void *loop(void *last)
        {
            for (int i = 0; i < 1000000; i++)
                asleep = i == 999999, hot(asleep ? -(long)last : i);
            return 0;
        }
        int main(int count, char **words)
        {
            pthread_t thread;
            if (*words[1] == 'l')
                return load(0), load("libm.so.6"), !load("libm.so.6");
            if (*words[1] == 'm')
                return !!loop((void *)300000);
            pthread_create(&thread, 0, loop, (void *)100000000);
            while (!asleep)
                usleep(1000);
            return usleep(300000);
        }
    """

    def check(self, case, name):
        support.compile_library(self.tmp / "libunseen.so", self.LIBRARY, "-ldl")
        program = support.compile_program(self.tmp / "unseen", self.PROGRAM, "-O0", "-lunseen")
        support.record([program, case], self.tmp / "out")
        row = support.function(support.report_json(self.tmp / "out"), name)
        self.assert_longer(row["wall_total_ns"] + row["wall_total_error_ns"], 0.29e9)

    def test_a_tail_call_of_dlopen(self):
        self.check("load", "load")

    def test_the_last_call_of_a_hot_site_sleeps(self):
        self.check("main", "hot")

    def test_a_thread_sleeps_at_a_hot_site_as_the_process_ends(self):
        self.check("thread", "hot")


class CollectedCallers(support.TestCase):
    def test_calls_from_ocaml_are_counted_but_keep_their_return_address(self):
        """Its collector finds frames by return address. The symbol is all that marks such a program."""
        support.compile_library(self.tmp / "libstub.so", "int stub(int x) { return x + 1000; }")
        code = "int stub(int); void %s(void) {} int main(void) { return stub(1) != 1001; }"
        for name, timed in ("caml_program", 0), ("other_program", 1):
            program = support.compile_program(self.tmp / name, code % name, "-rdynamic", "-lstub")
            support.record([program], self.tmp / f"{name}.out")
            row = support.function(support.report_json(self.tmp / f"{name}.out"), "stub")
            self.assertEqual((row["calls"], row["timed_calls"]), (1, timed))
