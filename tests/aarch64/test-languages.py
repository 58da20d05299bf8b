"""The aarch64 recorder on Debian's arm64 Python, and on code without unwind data."""

import emulated
import generated
import pythons
import support
import workloads


def record(command, output, **options):
    options["env"] = {"SOPROF_OUTPUT": output, **options.get("env", {})}
    return support.run([*emulated.qemu(), "-E", f"LD_AUDIT={emulated.recorder()}", *command], **options)


def python_root():
    root = workloads.CACHE / "arm64-python"
    with workloads.making(root) as new:
        if new:
            with emulated.arm64_apt() as apt:
                name = support.run([workloads.installed("python3"), "-c", "import sys; print(sys.version_info[1])"])
                python = f"python3.{name.stdout.strip()}"
                apt.unpack(new, "download", f"{python}-minimal", f"lib{python}-minimal", f"lib{python}-stdlib",
                           "libexpat1", "zlib1g", "libffi8")
    return root


class Python(pythons.scenes_suite()):
    spawns = False

    @classmethod
    def record_scenes(cls):
        root = python_root()
        (python,) = root.glob("usr/bin/python3.*")
        cls.minor = int(python.suffix[1:])
        libraries = ":".join(str(root / folder / emulated.TRIPLET) for folder in ("usr/lib", "lib"))
        busy = emulated.build(cls.shared / "libbusy.so", pythons.FILES / "busy.c", "-shared", "-fPIC")
        return record(["-E", f"LD_LIBRARY_PATH={libraries}", python, "-S", pythons.SCENES, busy], cls.output,
                      cwd=cls.shared, env={"CANNOT_EXECUTE": "1"}, timeout=600).stdout


class Generated(generated.suite(emulated.build, record)):
    pass
