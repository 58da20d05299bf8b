"""All four workloads against LD_PROFILE, callgrind, perf and gprof."""

import re

import comparisons
import support
import workloads

FULL = workloads.Inputs()


class LdProfile(comparisons.Comparison):
    def test_sqlite(self):
        self.check_against_ld_profile(workloads.sqlite(FULL))

    def test_xml(self):
        self.check_against_ld_profile(workloads.xml(FULL))


class EachWorkload:
    def test_ossim(self):
        self.check(workloads.ossim)

    def test_gdal(self):
        self.check(workloads.gdal)

    def test_xml(self):
        self.check(workloads.xml)

    def test_sqlite(self):
        self.check(workloads.sqlite)


class Callgrind(EachWorkload, comparisons.Comparison):
    def check(self, workload):
        self.check_against_callgrind(workload(workloads.Inputs(self.shared, 0.03)))


class Perf(EachWorkload, comparisons.Comparison):
    def check(self, workload):
        self.check_against_perf(workload(FULL))


class Ossim(comparisons.Comparison):
    def test_the_report_leads_with_resample_and_gprof_agrees(self):
        workload = workloads.ossim(FULL)
        rows = [row for row in self.profile(workload, {})["functions"] if row["library"] == workload.library]
        hottest = max(rows, key=lambda row: row["cpu_self_ns"])
        self.assertIn("ossimFilterResampler::resample", hottest["name"])
        self.assertEqual(hottest["counted"], "exact")
        text = support.report("libossim.so", self.tmp / "out").stdout
        first_row = next(line for line in text.splitlines() if "::" in line)
        self.assertIn("resample", first_row)

        (gmon,) = (self.tmp / "out").glob(f"*/{workload.library}*.gmon")
        graph = support.run(["gprof", "--brief", "--graph", "--no-demangle", "-S", gmon.with_suffix(".syms"),
                             workloads.ossim_folder() / "lib" / workload.library, gmon]).stdout
        entries = re.findall(r"^\[\d+\] +[\d.]+ +[\d.]+ +[\d.]+ +(\d+)(?:\+(\d+))? +([^\s<]+)", graph, re.MULTILINE)
        # Within a cycle gprof counts only calls from outside it; the arcs from inside stand above each entry.
        in_cycles = set(re.findall(r"(\S+) <cycle", graph))
        from_gprof = {name: int(calls) + int(recursive or 0) for calls, recursive, name in entries}
        for row in rows:
            if row["calls"] and row["symbol"] not in in_cycles:
                self.assertEqual(from_gprof.get(row["symbol"]), row["calls"], row["name"])
