"""Fixed seeds on cpu:0, and proof that the comparison sees a wrong device and a wrong program."""

import os
import tempfile
import unittest
from dataclasses import replace
from pathlib import Path

from comparison import AGREED, DIFFERED, FAULTS, OUTVOTED, UNDEFINED, Comparison, Tally
from devices import Device, find_device
from programs import STORE_CHECKSUM, Program, generate
from reducer import reduce
from scope import FEATURES
from tree import Code

BUILD = Path(os.environ["ANYDEV_BUILD"])
CPU, POCL, OCLGRIND = (find_device(name, BUILD) for name in ("cpu:0", "pocl", "oclgrind"))
PLAIN = frozenset(FEATURES)
FEW = PLAIN - {"barriers"}
SEEDS = range(10)


def miscompiling(device: Device, macro: str) -> Device:
    return replace(
        device, name=f"{device.name} with {macro}", options=f"{device.options} -D{macro}"
    )


def sabotaged(seed: int, statement: str) -> Program:
    program = generate(seed, 1, PLAIN)
    return replace(program, code=Code(program.source().replace(STORE_CHECKSUM, statement)))


class Agreement(unittest.TestCase):
    def check(self, reference: Device, seeds: range, size: int, *referees: Device) -> None:
        references = [(reference, 1), *((each, 2) for each in referees)]
        comparison = Comparison(CPU, references, size, frozenset(), BUILD / "differences")
        tally = comparison.run_batch(0, seeds)
        self.assertFalse(set(FAULTS) & set(tally.verdicts), "\n".join(tally.remarks))
        self.assertGreater(tally.answers[reference.name, "same"], 0.8 * len(seeds))

    def test_cpu_agrees_with_oclgrind(self) -> None:
        self.check(OCLGRIND.watchful(), range(80), 8, POCL)

    def test_cpu_agrees_with_pocl(self) -> None:
        self.check(POCL, range(100, 115), 8, OCLGRIND)


class Vulkan(unittest.TestCase):
    def test_vulkan_agrees_with_cpu(self) -> None:
        device = find_device("vulkan:0", BUILD)
        comparison = Comparison(device, [(CPU, 1)], 8, frozenset(), BUILD / "differences")
        tally = comparison.run_batch(0, range(1140, 1170))
        self.assertEqual(set(tally.verdicts), {AGREED}, "\n".join(tally.remarks))


class Detection(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.keep = Path(scratch.name)

    def compare(self, device: Device, *references: Device) -> Tally:
        comparison = Comparison(device, [(each, 1) for each in references], 6, FEW, self.keep)
        return comparison.run_batch(0, SEEDS)

    def test_a_wrong_result_is_named_by_its_seed_and_its_source_is_kept(self) -> None:
        tally = self.compare(miscompiling(CPU, "else="), OCLGRIND)
        self.assertEqual(set(tally.verdicts), {AGREED, DIFFERED})
        seed = tally.remarks[0].split()[1]
        self.assertRegex((self.keep / f"differed-{seed}.cl").read_text(), f"(?s)p{seed}.*else")

    def test_a_wrong_reference_is_outvoted(self) -> None:
        tally = self.compare(CPU, miscompiling(OCLGRIND, "else="), OCLGRIND)
        self.assertEqual(set(tally.verdicts), {AGREED, OUTVOTED})

    def test_a_race_is_blamed_on_the_program(self) -> None:
        racing = miscompiling(OCLGRIND.watchful(), "barrier=mem_fence")
        self.assertIn(UNDEFINED, self.compare(CPU, racing).verdicts)

    def test_a_crash_or_a_refusal_costs_only_its_own_program(self) -> None:
        good = [generate(seed, 1, PLAIN) for seed in range(3)]
        crash = sabotaged(3, "out[(ulong)small << 50] = h;")
        refused = sabotaged(4, "nonsense;")
        outcomes = CPU.run([good[0], crash, good[1], refused, good[2]])
        self.assertEqual(outcomes[::2], OCLGRIND.run(good))
        self.assertIn(outcomes[1].result, ("SIGSEGV", "SIGBUS"))
        self.assertIn("nonsense", outcomes[3].result)

    def test_reduction_keeps_the_fault_and_little_else(self) -> None:
        wrong = miscompiling(OCLGRIND, "else=")
        programs = (generate(seed, 4, PLAIN) for seed in range(100))
        program = next(each for each in programs if wrong.run([each]) != OCLGRIND.run([each]))
        before = program.source()
        self.assertTrue(reduce(program, wrong, OCLGRIND))
        self.assertLess(len(program.source()), 0.7 * len(before))
        self.assertNotEqual(wrong.run([program]), OCLGRIND.run([program]))
