"""Devices, and what can be made on one.

These classes are together because their signatures name one another: a device makes an array, and
the array gives its device. All that they do without one another is in the modules below this one.
"""

from __future__ import annotations

import operator
import os
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NoReturn, Self, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _native, _strided
from ._arguments import Parameter, launcher_of, parameter_from
from ._array import Shape
from ._commands import Commands
from ._driver import Driver, stream_of
from ._elements import USUAL, is_native, plain_dtype, refuse_mask
from ._errors import InvalidArgumentError, position_of
from ._graph import GraphBase
from ._image import Channels, ImageBase, ImageType
from ._memory import Kind
from ._queue import QueueBase, wait_on_another_thread
from ._rng import Engine, RngBase, Seed

Format = Literal["opencl_c", "spirv", "cuda_c", "native", "bundle"]
FORMATS: dict[Format, int] = {"opencl_c": 0, "spirv": 1, "cuda_c": 2, "native": 3, "bundle": 5}

_REALS = (np.float32, np.float64)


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
    is_isolated: bool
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
        driver = Driver(index, info, handle, lambda: self.default_queue)
        vars(self).update(info, index=index, _handle=handle, _driver=driver)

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
        element = USUAL.get(id(dtype))
        if element is None:
            whole = plain_dtype(dtype)
            shape, element = _native.sizes_of(shape, "the shape") + whole.shape, whole.base
        size = element.itemsize
        return _native.empty(Array, self._driver, self._handle, shape, element, size, memory)

    def zeros(self, shape: Shape, dtype: DTypeLike = np.float32, memory: Kind = "shared") -> Array:
        array = self.empty(shape, dtype, memory)
        request = array.address, b"\0", array.nbytes
        _native.submit(array._queue(None), (array._memory,), _native.fill, *request)
        return array

    def array(
        self, source: Array | ArrayLike, dtype: DTypeLike | None = None, memory: Kind = "shared"
    ) -> Array:
        """A copy of a NumPy array, of anything that converts to one, or of any device's array."""
        refuse_mask(source)
        if isinstance(source, Array) and (dtype is None or id(dtype) in USUAL):
            array = self.empty(source.shape, source.dtype if dtype is None else dtype, memory)
            array[...] = source
            return array
        given = np.asarray(source.to_numpy() if isinstance(source, Array) else source, dtype)
        native = given.dtype if is_native(given.dtype) else given.dtype.newbyteorder("=")
        array = self.empty(given.shape, native, memory)
        array.copy_from(given)
        return array

    def empty_image(
        self,
        shape: Shape,
        dtype: DTypeLike = np.float32,
        channels: Channels = "r",
        *,
        normalized: bool = False,
        type: ImageType | None = None,
    ) -> Image:
        """`shape` is in NumPy's order, and ends with the number of channels if there are several.

        A kernel sees `normalized` integers as floats from 0 or -1 to 1. By default, `type` is "1d",
        "2d" or "3d".
        """
        return Image(self._driver, shape, dtype, channels, normalized, type)

    def image(
        self,
        pixels: Array | ArrayLike,
        dtype: DTypeLike | None = None,
        channels: Channels = "r",
        *,
        normalized: bool = False,
        type: ImageType | None = None,
    ) -> Image:
        """An image with the shape and the values of an array. The rest is as for `empty_image`."""
        if not isinstance(pixels, Array) or dtype is not None:
            pixels = self.array(pixels, dtype, "device")
        image = Image(self._driver, pixels.shape, pixels.dtype, channels, normalized, type)
        image.copy_from(pixels)
        return image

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

    def reset(self) -> None:
        """Gives an isolated device a new worker. Host and shared arrays keep their values."""
        _native.device_reset(self._handle)
        vars(self._driver).pop("side_queue", None)
        _strided.program_of.cache_clear()
        _strided.kernel_of.cache_clear()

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

    def graph(self) -> Graph:
        """For a `with` block, in which this thread's commands for the device are recorded."""
        return self.queue().graph()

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

    def graph(self) -> Graph:
        """Like `Device.graph`, and it also records the commands that name this queue."""
        return Graph(self)


