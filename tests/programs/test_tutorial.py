"""Follows docs/tutorial.md as a reader would, on PoCL and the CPU plugin.

Each fenced block of the page is one of these:

    c, opencl, cmake   a file, which its first line names. With ", continued" it is appended.
    sh                 commands. All run in one shell, which starts beside anydev's build folder.
    text               the last lines that the commands before it print
"""

import re
import shutil
import subprocess
from dataclasses import dataclass, replace

from support import BUILD, SOURCE, ProgramTest

PAGE = SOURCE / "docs" / "tutorial.md"
FILE_HEADING = re.compile(r"(?://|#) (\S+)(, continued)?\n")
FUNCTION_START = re.compile(r"^\w[^;{}#]*\) \{$", re.MULTILINE)


@dataclass(frozen=True)
class Listing:
    line: int
    language: str
    text: str


def read_listings() -> list[Listing]:
    page = PAGE.read_text()
    listings = [
        Listing(page.count("\n", 0, block.start()) + 1, block[1], block[2])
        for block in re.finditer(r"^```(\w*)\n(.*?)^```$", page, re.MULTILINE | re.DOTALL)
    ]
    if 2 * len(listings) != page.count("```"):
        raise ValueError(f"{PAGE} has a fence that this test cannot read")
    return listings


def as_shell(listing: Listing) -> str:
    """What a reader does with a listing. Commands leave their output in $OUTPUTS/LINE."""
    if listing.language == "text":
        return ""
    if listing.language == "sh":
        # A failure before the last command of an && list does not stop `bash -e`.
        lines = "".join(f"{{ {line}; }} || exit\n" for line in listing.text.splitlines())
        return f'{{\n{lines}}} > "$OUTPUTS/{listing.line}"\n'
    heading = FILE_HEADING.match(listing.text)
    if listing.language not in ("c", "opencl", "cmake") or not heading:
        raise ValueError(f"{PAGE}:{listing.line}: this is not a file, commands or their output")
    redirection = ">>" if heading[2] else ">"
    return f"cat {redirection} {heading[1]} <<'END_OF_LISTING'\n{listing.text}END_OF_LISTING\n"


def with_markers(listing: Listing) -> Listing:
    """Makes each function of a listing, or a CMake listing as a whole, say that it has run."""

    def mark(start: re.Match[str]) -> str:
        line = listing.line + listing.text.count("\n", 0, start.end()) + 1
        once = "if (get_global_id(0) + get_global_id(1) == 0)"
        report = f"{once} printf(" if listing.language == "opencl" else "fprintf(stderr, "
        return f'{start[0]} {report}"reached line {line}\\n");'

    if listing.language == "cmake":
        return replace(listing, text=f'{listing.text}message("reached line {listing.line}")\n')
    if listing.language in ("c", "opencl"):
        text, count = FUNCTION_START.subn(mark, listing.text)
        if count == 0:
            raise ValueError(f"{PAGE}:{listing.line}: this has no function to show that it runs")
        return replace(listing, text=text)
    return listing


def without_particulars(output: str) -> list[str]:
    """Drops what differs between machines: times, and the names of devices."""
    return re.sub(r'\d+\.\d+ ms|".*"', "...", output).splitlines()


class Tutorial(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        self.listings = read_listings()
        self.use_opencl()
        self.environment["OCL_ICD_VENDORS"] = str(BUILD / "tests" / "icd" / "pocl")

    def follow(self, listings: list[Listing]) -> tuple[dict[int, str], str]:
        """Returns the standard output of each block of commands by its line, and all of stderr."""
        outputs = self.folder / "outputs"
        outputs.mkdir()
        (self.folder / "build").symlink_to(BUILD)
        result = self.execute(
            "bash",
            "-euc",
            "".join(map(as_shell, listings)),
            HOME=str(self.folder),
            OUTPUTS=str(outputs),
            CFLAGS="-Wall -Wextra -Werror",
        )
        return {int(file.name): file.read_text() for file in outputs.iterdir()}, result.stderr

    def multiply(
        self, size: int, status: int = 0, **variables: str
    ) -> subprocess.CompletedProcess[str]:
        program, kernel = "elsewhere/bin/matmul", "elsewhere/share/tiled.cl"
        return self.execute(program, kernel, size, status=status, **variables)

    def test_the_steps_print_what_the_page_says_and_ship_a_program(self) -> None:
        outputs, _ = self.follow(self.listings)
        for commands, sample in zip(self.listings, self.listings[1:], strict=False):
            if sample.language == "text":
                expected = without_particulars(sample.text)
                printed = without_particulars(outputs[commands.line])
                self.assertEqual(printed[-len(expected) :], expected, f"line {sample.line}")

        (self.folder / "matmul" / "shipped").rename(self.folder / "elsewhere")
        shutil.rmtree(self.folder / "matmul")
        shutil.rmtree(self.folder / "anydev")
        self.check_sizes_around_a_tile()
        self.check_small_group_limits()
        self.check_bounds_and_races()
        self.check_without_a_compiler()
        self.check_that_a_wrong_kernel_is_caught()

    def check_sizes_around_a_tile(self) -> None:
        for size in (1, 15, 16, 17):
            result = self.multiply(size, ANYDEV_PROBE="fresh", ANYDEV_VERBOSE="1")
            self.assertEqual(re.findall(r"(\S+) is correct", result.stdout), ["opencl:0", "cpu:0"])
            self.assertIn("in the helper", result.stderr)

    def check_small_group_limits(self) -> None:
        for limit, group in (("128", "8x8"), ("1", "1x1")):
            result = self.multiply(21, POCL_MAX_WORK_GROUP_SIZE=limit)
            self.assertIn(f"opencl:0 is correct in groups of {group},", result.stdout)

    def check_bounds_and_races(self) -> None:
        oclgrind = str(BUILD / "tests" / "icd" / "oclgrind")
        result = self.multiply(21, OCL_ICD_VENDORS=oclgrind, OCLGRIND_DATA_RACES="1")
        self.assertIn("opencl:0 is correct", result.stdout)
        self.assertEqual(result.stderr, "")

    def check_without_a_compiler(self) -> None:
        self.assertIn("skipped cpu:0", self.multiply(21, ANYDEV_COMPILER="none").stdout)

    def check_that_a_wrong_kernel_is_caught(self) -> None:
        kernel = self.folder / "elsewhere" / "share" / "tiled.cl"
        kernel.write_text(kernel.read_text().replace("b_tile[k][x]", "b_tile[x][k]"))
        self.assertIn("and should be", self.multiply(21, status=1).stderr)

    def test_every_function_and_cmake_listing_is_run(self) -> None:
        marked = [with_markers(listing) for listing in self.listings]
        outputs, errors = self.follow(marked)
        marker = re.compile(r"reached line (\d+)")
        self.assertEqual(
            set(marker.findall("".join(outputs.values()) + errors)),
            set(marker.findall("".join(listing.text for listing in marked))),
        )

    def test_the_listings_have_the_projects_style(self) -> None:
        if not shutil.which("clang-format-14"):
            self.skipTest("clang-format-14 is not installed")
        sources = [listing for listing in self.listings if listing.language in ("c", "opencl")]
        for listing in sources:
            (self.folder / f"line-{listing.line}.c").write_text(listing.text)
        style = f"--style=file:{SOURCE}/.clang-format"
        self.execute("clang-format-14", style, "--dry-run", "--Werror", *self.folder.glob("*.c"))
