"""Using other libraries' tensors in place."""

from __future__ import annotations

import sys
import weakref
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from . import _dlpack, _native
from ._device import Array, Device, Queue, device
from ._elements import plain_dtype
from ._errors import InvalidArgumentError
from ._layout import Layout, dense_strides, overlap
from ._memory import Kind, Memory, exported, hand_over

_KINDS: dict[int, Kind] = {
    _dlpack.CPU: "host",
    _dlpack.CUDA: "device",
    _dlpack.CUDA_HOST: "host",
    _dlpack.CUDA_MANAGED: "shared",
}


class AddressImports(dict[tuple[Device, Kind], tuple[int, Memory]]):
    """For one address, the size and the memory of the largest import on each device.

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
    uses: list[_native.Batch] = field(default_factory=list)  # see memory.h

    @cached_property
    def layout(self) -> Layout:
        strides = self.strides or dense_strides(self.shape, self.dtype.itemsize)
        return Layout(self.address, self.shape, tuple(strides))

    @cached_property
    def extent(self) -> range:
        return self.layout.extent(self.dtype.itemsize)

    def check_layout(self) -> None:
        is_shape = len(self.layout.strides) == len(self.shape) and min(self.shape, default=0) >= 0
        if not is_shape or self.extent.start < 0 or self.extent.stop > sys.maxsize:
            raise BufferError(f"the tensor has the shape {self.shape} and strides {self.strides}")
        if self.extent and not self.layout.is_aligned(self.dtype.alignment):
            raise BufferError(f"the tensor's elements are not aligned for {self.dtype}")

    def allocation(self) -> Memory | None:
        """The allocation of ours that this is a view of."""
        base = _native.pointer_base(self.address)
        return exported.get(base) if base else None

    def import_to(self, target: Device, kind: Kind) -> Memory:
        driver, start, size = target._driver, self.extent.start, len(self.extent)
        imports = _by_address.setdefault(start, AddressImports())
        known = imports.get((target, kind))
        if known and known[0] >= size:
            whole = known[1]
        else:
            whole = _native.memory_import(driver, driver.handle, kind, start, size, self)
            imports[target, kind] = (size, whole)
        # Listed first, so that of two threads at least one sees the other's.
        _imported.add(weakref.ref(self, _imported.discard))
        tensors = (reference() for reference in _imported.copy())
        uses = tuple(each.uses for each in tensors if each and overlap(self.extent, each.extent))
        return _native.memory_borrow(driver, kind, start, uses, (whole, self, imports))

    def on_device(self, target: Device, kind: Kind) -> Array:
        if not self.extent:
            return target.empty(self.shape, self.dtype, memory=kind)
        memory = self.allocation() or self.import_to(target, kind)
        if memory.driver is not target._driver:
            raise InvalidArgumentError(
                f"{target.id}: the tensor is memory of {memory.driver.device_id}"
            )
        return Array._over(memory, self.layout, self.dtype, self.is_readonly)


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
    # CuPy divides a negative stride as if it had no sign. In 64 bits, the product brings that back.
    in_bytes = strides and tuple((n * dtype.itemsize + 2**63) % 2**64 - 2**63 for n in strides)
    tensor = Tensor(owner, address, shape, in_bytes, dtype, bool(flags & _dlpack.READ_ONLY))
    tensor.check_layout()
    return tensor


def from_dlpack(source: Any, /, *, queue: Queue | None = None) -> Array:
    """An array over the memory of a tensor, which it keeps alive.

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
