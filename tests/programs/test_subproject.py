"""anydev inside another project's build. Each test builds it afresh, under awkward paths."""

import re
import shutil

from consumer import ONLY_THIS_PROCESSOR, ConsumerTest
from support import SOURCE

FOLDERS = "base cli cmake compiler conf conformance core docs formats include man plugins"

MAIN = """
#include <anydev/anydev.h>
#include <iostream>
#include "kernels.h"
int main() {
  anydev_device *device = anydev_default_device();
  anydev_program *program = nullptr;
  anydev_program_create(device, ANYDEV_FORMAT_OPENCL_C, "kernel void k() {}", 0, "", &program);
  if (program) {
    anydev_program_create(device, ANYDEV_FORMAT_BUNDLE, kernels, kernels_size, "", &program);
  }
  std::cout << (program ? anydev_device_get_info(device)->id : anydev_last_error());
  return !program;
}
"""

PARENT = """
cmake_minimum_required(VERSION 3.20)
project(parent CXX)
enable_testing()
{inclusion}
add_executable(main main.cpp)
if(TARGET anydev::anydev)
  target_link_libraries(main anydev::anydev)
endif()
{ending}
"""

EMBEDS = "anydev_embed_bundle(main kernels kernels.cl)\n"

FETCH = """
include(FetchContent)
FetchContent_Declare(anydev GIT_REPOSITORY "file://{source}" GIT_TAG release)
FetchContent_MakeAvailable(anydev)
"""


class Subproject(ConsumerTest):
    def setUp(self):
        super().setUp()
        self.source = self.folder / "anydev [source]"
        self.parent = self.folder / "parent source"
        self.out = self.folder / "parent build"
        self.source.mkdir()
        for name in ("CHANGELOG.md", "CMakeLists.txt", "CONTRIBUTING.md"):
            shutil.copy(SOURCE / name, self.source)
        for name in FOLDERS.split():
            shutil.copytree(SOURCE / name, self.source / name)
        self.parent.mkdir()
        (self.parent / "main.cpp").write_text(MAIN)
        (self.parent / "kernels.cl").write_text("kernel void k() {}")
        self.subdirectory = f'add_subdirectory("{self.source}" anydev)'

    def generate(self, inclusion, *options, ending=""):
        text = PARENT.format(inclusion=inclusion, ending=ending)
        (self.parent / "CMakeLists.txt").write_text(text)
        self.execute("cmake", "-S", self.parent, "-B", self.out, "-Werror=dev", *options)

    def cache(self):
        text = (self.out / "CMakeCache.txt").read_text()
        return dict(re.findall(r"^(\w+):(?!INTERNAL)\w+=(.*)$", text, re.MULTILINE))

    def command_for_main(self):
        (line,) = re.findall(
            r'"command".*main\.cpp.*', (self.out / "compile_commands.json").read_text()
        )
        return line

    def test_it_leaves_its_parent_as_it_was(self):
        del self.environment["ANYDEV_PREBUILT_COMPILER"]  # nothing is built here
        self.generate("enable_language(C)", "-GNinja", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON")
        cache, command = self.cache(), self.command_for_main()
        self.generate(self.subdirectory)
        changed = {name for name, _ in self.cache().items() ^ cache.items()}
        self.assertEqual(
            {name for name in changed if not name.upper().startswith("ANYDEV_")}, set()
        )
        include = f' -I\\"{self.source}/include\\"'
        self.assertIn(include, self.command_for_main())
        self.assertEqual(self.command_for_main().replace(include, "").split(), command.split())

        self.assertEqual(list(self.out.rglob("CPack*")), [])
        self.assertIn("Total Tests: 0", self.execute("ctest", "--test-dir", self.out, "-N").stdout)
        self.execute("cmake", "--install", self.out, "--prefix", "installed")
        self.assertFalse((self.folder / "installed").exists())
        steps = self.execute("ninja", "-C", self.out, "-t", "commands").stdout
        self.assertIn(" -o main ", steps)
        self.assertIn("anydev_cpu", steps)
        self.assertNotIn("anydev_command", steps)

    def test_add_subdirectory_works_in_a_parent_with_habits_of_its_own(self):
        self.generate(
            self.subdirectory,
            "-GNinja Multi-Config",
            ONLY_THIS_PROCESSOR,
            "-DBUILD_SHARED_LIBS=ON",
            "-DCMAKE_DEBUG_POSTFIX=d",
            "-DCMAKE_UNITY_BUILD=ON",
            "-DCMAKE_C_EXTENSIONS=OFF",
            f"-DCMAKE_LIBRARY_OUTPUT_DIRECTORY_DEBUG={self.out}/all",
            f"-DCMAKE_RUNTIME_OUTPUT_DIRECTORY_DEBUG={self.out}/all",
            ending=EMBEDS + "install(TARGETS main)\nanydev_install_runtime(main)",
        )
        self.build(self.out, "--config", "Debug", "--target", "main")
        self.assertEqual(self.run_from(self.out, self.out / "all" / "main"), "cpu:0")

        self.execute("cmake", "--install", self.out, "--config", "Debug", "--prefix", "staged")
        app = (self.folder / "staged").rename(self.folder / "shipped app")
        shutil.rmtree(self.out)
        self.assertEqual(self.run_from(app, app / "bin" / "main"), "cpu:0")

    def test_fetch_content_works_from_git_and_installs_when_asked(self):
        git = ["git", "-C", self.source, "-c", "user.name=test", "-c", "user.email="]
        for step in (["init"], ["add", "."], ["commit", "-m", "Release"], ["tag", "release"]):
            self.execute(*git, *step, GIT_CONFIG_GLOBAL="/dev/null")
        options = ["-DBUILD_SHARED_LIBS=OFF", "-DANYDEV_INSTALL=ON", "-DCMAKE_INSTALL_LIBDIR=lib64"]
        options.append(ONLY_THIS_PROCESSOR)
        self.generate(FETCH.format(source=self.source), "-GUnix Makefiles", *options, ending=EMBEDS)
        self.build(self.out)
        self.assertEqual(self.run_from(self.out, self.out / "main"), "cpu:0")

        self.execute("cmake", "--install", self.out, "--prefix", self.folder / "before")
        prefix = (self.folder / "before").rename(self.folder / "moved")
        shutil.rmtree(self.out)
        self.run_from(prefix / "lib64", prefix / "bin" / "anydev", "demo")
        self.check_pkg_config(prefix, prefix / "lib64")
        self.check_drop_ins(prefix, prefix / "bin" / "anydev", "ls")
