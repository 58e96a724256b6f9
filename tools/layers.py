#!/usr/bin/env python3
"""Checks that the sources depend on each other in one direction only.

A file depends on another if it includes or imports it, or uses a symbol that it defines. A .c file
and its header count as one. Symbols are read from the objects of a finished build.
"""

import argparse
import ast
import graphlib
import itertools
import json
import re
import shlex
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

PUBLIC = "include/anydev"
CORE = """
    common config trace plugin probe isolation device memory queue image program graph registry
    process rng
"""
CORE_FOLDERS = [f"core/{name}" for name in CORE.split()]

# What each folder may use besides itself. The first line that fits a file is its layer. A folder
# that ends in * stands for each of its subfolders, which may not use one another.
LAYERS: dict[str, list[str]] = {
    PUBLIC: [],
    "base": [],
    "formats": ["base", PUBLIC],
    "compiler": ["base", PUBLIC, "formats"],
    "core/probe/helper": ["base", PUBLIC, *CORE_FOLDERS[: CORE_FOLDERS.index("core/probe") + 1]],
    "core/isolation/helper": [
        *("base", PUBLIC, "formats"),
        *CORE_FOLDERS[: CORE_FOLDERS.index("core/isolation") + 1],
    ],
    **{name: ["base", PUBLIC, "formats", *CORE_FOLDERS[:i]] for i, name in enumerate(CORE_FOLDERS)},
    "plugins/common": ["base", PUBLIC, "formats"],
    "plugins/*": ["base", PUBLIC, "formats", "plugins/common"],
    "conformance": ["base", PUBLIC],
    "cli": ["base", PUBLIC, "conformance"],
    "bindings/*": ["base", PUBLIC],
    "integrations/*": ["base", PUBLIC],
    "examples": [PUBLIC],
}
CALL_THE_PUBLIC_API = ("bindings/", "cli/", "conformance/", "examples/", "integrations/")
REPLACED_IN_LIBC = {"dlclose"}  # by one program, for itself: see base/os/no_unloading.h

# Any header of the system's but these belongs in base/os. Examples are users' code, and are free.
PORTABLE_HEADER = re.compile(
    r"(assert|ctype|errno|float|inttypes|limits|locale|math|setjmp|string|time"  # ISO C
    r"|std(align|arg|atomic|bool|def|int|io|lib|noreturn)"
    r"|elf|\w+intrin|xxhash|Python|structmember|(CL|level_zero|vulkan)/\w+)\.h"
)
COMPILERS_HEADER = re.compile(r"(clang|lld|llvm|spirv)/.+|\w+")  # the last is ISO C++
GGMLS_HEADER = re.compile(r"ggml[\w-]*\.h")
OWN_KERNELS_HEADER = re.compile(r"\w+_kernels?\.h")  # written by cmake/OwnKernels.cmake
MAY_CALL_THE_SYSTEM = ("base/os/", "examples/")

Graph = dict[str, dict[str, str]]  # for each file, the files that it uses and what it uses of them


def layer_of(file: str) -> tuple[str, list[str]]:
    """Its layer, or "", and those below that."""
    for pattern, below in LAYERS.items():
        if match := re.match(pattern.replace("*", "[^/]+") + "(?=/)", file):
            return match[0], below
    return "", []


def may_use(file: str, other: str) -> bool:
    layer, below = layer_of(file)
    return layer_of(other)[0] in (layer, *below)


def may_include(file: str, name: str) -> bool:
    """For a header that is not in the checkout."""
    headers = [PORTABLE_HEADER, OWN_KERNELS_HEADER]
    if file.startswith("compiler/"):
        headers.append(COMPILERS_HEADER)
    if file.startswith("integrations/ggml/"):
        headers.append(GGMLS_HEADER)
    return file.startswith(MAY_CALL_THE_SYSTEM) or any(each.fullmatch(name) for each in headers)


def headers_of(root: Path, path: Path) -> Iterator[tuple[str, Path | None]]:
    """Each name that it includes, with the file if that is one of ours."""
    for mark, name in re.findall(r'^\s*#\s*include\s*([<"])(.+?)[>"]', path.read_text(), re.M):
        folders = [path.parent] * (mark == '"') + [root, root / "include"]
        yield name, next(filter(Path.is_file, (folder / name for folder in folders)), None)


