"""AMD's own runtime, and what LLVM's tools make of our code objects. None of this needs a card."""

import json
import os
import re
import unittest
from pathlib import Path

from support import COMMAND, COMPILER, SOURCE, ProgramTest

LLVM = Path(os.environ["ANYDEV_LLVM_PREFIX"], "bin")
FAMILIES = ["gfx90a", "gfx942", "gfx10-3-generic", "gfx11-generic", "gfx12-generic"]
GEOMETRY_BYTES = 104


class RealRuntime(ProgramTest):
    @unittest.skipIf(Path("/dev/kfd").exists(), "this machine may have an AMD card")
    def test_it_has_every_function_and_reports_no_device(self) -> None:
        self.configure(f"[plugin hip]\nenabled = yes\n{os.environ['HIP_KEYS']}".encode())
        result = self.execute(COMMAND, "ls", "--json", ANYDEV_PROBE="inline")
        skipped = {each["name"]: each["reason"] for each in json.loads(result.stdout)["skipped"]}
        self.assertRegex(skipped["hip"], r"hipInit failed with hipError(No|Invalid)Device")
        self.assertEqual(result.stderr, "")
        self.assertIn("finds no GPU", self.execute(COMMAND, "doctor").stdout)


class CodeObjects(ProgramTest):
    def compile(self, source: Path | str, target: str, options: str = "") -> str:
        """Returns its headers and metadata, once it has passed the checks that hold for all."""
        if isinstance(source, str):
            (self.folder / "k.cl").write_text(source)
            source = self.folder / "k.cl"
        options += f' -w -I "{SOURCE}/tests/language"'
        self.execute(COMPILER, "--code", source, "code", target, options)
        code = (self.folder / "code").read_bytes()
        (self.folder / "object").write_bytes(code[code.index(b"\x7fELF") :])
        parts = ["--file-header", "--segments", "--notes", "--dyn-syms", "object"]
        facts = self.execute(LLVM / "llvm-readelf", *parts)
        self.assertEqual(facts.stderr, "")
        self.assertRegex(facts.stdout, rf"amdhsa.target: +'?amdgcn-amd-amdhsa--{target}\b")
        self.assertRegex(facts.stdout, f"ABI Version: +{4 if 'generic' in target else 2}\n")
        self.assertNotRegex(facts.stdout, r"UND \w|dynamic_stack: +true|hostcall_buffer|heap_v1")
        self.assembly = self.execute(LLVM / "llvm-objdump", "--disassemble", "object").stdout
        self.assertIn("s_endpgm", self.assembly)
        self.assertNotRegex(self.assembly, r"<unknown>|\t\.long ")
        return facts.stdout

    def test_every_processor_and_family_has_a_target(self) -> None:
        names = set(re.findall(r'"(gfx[\w-]+)"', (SOURCE / "formats/amd_code.h").read_text()))
        self.assertGreater(len(names), 20)
        for name in names:
            self.compile(SOURCE / "tests/language/features/dot_products.cl", name)

    def test_whole_kernels_and_every_feature_of_the_language(self) -> None:
        corpus = sorted((SOURCE / "tests/corpus/kernels").glob("*.cl"))
        features = sorted((SOURCE / "tests/language/features").glob("*.cl"))
        self.assertGreater(len(corpus) + len(features), 45)
        for index, file in enumerate([*corpus, *features, SOURCE / "tests/sampling/uses.cl"]):
            with self.subTest(file.name):
                options = "" if file in corpus else "-cl-std=CL3.0"
                self.compile(file, FAMILIES[index % len(FAMILIES)], options)

    def test_arguments_have_the_sizes_that_the_plugin_passes(self) -> None:
        for target in "gfx90a", "gfx11-generic":
            facts = self.compile(SOURCE / "tests/language/values.cl", target)
            found = re.findall(r"offset: +(\d+)\s+\.size: +(\d+)\s+\.value_kind: +(\w+)", facts)
            given = [(int(at), int(size), kind) for at, size, kind in found if "hidden" not in kind]
            sizes = [8, 1, 8, 4, 8, 4, 48, 2, 64, 2, 128, 4, GEOMETRY_BYTES]
            self.assertEqual([size for _, size, _ in given], sizes)
            self.assertEqual([kind for *_, kind in given], ["global_buffer"] + ["by_value"] * 12)
            alignments = [{48: 16, GEOMETRY_BYTES: 8}.get(size, size) for size in sizes]
            self.assertFalse(
                any(at % unit for (at, *_), unit in zip(given, alignments, strict=True))
            )

    def test_groups_and_local_memory_are_described(self) -> None:
        source = """__attribute__((reqd_work_group_size(8, 4, 1)))
            kernel void k(global int *x, local int *given) {
              local int own[5];
              own[get_local_id(0)] = given[*x] = 1; barrier(CLK_LOCAL_MEM_FENCE); *x = own[*x];
            }"""
        facts = self.compile(source, "gfx90a")
        self.assertRegex(facts, r"reqd_workgroup_size:\s+- 8\s+- 4\s+- 1\n")
        self.assertRegex(facts, r"max_flat_workgroup_size: +32\n")
        # The arguments' memory follows, at a multiple of their alignment.
        self.assertRegex(facts, r"group_segment_fixed_size: +128\n")
        self.assertIn("ds_write", self.assembly)
        self.assertNotIn("flat_", self.assembly)

    def test_a_struct_with_a_local_pointer_keeps_its_layout(self) -> None:
        source = """typedef struct { local int *p; int n; } pair;
            __attribute__((noinline)) local int *other(pair a) { return a.p ? a.p + a.n : 0; }
            kernel void k(global pair *x, local int *p) { x[1].n = other((pair){p, x->n}) != 0; }"""
        self.compile(source, "gfx90a")
        self.assertRegex(self.assembly, r"global_store_dword .* offset:24")

    def test_formats_of_printf_lie_in_the_file_as_they_do_in_memory(self) -> None:
        facts = self.compile('kernel void k(int n) { printf("n is %d", n); }', "gfx942")
        size = re.findall(r"LOAD +0x0+ 0x0+ 0x0+ (\w+)", facts)[0]
        self.assertIn(b"n is %d\0", (self.folder / "object").read_bytes()[: int(size, 16)])

    def test_too_much_private_memory_is_refused_by_name(self) -> None:
        source = "kernel void k(global int *x) { int hoard[40000]; *x = hoard[*x]; }"
        (self.folder / "k.cl").write_text(source)
        result = self.execute(COMPILER, "--code", "k.cl", "code", "gfx90a", "", status=1)
        self.assertRegex(result.stderr, "in 'hoard', and HIP allows")
