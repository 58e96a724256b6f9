"""What `cmake --install` gives, and a build that lacks a plugin's headers."""

import json
import re
import shutil
from pathlib import Path

from consumer import ConsumerTest
from support import BUILD, COMMAND, FAKE_PLUGIN, LIBRARY_FOLDER, SOURCE


class Install(ConsumerTest):
    def install_and_move(self, *options):
        self.execute("cmake", "--install", BUILD, "--prefix", self.folder / "before", *options)
        return (self.folder / "before").rename(self.folder / "moved away")

    def test_a_moved_install_finds_its_plugins_and_drop_ins(self):
        prefix = self.install_and_move()
        drop_ins = prefix / "share" / "anydev" / "conf.d"
        drop_ins.mkdir(parents=True)
        (drop_ins / "acme.conf").write_text(f"[plugin acme]\npath = {FAKE_PLUGIN}\n")
        report = json.loads(self.execute(prefix / "bin" / "anydev", "demo", "--json").stdout)
        self.assertEqual([device["id"] for device in report["devices"]], ["acme:0", "cpu:0"])

    def test_a_moved_install_compiles_for_level_zero_in_a_bare_environment(self):
        prefix = self.install_and_move()
        (driver,) = BUILD.rglob("libtest_ze_driver.so")
        only_drivers = [f"ZE_ENABLE_ALT_DRIVERS={driver}", "ANYDEV_BACKEND=level_zero"]
        # The test driver runs kernels on PoCL, which links them with a program.
        only_drivers += [f"OCL_ICD_VENDORS={BUILD}/tests/icd/pocl", f"POCL_CACHE_DIR={self.folder}"]
        only_drivers += ["PATH=/usr/bin"]
        demo = self.execute("env", "-i", *only_drivers, prefix / "bin" / "anydev", "demo")
        self.assertIn("level_zero:0", demo.stdout)
        (helper,) = prefix.rglob("anydev-ocloc")
        helper.unlink()
        doctor = ["env", "-i", *only_drivers, prefix / "bin" / "anydev", "doctor"]
        self.assertIn("anydev-ocloc could not", self.execute(*doctor).stdout)

    def test_a_program_builds_with_pkg_config(self):
        prefix = self.install_and_move()
        (library,) = prefix.rglob("libanydev.so")
        self.check_pkg_config(prefix, library.parent)

    def test_the_manuals_cpp_program_builds_and_prints_what_it_says(self) -> None:
        prefix = self.install_and_move()
        (library,) = prefix.rglob("libanydev.so")
        code = (SOURCE / "docs" / "cpp.md").read_text().split("```cpp\n")[1].split("```")[0]
        (self.folder / "first.cpp").write_text(code)
        strict = ["-std=c++20", "-Wall", "-Wextra", "-Wpedantic", "-Werror"]
        places = [f"-I{prefix}/include", library, f"-Wl,-rpath,{library.parent}"]
        self.execute("clang++", *strict, "first.cpp", *places, "-o", "first")
        self.assertEqual(self.execute(self.folder / "first").stdout, "6\n")

    def test_a_program_builds_with_find_package(self):
        prefix = self.install_and_move()
        self.check_find_package(prefix, f"-DCMAKE_PREFIX_PATH={prefix}")

    def test_no_installed_file_leads_back_to_where_it_was_built(self):
        prefix = self.install_and_move("--strip")
        places = [bytes(place) for place in (SOURCE, BUILD, self.folder)]
        for file in filter(Path.is_file, prefix.rglob("*")):
            content = file.read_bytes()
            self.assertEqual([place for place in places if place + b"/" in content], [], file)

    def test_the_example_backend_builds_outside_the_tree_and_conforms(self):
        prefix = self.install_and_move()
        anydev = prefix / "bin" / "anydev"
        vendor = shutil.copytree(SOURCE / "examples" / "plugin", self.folder / "vendor")
        self.assertLessEqual(len((vendor / "acme.c").read_text().splitlines()), 150)
        self.execute("cmake", "-S", vendor, "-B", "out", f"-DCMAKE_PREFIX_PATH={prefix}")
        self.execute("cmake", "--build", "out")
        self.assertEqual(self.libraries_needed_by("out/libacme.so"), ["libc.so.6"])
        self.execute(anydev, "conform", "--plugin", "out/libacme.so")
        self.assertIn(
            "acme:0",
            self.execute(
                anydev, "demo", ANYDEV_CONFIG="out/acme.conf", ANYDEV_BACKEND="acme"
            ).stdout,
        )

        self.assertNotIn("acme", self.execute(anydev, "ls").stdout)
        self.execute("cmake", "--install", "out", "--prefix", prefix)
        shutil.rmtree(self.folder / "out")
        self.assertIn("acme:0", self.execute(anydev, "ls").stdout)
        self.assertNotIn("acme:0", self.execute(anydev, "ls", ACME_UNPLUGGED="1").stdout)
        drop_in = prefix / "share" / "anydev" / "conf.d" / "acme.conf"
        drop_in.write_text(drop_in.read_text().replace("plugin acme", "plugin zed") + "model = Z2")
        for command, key in (("demo", "ran_kernel"), ("conform", "passed")):
            report = json.loads(self.execute(anydev, command, "--device=zed", "--json").stdout)
            (device,) = report["devices"]
            self.assertEqual((device["id"], device["name"], device[key]), ("zed:0", "Z2", True))

    def libraries_needed_by(self, file):
        needed = re.findall(r"NEEDED +(\S+)", self.execute("objdump", "-p", file).stdout)
        return [name for name in needed if "ld-linux" not in name]

    def test_the_command_needs_only_anydev_and_libc(self):
        self.assertEqual(self.libraries_needed_by(COMMAND), ["libanydev.so.0", "libc.so.6"])

    def exports_of(self, library):
        return self.execute("nm", "-D", "--defined-only", "-j", library).stdout.split()

    def test_the_library_needs_only_libc_and_exports_only_its_api_with_versions(self):
        library = LIBRARY_FOLDER / "libanydev.so"
        self.assertEqual(self.libraries_needed_by(library), ["libc.so.6"])
        headers = "".join(file.read_text() for file in (SOURCE / "include").rglob("*.h"))
        declared = set(re.findall(r"^ANYDEV_API [^(]*?(\w+)\(", headers, re.MULTILINE))
        symbols = [name for name in self.exports_of(library) if not name.startswith("ANYDEV_")]
        self.assertEqual([name for name in symbols if "@@ANYDEV_" not in name], [])
        self.assertEqual(
            {name.split("@")[0] for name in symbols},
            declared - {"anydev_plugin_entry"},
            "core/anydev.map must list each function of the headers",
        )

    def test_no_library_has_thread_storage_that_could_fail_to_be_allocated(self):
        for library in (LIBRARY_FOLDER / "libanydev.so", *(LIBRARY_FOLDER / "anydev").glob("*.so")):
            if b"is taken under one of rank" in library.read_bytes():
                self.skipTest("a build with asserts counts its locks in such storage")
            imports = self.execute("nm", "-D", "--undefined-only", library).stdout
            self.assertNotIn("__tls_get_addr", imports, library)

    def test_the_plugins_need_only_libc_and_export_only_their_entry(self):
        plugins = list((LIBRARY_FOLDER / "anydev").glob("*.so"))
        self.assertGreaterEqual(len(plugins), 2)
        for plugin in plugins:
            self.assertEqual(self.libraries_needed_by(plugin), ["libc.so.6"])
            self.assertEqual(self.exports_of(plugin), ["anydev_plugin_entry"])

    def test_the_headers_compile_as_c99_and_cxx11(self):
        for header in (SOURCE / "include" / "anydev").glob("*.h"):
            (self.folder / "user.c").write_text(
                f"#include <anydev/{header.name}>\n#ifdef ANYDEV_PLUGIN_H\n"
                '#pragma GCC diagnostic ignored "-Wmissing-field-initializers"\n'
                "anydev_plugin table = {ANYDEV_PLUGIN_HEADER_VALUES};\n#endif\n"
            )
            for language, standard in (("c", "c99"), ("c++", "c++11"), ("c++", "c++20")):
                strict = ["-pedantic", "-Wall", "-Wextra", "-Werror", "-fsyntax-only"]
                options = ["-x", language, f"-std={standard}", f"-I{SOURCE}/include", *strict]
                self.execute("cc", *options, "user.c")

    def test_a_plugin_without_its_headers_is_left_out_with_a_message(self):
        result = self.execute(
            "cmake",
            "-S",
            SOURCE,
            "-B",
            "bare",
            f"-DANYDEV_OPENCL_INCLUDE_DIR={self.folder}",
            f"-DANYDEV_LEVEL_ZERO_INCLUDE_DIR={self.folder}",
        )
        self.assertIn("leaving out the OpenCL plugin", result.stdout)
        self.assertIn("leaving out the Level Zero plugin", result.stdout)
        targets = self.execute("cmake", "--build", "bare", "--target", "help").stdout
        self.assertIn("anydev_cpu", targets)
        self.assertNotIn("anydev_opencl", targets)

    def test_a_compiler_that_cannot_be_built_is_left_out_unless_it_is_demanded(self) -> None:
        del self.environment["ANYDEV_PREBUILT_COMPILER"]
        configure = ["cmake", "-S", SOURCE, "-B", "bare", f"-DANYDEV_LLVM_PREFIX={self.folder}"]
        packages = (SOURCE / "compiler" / "debian-packages").read_text().strip()
        self.assertIn(f"apt-get install {packages}", self.execute(*configure).stdout)
        demanded = self.execute(*configure, "-DANYDEV_BUILD_COMPILER=ON", status=1)
        self.assertIn(f"apt-get install {packages}", demanded.stderr)
        for page in ("install.md", "python.md"):
            self.assertIn(packages, (SOURCE / "docs" / page).read_text())
