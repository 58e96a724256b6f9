"""One bundle on older x86-64 processors, which qemu plays, with no compiler."""

import os
import subprocess
import tempfile
import unittest
from dataclasses import replace
from pathlib import Path

from devices import Outcome, find_device
from programs import file_of, generate

BUILD = Path(os.environ["ANYDEV_BUILD"])
PROGRAMS = [generate(seed, 8) for seed in range(200, 206)]

# qemu has no AVX-512, and stops a program that uses what its processor lacks.
LEVELS = {"qemu64": "x86-64", "Nehalem": "x86-64-v2", "Haswell": "x86-64-v3"}


class Levels(unittest.TestCase):
    def bundle(self, count: int, *targets: str) -> Path:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        source, bundle = Path(scratch.name) / "programs.cl", Path(scratch.name) / "bundle"
        source.write_text(file_of(PROGRAMS[:count]))
        command = [str(BUILD / "bin" / "anydev"), "compile", str(source), "-w", "-o", str(bundle)]
        subprocess.run([*command, "--target", ",".join(targets)], check=True)
        return bundle

    def run_on(self, processor: str, bundle: Path, count: int) -> list[Outcome]:
        cpu = find_device("cpu:0", BUILD)
        runner = ("qemu-x86_64", "-cpu", processor, *cpu.runner, "-b", str(bundle))
        variables = cpu.variables | {"ANYDEV_COMPILER": "none", "ANYDEV_VERBOSE": "1"}
        return replace(cpu, runner=runner, variables=variables).run(PROGRAMS[:count])

    def test_each_processor_takes_its_best_entry_and_runs_it_right(self) -> None:
        bundle = self.bundle(len(PROGRAMS), *LEVELS.values(), "x86-64-v4")
        expected = find_device("oclgrind", BUILD).run(PROGRAMS)
        self.assertTrue(all(each.is_sound for each in expected))
        for processor, level in LEVELS.items():
            with self.subTest(processor):
                outcomes = self.run_on(processor, bundle, len(PROGRAMS))
                self.assertEqual(outcomes, expected)
                self.assertIn(f"loading code for {level}\n", outcomes[0].log)

    def test_a_processor_that_lacks_one_feature_of_a_level_takes_the_one_below(self) -> None:
        bundle = self.bundle(1, *LEVELS.values())
        for processor, level in [
            ("Nehalem,-popcnt", "x86-64"),
            *((f"Haswell,-{each}", "x86-64-v2") for each in ("f16c", "movbe", "abm", "xsave")),
        ]:
            with self.subTest(processor):
                (outcome,) = self.run_on(processor, bundle, 1)
                self.assertTrue(outcome.is_sound, outcome.log)
                self.assertIn(f"loading code for {level}\n", outcome.log)

    def test_a_bundle_for_newer_processors_is_refused_with_the_missing_target(self) -> None:
        (outcome,) = self.run_on("Nehalem", self.bundle(1, "x86-64-v3"), 1)
        self.assertTrue(outcome.is_failure)
        self.assertIn("x86-64-v2", outcome.log.splitlines()[-1])
