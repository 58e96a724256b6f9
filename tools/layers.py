#!/usr/bin/env python3
"""Checks that the sources depend on each other in one direction only.

A file depends on another if it includes or imports it, or uses a symbol that it defines. A .c file
and its header count as one. Symbols are read from the objects of a finished build.
"""

import argparse
import ast
import graphlib
import json
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

CORE = "common config trace plugin probe device memory queue program registry process rng".split()
PUBLIC = "include/anydev"

# What each folder may use besides itself. The first line that fits a file is its layer. A folder
# that ends in * stands for each of its subfolders, which may not use one another.
LAYERS: dict[str, list[str]] = {
    PUBLIC: [],
    "base": [],
    **{
        f"core/{name}": ["base", PUBLIC, *(f"core/{lower}" for lower in CORE[:position])]
        for position, name in enumerate(CORE)
    },
    "plugins/common": ["base", PUBLIC],
    "plugins/*": ["base", PUBLIC, "plugins/common"],
    "conformance": ["base", PUBLIC],
    "cli": ["base", PUBLIC, "conformance"],
    "bindings/*": ["base", PUBLIC],
    "examples": [PUBLIC],
}
FOLDERS = sorted({layer.split("/")[0] for layer in LAYERS})

# Any header of the system's but these belongs in base/os. Examples are users' code, and are free.
PORTABLE_HEADER = re.compile(
    r"(assert|ctype|errno|float|inttypes|limits|locale|math|setjmp|std\w+|string|time"  # ISO C
    r"|elf|\w+intrin|xxhash|Python|(CL|level_zero)/\w+)\.h"
)

Graph = dict[str, dict[str, str]]  # for each file, the files that it uses and what it uses of them


def layer_of(file: str) -> tuple[str, list[str]] | None:
    for pattern, below in LAYERS.items():
        if match := re.match(pattern.replace("*", "[^/]+") + "(?=/)", file):
            return match[0], below
    return None


def headers_of(path: Path) -> Iterator[tuple[str, str]]:
    yield from re.findall(r'^\s*#\s*include\s*([<"])(.+?)[>"]', path.read_text(), re.MULTILINE)


def find_header(root: Path, path: Path, name: str) -> str | None:
    for folder in (root, root / "include", path.parent):
        if (folder / name).is_file():
            return (folder / name).resolve().relative_to(root).as_posix()
    return None


def modules_of(path: Path) -> Iterator[Path]:
    """Those of its own package, wherever in the file they are imported."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom) and node.level == 1:
            names = [node.module] if node.module else [alias.name for alias in node.names]
            yield from (path.with_name(f"{name}.py") for name in names)


def add_sources(root: Path, graph: Graph) -> Iterator[str]:
    for path in sorted(path for folder in FOLDERS for path in (root / folder).rglob("*")):
        file = path.relative_to(root).as_posix()
        if path.suffix == ".py":
            for module in filter(Path.is_file, modules_of(path)):
                graph[file][module.relative_to(root).as_posix()] = "imports it"
        if path.suffix not in (".c", ".h"):
            continue
        if not layer_of(file):
            yield f"{file} is in no layer; add its folder to tools/layers.py"
        for _, name in headers_of(path):
            if header := find_header(root, path, name):
                graph[file][header] = "includes it"
            elif not (PORTABLE_HEADER.fullmatch(name) or file.startswith(("base/os/", "examples/"))):
                yield f"{file} includes <{name}>; calls to the system belong in base/os"


def symbols_of(entry: dict[str, str]) -> Iterator[tuple[str, bool]]:
    """Each global symbol of a compiled file, and whether the file defines it."""
    (output,) = re.findall(r" -o (\S+)", entry["command"])
    command = ["nm", "--extern-only", "--portability", output]
    for line in subprocess.check_output(command, cwd=entry["directory"], text=True).splitlines():
        name, kind = line.split()[:2]
        yield name, kind not in "Uw"


def add_symbols(root: Path, build: Path, graph: Graph) -> None:
    definers, users = defaultdict(set), defaultdict(set)
    for entry in json.loads((build / "compile_commands.json").read_text()):
        path = Path(entry["file"])
        file = path.relative_to(root).as_posix() if path.is_relative_to(root) else ""
        if layer_of(file) and " -o tests/" not in entry["command"]:
            for name, is_defined in symbols_of(entry):
                (definers if is_defined else users)[name].add(file)
    for name, files in users.items():
        for file in files:
            layer, below = layer_of(file) or ("", [])
            if name.startswith("anydev_") and not layer.startswith("core/"):
                continue  # the public API
            # Libraries that are linked apart may each have a function of one name.
            folders = tuple(f"{folder}/" for folder in [layer, *below])
            in_reach = {other for other in definers[name] if other.startswith(folders)}
            same_top = {other for other in definers[name] if other.startswith(("core/", "cli/"))}
            for other in in_reach or same_top:
                graph[file].setdefault(other, f"uses its {name}")


def find_upward_arrows(graph: Graph) -> Iterator[str]:
    for file, used in sorted(graph.items()):
        layer, below = layer_of(file) or ("", [])
        for other, how in sorted(used.items()):
            if layer and not other.startswith(tuple(f"{folder}/" for folder in [layer, *below])):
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
        steps = (f"\n  -> {b} ({units[a][b]})" for a, b in zip(cycle, cycle[1:], strict=False))
        yield f"a cycle: {cycle[0]}{''.join(steps)}"
        del units[cycle[-2]][cycle[-1]]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="configured with CMAKE_EXPORT_COMPILE_COMMANDS")
    parser.add_argument("--source", type=Path, default=Path(__file__).parent.parent)
    arguments = parser.parse_args()
    root = arguments.source.resolve()
    graph: Graph = defaultdict(dict)
    problems = list(add_sources(root, graph))
    add_symbols(root, arguments.build, graph)
    problems += [*find_upward_arrows(graph), *find_cycles(graph)]
    for problem in problems:
        print(problem, file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
