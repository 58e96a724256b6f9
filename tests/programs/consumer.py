"""What the packaging tests share: programs that are built outside the checkout."""

import os
import re
import shlex
import shutil
from pathlib import Path
from platform import machine

from support import COMPILER, SOURCE, ProgramTest

JOBS = len(os.sched_getaffinity(0))

# The other targets would be a third of a build's time.
ONLY_THIS_PROCESSOR = "-DANYDEV_OWN_TARGETS=" + ("x86-64" if machine() == "x86_64" else "arm64")

FINDS_PACKAGE = """
cmake_minimum_required(VERSION 3.20)
project(consumer C)
find_package(anydev 0.1 REQUIRED)
add_executable(first first.c)
target_link_libraries(first anydev::anydev)
"""

SHIPS = """
install(TARGETS first COMPONENT app)
anydev_install_runtime(first COMPONENT app {options})
"""


class ConsumerTest(ProgramTest):
    def setUp(self):
        super().setUp()
        self.configure(b"[plugin cpu]\nprobe = fresh\n")  # so that the helper is needed
        self.environment["ANYDEV_PREBUILT_COMPILER"] = str(COMPILER)  # which takes minutes to build
        shutil.copy(SOURCE / "examples" / "first.c", self.folder)

    def build(self, folder, *options):
        self.execute("cmake", "--build", folder, "--parallel", JOBS, *options)

    def run_from(self, home, *command, **variables):
        """Runs a program, which must get its plugin and helper from somewhere in `home`."""
        result = self.execute(*command, ANYDEV_VERBOSE="1", **variables)
        plugin = re.search("loaded plugin cpu .* from (/.*)", result.stderr)
        self.assertIsNotNone(plugin, result.stderr)
        self.assertIn(home.resolve(), Path(plugin[1]).parents)
        self.assertIn("probed cpu in the helper", result.stderr)
        return result.stdout

    def check_pkg_config(self, home, libdir):
        search = {"PKG_CONFIG_LIBDIR": str(libdir / "pkgconfig"), "PKG_CONFIG_PATH": ""}
        flags = self.execute("pkg-config", "--cflags", "--libs", "anydev >= 0.1", **search).stdout
        self.execute(os.environ.get("CC", "cc"), "first.c", "-o", "first", *shlex.split(flags))
        self.assertIn("144", self.run_from(home, "./first", LD_LIBRARY_PATH=str(libdir)))

    def check_find_package(self, home, *options):
        (self.folder / "CMakeLists.txt").write_text(FINDS_PACKAGE)
        self.execute("cmake", "-B", "consumer", *options)
        self.build("consumer")
        self.assertIn("144", self.run_from(home, "consumer/first"))

    def ship(self, prefix: Path, options: str = "") -> Path:
        """Installs a program with the runtime of the anydev in `prefix`, and moves it elsewhere."""
        (self.folder / "CMakeLists.txt").write_text(FINDS_PACKAGE + SHIPS.format(options=options))
        self.execute("cmake", "-B", "consumer", f"-DCMAKE_PREFIX_PATH={prefix}")
        self.build("consumer")
        self.execute("cmake", "--install", "consumer", "--prefix", "staged", "--component", "app")
        return (self.folder / "staged").rename(self.folder / "shipped app")

    def check_drop_ins(self, prefix, *command, **variables):
        """The library must read the install's share/anydev, which here turns it verbose."""
        drop_in = prefix / "share" / "anydev" / "conf.d" / "loud.conf"
        drop_in.parent.mkdir(parents=True)
        drop_in.write_text("[anydev]\nverbose = yes\n")
        self.assertIn("the default device is", self.execute(*command, **variables).stderr)
        shutil.rmtree(drop_in.parents[1])
