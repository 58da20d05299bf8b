"""The exports that a small tool can read, against the JSON of the same run. test-viewers.py has the rest."""

import collections
import csv
import json
import re
import unittest

import shown
import support


def folded_stacks(path):
    lines = [line.rpartition(" ") for line in path.read_text().splitlines()]
    return [(frames.split(";"), int(weight)) for frames, _, weight in lines]


def speedscope_stacks(path):
    document = json.loads(path.read_text())
    (profile,), frames = document["profiles"], document["shared"]["frames"]
    assert len(profile["samples"]) == len(profile["weights"]) and profile["endValue"] == sum(profile["weights"])
    return [([frames[i]["name"] for i in sample], weight)
            for sample, weight in zip(profile["samples"], profile["weights"])]


class Exports(shown.TestCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.unsampled = shown.Run(cls.program, "unsampled", SOPROF_SAMPLE=0)

    def test_csv_has_the_figures_of_the_json(self):
        with self.sampled.export("csv").open(newline="") as file:
            rows = {(row["library"], row["address"]): row for row in csv.DictReader(file)}
        self.assertEqual(len(rows), len(self.sampled.json["functions"]))
        for expected in self.sampled.json["functions"]:
            row = rows[expected["library"], expected["address"]]
            for field in ["calls", "counted", "cpu_self_ns", "cpu_total_ns", "wall_self_ns", "wall_total_ns"]:
                self.assertEqual(row[field], "" if expected[field] is None else str(expected[field]), field)
        by_name = {row["name"]: row for row in rows.values()}
        self.assertEqual({name: int(by_name[name]["calls"]) for name in shown.CALLS}, shown.CALLS)
        self.assertEqual([by_name[name]["wall_total_estimated"] for name in ["tiny", shown.FILL]],
                         ["true", "false"])
        for name in shown.ODD_NAMES.values():
            self.assertIn("'" + name if name.startswith("=") else name, by_name)

    def test_csv_in_sqlite(self):
        support.need("sqlite3")
        done = support.run(["sqlite3", ":memory:", f".import --csv {self.sampled.export('csv')} t",
                            "select sum(cpu_self_ns), sum(cast(calls as integer)) from t"])
        self.assertEqual(done.stderr, "")
        self.assertEqual(done.stdout, f"{self.sampled.total('cpu_self_ns')}|{self.sampled.total('calls')}\n")

    def test_stacks_give_the_self_and_total_times(self):
        for format_name, read in [("folded", folded_stacks), ("speedscope", speedscope_stacks)]:
            with self.subTest(format_name):
                stacks = read(self.sampled.export(format_name))
                self.assertEqual(sum(weight for _, weight in stacks), self.sampled.total("cpu_self_ns"))
                for name in [shown.FILL, "on_main", "ping", "descend"]:
                    row = self.sampled.function(name)
                    self.assertEqual(sum(w for frames, w in stacks if frames[-1] == name), row["cpu_self_ns"])
                    self.assertEqual(sum(w for frames, w in stacks if name in frames), row["cpu_total_ns"])
                self.assertEqual(max(frames.count("descend") for frames, _ in stacks), 4)
                self.assertLessEqual({"namesake [shown]", "namesake [libshown.so]"}, {f[-1] for f, _ in stacks})

    def test_odd_names_stay_one_frame(self):
        leaves = {frames[-1]: frames[-2] for frames, _ in folded_stacks(self.sampled.export("folded")) if frames[1:]}
        for name in shown.ODD_NAMES.values():
            self.assertEqual(leaves[name.replace(";", ":").replace(" 12", "_12")], "on_main")

    def test_selection_narrows_the_stacks(self):
        def total(*arguments):
            return sum(weight for _, weight in folded_stacks(self.sampled.export("folded", *arguments)))
        descend, on_main = (self.sampled.function(name)["cpu_total_ns"] for name in ["descend", "on_main"])
        self.assertEqual(total("--focus=on_main"), on_main)
        self.assertEqual(total("--focus=on_main", "--ignore=descend"), on_main - descend)
        self.assertEqual(total(shown.LIBRARY),
                         sum(self.sampled.function(name)["cpu_total_ns"] for name in ["on_main", "on_worker"]) +
                         sum(w for frames, w in folded_stacks(self.sampled.export("folded"))
                             if "tiny" in frames and "on_worker" not in frames))

    def test_without_samples_wall_time_stands_in_and_estimates_are_marked(self):
        for format_name, read in [("folded", folded_stacks), ("speedscope", speedscope_stacks)]:
            with self.subTest(format_name):
                weights = {frames[0]: weight for frames, weight in read(self.unsampled.export(format_name))}
                self.assertEqual(sum(weights.values()), self.unsampled.total("wall_self_ns"))
                self.assertEqual(weights.get("tiny [estimated]", 0), self.unsampled.function("tiny")["wall_self_ns"])
                self.assertEqual({name for name in weights if name.endswith(" [estimated]")},
                                 {f"{row['name']} [estimated]" for row in self.unsampled.json["functions"]
                                  if row["wall_self_estimated"] and row["wall_self_ns"]})
                self.assertIn("descend", weights)

    def annotate(self, path, *flags):
        support.need("callgrind_annotate")
        done = support.run(["callgrind_annotate", "--threshold=100", "--show-percs=no", "--auto=no", *flags, path])
        self.assertEqual(done.stderr, "")
        costs = collections.Counter()
        for cost, place in re.findall(r"^ *([\d,]+) +(PROGRAM TOTALS|\S*?:.*?)(?: \[/.*\])?$", done.stdout, re.M):
            costs[place.partition(":")[2] or place] += int(cost.replace(",", ""))
        return costs

    def test_callgrind_annotate(self):
        path = self.sampled.export("callgrind")
        own, inclusive = self.annotate(path), self.annotate(path, "--inclusive=yes")
        self.assertEqual(own.pop("PROGRAM TOTALS"), self.sampled.total("cpu_self_ns"))
        self.assertEqual(sum(own.values()), self.sampled.total("cpu_self_ns"))
        for name in [shown.FILL, "on_main", "on_worker", "ping", "pong", "descend", "landing"]:
            self.assertEqual(own[name], self.sampled.function(name)["cpu_self_ns"], name)
            self.assertEqual(inclusive[name], self.sampled.function(name)["cpu_total_ns"], name)
        for name in [*shown.ODD_NAMES.values(), "namesake [shown]"]:
            self.assertGreater(own[name], 0, name)

    def test_callgrind_counts(self):
        text = self.sampled.export("callgrind").read_text()
        names = dict(re.findall(r"^c?fn=\((\d+)\) (.*)$", text, re.M))
        calls = collections.Counter()
        for number, count in re.findall(r"^cfn=\((\d+)\).*\ncalls=(\d+)", text, re.M):
            calls[names[number]] += int(count)
        self.assertEqual({name: calls[name] for name in shown.CALLS}, shown.CALLS)

    def test_gprof(self):
        support.need("gprof")
        gmon = self.sampled.export("gmon", shown.LIBRARY)
        for names in [["-S", gmon.with_suffix(".syms")], []]:
            with self.subTest(names):
                text = support.run(["gprof", "-b", *names, self.shared / shown.LIBRARY, gmon]).stdout
                primary = re.findall(r"^\[\d+\] +[\d.]+ +([\d.]+) +[\d.]+ +([\d+]+) +(\w+) ", text, re.M)
                calls = {name: sum(map(int, count.split("+"))) for _, count, name in primary}
                self.assertEqual({name: calls[name] for name in shown.CALLS}, shown.CALLS)
                for seconds, _, name in primary:
                    self.assertAlmostEqual(float(seconds), self.sampled.function(name)["cpu_self_ns"] / 1e9,
                                           delta=0.0051, msg=name)

    def test_gmon_files_read_back(self):
        written_at_exit = list(self.sampled.folder.glob(f"*/{shown.LIBRARY}*.gmon"))
        for files in [[self.sampled.export("gmon", shown.LIBRARY)], written_at_exit]:
            copy = support.report_json(shown.LIBRARY, *files)
            self.assertEqual({name: support.function(copy, name)["calls"] for name in shown.CALLS}, shown.CALLS)
            self.assertEqual(sum(row["cpu_self_ns"] for row in copy["functions"]),
                             self.sampled.total("cpu_self_ns", shown.LIBRARY))

    def test_gmon_holds_one_library(self):
        for library, cause in [("*", "one library"), ("libabsent.so", "libabsent.so")]:
            done = support.report("--format=gmon", "-o", self.tmp / "x.gmon", library, self.sampled.folder, status=1)
            self.assertIn(cause, done.stderr)
            self.assertEqual(list(self.tmp.iterdir()), [])

    def test_page_is_whole_and_names_cannot_end_its_data(self):
        page = self.sampled.export("html").read_text()
        self.assertEqual(page.count("</script"), 2)
        self.assertNotRegex(page, r"<(link|script|img)[^>]* (src|href)=\"")
        data = json.loads(re.search(r'id="data">(.*?)</script>', page, re.S)[1])
        self.assertEqual(len(data["threads"]), 3)
        cpu_ns = [context[4] for context in data["contexts"] if len(context) > 4]
        self.assertEqual(sum(cpu_ns), self.sampled.total("cpu_self_ns"))


if __name__ == "__main__":
    unittest.main()
