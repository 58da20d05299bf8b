"""PostgreSQL gives the same data under pgbench. It forks for each client, and lives by signals and longjmp."""

import os
import shutil
import unittest
from pathlib import Path

import real
import support

CLIENTS, TRANSACTIONS = 4, 250
# With one seed each client makes the same transfers, in whatever order they commit.
QUERIES = [
    "select count(*), sum(delta) from pgbench_history",
    "select md5(string_agg(abalance::text, ',' order by aid)) from pgbench_accounts",
    "set force_parallel_mode = on",
    "select sum(abalance) from pgbench_accounts",
    "do $$ begin for i in 1..1000 loop begin perform 1 / 0; exception when others then end; end loop; end $$",
    "set statement_timeout = 100",
    "select pg_sleep(60)",
    "reset statement_timeout",
    "select count(xpath('/a', xmlparse(document '<a>' || i || '</a>'))) from generate_series(1, 300) i",
    "checkpoint",
]


class Postgres(real.RealProgram):
    def setUp(self):
        super().setUp()
        self.programs = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=Path("initdb")).parent
        if not (self.programs / "pgbench").exists():
            raise unittest.SkipTest("needs postgresql")
        self.user = {"user": "nobody", "group": "nogroup", "extra_groups": []} if os.geteuid() == 0 else {}
        self.tmp.chmod(0o777)

    def call(self, program, *arguments, env=None, **options):
        return support.run([self.programs / program, *arguments], cwd=self.tmp, timeout=600, **self.user, **options,
                           env={"PGHOST": self.tmp, "PGPORT": 5432, "PGDATABASE": "postgres", **(env or {})})

    def serve(self, name, settings):
        """Returns the answers to QUERIES. The server listens only on a socket in the test's folder."""
        self.call("initdb", "--no-sync", "--no-locale", "--encoding=UTF8", name)
        self.call("pg_ctl", "start", "-D", name, "-l", f"{name}.log",
                  "-o", f"-c listen_addresses= -c fsync=off -k {self.tmp}", env=settings)
        try:
            self.call("pgbench", "--initialize", "--quiet")
            self.call("pgbench", "--random-seed=1", f"--client={CLIENTS}", f"--transactions={TRANSACTIONS}",
                      env=settings)
            answers = self.call("psql", "-XAt", *(f"--command={query}" for query in QUERIES))
        finally:
            self.call("pg_ctl", "stop", "-D", name)
        log = (self.tmp / f"{name}.log").read_text()
        self.assertIn("database system is shut down", log)
        self.assertNotRegex(log, "soprof:|terminated by signal")
        return answers.stdout + answers.stderr

    def test_pgbench(self):
        plain = self.serve("plain", {})
        self.assertRegex(plain, rf"(?s)^{CLIENTS * TRANSACTIONS}\|.*statement timeout")
        settings = {"LD_AUDIT": shutil.copy(support.RECORDER, self.tmp), "SOPROF_OUTPUT": self.tmp / "out",
                    "SOPROF_RUN": "all"}
        self.assertEqual(self.serve("recorded", settings), plain)
        profile = support.report_json(self.tmp / "out")
        # pgbench's built-in script has seven statements.
        self.assertGreaterEqual(support.function(profile, "PQsendQuery")["calls"], 7 * CLIENTS * TRANSACTIONS)
        self.assert_counted(profile, "libxml2")
