"""Devices, and what can be made on one.

These classes are together because their signatures name one another: a device makes an array, and
the array gives its device. All that they do without one another is in the modules below this one.
"""

from __future__ import annotations

import contextlib
import itertools
import math
import operator
import os
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NoReturn, Self, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _exporting, _native
from ._arguments import Converter, Parameter, parameter_from
from ._array import ArrayBase, Shape, converted, is_native, plain_dtype, refuse_mask, sizes_of
from ._driver import Driver, stream_of
from ._errors import InvalidArgumentError, TooLargeError, position_of
from ._memory import KINDS, Kind, Memory, submit
from ._queue import QueueBase, wait_on_another_thread
from ._rng import Engine, RngBase, Seed

Format = Literal["opencl_c", "spirv", "cuda_c", "native", "bundle"]
FORMATS: dict[Format, int] = {"opencl_c": 0, "spirv": 1, "cuda_c": 2, "native": 3, "bundle": 5}

MAX_PATTERN_BYTES = 128

_REALS = (np.float32, np.float64)
_UNKNOWN = Converter(Parameter())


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
    is_host_processor: bool
    uuid: bytes | None
    pci_address: str
    formats: tuple[Format, ...]
    features: frozenset[str]  # such as "sub_groups"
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
    _driver: Driver

    def __init__(self, index: int) -> None:
        handle = _native.device_from_index(index)
        info = _native.device_info(handle)
        info["formats"] = tuple(name for name, i in FORMATS.items() if info["formats"] >> i & 1)
        info["duplicate_of"] = None if info["duplicate_of"] < 0 else info["duplicate_of"]
        vars(self).update(
            info, index=index, _handle=handle, _driver=Driver(index, info["id"], handle)
        )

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
        element = plain_dtype(dtype)
        sizes = sizes_of(shape, "the shape") + element.shape
        size = math.prod(sizes) * element.base.itemsize
        if size > sys.maxsize:
            raise TooLargeError(f"{self.id}: {size} bytes are more than an address space holds")
        handle, address = _native.alloc(self._handle, position_of(memory, KINDS, "memory"), size)
        return Array(Memory(self._driver, memory, handle, address), address, sizes, element.base)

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
        self._driver.note_import(queue)
        return queue

    def sync(self) -> None:
        """Waits for all of the device's queues. Raises a failure without clearing it."""
        wait_on_another_thread(lambda: _native.device_sync(self._handle))

    # ---- Work

    def program(
        self, source: str | bytes, options: str = "", *, format: Format = "opencl_c"
    ) -> Program:
        """Builds source through the kernel cache, or loads a binary or a bundle."""
        number = list(FORMATS.values())[position_of(format, tuple(FORMATS), "format")]
        data = source.encode() if isinstance(source, str) else source
        return Program(
            self, _native.program_create(self._handle, number, data, os.fsencode(options))
        )

    def rng(self, engine: Engine = "philox4x32_10", seed: Seed = 1) -> Rng:
        return Rng(self, engine, seed)


class Queue(QueueBase):
    """Runs commands in order and asynchronously. A `with` block closes it."""

    __slots__ = ("_device",)

    def __init__(
        self,
        device: Device,
        handle: _native.Handle,
        stream: int | None = None,
        *,
        is_default: bool = False,
    ) -> None:
        super().__init__(device.id, handle, stream, is_default)
        self._device = device

    @property
    def device(self) -> Device:
        return self._device


class Array(ArrayBase):
    """A C-contiguous array in a device's memory.

    Commands that name an array run in the order in which they were given, whatever their queues.
    Where a method has a `queue`, it defaults to the default queue of the array's device.
    """

    __slots__ = ()

    @property
    def device(self) -> Device:
        return _by_index[self._memory.driver.index]

    # ---- Commands

    def _queue_to_write(self, queue: Queue | None) -> Queue:
        if self._is_readonly:
            raise InvalidArgumentError(f"{self!r} is read-only")
        return queue or self.device.default_queue

    def copy_from(self, source: Array | ArrayLike, *, queue: Queue | None = None) -> None:
        """Copies from an array of the same shape, which may be NumPy's or another device's.

        It has finished with a source that is not anydev's when it returns. Such a source is
        converted to this array's type, as by `numpy.copyto`.
        """
        queue = self._queue_to_write(queue)
        if isinstance(source, Array):
            self._require_like(source)
            if source.device is not queue.device or self.device is not queue.device:
                source._memory.wait()
                self._memory.wait()
                queue._await_end()
            both = (self._memory, source._memory)
            submit(queue, both, _native.copy, self._address, source._address, self.nbytes)
            return
        host = converted(source, self._dtype)
        self._require_like(host)
        try:
            self._copy_with_host(queue, self._address, host.ctypes.data)
        except InvalidArgumentError:
            # anydev refuses a range that overlaps ours, or starts in an import and runs past it.
            host = host.copy()
            self._copy_with_host(queue, self._address, host.ctypes.data)

    def to_numpy(
        self, out: NDArray[Any] | None = None, *, queue: Queue | None = None
    ) -> NDArray[Any]:
        """Waits for the array's work and the queue's, and copies to `out` or to a new array."""
        queue = queue or self.device.default_queue
        if out is not None:
            self._require_like(out)
        if type(out) is np.ndarray and out.flags.writeable and out.flags.c_contiguous:
            with contextlib.suppress(InvalidArgumentError):  # as in copy_from
                self._copy_with_host(queue, out.ctypes.data, self._address)
                return out
        fresh = np.empty(self._shape, self._dtype)
        self._copy_with_host(queue, fresh.ctypes.data, self._address)
        if out is None:
            return fresh
        out[...] = fresh
        return out

    def fill(self, value: Any, *, queue: Queue | None = None) -> None:
        """Sets every element to one value."""
        queue = self._queue_to_write(queue)
        element = np.zeros((), self._dtype)
        element[()] = value
        pattern = element.tobytes()
        if len(set(pattern)) == 1:
            pattern = pattern[:1]
        if MAX_PATTERN_BYTES % len(pattern) or self._address % len(pattern):
            self.copy_from(np.broadcast_to(element, self._shape), queue=queue)
        elif self._address:
            submit(queue, (self._memory,), _native.fill, self._address, pattern, self.nbytes)

    # ---- Other libraries' views of it

    @property
    def __array_interface__(self) -> dict[str, Any]:
        if not _exporting.host_can_reach(self):
            raise AttributeError(f"the host cannot reach {self!r}")
        return _exporting.interface(self)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        if self._memory.driver.api != "cuda":
            raise AttributeError(f"{self!r} is not CUDA's memory")
        return _exporting.cuda_interface(self)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if not _exporting.host_can_reach(self):
            raise TypeError(f"NumPy cannot reach {self!r}; copy it with to_numpy()")
        return np.array(self, dtype) if copy else np.asarray(self, dtype)

    def __dlpack_device__(self) -> tuple[int, int]:
        return _exporting.places(self)[0]

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        offer = _exporting.Offer(self, stream, max_version, dl_device, copy)
        if offer.is_copied and not offer.is_cuda:
            return offer.host_capsule(self.to_numpy())
        return offer.capsule(self.device.array(self, memory="device") if offer.is_copied else self)


