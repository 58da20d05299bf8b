"""The trace in real readers of its format: Chromium's trace engine, and speedscope in a browser."""

import base64
import json
import sys
import unittest

import noted
import support
from noted import MS

sys.path.insert(0, str(support.SOURCE / "tests/html"))
import browser  # noqa: E402

PACKAGES = "speedscope@1.22.2", "@paulirish/trace_engine@0.0.71"
STALL = ["work", "serve", "handle_request", "append_to_journal"]

# Prints each thread's leaves as [stack, start, length], in microseconds.
ENGINE = """
import {analyzeTrace} from '@paulirish/trace_engine/analyze-trace.mjs';
const leaves = (node, above) => node.children.length
    ? node.children.flatMap((child) => leaves(child, [...above, node.entry.name]))
    : [[[...above, node.entry.name], node.entry.ts, node.entry.dur]];
const {data} = (await analyzeTrace(process.argv[2])).parsedTrace;
const threads = [...data.Renderer.processes.values()].flatMap((each) => [...each.threads]);
console.log(JSON.stringify(Object.fromEntries(
    threads.map(([tid, thread]) => [tid, [...thread.tree.roots].flatMap((root) => leaves(root, []))]))));
"""

# Presses speedscope's key for saving, and catches what it would save.
SAVED = """new Promise((done) => {
    URL.createObjectURL = (blob) => (blob.text().then(done), "#");
    HTMLAnchorElement.prototype.click = () => {};
    window.dispatchEvent(new KeyboardEvent("keydown", {key: "s", ctrlKey: true}));
})"""


def speedscope_leaves(profile, frames):
    stack, leaves, opened = [], [], None
    for event in profile["events"]:
        if event["type"] == "O":
            stack.append(frames[event["frame"]]["name"].split(" {")[0])
        elif opened is not None:
            leaves.append((stack[:], opened, event["at"] - opened))
        opened = event["at"] if event["type"] == "O" else None
        if event["type"] == "C":
            stack.pop()
    return leaves


class Readers(support.TestCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        support.need("npm", "node")
        support.run(["npm", "install", "--ignore-scripts", "--prefix", cls.shared, *PACKAGES], timeout=600)
        cls.server = noted.Run(noted.build(cls.shared), cls.shared / "out", "server", 1)
        cls.trace = cls.shared / "server.trace.json"
        support.report("-o", cls.trace, cls.server.folder)

    def find_stall(self, threads):
        """Requires a track for each thread, and returns the start of the longest wait for a lock."""
        self.assertEqual(len(threads), len(self.server.whole["threads"]))
        stack, start, length = max((leaf for leaves in threads for leaf in leaves if leaf[0][-1] == "blocked: lock"),
                                   key=lambda leaf: leaf[2])
        self.assertEqual([name for name in stack if name in STALL], STALL)
        self.assert_time(length * 1000, self.server["stall"].length, 30 * MS)
        return start * 1000

    def test_chromiums_trace_engine(self):
        (self.shared / "read.mjs").write_text(ENGINE)
        threads = json.loads(support.run(["node", self.shared / "read.mjs", self.trace]).stdout)
        self.assertEqual(set(map(int, threads)), {thread["tid"] for thread in self.server.whole["threads"]})
        self.assert_time(self.find_stall(threads.values()), self.server["stall"].start, 30 * MS)

    def test_speedscope(self):
        support.need(browser.Chromium.PROGRAM)
        # As its own command line hands it a file.
        loader = self.tmp / "load.js"
        content = base64.b64encode(self.trace.read_bytes()).decode()
        loader.write_text(f"speedscope.loadFileFromBase64('{self.trace.name}', '{content}')")
        chromium = browser.Chromium(self.tmp / "chromium")
        self.addCleanup(chromium.close)
        chromium.open(self.shared / "node_modules/speedscope/dist/release/index.html", f"#localProfilePath={loader}")
        browser.wait_until(lambda: self.trace.name in chromium.evaluate("document.title"), "speedscope refused it")
        saved = json.loads(chromium.evaluate(SAVED))
        self.find_stall([speedscope_leaves(each, saved["shared"]["frames"]) for each in saved["profiles"]])


if __name__ == "__main__":
    unittest.main()
