"""Counts on small runs of real programs equal LD_PROFILE's and callgrind's."""

import comparisons
import workloads


class SmallRuns(comparisons.Comparison):
    def small(self, workload):
        return workload(workloads.Inputs(self.shared, 0.02))

    def test_sqlite_against_ld_profile(self):
        self.check_against_ld_profile(self.small(workloads.sqlite))

    def test_xml_against_ld_profile(self):
        self.check_against_ld_profile(self.small(workloads.xml))

    def test_sqlite_against_callgrind(self):
        self.check_against_callgrind(self.small(workloads.sqlite))
