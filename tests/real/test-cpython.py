"""Modules of CPython's own test suite give the same verdicts. Needs libpython3.*-testsuite and libpython3-dev.

Debian's python3 has the interpreter in the program, where it would not be counted. This one has it in libpython.
"""

import real
import support
import workloads

# Those that meet the system, other libraries or the C stack. The rest take an hour and repeat the same calls.
MODULES = """
    array atexit bz2 c_locale_coercion cmd_line cprofile ctypes dbm decimal eintr epoll exceptions faulthandler fcntl
    file_eintr fileio finalization fork1 gc generators gzip hashlib hmac io json locale lzma math mmap
    multiprocessing_fork openpty os poll popen posix pty pyexpat queue re readline resource select selectors signal
    ssl subprocess sys sys_setprofile tempfile thread threading threading_local threadsignals time tracemalloc uuid
    wait3 wait4 weakref xml_etree_c zlib
""".split()
MAIN = "int Py_BytesMain(int, char **); int main(int count, char **words) { return Py_BytesMain(count, words); }"
WHICH = "import sysconfig; print(sysconfig.get_config_var('LDVERSION'))"


class Modules(real.InstalledSuite):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.library = "libpython" + support.run([workloads.python_with("test.test_os"), "-c", WHICH]).stdout.strip()
        cls.python = support.compile_program(cls.shared / "python3", MAIN, f"-l:{cls.library}.so.1.0")

    def check(self, module):
        command = [self.python, "-B", "-m", "test", "-W", "--randseed=1", "--junit-xml=results.xml", f"test_{module}"]
        self.assert_counted(self.same_verdicts(command, real.junit_verdicts), self.library)


real.add_cases(Modules, Modules.check, MODULES)
