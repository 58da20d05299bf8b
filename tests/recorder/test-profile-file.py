"""The recorder and the reader agree on a profile's lock and on its largest size."""

import struct

import sample
import support

FILE_MAX = 2000 << 20


class ProfileFile(support.TestCase):
    def test_no_reader_touches_the_lock_before_the_recorder_has_it(self):
        support.need("strace")
        stage, out = self.tmp / "stage", self.tmp / "out"
        stage.mkdir()
        env = {"SOPROF_STAGE": stage}
        support.run(["strace", "-e", "inject=flock:error=EINTR:signal=KILL", "-E", f"LD_AUDIT={support.RECORDER}",
                     sample.build(self.tmp)], env={**env, "SOPROF_OUTPUT": out}, status=-9)
        [unfinished] = stage.rglob("*.soprof")
        for arguments in [unfinished], ["--collect", out]:
            trace = support.run(["strace", "-e", "openat,flock", support.REPORT, *arguments], env=env, status=None)
            self.assertIn(f'{unfinished.name}", O_RDONLY', trace.stderr)
            self.assertNotIn("flock(", trace.stderr)
        self.assertTrue(unfinished.exists())

    def test_a_signal_does_not_keep_the_file_from_growing(self):
        support.need("strace")
        trace = support.run(["strace", "-e", "trace=fallocate", "-e", "inject=fallocate:error=EINTR:when=1+2",
                             "-E", f"LD_AUDIT={support.RECORDER}", sample.build(self.tmp), 7],
                            env={"SOPROF_OUTPUT": self.tmp / "out"})
        self.assertIn("INJECTED", trace.stderr)
        row = support.function(support.report_json(self.tmp / "out"), "foo_work")
        self.assertEqual((row["calls"], row["counted"]), (7, "exact"))

    def test_a_file_of_the_largest_size_is_read_to_its_end(self):
        support.record([sample.build(self.tmp), 7], self.tmp / "out")
        [path] = (self.tmp / "out").rglob("*.soprof")
        [size], text = struct.unpack_from("<Q", path.read_bytes(), 24), b"The very last record.\0\0\0"
        last = struct.pack("<IHH", 8 + len(text), 1, 5) + text
        with path.open("r+b") as file:
            file.seek(16)
            file.write(bytes(16))  # not sealed, as if killed
            file.seek(size)
            file.write(struct.pack("<IHH", FILE_MAX - size - len(last), 0, 0))
            file.seek(FILE_MAX - len(last))
            file.write(last)
        profile = support.report_json("libfoo.so", path)
        self.assertEqual(support.function(profile, "foo_work")["calls"], 7)
        self.assertIn("The very last record.", str(profile["warnings"]))
