"""The packages that CPack makes. They are installed under a scratch folder, which needs no root."""

import gzip
import json
import re
import shutil
import unittest
from pathlib import Path

from consumer import ONLY_THIS_PROCESSOR, ConsumerTest
from support import LIBRARY_FOLDER, SOURCE


@unittest.skipUnless(shutil.which("dpkg-shlibdeps"), "dpkg-dev is not installed")
class Debian(ConsumerTest):
    def make_packages(self):
        # It stands for the other components that a build can have.
        extra = self.folder / "extra.cmake"
        extra.write_text(f'install(FILES "{extra}" DESTINATION lib COMPONENT python)')
        options = ["-DCMAKE_INSTALL_PREFIX=/usr", "-DCMAKE_BUILD_TYPE=Debug", ONLY_THIS_PROCESSOR]
        options += ["-DANYDEV_BUILD_EXAMPLES=OFF", f"-DCMAKE_PROJECT_anydev_INCLUDE={extra}"]
        self.execute("cmake", "-S", SOURCE, "-B", "out", "-GNinja", *options)
        self.build("out")
        self.check_drop_ins(self.folder / "out", "out/bin/anydev", "ls")
        self.execute(
            "cpack", "--config", "out/CPackConfig.cmake", "-D", "CPACK_DEBIAN_COMPRESSION_TYPE=none"
        )
        shutil.rmtree(self.folder / "out")
        (package,) = self.folder.glob("anydev_*.deb")
        (compiler,) = self.folder.glob("anydev-compiler_*.deb")
        return package, compiler

    def check_control(self, package):
        self.execute("dpkg-deb", "--control", package, "control")
        control = {file.name: file.read_text() for file in (self.folder / "control").iterdir()}
        self.assertEqual(sorted(control), ["control", "md5sums", "shlibs", "triggers"])
        self.assertRegex(control["control"], r"\nDepends: libc6 \(>= [\d.]+\)\n")
        self.assertIn("\nRecommends: anydev-compiler\n", control["control"])
        self.assertEqual(control["triggers"], "activate-noawait ldconfig\n")
        self.assertIn("libanydev 0 anydev", control["shlibs"])

    def check_compilers_control(self, compiler: Path) -> None:
        depends = self.execute("dpkg-deb", "--field", compiler, "Depends").stdout
        self.assertRegex(depends, r"^anydev \(= [\d.]+\), libc6 \(>= [\d.]+\)\n$")

    def check_files(self, package, compiler):
        files = self.folder / "files"
        self.execute("dpkg-deb", "--extract", package, files)
        self.assertEqual([*files.rglob("anydev-compiler*"), *files.rglob("*.a")], [])
        self.execute("dpkg-deb", "--extract", compiler, files)
        notices = (files / "usr/share/doc/anydev-compiler/copyright").read_text()
        for part in ("LLVM Exceptions", "TERMS AND CONDITIONS FOR USE", "Zstd", "zlib"):
            self.assertIn(part, notices)
        self.assertEqual(list(files.rglob("extra.cmake")), [])
        (private,) = files.glob("usr/lib/*-linux-*/anydev")
        self.assertEqual(
            sorted(file.name for file in private.iterdir()),
            sorted(file.name for file in (LIBRARY_FOLDER / "anydev").iterdir()),
        )
        for page in (SOURCE / "man").iterdir():
            packed = files / f"usr/share/man/man{page.suffix[1:]}/{page.name}.gz"
            self.assertEqual(gzip.decompress(packed.read_bytes()), page.read_bytes())

    def dpkg(self, root, *arguments):
        # The scratch system has no libc6 of its own. Programs there use the machine's.
        options = [f"--root={root}", "--log=/dev/null", "--force-not-root,depends,bad-path"]
        return self.execute("dpkg", *options, *arguments).stdout

    def test_the_packages_install_run_the_demo_serve_programs_and_purge(self):
        package, compiler = self.make_packages()
        self.check_control(package)
        self.check_compilers_control(compiler)
        self.check_files(package, compiler)

        root = self.folder / "root"
        (root / "var" / "lib" / "dpkg").mkdir(parents=True)
        self.dpkg(root, "--install", package)
        command = root / "usr" / "bin" / "anydev"
        (report,) = json.loads(self.run_from(root, command, "demo", "--json"))["devices"]
        self.assertEqual((report["id"], report["ran_kernel"]), ("cpu:0", True))
        self.assertIn("anydev-compiler", self.execute(command, "doctor").stdout)
        self.dpkg(root, "--install", compiler)

        # Debian reaches its libraries through this link too, and there is no /share or /include.
        (root / "lib").symlink_to("usr/lib")
        (libdir,) = root.glob("lib/*-linux-*")
        self.check_pkg_config(root, libdir)
        self.check_find_package(root, f"-DCMAKE_PREFIX_PATH={root}")
        self.check_drop_ins(root / "usr", "./first", LD_LIBRARY_PATH=str(libdir))
        app = self.ship(root / "usr")

        self.assertRegex(self.dpkg(root, "--list", "anydev"), re.compile("^ii +anydev", re.M))
        self.dpkg(root, "--purge", "anydev-compiler", "anydev")
        self.assertFalse((root / "usr").exists())
        self.assertIn("144", self.run_from(app, app / "bin" / "first"))
        self.check_drop_ins(app, app / "bin" / "first")
