"""Devices, and what can be made on one."""

from __future__ import annotations

import operator
import os
import threading
from collections.abc import Callable
from concurrent import futures
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NoReturn, Self, SupportsIndex
from weakref import ReferenceType, ref

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _dlpack, _native
from ._array import Array, Shape, allocate, is_native, refuse_mask
from ._errors import InvalidArgumentError, UnsupportedError, position_of
from ._memory import Kind
from ._program import FORMATS, Format, Program
from ._queue import Queue
from ._rng import Engine, Rng, Seed


@dataclass(frozen=True)
class PoolStats:
    live_count: int
    live_bytes: int
    pending_bytes: int
    reserved_bytes: int
    peak_reserved_bytes: int
    driver_allocs: int
    driver_frees: int


class Entered(threading.local):
    """For each `with` block that this thread is in, the device that was current before it."""

    def __init__(self) -> None:
        self.earlier: list[Device] = []


_entered = Entered()
_by_index: dict[int, Device] = {}


def stream_of(stream: Any) -> int:
    if hasattr(stream, "__cuda_stream__"):
        return operator.index(stream.__cuda_stream__()[1])
    for name in ("cuda_stream", "ptr"):  # PyTorch's and CuPy's, before they had that protocol
        if hasattr(stream, name):
            return operator.index(getattr(stream, name))
    if not isinstance(stream, SupportsIndex) or operator.index(stream) < 0:
        raise TypeError(f"{stream!r} is neither a stream nor the handle of one")
    return operator.index(stream)


def wait_on_another_thread(wait: Callable[[], None]) -> None:
    """For a wait that has no event to poll, so that Ctrl-C can still reach this thread."""
    outcome: futures.Future[None] = futures.Future()

    def run() -> None:
        try:
            wait()
        except Exception as error:
            outcome.set_exception(error)
        else:
            outcome.set_result(None)

    try:
        threading.Thread(target=run, daemon=True).start()
    except RuntimeError:  # Python is exiting
        run()
    # In slices, since a signal that lands on a driver's thread wakes nobody.
    while not futures.wait([outcome], timeout=0.05).done:
        pass
    outcome.result()


