"""Starting the library, and what it left out."""

import os
import sys
from dataclasses import dataclass
from typing import Literal

from . import _native

Path = str | os.PathLike[str]
Cause = Literal["failed", "disabled", "hidden"]


@dataclass(frozen=True)
class Skipped:
    name: str  # a backend's name or a device's id
    cause: Cause
    reason: str


def _publish_nvidia_packages() -> None:
    """The CUDA plugin looks for pip's NVRTC beside this package. It learns of Python's other
    folders from a variable, which also reaches the helper that lists devices."""
    own = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    sites = [
        site
        for site in sys.path
        if isinstance(site, str) and os.path.isabs(site) and os.path.isdir(f"{site}/nvidia")
    ]
    if any(site != own for site in sites):
        given = os.environ.get("ANYDEV_PYTHON_PATH", "").split(os.pathsep)
        folders = dict.fromkeys(filter(None, [*sites, *given]))
        os.environ["ANYDEV_PYTHON_PATH"] = os.pathsep.join(folders)


_publish_nvidia_packages()


def init(
    *,
    backend: str = "",
    device_selector: str = "",
    config: Path = "",
    cache_dir: Path = "",
    probe: str = "",
    probe_timeout_ms: int = 0,
    trace: Path = "",
    isolate: str = "",
    hang_timeout_ms: int = 0,
    verbose: bool | None = None,
) -> None:
    """Optional, and for applications. Each argument overrides the variable of its name."""
    _native.init(
        0 if verbose is None else 1 if verbose else -1,
        os.fsencode(backend),
        os.fsencode(device_selector),
        os.fsencode(config),
        os.fsencode(cache_dir),
        os.fsencode(probe),
        probe_timeout_ms,
        os.fsencode(trace),
        os.fsencode(isolate),
        hang_timeout_ms,
    )


def skipped() -> list[Skipped]:
    """What is not in the device list, and why."""
    causes: dict[int, Cause] = {1: "disabled", 2: "hidden"}
    return [
        Skipped(name, causes.get(cause, "failed"), why) for name, cause, why in _native.skipped()
    ]
