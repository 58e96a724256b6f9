"""What the wheel holds. tools/test-python names it in ANYDEV_WHEEL, and has installed it."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import anydev

WHEEL = Path(os.environ.get("ANYDEV_WHEEL", ""))
PACKAGE = Path(anydev.__file__).parent

pytestmark = pytest.mark.skipif(not WHEEL.name, reason="the package is from a build tree")


def test_it_is_for_the_stable_abi_and_has_each_binary_once():
    assert WHEEL.name.startswith(f"anydev-{anydev.__version__}-cp311-abi3-")
    names = {name for name in zipfile.ZipFile(WHEEL).namelist() if name.startswith("anydev/")}
    assert {name.removeprefix("anydev/") for name in names if not name.endswith(".py")} == {
        "_native.abi3.so",
        "_native.pyi",
        "py.typed",
        "bin/anydev",
        "lib/libanydev.so.0",
        *(f"lib/anydev/anydev-builtins-{name}.a" for name in ("amd", "cpu", "cuda", "vulkan")),
        "lib/anydev/anydev-compiler",
        "lib/anydev/anydev-compiler.copyright",
        "lib/anydev/anydev-ocloc",
        "lib/anydev/anydev-probe",
        "lib/anydev/anydev-worker",
        *(
            f"lib/anydev/libanydev_{name}.so"
            for name in ("cpu", "cuda", "hip", "level_zero", "opencl", "vulkan")
        ),
    }


def test_the_library_and_the_plugins_in_use_are_the_packages(cpu):
    cpu.default_queue.sync()
    lines = Path("/proc/self/maps").read_text().splitlines()
    mapped = {Path(line.split(maxsplit=5)[5]) for line in lines if "/libanydev" in line}
    assert len(mapped) >= 2 and all(path.is_relative_to(PACKAGE) for path in mapped)


def test_the_command_is_installed_and_probes_in_its_helper():
    command = Path(sys.executable).with_name("anydev")
    report = subprocess.run([command, "doctor"], capture_output=True, text=True, check=False)
    assert "(helper, " in report.stdout
    assert subprocess.run([command, "nonsense"], capture_output=True, check=False).returncode == 2