class Kernel:
    """A kernel holds no arguments, so threads can share it.

    Its `parameters` are None if the driver does not tell them.
    """

    def __init__(self, program: Program, name: str) -> None:
        self.device = program.device
        self.name = name
        self._handle = _native.kernel_get(program._handle, name)
        limit, parameters = _native.kernel_info(self._handle)
        self.max_group_size = limit or self.device.max_group_size
        known = tuple(parameter_from(*parameter) for parameter in parameters or ())
        self.parameters = None if parameters is None else known
        self._converters = [Converter(parameter) for parameter in known]

    def launch(
        self,
        global_size: Shape,
        /,
        *arguments: object,
        local_size: Shape | None = None,
        queue: Queue | None = None,
    ) -> None:
        """Submits `global_size` work-items, in groups of `local_size` or of a size chosen for you.

        An argument is an Array, None, Local, a number or a sequence for a built-in type, or the
        bytes of any other, which may come as a NumPy scalar.
        """
        sizes = sizes_of(global_size, "the global size")
        group = () if local_size is None else sizes_of(local_size, "the local size")
        if group and len(group) != len(sizes):
            raise InvalidArgumentError(
                f"{self._subject} has a local size {group} and a global size {sizes}"
            )
        if self._converters and len(arguments) != len(self._converters):
            raise InvalidArgumentError(
                f"{self._subject} takes {len(self._converters)} arguments, not {len(arguments)}"
            )
        values = []
        converters = self._converters or itertools.repeat(_UNKNOWN)
        try:
            for converter, argument in zip(converters, arguments, strict=False):
                values.append(converter.convert(argument))
        except (TypeError, InvalidArgumentError) as error:
            raise type(error)(f"{self._subject} argument {len(values)} {error}") from None
        memories = [argument._memory for argument in arguments if isinstance(argument, Array)]
        queue = queue or self.device.default_queue
        submit(queue, memories, _native.launch, self._handle, sizes, group, tuple(values))

    @property
    def _subject(self) -> str:
        return f'{self.device.id}: kernel "{self.name}"'

    def __repr__(self) -> str:
        return f"<anydev.Kernel {self.name} on {self.device.id}>"


class Program:
    """What `Device.program` builds."""

    def __init__(self, device: Device, handle: _native.Handle) -> None:
        self.device = device
        self._handle = handle

    def kernel(self, name: str) -> Kernel:
        return Kernel(self, name)

    def kernels(self) -> list[Kernel]:
        return [Kernel(self, name) for name in _native.kernel_names(self._handle)]

    def binary(self) -> bytes:
        """Bytes to save, and to load with format="native" on the same kind of device and driver."""
        return _native.program_binary(self._handle)


class Rng(RngBase):
    """A stream of 32-bit words, one for each value. A draw fills `out`, and returns it."""

    def __init__(self, device: Device, engine: Engine, seed: Seed) -> None:
        super().__init__(device._handle, engine, seed)
        self.device = device

    def bits(self, out: Array, *, queue: Queue | None = None) -> Array:
        return self._draw("bits", out, (np.uint32,), 0, 0, queue)

    def uniform(
        self, out: Array, low: float = 0.0, high: float = 1.0, *, queue: Queue | None = None
    ) -> Array:
        return self._draw("uniform", out, _REALS, low, high, queue)

    def normal(
        self, out: Array, mean: float = 0.0, deviation: float = 1.0, *, queue: Queue | None = None
    ) -> Array:
        return self._draw("normal", out, _REALS, mean, deviation, queue)

    def _draw(
        self, name: str, out: Array, types: tuple[type, ...], a: float, b: float, on: Queue | None
    ) -> Array:
        if not isinstance(out, Array) or out.dtype.type not in types:
            wanted = " or ".join(each.__name__ for each in types)
            raise TypeError(f"{name} fills an anydev array of {wanted}, not {out!r}")
        request = (name, out.address, out.size, out.dtype == np.float64, a, b)
        submit(out._queue_to_write(on), (out._memory,), _native.rng_draw, self._handle, *request)
        return out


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
