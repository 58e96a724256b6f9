"""Compiling kernels ahead of time."""

import os
import warnings
from collections.abc import Iterable

from . import _native
from ._errors import InvalidArgumentError


def compile(
    source: str | bytes,
    options: str = "",
    *,
    path: str | os.PathLike[str] = "",
    targets: str | Iterable[str] | None = None,
) -> bytes:
    """Compiles OpenCL C to a bundle, for `Device.program` with format="bundle". It needs no device.

    `path` names the source in messages, and includes are sought beside it. `targets`, such as
    ["ptx", "x86-64-v3"], are by default all. The compiler's warnings become Python's.
    """
    names = targets if targets is None or isinstance(targets, str) else ",".join(targets)
    if names == "":
        raise InvalidArgumentError("a bundle needs a target; pass None for all of them")
    data = source.encode() if isinstance(source, str) else source
    bundle, log = _native.compile(data, os.fsencode(options), os.fsencode(path), names)
    if log:
        warnings.warn(log.rstrip(), stacklevel=2)
    return bundle