class Device:
    """One entry of the device list. As a context manager, it is the thread's current device.

    The attributes are those of `anydev_device_info` in C.
    """

    index: int
    id: str
    backend: str
    name: str
    vendor: str
    driver: str
    driver_version: str
    type: Literal["cpu", "gpu", "accelerator", "custom"]
    duplicate_of: int | None
    uuid: bytes | None
    pci_address: str
    formats: tuple[Format, ...]
    has_fp64: bool
    has_fp16: bool
    memory_bytes: int
    max_alloc_bytes: int
    memory_model: str
    has_native_host: bool
    has_native_shared: bool
    arg_alignment: int
    compute_units: int
    local_memory_bytes: int
    max_group_size: int
    max_group_dims: tuple[int, int, int]

    _handle: _native.Handle
    _imported_queues: set[ReferenceType[Queue]]  # a WeakSet cannot be read while threads add to it

    def __init__(self, index: int) -> None:
        handle = _native.device_from_index(index)
        info = _native.device_info(handle)
        info["formats"] = tuple(name for i, name in enumerate(FORMATS) if info["formats"] >> i & 1)
        info["duplicate_of"] = None if info["duplicate_of"] < 0 else info["duplicate_of"]
        vars(self).update(info, index=index, _handle=handle, _imported_queues=set())

    if not TYPE_CHECKING:  # which would take it to mean that any name can be set

        def __setattr__(self, name: str, value: object) -> NoReturn:
            raise AttributeError(f"a device's {name} cannot be set")

    def __reduce__(self) -> tuple[Callable[[str], Device], tuple[str]]:
        return device, (self.id,)

    def __repr__(self) -> str:
        return f"<anydev.Device {self.id}: {self.name}>"

    def __enter__(self) -> Self:
        _entered.earlier.append(device())
        _native.set_device(self._handle)
        return self

    def __exit__(self, *_: object) -> None:
        _native.set_device(_entered.earlier.pop()._handle)

    # ---- Memory

    def empty(self, shape: Shape, dtype: DTypeLike = np.float32, memory: Kind = "shared") -> Array:
        return allocate(self, shape, dtype, memory)

    def zeros(self, shape: Shape, dtype: DTypeLike = np.float32, memory: Kind = "shared") -> Array:
        array = self.empty(shape, dtype, memory)
        array.reshape(array.size).view(np.uint8).fill(0)
        return array

    def array(
        self, source: Array | ArrayLike, dtype: DTypeLike | None = None, memory: Kind = "shared"
    ) -> Array:
        """A copy of a NumPy array, of anything that converts to one, or of any device's array."""
        if isinstance(source, Array) and dtype is not None and np.dtype(dtype) != source.dtype:
            source = source.to_numpy()
        refuse_mask(source)
        given = source if isinstance(source, Array) else np.asarray(source, dtype)
        native = given.dtype if is_native(given.dtype) else given.dtype.newbyteorder("=")
        array = self.empty(given.shape, native, memory)
        array.copy_from(given)
        return array

    def available_memory(self) -> int | None:
        """The driver's count of free bytes, if it has one."""
        return _native.available_memory(self._handle)

    def pool_stats(self) -> PoolStats:
        return PoolStats(**_native.pool_stats(self._handle))

    def trim(self) -> None:
        """Returns unused memory to the driver. Sync first to include what was freed under work."""
        _native.pool_trim(self._handle)

    # ---- Queues

    @cached_property
    def default_queue(self) -> Queue:
        return Queue(self, _native.default_queue(self._handle), is_default=True)

    def queue(self, *, profiling: bool = False) -> Queue:
        return Queue(self, _native.queue_create(self._handle, profiling, None, None))

    def import_queue(self, stream: object, *, profiling: bool = False) -> Queue:
        """A queue over another library's stream, which it keeps alive.

        `stream` may also be the driver's handle, which must stay valid until the queue is closed.
        """
        native = stream_of(stream)
        queue = Queue(self, _native.queue_create(self._handle, profiling, native, stream), native)
        self._imported_queues.add(ref(queue, self._imported_queues.discard))
        return queue

    def sync(self) -> None:
        """Waits for all of the device's queues. Raises a failure without clearing it."""
        wait_on_another_thread(lambda: _native.device_sync(self._handle))

    @cached_property
    def _legacy_queue(self) -> Queue:
        return self.import_queue(_dlpack.LEGACY_STREAM)

    def _queue_of(self, stream: int) -> Queue | None:
        """A queue over this CUDA stream, if there is one that is known to be valid."""
        # A thread's default stream waits for the legacy one, and the legacy one for it.
        if stream <= _dlpack.PER_THREAD_STREAM:
            return self._legacy_queue
        for reference in self._imported_queues.copy():
            queue = reference()
            if queue and queue._stream == stream and queue._open_handle is not None:
                return queue
        return None

    @cached_property
    def _native_identity(self) -> tuple[str, int]:
        try:
            return _native.device_native(self._handle)
        except UnsupportedError:
            return "", 0

    @property
    def _api(self) -> str:
        return self._native_identity[0]

    @property
    def _ordinal(self) -> int:
        return self._native_identity[1]

    # ---- Work

    def program(
        self, source: str | bytes, options: str = "", *, format: Format = "opencl_c"
    ) -> Program:
        """Builds source, or loads a binary, through the kernel cache."""
        number = position_of(format, FORMATS, "format")
        data = source.encode() if isinstance(source, str) else source
        return Program(
            self, _native.program_create(self._handle, number, data, os.fsencode(options))
        )

    def rng(self, engine: Engine = "philox4x32_10", seed: Seed = 1) -> Rng:
        return Rng(self, engine, seed)


def _at(index: int) -> Device:
    return _by_index.get(index) or _by_index.setdefault(index, Device(index))


def devices(selector: str = "*", *, distinct: bool = False) -> list[Device]:
    """The devices that match. With `distinct`, one route to each piece of hardware."""
    return [_at(index) for index in _native.device_select(selector, distinct)]


def device(which: str | SupportsIndex | None = None, /) -> Device:
    """The best match for a selector such as "gpu", the device at an index, or the current one."""
    if which is None:
        return _at(_native.get_device())
    return _at(_native.device_find(which) if isinstance(which, str) else operator.index(which))


def device_for_rank(selector: str = "*", local_rank: int | None = None) -> Device:
    """The device for one of a job's processes. By default, its launcher gives the rank."""
    if local_rank is not None and local_rank < 0:
        raise InvalidArgumentError(f"a local rank counts from 0, and is not {local_rank}")
    return _at(_native.device_for_rank(selector, -1 if local_rank is None else local_rank))
