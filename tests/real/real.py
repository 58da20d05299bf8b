"""What the tests of large real programs share."""

from __future__ import annotations

from typing import Any, Sequence

import support
from support import Json


class RealProgram(support.TestCase):
    def same_with_soprof(self, command: Sequence[Any], **options: Any) -> Json:
        """Requires the same output under default settings as without soprof, and returns the profile."""
        plain = support.run(command, cwd=self.tmp, timeout=600, **options)
        recorded = support.record(command, self.tmp / "out", cwd=self.tmp, timeout=600, **options)
        self.assertTrue(plain.stdout)
        self.assertEqual(recorded.stdout, plain.stdout)
        self.assertNotIn("soprof:", recorded.stderr)
        return support.report_json(self.tmp / "out")

    def assert_counted(self, profile: Json, library: str) -> None:
        rows = [row for row in profile["functions"] if row["library"].startswith(library)]
        self.assertTrue(any(row["calls"] and row["counted"] == "exact" for row in rows),
                        f"no exact count in {library}; warnings: {profile['warnings']}")

    def assert_sampled(self, profile: Json, library: str) -> None:
        sampled = [row["name"] for row in profile["libraries"] if row["cpu_self_ns"]]
        self.assertTrue(any(name.startswith(library) for name in sampled), f"{library} is not among {sampled}")
