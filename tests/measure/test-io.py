"""--io: calls and bytes for each file, against the source of programs/transfers.c and against strace."""

import re

import figures
import support

PROGRAMS = support.SOURCE / "tests/measure/programs"
FIELDS = "reads", "bytes_read", "writes", "bytes_written"


class Files(support.TestCase):
    def read(self):
        """Each file's FIELDS, by its name."""
        self.profile = support.report_json("--io", self.tmp / "out")
        self.assertEqual(figures.impossible(self.profile), [])
        files = {}
        for row in self.profile["io"]:
            name = re.sub(r":\[\d+\]", "", row["path"].removeprefix(f"{self.tmp}/"))
            files[name] = tuple(row[field] + sum for field, sum in zip(FIELDS, files.get(name, (0,) * 4)))
        return files


class Known(Files):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.program = support.compile_program(cls.shared / "transfers", PROGRAMS / "transfers.c")

    def record(self, case, **options):
        self.output = support.record([self.program, case], self.tmp / "out", cwd=self.tmp, **options).stdout
        return self.read()

    def test_stdio(self):
        self.assertEqual(self.record("stdio"), {"text": (11, 10000, 10, 10000)})
        self.assertEqual([row["function"] for row in self.profile["io"]], ["stdio"])
        text = support.report("--io", self.tmp / "out").stdout
        self.assertRegex(text, r"11 +10,000 +10 +10,000 +\S*text\s+\(by stdio\)")
        self.assertIn("Mapped files and io_uring are not watched", text)

    def test_duplicated_and_reused_descriptors(self):
        self.assertEqual(self.record("duplicates"),
                         {"first": (0, 0, 3, 11), "second": (0, 0, 2, 36), "third": (0, 0, 1, 16)})

    def test_inherited_descriptors(self):
        self.assertEqual(self.record("inherited", input="7 bytes"),
                         {"pipe (stdin)": (1, 7, 0, 0), "shared": (0, 0, 3, 7)})

    def test_vector_calls(self):
        self.assertEqual(self.record("vectors"), {"vectors": (4, 205, 4, 305)})

    def test_copies_count_for_both_ends(self):
        self.assertEqual(self.record("copies"),
                         {"source": (3, 1230, 1, 4000), "sent": (0, 0, 1, 1000), "pipe": (1, 30, 1, 30),
                          "copied": (0, 0, 1, 200), "spliced": (0, 0, 1, 30)})
        rows = [row for row in self.profile["io"] if row["path"].endswith("/source")]
        self.assertEqual({row["function"]: row["writes"] for row in rows}, {"put": 1, "copies": 0})

    def test_sockets_and_pipes_have_names(self):
        files, port = self.record("sockets"), int(self.output)
        self.assertEqual(files, {f"tcp to 127.0.0.1:{port}": (0, 0, 1, 10),
                                 f"tcp clients of 127.0.0.1:{port}": (1, 10, 0, 0),
                                 "unix socket to service": (0, 0, 1, 10), "unix clients of service": (1, 10, 0, 0),
                                 "unix socket pair": (2, 60, 2, 60), "pipe (stdout)": (0, 0, 1, 5)})

    def test_files_beyond_the_table_share_a_row(self):
        files = self.record("many_files")
        self.assertEqual(files.pop("<other files>"), (0, 0, 904, 3 * 904))
        self.assertEqual(files, {str(number): (0, 0, 1, 3) for number in range(4096)})

    def test_tiny_reads_get_a_hint(self):
        self.assertEqual(self.record("tiny_reads"), {"records": (50000, 100000, 0, 0)})
        self.assertRegex(" ".join(support.report(self.tmp / "out").stdout.split()),
                         r"Hint: get reads \S*records in 50,000 calls of 2 bytes")


class Strace(Files):
    def test_sqlite_on_a_database_file(self):
        support.need("strace", "sqlite3")
        queries = """PRAGMA cache_size=20; CREATE TABLE t(k, s);
            WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i+1 FROM c WHERE i<20000)
              INSERT INTO t SELECT i*7919%10007, printf('name%08d', i) FROM c;
            CREATE INDEX by_k ON t(k); UPDATE t SET s=s||'x' WHERE k%3=0; SELECT count(*) FROM t WHERE s LIKE '%7%';"""
        support.run(["strace", "-y", "-s0", "-o", "calls", "-e", "trace=/read|write", "sqlite3", "shop.db", queries],
                    cwd=self.tmp)
        truth = {}
        for call, name, size in re.findall(rf"^(\w+)\(\d+<{re.escape(str(self.tmp))}/(shop[^>]*)>.* = (\d+)$",
                                           (self.tmp / "calls").read_text(), re.MULTILINE):
            moved = (1, int(size), 0, 0) if "read" in call else (0, 0, 1, int(size))
            truth[name] = tuple(map(sum, zip(moved, truth.get(name, (0,) * 4))))
        (self.tmp / "shop.db").unlink()
        support.record(["sqlite3", "shop.db", queries], self.tmp / "out", cwd=self.tmp)
        print(truth)
        self.assertGreater(min(truth["shop.db"]), 100)
        self.assertEqual({name: sums for name, sums in self.read().items() if name.startswith("shop")}, truth)
