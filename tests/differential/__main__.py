"""Runs random programs on a device, and compares their results with other implementations'."""

import argparse
import os
import shlex
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

from comparison import FAULTS, Comparison, Tally
from devices import find_device
from programs import file_of
from reducer import reduce
from scope import FEATURES


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tests/differential", description=__doc__)
    add = parser.add_argument
    add("build", type=Path, help="a folder built with -DANYDEV_BUILD_TESTS=ON")
    add("--device", default="cpu:0", help="a selector, pocl or oclgrind")
    add(
        "--against",
        nargs="+",
        default=["oclgrind", "pocl"],
        metavar="DEVICE[/N]",
        help="with /N, it runs one batch in N, and any program that is in dispute",
    )
    add("--runner", metavar="COMMAND", help="for the device, such as qemu and a run_launches")
    add("--first", type=int, default=0, metavar="SEED")
    add("--count", type=int, default=100, help="of programs, one for each seed")
    add("--size", type=int, default=8, help="about how many statements each has")
    add("--without", nargs="+", default=[], choices=FEATURES, metavar="FEATURE", help="%(choices)s")
    add("--batch", type=int, default=50, help="how many programs share a build")
    add("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    add("--seconds", type=float, default=float("inf"), help="start no batch after this long")
    add("--keep", type=Path, metavar="FOLDER", help="for what differs; BUILD/differences")
    add(
        "--reduce",
        type=int,
        metavar="SEED",
        help="shrink one that differs from the first reference",
    )
    arguments = parser.parse_args()
    if not (arguments.build / "tests" / "run_launches").exists():
        parser.error(f"{arguments.build} has no tests/run_launches")
    return arguments


def comparison_for(arguments: argparse.Namespace) -> Comparison:
    build = arguments.build.resolve()
    named = (each.partition("/") for each in arguments.against)
    references = [(find_device(name, build), int(period or 1)) for name, _, period in named]
    device = find_device(arguments.device, build)
    if arguments.runner:
        device = replace(device, runner=tuple(shlex.split(arguments.runner)))
    keep = arguments.keep or arguments.build / "differences"
    return Comparison(device, references, arguments.size, frozenset(arguments.without), keep)


def run_in_parallel(comparison: Comparison, arguments: argparse.Namespace) -> Tally:
    seeds = range(arguments.first, arguments.first + arguments.count)
    batches = [seeds[i : i + arguments.batch] for i in range(0, len(seeds), arguments.batch)]
    deadline = time.monotonic() + arguments.seconds
    total = Tally()
    with ProcessPoolExecutor(arguments.jobs) as pool:
        futures = [pool.submit(comparison.run_batch, *each) for each in enumerate(batches)]
        for future in futures:
            if future.cancelled():
                break
            tally = future.result()
            total.verdicts += tally.verdicts
            total.answers += tally.answers
            for remark in tally.remarks:
                print(remark, flush=True)
            if time.monotonic() > deadline:
                for later in futures:
                    later.cancel()
    return total


def compare(comparison: Comparison, arguments: argparse.Namespace) -> int:
    start = time.monotonic()
    total = run_in_parallel(comparison, arguments)
    verdicts = ", ".join(f"{count} {verdict}" for verdict, count in total.verdicts.most_common())
    print(
        f"{total.verdicts.total()} programs of size {comparison.size} from seed {arguments.first} "
        f"on {comparison.device.name}, in {time.monotonic() - start:.0f} s: {verdicts}"
    )
    for reference, _ in comparison.references:
        same, other, failed = (
            total.answers[reference.name, kind] for kind in ("same", "other", "failed on")
        )
        print(f"{reference.name}: {same} the same, {other} different, {failed} not run to the end")
    if not any(total.verdicts[each] for each in FAULTS):
        return 0
    print(f"Their sources are in {comparison.keep}. Add --reduce SEED to make one small.")
    return 1


def reduce_one(comparison: Comparison, seed: int) -> int:
    program = comparison.program(seed)
    reference, _ = comparison.references[0]
    if not reduce(program, comparison.device, reference):
        sys.exit(f"seed {seed} gives no difference from {reference.name} that can be reduced")
    path = comparison.save(f"reduced-{seed}.cl", file_of([program]))
    command = [*comparison.device.runner, "-w", comparison.device.selector, str(path)]
    print(program.source())
    print(f"To see what it writes: {shlex.join(command)}")
    return 0


def main() -> int:
    arguments = parse_arguments()
    comparison = comparison_for(arguments)
    if arguments.reduce is not None:
        return reduce_one(comparison, arguments.reduce)
    return compare(comparison, arguments)


if __name__ == "__main__":
    sys.exit(main())
