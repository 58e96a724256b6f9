"""Using other libraries' tensors in place."""

from __future__ import annotations

import math
import weakref
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from . import _dlpack, _native
from ._array import plain_dtype
from ._device import Array, Device, Queue, device
from ._errors import InvalidArgumentError
from ._memory import KINDS, Kind, Memory, Uses, exported, hand_over

_KINDS: dict[int, Kind] = {
    _dlpack.CPU: "host",
    _dlpack.CUDA: "device",
    _dlpack.CUDA_HOST: "host",
    _dlpack.CUDA_MANAGED: "shared",
}


class AddressImports(dict[tuple[Device, Kind], tuple[int, "_native.Handle"]]):
    """For one address, the size and the handle of the largest import on each device.

    A free cannot tell anydev which of the imports at one address is meant. Their arrays therefore
    share them, or a tensor that is done with could be kept in place of one that is still in use.
    """


_by_address: weakref.WeakValueDictionary[int, AddressImports] = weakref.WeakValueDictionary()
_imported: set[weakref.ReferenceType[Tensor]] = set()


@dataclass(frozen=True, eq=False)
class Tensor:
    """Once it is imported, anydev keeps it until its arrays have gone and their work has ended."""

    owner: object
    address: int
    shape: tuple[int, ...]
    strides: tuple[int, ...] | None  # in bytes
    dtype: np.dtype[Any]
    is_readonly: bool
    uses: Uses = field(default_factory=set)

    @cached_property
    def size(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    def check_layout(self) -> None:
        if self.size == 0:
            return
        expected = self.dtype.itemsize
        for length, stride in zip(self.shape[::-1], (self.strides or ())[::-1], strict=False):
            if length != 1 and stride != expected:
                raise BufferError(
                    f"the tensor of shape {self.shape} has strides of {self.strides} bytes; "
                    "anydev takes only C-contiguous ones"
                )
            expected *= length
        if self.address % self.dtype.alignment:
            raise BufferError(f"the tensor's address is not aligned for {self.dtype}")

    def overlaps(self, other: Tensor) -> bool:
        return (
            self.address < other.address + other.size and other.address < self.address + self.size
        )

    def allocation(self) -> Memory | None:
        """The allocation of ours that this is a view of."""
        base = _native.pointer_base(self.address)
        return exported.get(base) if base else None

    def import_to(self, target: Device, kind: Kind) -> Memory:
        imports = _by_address.setdefault(self.address, AddressImports())
        known = imports.get((target, kind))
        if known and known[0] >= self.size:
            handle = known[1]
        else:
            number = KINDS.index(kind)
            handle, _ = _native.memory_import(target._handle, number, self.address, self.size, self)
            imports[target, kind] = (self.size, handle)
        # Listed first, so that of two threads at least one sees the other's.
        _imported.add(weakref.ref(self, _imported.discard))
        tensors = (reference() for reference in _imported.copy())
        uses = [other.uses for other in tensors if other and self.overlaps(other)]
        return Memory(target._driver, kind, handle, self.address, uses, keeps=(self, imports))

    def on_device(self, target: Device, kind: Kind) -> Array:
        if self.size == 0:
            return target.empty(self.shape, self.dtype, memory=kind)
        memory = self.allocation() or self.import_to(target, kind)
        if memory.driver is not target._driver:
            raise InvalidArgumentError(
                f"{target.id}: the tensor is memory of {memory.driver.device_id}"
            )
        return Array(memory, self.address, self.shape, self.dtype, self.is_readonly)


def require_api(target: Device, *apis: str) -> None:
    if target._driver.api not in apis:
        raise BufferError(f"{target.id} cannot reach the tensor; copy it with device.array()")


def take_dlpack(source: Any, **arguments: int) -> Tensor:
    try:
        capsule = source.__dlpack__(max_version=(1, 0), **arguments)
    except TypeError:  # it predates versions
        capsule = source.__dlpack__(**arguments)
    owner, address, element, shape, strides, flags = _native.dlpack_import(capsule)
    dtype = _dlpack.dtype_of(element)
    in_bytes = strides and tuple(stride * dtype.itemsize for stride in strides)
    tensor = Tensor(owner, address, shape, in_bytes, dtype, bool(flags & _dlpack.READ_ONLY))
    tensor.check_layout()
    return tensor


def from_dlpack(source: Any, /, *, queue: Queue | None = None) -> Array:
    """An array over the memory of a C-contiguous tensor, which it keeps alive.

    A host tensor lands on the CPU plugin and a CUDA tensor on its card, unless `queue` names the
    device. Commands that name the array come after the work that made the tensor.
    """
    if isinstance(source, Array):
        return source
    if not hasattr(source, "__dlpack_device__"):
        raise TypeError(f"{type(source).__name__} does not offer DLPack")
    place, number = map(int, source.__dlpack_device__())
    if place not in _KINDS:
        raise BufferError(f"anydev cannot import from a DLPack device of type {place}")

    if _KINDS[place] == "host":
        tensor = take_dlpack(source)
        ours = tensor.allocation()
        target = queue.device if queue else device(ours.driver.index if ours else "cpu:*")
        if ours is None:
            require_api(target, "host", "cuda")  # which checks that the memory is pinned
        return tensor.on_device(target, "host")

    target = queue.device if queue else device(f"cuda:{number}")
    require_api(target, "cuda")
    imported = queue if queue and queue._stream is not None else target._driver.legacy_queue
    tensor = take_dlpack(source, stream=imported._stream or _dlpack.LEGACY_STREAM)
    array = tensor.on_device(target, _KINDS[place])
    hand_over(array._memory, imported)
    return array


def from_cuda_array_interface(source: Any, /, *, queue: Queue | None = None) -> Array:
    """The same for an object with `__cuda_array_interface__`, which does not say where it is.

    The device is that of `queue`, or else the current one.
    """
    description = source.__cuda_array_interface__
    if description.get("mask") is not None:
        raise BufferError("anydev cannot import an array that has a mask")
    target = queue.device if queue else device()
    require_api(target, "cuda")
    address, is_readonly = description["data"]
    dtype = plain_dtype(description["typestr"])
    if fields := description.get("descr"):
        described = plain_dtype(fields)
        if dtype.kind == "V" and any(name for name, *_ in fields):
            dtype = described
    shape = tuple(description["shape"])
    tensor = Tensor(source, address, shape, description.get("strides"), dtype, is_readonly)
    tensor.check_layout()
    array = tensor.on_device(target, "device")

    # Before version 3 there is no such entry, and an imported queue's stream is the best guess.
    stream = description.get("stream", (queue and queue._stream) or 0)
    if stream is not None:
        known = target._driver.queue_of(stream)
        if known is None:
            target.import_queue(stream).close()
        else:
            hand_over(array._memory, known)
    return array
