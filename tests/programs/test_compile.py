"""`anydev compile`, and the CMake function that embeds bundles."""

import os
import shutil
from pathlib import Path

from support import BUILD, COMMAND, SOURCE, ProgramTest

KERNEL = '#include "a header.h"\nkernel void put(global int *out) { *out = VALUE; }\n'


class Command(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        self.write("my kernels/main.cl", KERNEL)
        self.write("my kernels/a header.h", "#define VALUE 1\n")
        self.out = self.folder / "out.bundle"

    def write(self, name: str, text: str) -> None:
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, newline="")

    def compile(self, *options: str, status: int = 0, output: str = "out.bundle") -> str:
        command = [COMMAND, "compile", "my kernels/main.cl", "-o", output, *options]
        return self.execute(*command, status=status, ANYDEV_VERBOSE="1").stderr

    def test_it_loads_no_plugin_and_writes_only_the_targets_that_are_named(self) -> None:
        self.assertEqual(self.compile("--target", "ptx", "--target=source"), "")
        self.assertIn(b".entry", self.out.read_bytes())
        self.assertNotIn(b"\x7fELF", self.out.read_bytes())
        self.assertIn(
            'no target "gpu"; there are x86-64', self.compile("--target", "gpu", status=1)
        )

    def test_options_arrive_as_they_were_typed(self) -> None:
        self.write("else where/a header.h", "#warning found\n")
        (self.folder / "my kernels/a header.h").unlink()
        options = ["-I", "else where", '-DVALUE=sizeof "a  b"', "-cl-std=CL3.0", "--target", "ptx"]
        self.assertIn("else where/a header.h:1:2: warning: found", self.compile(*options))
        self.assertRegex(self.out.read_bytes(), rb"st\.global\S+\s+\S+ 5;")
        self.assertIn("error: found", self.compile(*options, "-Werror", status=1))
        self.assertIn('"-O3" is not an OpenCL C build option', self.compile("-O3", status=1))

    def test_a_file_saved_on_windows_gives_the_same_code(self) -> None:
        self.compile("--target", "ptx,x86-64")
        clean = self.out.read_bytes()
        self.write("my kernels/main.cl", "\ufeff" + KERNEL.replace("\n", "\r\n"))
        self.write("my kernels/a header.h", "\ufeff#define VALUE \\\r\n  1")
        self.compile("--target", "ptx,x86-64")
        self.assertEqual(self.out.read_bytes(), clean)

    def test_a_failure_names_the_line_and_leaves_every_file_as_it_was(self) -> None:
        self.out.write_text("earlier")
        self.write("my kernels/a header.h", "\nnonsense x;\n")
        before = set(self.folder.iterdir())
        self.assertIn("a header.h:2:1: error", self.compile("--depfile", "out.d", status=1))
        self.assertEqual(self.out.read_text(), "earlier")
        self.assertEqual(set(self.folder.iterdir()), before)

    def test_it_does_not_write_over_the_source(self) -> None:
        for name in "my kernels/main.cl", "my kernels/../my kernels/a header.h":
            text = (self.folder / name).read_text()
            self.assertIn(
                "part of the source", self.compile("--target=source", output=name, status=1)
            )
            self.assertEqual((self.folder / name).read_text(), text)

    def test_the_output_is_an_ordinary_file_and_a_link_to_it_stays(self) -> None:
        self.out.touch()
        usual = self.out.stat().st_mode
        (self.folder / "link").symlink_to(self.out)
        self.compile("--target=source", output="link")
        self.assertTrue((self.folder / "link").is_symlink())
        self.assertEqual((self.out.stat().st_mode, self.out.read_bytes()[1:8]), (usual, b"anydevB"))
        self.assertIn(
            "cannot write no/out", self.compile("--target=source", output="no/out", status=1)
        )

    def test_make_reads_its_depfile(self) -> None:
        self.compile("--target=source", "--depfile", "out.d")
        self.write("Makefile", "out.bundle:\n\ttrue\ninclude out.d\n")
        self.execute("make", "--question")
        later = self.out.stat().st_mtime + 1
        os.utime(self.folder / "my kernels/a header.h", (later, later))
        self.execute("make", "--question", status=1)

    def test_a_wrong_call_says_what_is_missing(self) -> None:
        for arguments, mention in [
            (["-o", "out"], "a file of OpenCL C"),
            (["main.cl"], '"-o"'),
            (["main.cl", "other.cl", "-o", "out"], "unexpected argument"),
            (["main.cl", "-o", "out", "-D"], "a value must follow"),
            (["main.cl", "-o", "out", "--target="], "a value must follow"),
        ]:
            self.assertIn(mention, self.execute(COMMAND, "compile", *arguments, status=2).stderr)
        result = self.execute(COMMAND, "compile", "main.cl", "-o", "out", status=1)
        self.assertIn("cannot read main.cl: No such file", result.stderr)


class Function(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        self.prefix = self.folder / "a prefix"
        self.execute("cmake", "--install", BUILD, "--prefix", self.prefix)
        self.example = Path(shutil.copytree(SOURCE / "examples/bundle", self.folder / "a project"))

    def generate(self, *options: str, status: int = 0) -> str:
        search = f"-DCMAKE_PREFIX_PATH={self.prefix}"
        return self.execute(
            "cmake", self.example, "-Ba build", search, *options, status=status
        ).stderr

    def edit(self, name: str, old: str, new: str) -> None:
        path = self.example / name
        path.write_text(path.read_text().replace(old, new))

    def build(self) -> str:
        return self.execute("cmake", "--build", "a build").stdout

    def check_that_it_follows_a_header(self) -> None:
        self.build()
        self.assertIn("= 321", self.execute("a build/polynomial", ANYDEV_COMPILER="none").stdout)
        self.assertNotIn("kernels.cl", self.build())
        self.edit("coefficients.h", "SQUARE_TERM = 3", "SQUARE_TERM = 5")
        self.build()
        self.assertIn("= 521", self.execute("a build/polynomial", ANYDEV_COMPILER="none").stdout)

    def test_the_example_needs_no_compiler_and_follows_its_header(self) -> None:
        self.generate("-GNinja", "-DCMAKE_C_FLAGS=-Wall -Wpedantic -Werror")
        self.check_that_it_follows_a_header()

    def test_it_works_with_make_in_a_project_that_has_only_cxx(self) -> None:
        (self.example / "polynomial.c").rename(self.example / "polynomial.cpp")
        self.edit(
            "polynomial.cpp", "(anydev_arg[]){ANYDEV_PTR(values)}", "&(arg = ANYDEV_PTR(values))"
        )
        self.edit("polynomial.cpp", "void *values;", "void *values; anydev_arg arg;")
        self.edit("CMakeLists.txt", "polynomial.c", "polynomial.cpp")
        self.edit("CMakeLists.txt", "polynomial C", "polynomial CXX")
        self.generate("-GUnix Makefiles")
        self.check_that_it_follows_a_header()

    def test_without_the_compiler_it_says_how_to_get_one(self) -> None:
        next(self.prefix.rglob("anydev/anydev-compiler")).unlink()
        self.assertIn("ANYDEV_HOST_COMPILER", self.generate(status=1))