def modules_of(path: Path) -> Iterator[Path]:
    """Those of its own package, wherever in the file they are imported."""
    package = path.parent
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            origin = ".".join(filter(None, [package.name if node.level else "", node.module]))
            names = [f"{origin}.{alias.name}" for alias in node.names]
        else:
            continue
        for top, *rest in (name.split(".") for name in names):
            if top == package.name:
                # A name that is no module is one that the package itself defines.
                modules = package.glob(f"{rest[0]}.py*") if rest else iter(())
                yield next(modules, package / "__init__.py")


def add_sources(root: Path, graph: Graph) -> Iterator[str]:
    folders = {layer.split("/")[0] for layer in LAYERS}
    for path in sorted(path for folder in folders for path in (root / folder).rglob("*")):
        if path.suffix not in (".c", ".cpp", ".h", ".py", ".pyi"):
            continue
        file = path.relative_to(root).as_posix()
        if not layer_of(file)[0]:
            yield f"{file} is in no layer; add its folder to tools/layers.py"
        if path.suffix in (".py", ".pyi"):
            for module in modules_of(path):
                graph[file][module.relative_to(root).as_posix()] = "imports it"
            continue
        for name, header in headers_of(root, path):
            if header:
                graph[file][header.resolve().relative_to(root).as_posix()] = "includes it"
            elif not may_include(file, name):
                yield f"{file} includes <{name}>; calls to the system belong in base/os"


def objects_of(root: Path, build: Path) -> Iterator[tuple[str, Path]]:
    """Each compiled file of a layer, with its object. The tests' own copies are left out."""
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        output = Path(entry["directory"], words[words.index("-o") + 1]).resolve()
        source = Path(entry["file"]).resolve()
        if source.is_relative_to(root) and not output.is_relative_to(build / "tests"):
            file = source.relative_to(root).as_posix()
            if layer_of(file)[0]:
                yield file, output


def add_symbols(root: Path, build: Path, graph: Graph) -> Iterator[str]:
    definers: dict[str, list[str]] = defaultdict(list)
    uses = []
    for file, output in objects_of(root, build):
        command = ["nm", "--extern-only", "--portability", str(output)]
        listing = subprocess.run(command, capture_output=True, text=True, check=False)
        if listing.returncode or "__gnu_lto_slim" in listing.stdout:
            yield f"cannot read the symbols of {file}; is it built? {listing.stderr.strip()}"
        for name, kind, *_ in map(str.split, listing.stdout.splitlines()):
            if kind in "Uvw":
                uses.append((file, name))
            elif kind not in "uVW" and name not in REPLACED_IN_LIBC:  # C++ copies what is inline
                definers[name].append(file)
    for file, name in uses:
        if name.startswith("anydev_") and file.startswith(CALL_THE_PUBLIC_API):
            continue
        # Libraries that are linked apart may each have a function of one name.
        in_reach = [other for other in definers[name] if may_use(file, other)]
        for other in in_reach or definers[name]:
            graph[file].setdefault(other, f"uses its {name}")


def find_upward_arrows(graph: Graph) -> Iterator[str]:
    for file, used in sorted(graph.items()):
        for other, how in sorted(used.items()):
            if layer_of(file)[0] and not may_use(file, other):
                yield f"{other} is not below {file}, which {how}"


def find_cycles(graph: Graph) -> Iterator[str]:
    units: Graph = defaultdict(dict)
    for file, used in sorted(graph.items()):
        for other, how in sorted(used.items()):
            user, unit = (name.rpartition(".")[0] for name in (file, other))
            if user != unit:
                units[user].setdefault(unit, how)
    while True:
        try:
            graphlib.TopologicalSorter(units).prepare()
            return
        except graphlib.CycleError as error:
            cycle = error.args[1][::-1]
        steps = (f"\n  -> {b} ({units[a][b]})" for a, b in itertools.pairwise(cycle))
        yield f"a cycle: {cycle[0]}{''.join(steps)}"
        del units[cycle[-2]][cycle[-1]]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="configured with CMAKE_EXPORT_COMPILE_COMMANDS")
    parser.add_argument("--source", type=Path, default=Path(__file__).resolve().parents[1])
    arguments = parser.parse_args()
    root, build = arguments.source.resolve(), arguments.build.resolve()
    if not (build / "compile_commands.json").is_file():
        parser.error(f"{build} has no compile_commands.json")
    graph: Graph = defaultdict(dict)
    problems = [*add_sources(root, graph), *add_symbols(root, build, graph)]
    problems += [*find_upward_arrows(graph), *find_cycles(graph)]
    for problem in problems:
        print(problem, file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
