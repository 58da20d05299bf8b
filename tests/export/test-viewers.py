"""The exports in their large consumers, against the JSON of the same run."""

import json
import re
import shutil
import unittest
from pathlib import Path
from xml.etree import ElementTree

import shown
import support
import workloads

FLAMEGRAPH = Path("/usr/share/perl5/Devel/NYTProf/flamegraph.pl")
SPEEDSCOPE = "speedscope@1.22.2"
SVG = "{http://www.w3.org/2000/svg}"


class Viewers(shown.TestCase):
    def pprof_top(self, *flags):
        """Each name's flat and cumulative value."""
        support.need("go")
        done = support.run(["go", "tool", "pprof", "-top", "-nodefraction=0", *flags, self.sampled.export("pprof")],
                           timeout=600)
        self.assertEqual(done.stderr, "")
        rows = re.findall(r"^ *(\d+)(?:ns)? +\S+% +\S+% +(\d+)(?:ns)? +\S+%  (.*)$", done.stdout, re.M)
        return {name: (int(flat), int(cumulative)) for flat, cumulative, name in rows}

    def test_pprof_cpu(self):
        top = self.pprof_top("-unit=ns")
        self.assertEqual(sum(flat for flat, _ in top.values()), self.sampled.total("cpu_self_ns"))
        for name in [shown.FILL, "on_main", "ping", "descend"]:
            row = self.sampled.function(name)
            self.assertEqual(top[name], (row["cpu_self_ns"], row["cpu_total_ns"]), name)
        self.assertLessEqual({*shown.ODD_NAMES.values(), "namesake [shown]"}, set(top))

    def test_pprof_calls_and_wall(self):
        calls = self.pprof_top("-sample_index=calls")
        self.assertEqual({name: calls[name][0] for name in shown.CALLS}, shown.CALLS)
        wall = self.pprof_top("-sample_index=wall", "-unit=ns")
        self.assertEqual(sum(flat for flat, _ in wall.values()), self.sampled.total("wall_self_ns"))
        measured = self.pprof_top("-sample_index=wall", "-unit=ns", "-tagignore=wall=estimated")
        self.assertIn(shown.FILL, measured)
        self.assertNotIn("tiny", measured)

    def test_flamegraph(self):
        if not FLAMEGRAPH.exists():
            self.skipTest("needs libdevel-nytprof-perl")
        done = support.run(["perl", FLAMEGRAPH, "--countname=ns", self.sampled.export("folded")])
        self.assertEqual(done.stderr, "")
        titles = [title.text for title in ElementTree.fromstring(done.stdout).iter(f"{SVG}title")]
        self.assertIn(f"all ({self.sampled.total('cpu_self_ns'):,} ns, 100%)", titles)
        self.assertIn(f"on_main ({self.sampled.function('on_main')['cpu_total_ns']:,} ns", "\n".join(titles))

    def test_speedscope_schema(self):
        support.need("npm", "/usr/bin/jsonschema")
        support.run(["npm", "install", "--ignore-scripts", "--prefix", self.tmp, SPEEDSCOPE], timeout=600)
        schema = self.tmp / "node_modules/speedscope/dist/release/file-format-schema.json"
        path = self.sampled.export("speedscope")
        support.run(["/usr/bin/jsonschema", "--instance", path, schema])
        self.assertEqual(json.loads(path.read_text())["profiles"][0]["endValue"], self.sampled.total("cpu_self_ns"))

    def test_gprof2dot(self):
        program = shutil.which("gprof2dot") or workloads.from_conda("gprof2dot") / "gprof2dot"
        graph = support.run([program, "-f", "callgrind", "-n0", "-e0", self.sampled.export("callgrind")]).stdout
        share = 100 * self.sampled.function("descend")["cpu_self_ns"] / self.sampled.total("cpu_self_ns")
        self.assertRegex(graph, rf"descend\\n.*\({share:.2f}%\)\\n4×")

    def drawn(self, path):
        """The lines of text of each node and of each edge."""
        support.need("dot")
        done = support.run(["dot", "-Tsvg", path])
        self.assertEqual(done.stderr, "")
        groups = list(ElementTree.fromstring(done.stdout).iter(f"{SVG}g"))
        return ([[text.text.strip() for text in group.iter(f"{SVG}text")] for group in groups
                 if group.get("class") == kind] for kind in ["node", "edge"])

    def test_dot(self):
        nodes, edges = self.drawn(self.sampled.export("dot"))
        by_name = {lines[0]: lines for lines in nodes}
        for name, calls in shown.CALLS.items():
            self.assertRegex(by_name[name][-1], f"^{calls:,} calls?$")
        self.assertEqual(sum(int(lines[0].split()[0].replace(",", "")) for lines in edges if "call" in "".join(lines)),
                         self.sampled.total("calls"))
        self.assertLessEqual(set(shown.ODD_NAMES.values()), set(by_name))
        self.assertRegex(" ".join(by_name["tiny"]), "wall [~<]")
        self.assertNotIn("~", " ".join(by_name["shapes::Box::fill"]))

    def test_dot_of_a_selection_has_its_neighbours(self):
        nodes, _ = self.drawn(self.sampled.export("dot", "--focus=pong"))
        self.assertEqual({lines[0] for lines in nodes if lines[1] == shown.LIBRARY}, {"ping", "pong"})


if __name__ == "__main__":
    unittest.main()
