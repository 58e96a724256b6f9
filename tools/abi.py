#!/usr/bin/env python3
"""Checks anydev's interface against that of each release in abi/, or records this release's.

docs/compatibility.md says what may change, and what the recorded files hold.
"""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

SOURCE = Path(__file__).resolve().parents[1]

# Macros that each release is free to change. tests/cpp/values.c holds ANYDEV_VALUE to its meaning.
UNSTABLE = re.compile(r"ANYDEV_(VERSION_\w+|PLUGIN_ABI_MINOR|API|PRINTF|VALUE|\w+_H|\w+_)\b")


def run(*command: str | Path, folder: Path | None = None) -> str:
    return subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True, check=True).stdout


# ---- Describing an interface


def run_abidw(library: Path, output: Path) -> None:
    # These leave out whatever tells of the machine.
    omitted = ["architecture", "corpus-path", "comp-dir-path", "show-locs", "elf-needed"]
    options = [f"--no-{each}" for each in omitted] + ["--type-id-style", "hash"]
    output.write_text(run("abidw", *options, library))


def describe_symbols(library: Path, scratch: Path, output: Path) -> None:
    """Without debug information, which varies with the build and has the private types."""
    run("objcopy", "--strip-debug", library, scratch / "stripped.so")
    run_abidw(scratch / "stripped.so", output)


def describe_types(headers: Path, scratch: Path, output: Path) -> list[str]:
    """From a library that only mentions each name in the headers, so that any compiler and build
    type gives the same answer. Returns their macros."""
    source = scratch / "headers.c"
    names = sorted(file.name for file in headers.glob("*.h"))
    source.write_text("".join(f"#include <anydev/{name}>\n" for name in names))
    gcc = ["gcc", "-std=c11", f"-I{headers.resolve().parent}", source.name]
    macros = re.findall(r"#define (ANYDEV_.*)", run(*gcc, "-E", "-dM", folder=scratch))
    # To libabigail, const void is void.
    text = run(*gcc, "-E", "-P", folder=scratch).replace("const void", "const struct anything")
    words = sorted(set(re.findall(r"\w+", text)))

    uses = [f"void use_{w}(__typeof__({w}) *it) {{}}\n" for w in words if w.startswith("anydev_")]
    values = ", ".join(f"value_of_{w} = {w}" for w in words if w.startswith("ANYDEV_"))
    uses.append(f"enum constants {{ {values} }};\nvoid use_constants(enum constants it) {{}}\n")
    source.write_text("struct anything;\n" + text + "".join(uses))
    run(*gcc, "-gdwarf-4", "-shared", "-fPIC", "-nostdlib", "-o", "headers.so", folder=scratch)
    run_abidw(scratch / "headers.so", output)
    return [f"#define {macro}" for macro in sorted(macros) if not UNSTABLE.match(macro)]


def structs(types: Element) -> dict[str, Element]:
    return {each.attrib["name"]: each for each in types.iterfind(".//class-decl[@size-in-bits]")}


def fields(struct: Element) -> dict[str, int]:
    """Each field's offset in bits."""
    members = struct.findall("data-member")
    return {each[0].attrib["name"]: int(each.attrib["layout-offset-in-bits"]) for each in members}


def may_grow(struct: Element) -> bool:
    return fields(struct).get("struct_size") == 0


def layout_of(types: Element) -> Iterator[str]:
    for name, struct in sorted(structs(types).items()):
        if not may_grow(struct):
            yield f"{name} has {int(struct.attrib['size-in-bits']) // 8} bytes"
        for field, offset in fields(struct).items():
            yield f"{name}.{field} is at {offset // 8}"
    for constant in types.iterfind(".//enum-decl[@name='constants']/enumerator"):
        yield f"{constant.attrib['name'].removeprefix('value_of_')} is {constant.attrib['value']}"


