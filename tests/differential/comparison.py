"""Compares a device with reference implementations, on the programs of some seeds."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from devices import Device, Outcome
from programs import Program, file_of, generate

AGREED = "agreed"
FAULTS = DIFFERED, UNDEFINED, UNJUDGED = "DIFFERED", "UNDEFINED", "UNJUDGED"
OUTVOTED = "outvoted"


def verdict_on(got: Outcome, references: list[Outcome]) -> str:
    """References have faults too, so one is outvoted if another agrees with the device."""
    if any(each.is_undefined for each in (got, *references)):
        return UNDEFINED
    if all(each.is_failure for each in references):
        return UNJUDGED
    if got.is_failure or got not in references:
        return DIFFERED
    return AGREED if all(each == got for each in references if each.is_sound) else OUTVOTED


@dataclass
class Tally:
    verdicts: Counter[str] = field(default_factory=Counter)
    answers: Counter[tuple[str, str]] = field(default_factory=Counter)  # by reference and kind
    remarks: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Comparison:
    device: Device
    references: list[tuple[Device, int]]  # with n, to run every nth batch and all disputes
    size: int
    without: frozenset[str]
    keep: Path

    def program(self, seed: int) -> Program:
        return generate(seed, self.size, self.without)

    def run_batch(self, number: int, seeds: range) -> Tally:
        programs = [self.program(seed) for seed in seeds]
        results = self.device.run(programs)
        answers = {
            reference.name: reference.run(programs)
            for reference, period in self.references
            if number % period == period - 1
        }
        tally = Tally()
        for i, (seed, got) in enumerate(zip(seeds, results, strict=True)):
            expected = {name: outcomes[i] for name, outcomes in answers.items()}
            if verdict_on(got, list(expected.values())) in FAULTS:
                expected = {e.name: e.watchful().run([programs[i]])[0] for e, _ in self.references}
            self.record(tally, seed, got, expected)
        return tally

    def record(self, tally: Tally, seed: int, got: Outcome, expected: dict[str, Outcome]) -> None:
        verdict = verdict_on(got, list(expected.values()))
        tally.verdicts[verdict] += 1
        for name, outcome in expected.items():
            kind = "failed on" if outcome.is_failure else "same" if outcome == got else "other"
            tally.answers[name, kind] += 1
        if verdict == AGREED:
            return
        outcomes = {self.device.name: got, **expected}
        said = "; ".join(f"{name}: {outcome}" for name, outcome in outcomes.items())
        tally.remarks.append(f"seed {seed} {verdict}: {said}")
        self.save(f"{verdict.lower()}-{seed}.cl", file_of([self.program(seed)]))
        if log := "".join(each.log for each in outcomes.values()):
            self.save(f"{verdict.lower()}-{seed}.log", log)

    def save(self, name: str, text: str) -> Path:
        self.keep.mkdir(parents=True, exist_ok=True)
        (self.keep / name).write_text(text)
        return self.keep / name
