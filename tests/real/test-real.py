"""Large real programs behave the same under default settings, and their libraries are in the profile."""

import socket
import subprocess
import time

import real
import support
import workloads

TENSORFLOW = """
import tensorflow as tf
tf.random.set_seed(1)
square = tf.function(lambda x: tf.matmul(x, x) / 300)
x = tf.ones((300, 300))
for batch in tf.data.Dataset.range(200).map(lambda i: i * 2, num_parallel_calls=2).batch(4):
    x = square(x)
print(float(tf.reduce_sum(x)), batch.numpy())
try:
    tf.matmul(tf.ones((2, 3)), tf.ones((2, 3)))
except tf.errors.InvalidArgumentError as error:
    print(type(error).__name__)
"""

# Compiled code, collections, threads, and the faults that the JVM takes on purpose.
JAVA = """
import java.util.stream.*;
import java.util.zip.*;

public class Busy {
    static int deep(int n) { return deep(n + 1) + 1; }

    public static void main(String[] arguments) {
        System.out.println(LongStream.range(0, 3_000_000).parallel().map(i -> Long.toString(i).hashCode()).sum());
        int nulls = 0;
        for (int i = 0; i < 200_000; i++)
            try { (i % 1000 == 0 ? null : "x").length(); } catch (NullPointerException e) { nulls++; }
        try { deep(0); } catch (StackOverflowError e) { System.out.println("overflow " + nulls); }
        Deflater deflater = new Deflater();
        deflater.setInput(new byte[1 << 24]);
        deflater.finish();
        System.out.println(deflater.deflate(new byte[1 << 20]));
    }
}
"""

NODE = """
const { Worker } = require("worker_threads");
const text = JSON.stringify(Array.from({ length: 500000 }, (_, i) => ({ i, root: Math.sqrt(i) })));
const packed = require("zlib").gzipSync(text);
console.log(require("crypto").createHash("sha256").update(packed).digest("hex"));
console.log(require("child_process").execSync("echo child").toString());
new Worker("require('worker_threads').parentPort.postMessage(6 * 7)", { eval: true }).on("message", console.log);
"""

MAKEFILE = """
parts = $(patsubst %.c,%.o,$(wildcard *.c))
check: program
\t@./program; cksum program
program: $(parts)
\t@$(CC) -o $@ $^
%.o: %.c
\t@$(CC) -O2 -c $<
"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Programs(real.RealProgram):
    def test_tensorflow(self):
        profile = self.same_with_soprof([workloads.from_conda("tensorflow-cpu") / "python", "-c", TENSORFLOW])
        self.assert_counted(profile, "libtensorflow_framework")
        self.assert_sampled(profile, "libtensorflow")

    def test_jvm(self):
        support.need("java", "javac")
        (self.tmp / "Busy.java").write_text(JAVA)
        profile = self.same_with_soprof(["java", "Busy.java"])
        self.assert_counted(profile, "libjvm")
        self.assert_sampled(profile, "libjvm")

    def test_node(self):
        """Debian's node is a small program and libnode; its makers' own is one large program."""
        support.need("node")
        profile = self.same_with_soprof(["node", "-e", NODE])
        if any(library["name"].startswith("libnode") for library in profile["libraries"]):
            self.assert_counted(profile, "libnode")
        else:
            self.assert_sampled(profile, "node")

    def test_parallel_make(self):
        (self.tmp / "Makefile").write_text(MAKEFILE)
        for i in range(8):
            (self.tmp / f"part{i}.c").write_text(f"double part{i}(void) {{ return __builtin_sin({i}.5); }}\n")
        (self.tmp / "main.c").write_text("#include <stdio.h>\ndouble part7(void);\n"
                                         'int main(void) { printf("%f\\n", part7()); }\n')
        profile = self.same_with_soprof(["make", "-j2", "--always-make", "CC=gcc"], env={"MAKEFLAGS": ""})
        self.assertEqual(support.function(profile, "mpfr_sin")["calls"], 8)
        self.assert_counted(profile, "libbfd")

    def test_redis_under_load(self):
        support.need("redis-server", "redis-benchmark", "redis-cli")
        port = str(free_port())
        settings = {"LD_AUDIT": support.RECORDER, "SOPROF_OUTPUT": self.tmp / "out"}
        with subprocess.Popen(["redis-server", "--bind", "127.0.0.1", "--port", port, "--logfile", "log"],
                              cwd=self.tmp, env=support.environment(settings)) as server:
            try:
                self.drive_redis(server, ["-h", "127.0.0.1", "-p", port])
                self.assertEqual(server.wait(60), 0)
            finally:
                server.kill()
        self.assertIn("Background saving terminated with success", (self.tmp / "log").read_text())
        self.assert_counted(support.report_json(self.tmp / "out"), "libjemalloc")

    def drive_redis(self, server, address):
        def ask(*words):
            return support.run(["redis-cli", *address, *words], status=None).stdout

        def wait_until(condition):
            deadline = time.monotonic() + 60
            while not condition():
                self.assertIsNone(server.poll(), "the server has ended")
                self.assertLess(time.monotonic(), deadline)
                time.sleep(0.05)

        log = self.tmp / "log"
        wait_until(lambda: log.exists() and "Ready to accept" in log.read_text())
        support.run(["redis-benchmark", *address, "-q", "-n", "30000", "-t", "set,get,incr,lpush"])
        self.assertEqual(ask("get", "counter:__rand_int__"), "30000\n")
        self.assertEqual(ask("llen", "mylist"), "30000\n")
        ask("bgsave")
        wait_until(lambda: "rdb_bgsave_in_progress:0" in ask("info", "persistence"))
        ask("shutdown", "nosave")