def describe(library: Path, headers: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        describe_symbols(library, Path(scratch), folder / "symbols.abi")
        macros = describe_types(headers, Path(scratch), folder / "types.abi")
    lines = [*layout_of(read(folder / "types.abi")), *macros]
    (folder / "layout.txt").write_text("".join(f"{line}\n" for line in lines))


def read(description: Path) -> Element:
    return ElementTree.parse(description).getroot()


# ---- Comparing two


def remove_growth(old: Element, new: Element) -> None:
    """Takes out what a release may add, so that any difference that is left is a break.

    abidiff's own suppression for growth would also hide other changes to a struct that has grown.
    """
    old_structs = structs(old)
    for name, struct in structs(new).items():
        if name not in old_structs or not may_grow(old_structs[name]):
            continue
        # A field in the old padding is not growth: struct_size cannot tell whether it is there.
        old_size = old_structs[name].attrib["size-in-bits"]
        for member in struct.findall("data-member"):
            if int(member.attrib["layout-offset-in-bits"]) >= int(old_size):
                struct.remove(member)
                struct.set("size-in-bits", old_size)

    old_enumerators = {each.get("name") for each in old.iter("enumerator")}
    for enum in new.iter("enum-decl"):
        for enumerator in enum.findall("enumerator"):
            if enumerator.get("name") not in old_enumerators:
                enum.remove(enumerator)


def run_abidiff(old: Path, new: Path) -> Iterator[str]:
    # What it calls harmless, such as a lost const, can still stop a program from compiling.
    options = ["--no-default-suppression", "--no-added-syms", "--harmless"]
    result = subprocess.run(["abidiff", *options, old, new], capture_output=True, text=True)
    if result.returncode != 0:
        yield result.stdout + result.stderr


def symbol_versions(folder: Path) -> dict[str, str]:
    symbols = read(folder / "symbols.abi").iter("elf-symbol")
    return {each.attrib["name"]: each.get("version", "") for each in symbols}


def find_breaks(old: Path, new: Path) -> Iterator[str]:
    yield from run_abidiff(old / "symbols.abi", new / "symbols.abi")
    released = symbol_versions(old)
    for name, version in symbol_versions(new).items():
        if name not in released and version in {"", *released.values()}:
            yield f"{name} is new, and needs a new symbol version"

    types = read(new / "types.abi")
    remove_growth(read(old / "types.abi"), types)
    ElementTree.ElementTree(types).write(new / "trimmed.abi")
    yield from run_abidiff(old / "types.abi", new / "trimmed.abi")

    layout = set((new / "layout.txt").read_text().splitlines())
    for line in (old / "layout.txt").read_text().splitlines():
        if line not in layout:
            yield f"no longer true: {line}"


# ---- The commands


def check(library: Path, headers: Path) -> int:
    releases = sorted(each.parent for each in SOURCE.glob("abi/*/layout.txt"))
    if not releases:
        sys.exit("abi/ holds no release")
    status = 0
    with tempfile.TemporaryDirectory() as current:
        describe(library, headers, Path(current))
        for release in releases:
            breaks = list(find_breaks(release, Path(current)))
            print(f"{'BREAKS' if breaks else 'keeps'} the ABI of {release.name}", *breaks, sep="\n")
            status |= bool(breaks)
    return status


def record(library: Path, headers: Path) -> int:
    release = re.findall(r'VERSION_STRING "(\d+\.\d+)', (headers / "anydev.h").read_text())[0]
    describe(library, headers, SOURCE / "abi" / release)
    frozen = SOURCE / "tests" / "frozen" / release
    shutil.rmtree(frozen / "include", ignore_errors=True)
    shutil.copytree(headers, frozen / "include" / "anydev")
    shutil.copy(SOURCE / "examples" / "plugin" / "acme.c", frozen)
    print(f"recorded abi/{release} and tests/frozen/{release}")
    return check(library, headers)


def build_library() -> Path:
    run("cmake", "-B", "build", folder=SOURCE)
    run("cmake", "--build", "build", "--target", "anydev", "--parallel", "4", folder=SOURCE)
    return next(SOURCE.glob("build/lib/**/libanydev.so"))


def main() -> int:
    commands = {"check": check, "record": record}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", choices=commands)
    parser.add_argument("--library", type=Path, help="by default, one is built in build/")
    parser.add_argument("--headers", type=Path, default=SOURCE / "include" / "anydev")
    arguments = parser.parse_args()
    try:
        return commands[arguments.command](arguments.library or build_library(), arguments.headers)
    except subprocess.CalledProcessError as error:
        sys.exit(f"{error.stdout}{error.cmd[0]} failed")
    except FileNotFoundError as error:
        sys.exit(f"{error.filename} is missing; tools/test installs the tools that this needs")


if __name__ == "__main__":
    sys.exit(main())
