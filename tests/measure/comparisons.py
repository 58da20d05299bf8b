"""Checks of a workload's profile against its peers', which the quick and the full suites both make."""

from __future__ import annotations

import collections
from dataclasses import replace
from pathlib import Path
from typing import Mapping

import peers
import support
import workloads
from support import Json
from workloads import Workload

SAMPLES = 1500
SAMPLE_PERIOD_NS = 4_000_000


def gaps_in_points(profile: Json, truth: collections.Counter[peers.Place]) -> list[float]:
    """For the program's five hottest functions, between their shares of the run."""
    rows = peers.rows_by_place(profile)
    files = {path for path, _ in rows} - {peers.real_path(str(support.RECORDER))}
    hottest = [(place, count) for place, count in truth.most_common() if place[0] in files][:5]
    return [100 * (rows[place]["cpu_self_ns"] / profile["run"]["cpu_ns"] - count / truth.total())
            for place, count in hottest]


class Comparison(support.TestCase):
    def profile(self, workload: Workload, settings: Mapping[str, str]) -> Json:
        """Also requires the workload's result to be what it is without soprof."""
        output = self.tmp / "out"
        recorded = workloads.result(workload, self.tmp,
                                    {"LD_AUDIT": str(support.RECORDER), "SOPROF_OUTPUT": str(output), **settings})
        self.assertEqual(recorded, workloads.result(workload, self.tmp))
        return support.report_json(output)

    def check_against_ld_profile(self, workload: Workload) -> None:
        profile = self.profile(workload, {"SOPROF_SCOPE": "bound"})
        calls = sum(row["calls"] or 0 for row in profile["functions"] if row["library"] == workload.library)
        self.assertGreater(calls, 1000)
        self.assertEqual(calls, peers.ld_profile_calls(workload, self.tmp))
        print(f"{workload.library}: {calls} calls, as LD_PROFILE has")

    def stopped_clock(self) -> Path:
        """libxml2 seeds its hashes with the time, and two runs may then agree on a count by chance."""
        return support.compile_library(self.tmp / "libstopped.so", "long time(long *t) { return t ? *t = 1 : 1; }")

    def check_against_callgrind(self, workload: Workload) -> None:
        workload = replace(workload, env={**workload.env, "LD_PRELOAD": str(self.stopped_clock())})
        truth = peers.Trace(workload, self.tmp)
        again = peers.Trace(workload, self.tmp, "--aspace-minaddr=0x123456000")
        for scope in ("exported", "all"):
            with self.subTest(scope):
                rows = peers.rows_by_place(self.profile(workload, {"SOPROF_SCOPE": scope}))
                exact = {place: row for place, row in rows.items() if row["counted"] == "exact"}
                steady = {place: row for place, row in exact.items()
                          if truth.executions[place] == again.executions[place]}
                wrong = [f"{row['name']}: {row['calls']}, not {truth.calls(place)}" for place, row in steady.items()
                         if row["calls"] != truth.calls(place) and not truth.depends_on_cpu(place)]
                print(f"{workload.library}, {scope}: {len(steady)} exact counts compared, "
                      f"{len(exact) - len(steady)} vary between plain runs")
                self.assertFalse(wrong, "\n".join(wrong))
                self.assertGreater(len(steady), 100)
                self.check_exact_share(rows, list(truth.executions & again.executions))

    def check_exact_share(self, rows: Mapping[peers.Place, Json], executed: list[peers.Place]) -> None:
        """Goes by callgrind for what was called, so that a function missing from the report counts against it."""
        libraries = {path for (path, _), row in rows.items() if row["counted"] == "exact"}
        called = [place for place in executed if place[0] in libraries and place[1] in peers.exports(place[0])]
        exact = sum(place in rows and rows[place]["counted"] == "exact" for place in called)
        print(f"  {exact} of the {len(called)} exported functions that were called are exact")
        self.assertGreaterEqual(exact, 0.98 * len(called))

    def check_against_perf(self, workload: Workload) -> None:
        """Both watch the same runs, since a share can differ by 7 points from that of a plain run.

        Chance alone moves one by a point or two, so a miss is followed up with more samples.
        """
        settings = [f"LD_AUDIT={support.RECORDER}", f"SOPROF_OUTPUT={self.tmp / 'out'}", "SOPROF_RUN=repeated"]
        recorded = replace(workload, command=["env", *settings, *workload.command])
        truth: collections.Counter[peers.Place] = collections.Counter()
        for samples in SAMPLES, 4 * SAMPLES:
            while truth.total() * peers.PERF_PERIOD_NS < 1.1 * samples * SAMPLE_PERIOD_NS:
                truth += peers.perf_samples(recorded, self.tmp)
            profile = support.report_json(self.tmp / "out")
            gaps = gaps_in_points(profile, truth)
            if max(abs(gap) for gap in gaps) <= 5:
                break

        sampled_ns, perf_ns = profile["run"]["cpu_ns"], truth.total() * peers.PERF_PERIOD_NS
        whole = 1 - profile["run"]["cpu_cut_ns"] / sampled_ns
        print(f"{workload.library}: sampled {sampled_ns / perf_ns:.1%} of perf's time, {whole:.2%} whole "
              f"stacks; points from perf: {' '.join(f'{gap:+.1f}' for gap in gaps)}")
        self.assertLessEqual(max(abs(gap) for gap in gaps), 5)
        self.assertAlmostEqual(sampled_ns / perf_ns, 1, delta=0.1)
        self.assertGreaterEqual(whole, 0.99)
