"""Running programs on a device, in a process that may crash or hang."""

import os
import re
import signal
import subprocess
import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path

from programs import Program, file_of

BUILD_PATIENCE_SECONDS = 120
DRIVERS = {
    "pocl": {"POCL_MAX_PTHREAD_COUNT": "1", "POCL_WORK_GROUP_METHOD": "loops"},
    "oclgrind": {"OCLGRIND_NUM_THREADS": "1"},
}


@dataclass(frozen=True)
class Outcome:
    """A hash of what a program wrote, or why there is none."""

    result: str
    is_failure: bool = False
    is_undefined: bool = False  # in Oclgrind's judgement
    log: str = field(default="", compare=False)

    @property
    def is_sound(self) -> bool:
        return not self.is_failure and not self.is_undefined

    def __str__(self) -> str:
        return "finds it undefined" if self.is_undefined else self.result


@dataclass(frozen=True)
class Device:
    name: str
    runner: tuple[str, ...]  # the command that starts run_launches
    selector: str
    options: str = ""
    variables: dict[str, str] = field(default_factory=dict)

    def watchful(self) -> "Device":
        """Oclgrind always finds bad accesses and divergent barriers. Races triple its time."""
        return replace(self, variables=self.variables | {"OCLGRIND_DATA_RACES": "1"})

    def start(self, source: str) -> subprocess.CompletedProcess[str]:
        with tempfile.TemporaryDirectory(prefix="anydev-differential-") as name:
            folder = Path(name)
            file = folder / "programs.cl"
            file.write_text(source)
            (folder / "anydev.conf").write_text("[anydev]\ncache = no\nprobe = inline\n")
            config = f"{os.environ.get('ANYDEV_CONFIG', '')}:{folder}/anydev.conf".lstrip(":")
            variables = {"ANYDEV_CONFIG": config, "POCL_CACHE_DIR": name, **self.variables}
            command = [*self.runner, "-o", f"-w {self.options}", self.selector, str(file)]
            patience = BUILD_PATIENCE_SECONDS + source.count("// launch")
            try:
                return subprocess.run(
                    command,
                    env=os.environ | variables,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    text=True,
                    errors="replace",
                    timeout=patience,
                )
            except subprocess.TimeoutExpired:
                return subprocess.CompletedProcess(command, -signal.SIGALRM, "")

    def run(self, programs: list[Program]) -> list[Outcome]:
        """One outcome for each. They share a build, unless one of them makes that fail."""
        if not programs:
            return []
        process = self.start(file_of(programs))
        output, was_built = re.subn(r"(?m)^built\n", "", process.stdout)
        *pieces, last_words = re.split(r"(?m)^result \w+ (\w+)\n", output)
        outcomes = [
            Outcome(result, is_undefined="\tKernel: " in log, log=log)
            for log, result in zip(pieces[::2], pieces[1::2], strict=True)
        ]
        rest = programs[len(outcomes) :]
        if not rest:
            return outcomes
        if len(rest) > 1 and not was_built:
            return self.run(rest[: len(rest) // 2]) + self.run(rest[len(rest) // 2 :])
        failure = Outcome(cause_of(process.returncode, last_words), True, log=last_words)
        return [*outcomes, failure, *self.run(rest[1:])]


def cause_of(status: int, log: str) -> str:
    """Short, and free of what changes while a program is reduced."""
    if status == -signal.SIGALRM:
        return "no answer in time"
    if status < 0:
        return signal.Signals(-status).name
    said = [line for line in log.splitlines() if "error" in line.lower()] or log.splitlines()
    return re.sub(r"\d+", "N", said[0] if said else f"status {status}")[:120]


def find_device(name: str, build: Path) -> Device:
    """`name` is pocl, oclgrind or a selector."""
    runner = (str(build / "tests" / "run_launches"),)
    if name not in DRIVERS:
        own = name.partition(":")[0]
        backend = {"ANYDEV_BACKEND": own} if own in ("cpu", "vulkan") else {}
        return Device(name, runner, name, variables=backend)
    only = {"ANYDEV_BACKEND": "opencl", "OCL_ICD_VENDORS": str(build / "tests" / "icd" / name)}
    # Without their optimisers they build sooner, and share less with the device under test.
    return Device(name, runner, "opencl:0", "-cl-opt-disable", only | DRIVERS[name])
