"""Running and building programs for one build of anydev, in a known environment."""

import json
import os
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

SOURCE = Path(__file__).resolve().parents[2]
RACE_SOURCES = [
    SOURCE / f"{name}.c" for name in ("cli/bench/race", "base/os/clock", "base/os/thread")
]
TIMEOUT_SECONDS = 900

# Each would change which devices a run sees, or slow it down.
IGNORED_VARIABLES = (
    "ANYDEV_BACKEND",
    "ANYDEV_DEVICE_SELECTOR",
    "ANYDEV_PROBE",
    "ANYDEV_TRACE",
    "ANYDEV_VERBOSE",
    "OCL_ICD_FILENAMES",
    "ONEAPI_DEVICE_SELECTOR",
)

Command = Sequence[str | Path]


class Absent(Exception):
    """Something is not installed. The message says how to get it."""


class Failure(Exception):
    """Something is installed, and did not work."""


@dataclass
class Machine:
    build: Path
    scratch: Path
    versions: dict[str, str] = field(default_factory=dict)
    devices: dict[str, Any] = field(default_factory=dict)  # that were raced, by id

    @property
    def anydev(self) -> Path:
        return self.build / "bin" / "anydev"

    def attempt(self, command: Command, /, **variables: str) -> subprocess.CompletedProcess[str]:
        environment = {k: v for k, v in os.environ.items() if k not in IGNORED_VARIABLES}
        environment |= {"ANYDEV_CACHE_DIR": str(self.scratch / "cache"), **variables}
        try:
            return subprocess.run(
                command,
                env=environment,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=TIMEOUT_SECONDS,
                check=False,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise Failure(str(error)) from error

    def run(self, command: Command, /, **variables: str) -> str:
        result = self.attempt(command, **variables)
        if result.returncode:
            name = Path(command[0]).name
            raise Failure(f"{name} ended with status {result.returncode}: {result.stderr.strip()}")
        return result.stdout

    def list_devices(self, **variables: str) -> list[dict[str, Any]]:
        return list(json.loads(self.run([self.anydev, "ls", "--json"], **variables))["devices"])

    def note_version(self, name: str, command: Command) -> None:
        self.versions[name] = self.run(command).partition("\n")[0]

    def write(self, name: str, text: str) -> Path:
        path = self.scratch / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
        return path

    def compile(self, source: str, flags: Command, compiler: Path | None = None) -> Path:
        """Builds a file of benchmarks/ into the build folder.

        With no C compiler, a program that was built elsewhere and copied with the folder will do.
        """
        folder = self.build / "benchmarks"
        program = folder / Path(source).stem
        cc = shutil.which(os.environ.get("CC", "cc"))
        if not cc and program.exists():
            return program
        if not cc:
            raise Absent("no C compiler: install one, or use --build-only where there is one")
        self.note_version("cc", [cc, "--version"])
        folder.mkdir(exist_ok=True)
        common: Command = ["-O3", "-D_GNU_SOURCE", "-pthread", f"-I{SOURCE}"]
        race = self.scratch / "race.o"
        self.run([cc, *common, "-DNDEBUG", "-r", *RACE_SOURCES, "-o", race])
        inputs: Command = [SOURCE / "benchmarks" / source, race, f"-I{SOURCE / 'include'}"]
        libraries = [*link_from(self.build / "lib"), "-lanydev"]
        self.run([compiler or cc, *common, *inputs, *libraries, *flags, "-o", program])
        return program


def link_from(folder: Path) -> list[str]:
    return [f"-L{folder}", "-Xlinker", "-rpath", "-Xlinker", str(folder)]
