"""Running the traced program, and reading a trace while checking what holds for every one."""

import json
import subprocess
from collections import defaultdict
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise
from pathlib import Path

from support import BUILD, ProgramTest

TRACED = BUILD / "tests" / "traced"


@dataclass
class Slice:
    name: str
    track: str
    begin: Decimal  # in microseconds
    end: Decimal
    args: dict[str, object]
    flow: int | None


class Trace:
    def __init__(self, path: Path) -> None:
        events = json.loads(path.read_text(encoding="utf-8"), parse_float=Decimal)
        (self.pid,) = {event["pid"] for event in events}
        names = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
        self.host: list[Slice] = []
        self.queues: list[Slice] = []
        self.counters: dict[str, list[int]] = defaultdict(list)
        tracks = defaultdict(list)
        for event in sorted((e for e in events if e["ph"] != "M"), key=lambda e: e["ts"]):
            if event["ph"] == "C":
                self.counters[event["name"]].append(event["args"]["bytes"])
                continue
            begin, end = event["ts"], event["ts"] + event["dur"]
            track, flow = names[event["tid"]], event.get("bind_id")
            found = Slice(event["name"], track, begin, end, event["args"], flow)
            {"host": self.host, "queue": self.queues}[event["cat"]].append(found)
            tracks[event["cat"], event["tid"]].append(found)
        for (kind, _), slices in tracks.items():
            (check_nesting if kind == "host" else check_sequence)(slices)
        self.submissions = {found.flow: found for found in self.host if found.flow}
        for command in self.queues:
            assert self.submissions[command.flow].begin < command.begin, command

    def calls(self, name: str) -> list[Slice]:
        return [found for found in self.host if found.name == name]

    def commands(self, name: str) -> list[Slice]:
        return [found for found in self.queues if found.name == name]


def check_nesting(slices: list[Slice]) -> None:
    around: list[Slice] = []
    for found in sorted(slices, key=lambda found: (found.begin, -found.end)):
        around = [outer for outer in around if outer.end > found.begin]
        assert all(found.end <= outer.end for outer in around), (found, around)
        around.append(found)


def check_sequence(slices: list[Slice]) -> None:
    for earlier, later in pairwise(slices):
        assert earlier.end < later.begin, (earlier, later)
        assert earlier.flow < later.flow, (earlier, later)


class TraceTest(ProgramTest):
    device = "cpu:0"

    def run_steps(
        self, *steps: object, status: int = 0, trace: str = "t.json", **variables: str
    ) -> subprocess.CompletedProcess[str]:
        return self.execute(
            TRACED, self.device, *steps, status=status, ANYDEV_TRACE=trace, **variables
        )

    def read(self, name: str = "t.json") -> Trace:
        return Trace(self.folder / name)

    def trace(self, *steps: object) -> Trace:
        self.assertEqual(self.run_steps(*steps).stderr, "")
        return self.read()

    def files(self) -> set[str]:
        return {path.name for path in self.folder.iterdir()} - {"test.conf"}
