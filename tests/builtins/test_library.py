"""What the compiler makes of the pure built-ins, apart from their results."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from support import COMMAND, COMPILER, ProgramTest

DECLARATION = re.compile(r"^\w+ __ovld (?:__\w+fn )?(\w+)\((.*)\);$", re.M)
NOT_PURE = re.compile(r"atom|group|^get_|barrier|fence|prefetch|image|event|queue|ndrange|_id$")
NOT_OURS = re.compile(r"^(amd|arm|intel|bit|bitfield|clock)_|^dot_")


def calls(is_version_3: bool, argument: str = "({})0") -> Iterator[str]:
    for name, params in DECLARATION.findall(Path(os.environ["OPENCL_C_HEADER"]).read_text()):
        if NOT_PURE.search(name) or NOT_OURS.search(name):
            continue
        types = [re.sub(r"(?<=[ *])[a-z]$", "", param.strip()) for param in params.split(",")]
        is_generic = any(re.fullmatch(r"(const )?\w+ \*", type) for type in types)
        if is_version_3 != (is_generic or name == "ctz"):
            continue
        yield f"{name}({', '.join(argument.format(type) for type in types)});\n"


class Overloads(ProgramTest):
    """Each one that clang's opencl-c.h declares can be called."""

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


class Gpus(ProgramTest):
    def test_each_function_of_scalars_has_instructions_on_each(self) -> None:
        scalars = {line for line in calls(False, "IN({})") if not re.search(r"\d\)|\*|^v", line)}
        lines = [f"OUT({line.rstrip()[:-1]})" for line in sorted(scalars) if "IN(void)" not in line]
        self.assertGreater(len(lines), 1500)
        kernels = [
            f"kernel void k{i}(global volatile long *p) {{ {''.join(lines[i : i + 50])} }}\n"
            for i in range(0, len(lines), 50)
        ]
        (self.folder / "all.cl").write_text(
            "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
            "#define IN(T) *(global volatile T *)p\n"
            "#define OUT(call) *(global volatile __typeof__(call) *)p = call;\n" + "".join(kernels)
        )
        for target in "gfx90a", "gfx12-generic", "vulkan":
            self.execute(COMPILER, "--code", "all.cl", "out", target, "-w")
            self.assertNotIn(b"backend lacks", (self.folder / "out").read_bytes())


class Vectorising(ProgramTest):
    USUAL = "exp exp2 exp10 expm1 log log2 log10 log1p sin cos tan tanh erf erfc atan asin"

    def test_the_usual_functions_run_in_vectors_without_tables(self) -> None:
        uses = [f"{name}(x)" for name in self.USUAL.split()] + ["pow(x, y)", "atan2(x, y)"]
        kernels = [
            f"kernel void k{i}_{type}(global {type} *p, {type} y) {{\n"
            f"  {type} x = p[get_global_id(0)]; p[get_global_id(0)] = {use};\n}}\n"
            for i, use in enumerate(uses)
            for type in ("float", "double")
        ]
        (self.folder / "maths.cl").write_text("".join(kernels))
        self.execute(
            COMPILER, "--code", "maths.cl", "out", "x86-64-v3", "", ANYDEV_COMPILER_DUMP="."
        )
        stages = self.folder.glob("*.ll")
        code = max(stages, key=lambda stage: int(stage.name.split("-")[0])).read_text()
        bodies = dict(re.findall(r"^define .*@kernel\.(\w+)((?:.*\n)*?)}", code, re.M))
        self.assertEqual(len(bodies), len(kernels))
        scalar = [name for name, body in bodies.items() if "llvm.fmuladd.v" not in body]
        self.assertEqual(scalar, [], uses)
        self.assertFalse("llvm.masked.gather" in code)