class Graph(GraphBase):
    """Commands that a `with` block has recorded, and not run. It keeps all that they name."""

    def __init__(self, queue: Queue) -> None:
        super().__init__(queue.device._driver, queue)
        self.device = queue.device

    def launch(self, *, queue: Queue | None = None) -> None:
        """Submits the commands to any queue of the device. Calling the graph does the same."""
        self._launch(queue)

    __call__ = launch


class Array(Commands):
    """An array in a device's memory, or a view of one with any strides.

    Commands that name an array run in the order in which they were given, whatever their queues.
    Where a method has a `queue`, it defaults to the default queue of the array's device, or inside
    a graph's block to the queue that records.
    """

    __slots__ = ()

    @property
    def device(self) -> Device:
        return _by_index[self._driver.index]


class Image(ImageBase):
    """Pixels for a kernel's `image2d_t` and its like. Its commands are ordered as an array's are.

    An `origin`, in NumPy's order, places an array that covers only a part of the image.
    """

    @property
    def device(self) -> Device:
        return _by_index[self._driver.index]


class Kernel:
    """A kernel holds no arguments, so threads can share it.

    Its `parameters` are None if the driver does not tell them.
    """

    def __init__(self, program: Program, name: str) -> None:
        self.device = program.device
        self.name = name
        handle = _native.kernel_get(program._handle, name)
        limit, parameters = _native.kernel_info(handle)
        self.max_group_size = limit or self.device.max_group_size
        self.parameters: tuple[Parameter, ...] | None = None
        if parameters is not None:
            self.parameters = tuple(parameter_from(*parameter) for parameter in parameters)
        self._launcher = launcher_of(handle, f'{self.device.id}: kernel "{name}"', self.parameters)
        self._current = self.device._driver.current

    def launch(
        self,
        global_size: Shape,
        /,
        *arguments: object,
        local_size: Shape | None = None,
        offset: Shape | None = None,
        queue: Queue | None = None,
    ) -> None:
        """Submits `global_size` work-items, in groups of `local_size` or of a size chosen for you.

        Their global ids start at `offset`. An argument is a contiguous Array, None, Local, an
        Image, a Sampler, a number or a sequence for a built-in type, or the bytes of any other,
        which may come as a NumPy scalar. Calling the kernel does the same.
        """
        on = queue or self._current.queue
        self._launcher.launch(on, global_size, local_size, offset, arguments)

    __call__ = launch

    def __repr__(self) -> str:
        return f"<anydev.Kernel {self.name} on {self.device.id}>"


class Program:
    """What `Device.program` builds."""

    def __init__(self, device: Device, handle: _native.Handle) -> None:
        self.device = device
        self._handle = handle
        self._kernels: dict[str, Kernel] = {}

    def kernel(self, name: str) -> Kernel:
        if name not in self._kernels:
            self._kernels[name] = Kernel(self, name)
        return self._kernels[name]

    def kernels(self) -> list[Kernel]:
        return [self.kernel(name) for name in _native.kernel_names(self._handle)]

    def __getattr__(self, name: str) -> Kernel:
        """`program.name` is `program.kernel("name")`, unless a program has that attribute."""
        if "_kernels" not in vars(self):  # copy and pickle ask before there are any
            raise AttributeError(name)
        try:
            kernel = vars(self)[name] = self.kernel(name)
        except InvalidArgumentError as error:
            raise AttributeError(str(error), name=name, obj=self) from None
        return kernel

    def __dir__(self) -> list[str]:
        return list({*super().__dir__(), *_native.kernel_names(self._handle)})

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
        queue = out._queue_to_write(on)
        if not out.contiguous:
            dense = self._draw(
                name, out.device.empty(out.shape, out.dtype, "device"), types, a, b, on
            )
            out.assign(dense, queue=on)
            return out
        request = (name, out.address, out.size, out.dtype == np.float64, a, b)
        _native.submit(queue, (out._memory,), _native.rng_draw, self._handle, *request)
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
