"""Races anydev against its peers and the raw drivers, and says which targets it meets.

It installs nothing and needs no network: a peer that is absent is named, with how to get it.
The exit status is 1 if something failed or gave a wrong result, and not for a missed target.
"""

import argparse
import json
import os
import platform
import shutil
import sys
import tempfile
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

from . import chart
from .machine import Absent, Failure, Machine
from .parts import PARTS, Setup
from .targets import TARGETS, Race, Verdict, format_ratio, judge_all, named_against_peer


def part_names(text: str) -> list[str]:
    names = text.split(",")
    if unknown := [name for name in names if name not in PARTS]:
        raise argparse.ArgumentTypeError(f"{unknown[0]!r} is not one of {', '.join(PARTS)}")
    return names


def absolute(text: str) -> Path:
    return Path(text).resolve()


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/compare", description=__doc__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    icpx = shutil.which("icpx")

    run = commands.add_parser("run", help="measure, and print each target")
    run.set_defaults(action=run_comparison)
    add = run.add_argument
    add("build", type=absolute, help="a build folder of anydev")
    add("--json", type=Path, metavar="FILE", help="also write all figures there")
    add("--only", type=part_names, default=list(PARTS), metavar="PARTS", help=",".join(PARTS))
    add("--device", default="!cpu:*", metavar="SELECTOR", help="those for the part 'drivers'")
    add("--kernels", nargs="+", default=[], metavar="NAME", help="those for the part 'kernels'")
    add("--dpcpp", type=absolute, metavar="PREFIX", default=icpx and Path(icpx).parents[1])
    add("--mkl", type=absolute, metavar="PREFIX", default=os.environ.get("MKLROOT"))
    add("--cuda", type=absolute, metavar="PREFIX", default="/usr/local/cuda")
    add("--build-only", action="store_true", help="for a machine that has no compiler")

    draw = commands.add_parser("chart", help="draw results as SVG, on stdout")
    draw.set_defaults(action=draw_chart)
    draw.add_argument("results", type=Path, nargs="+", help="files from run --json")
    return parser.parse_args()


# ---- Measuring


def describe_host() -> dict[str, Any]:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    models = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return {
        "cpu": models[0] if models else platform.machine(),
        "threads": len(os.sched_getaffinity(0)),
        "memory_bytes": os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"),
        "kernel": platform.release(),
        "libc": " ".join(platform.libc_ver()),
        "load_at_start": round(os.getloadavg()[0], 2),
    }


def run_parts(setup: Setup, names: list[str]) -> tuple[list[Race], dict[str, str]]:
    """Gives the races, and what went wrong in each part that failed."""
    races = []
    failures = {}
    for name in names:
        if sys.stderr.isatty():
            print(f"{name}...", end="", file=sys.stderr, flush=True)
        try:
            found = [race | {"part": name} for race in PARTS[name](setup)]
            races += found
            failed = [race for race in found if race.get("outcome") == "failed"]
            if failed:
                raise Failure("\n".join("{device}: {work}: {reason}".format(**r) for r in failed))
        except Absent as absent:
            setup.absent[name] = str(absent)
        except Failure as failure:
            failures[name] = str(failure)
        if sys.stderr.isatty():
            print("\r\033[K", end="", file=sys.stderr, flush=True)
    return races, failures


def print_kernels(races: list[Race]) -> None:
    """These have no target each, so the table would not show them."""
    listed = [race for race in races if race["work"].startswith(("kernel-", "image-"))]
    figures = [named_against_peer(race) for race in listed]
    if lines := [f"{format_ratio(each.ratio):>8}  {each.detail}" for each in figures if each]:
        print(*lines, sep="\n", end="\n\n")


def print_table(verdicts: list[Verdict]) -> None:
    print(f"{'anydev / peer; more is better':39}{'device':10}{'ratio':>8}{'target':>8}")
    for each in verdicts:
        ratio = "-" if each.ratio is None else format_ratio(each.ratio)
        word = {True: "met", False: "MISSED", None: "-"}[each.met]
        figures = f"{ratio:>8}{format_ratio(each.target):>8}"
        print(f"{each.label:39}{each.device:10}{figures}  {word:8}{each.detail}")
    outcomes = [each.met for each in verdicts]
    met, missed, unknown = map(outcomes.count, (True, False, None))
    print(f"\n{met} met, {missed} missed, {unknown} not measured")


def run_comparison(arguments: argparse.Namespace) -> int:
    host = describe_host()
    with tempfile.TemporaryDirectory(prefix="anydev-compare-") as scratch:
        machine = Machine(arguments.build, Path(scratch))
        if not machine.anydev.exists():
            raise Failure(f"{arguments.build} is not a build folder: it has no bin/anydev")
        machine.note_version("anydev", [machine.anydev, "--version"])
        peers = arguments.dpcpp, arguments.mkl, arguments.cuda
        choices = arguments.device, arguments.kernels, arguments.build_only
        setup = Setup(machine, *peers, *choices, absent={})
        races, failures = run_parts(setup, arguments.only)

    gaps = {name: f"the part {name} was not asked for" for name in PARTS.keys() - arguments.only}
    gaps |= {name: f"the part {name} lacks something" for name in setup.absent}
    gaps |= {name: f"the part {name} failed" for name in failures}
    verdicts = judge_all(races, gaps)
    if not arguments.build_only:
        print_kernels(races)
        unasked = {target.label for target in TARGETS if target.part not in arguments.only}
        print_table([each for each in verdicts if each.ratio or each.label not in unasked])
    for name, advice in setup.absent.items():
        print(f"{name}: {advice}", flush=True)
    for name, problem in failures.items():
        print(f"tools/compare: {name} failed: {problem}", file=sys.stderr)
    if arguments.json:
        results = {
            "date": time.strftime("%Y-%m-%d", time.gmtime()),
            "host": host,
            "devices": list(machine.devices.values()),
            "versions": machine.versions,
            "absent": setup.absent,
            "failures": failures,
            "targets": [asdict(each) for each in verdicts],
            "races": races,
        }
        arguments.json.write_text(json.dumps(results, indent=1) + "\n")
    return 1 if failures else 0


# ---- Drawing


def read_section(path: Path) -> chart.Section:
    try:
        results = json.loads(path.read_text())
        cards = sorted({each["name"] for each in results["devices"] if each["type"] != "cpu"})
        host = "{threads} threads of {cpu}".format(**results["host"])
        verdicts = [Verdict(**each) for each in results["targets"]]
    except (ValueError, KeyError, TypeError) as error:
        raise Failure(f"{path} is not from tools/compare run --json: {error!r}") from error
    return chart.Section(", ".join([*cards, host]), verdicts)


def draw_chart(arguments: argparse.Namespace) -> int:
    sys.stdout.write(chart.draw([read_section(path) for path in arguments.results]))
    return 0


def main() -> int:
    arguments = parse_arguments()
    try:
        return int(arguments.action(arguments))
    except (Failure, OSError) as error:
        print(f"tools/compare: {error}", file=sys.stderr)
        return 1
