"""Every overload of a pure built-in that clang's opencl-c.h declares can be called and linked."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from support import COMMAND, ProgramTest

DECLARATION = re.compile(r"^\w+ __ovld (?:__\w+fn )?(\w+)\((.*)\);$", re.M)
NOT_PURE = re.compile(r"atom|group|^get_|barrier|fence|prefetch|image|event|queue|ndrange|_id$")
NOT_OURS = re.compile(r"^(amd|arm|intel|bit|bitfield|clock)_|^dot_")


def calls(is_version_3: bool) -> Iterator[str]:
    for name, params in DECLARATION.findall(Path(os.environ["OPENCL_C_HEADER"]).read_text()):
        if NOT_PURE.search(name) or NOT_OURS.search(name):
            continue
        types = [re.sub(r"(?<=[ *])[a-z]$", "", param.strip()) for param in params.split(",")]
        is_generic = any(re.fullmatch(r"(const )?\w+ \*", type) for type in types)
        if is_version_3 != (is_generic or name == "ctz"):
            continue
        yield f"{name}({', '.join(f'({type})0' for type in types)});\n"


class Overloads(ProgramTest):
    def link(self, version: str, at_least: int) -> None:
        lines = sorted(set(calls(is_version_3=version == "CL3.0")))
        self.assertGreater(len(lines), at_least)
        # The calls are linked, and then dropped before they cost any more time.
        parts = [
            f"void part{i}(void) {{\n{''.join(lines[i : i + 100])}}}\n"
            for i in range(0, len(lines), 100)
        ]
        uses = "".join(f"part{i}();" for i in range(0, len(lines), 100))
        (self.folder / "all.cl").write_text(
            "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
            f"{''.join(parts)}kernel void all_of_them(void) {{ int on = 0; if (on) {{ {uses} }} }}"
        )
        options = ["-w", f"-cl-std={version}", "--target", "x86-64"]
        self.execute(COMMAND, "compile", "all.cl", "-o", "all.bundle", *options)

    def test_those_of_version_1(self) -> None:
        self.link("CL1.2", at_least=10_000)

    def test_those_that_version_3_adds(self) -> None:
        self.link("CL3.0", at_least=300)
