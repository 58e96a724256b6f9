"""Arrays: a shape and a NumPy type over a device's memory."""

from __future__ import annotations

import contextlib
import math
import numbers
import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NoReturn, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _exporting, _native
from ._errors import InvalidArgumentError, TooLargeError, position_of
from ._memory import KINDS, Kind, Memory, submit
from ._queue import Queue

if TYPE_CHECKING:
    from ._device import Device

Shape = SupportsIndex | Sequence[SupportsIndex]

MAX_PATTERN_BYTES = 128

_FOR_ELEMENTS = "for its elements use numpy.asarray(a) or a.to_numpy()"


def sizes_of(shape: Shape, what: str) -> tuple[int, ...]:
    if type(shape) is int:
        sizes: tuple[int, ...] = (shape,)
    else:
        given: Any = shape
        try:
            sizes = tuple(map(operator.index, given if np.iterable(given) else (given,)))
        except TypeError:
            raise TypeError(f"{what} must be an integer or several, not {shape!r}") from None
    if sizes and min(sizes) < 0:
        raise InvalidArgumentError(f"{what} {sizes} has a negative size")
    return sizes


def is_native(dtype: np.dtype[Any]) -> bool:
    """NumPy's own `isnative` does not look inside a subarray."""
    if dtype.subdtype is not None:
        return is_native(dtype.base)
    fields = dtype.fields
    return dtype.isnative and (not fields or all(is_native(each[0]) for each in fields.values()))


def plain_dtype(given: DTypeLike) -> np.dtype[Any]:
    dtype = np.dtype(given)
    if dtype.hasobject or not is_native(dtype) or dtype.itemsize == 0:
        raise TypeError(f"a device cannot hold {dtype!r}: it needs plain data in native byte order")
    return dtype


def allocate(device: Device, shape: Shape, given_dtype: DTypeLike, kind: Kind) -> Array:
    dtype = plain_dtype(given_dtype)
    sizes = sizes_of(shape, "the shape") + dtype.shape
    size = math.prod(sizes) * dtype.base.itemsize
    if size > np.iinfo(np.intp).max:
        raise TooLargeError(f"{device.id}: {size} bytes are more than an address space holds")
    made = _native.alloc(device._handle, position_of(kind, KINDS, "memory"), size)
    memory = Memory(device, kind, *made)
    return Array(memory, memory.address, sizes, dtype.base)


def refuse_mask(source: object) -> None:
    if hasattr(source, "mask") and np.ma.is_masked(source):
        raise TypeError("a device's array has no mask; pass array.filled(value)")


def converted(source: ArrayLike, dtype: np.dtype[Any]) -> NDArray[Any]:
    """By the rule of `numpy.copyto`, except that Python's integers suit any type that they fit."""
    refuse_mask(source)
    if isinstance(source, list | tuple | int) and dtype.kind in "iu":
        is_exact = np.size(source) == 0 or np.asarray(source).dtype.kind in "biu"
    else:
        is_exact = dtype.names is not None and not isinstance(source, np.ndarray)
    if is_exact:
        return np.asarray(source, dtype, order="C")
    return np.asarray(source).astype(dtype, order="C", casting="same_kind", copy=False)


class Array:
    """A C-contiguous array in a device's memory.

    Commands that name an array run in the order in which they were given, whatever their queues.
    Where a method has a `queue`, it defaults to the default queue of the array's device.
    """

    __slots__ = ("__weakref__", "_address", "_dtype", "_is_readonly", "_memory", "_shape")

    def __init__(
        self,
        memory: Memory,
        address: int,
        shape: tuple[int, ...],
        dtype: np.dtype[Any],
        is_readonly: bool = False,
    ) -> None:
        self._memory = memory
        self._address = address if all(shape) else 0
        self._shape = shape
        self._dtype = dtype
        self._is_readonly = is_readonly

    # ---- What it is

    @property
    def device(self) -> Device:
        return self._memory.device

    @property
    def memory(self) -> Kind:
        return self._memory.kind

    @property
    def address(self) -> int:
        """The pointer for anydev's C API, or 0 if the array is empty."""
        return self._address

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._dtype

    @property
    def ndim(self) -> int:
        return len(self._shape)

    @property
    def size(self) -> int:
        return math.prod(self._shape)

    @property
    def nbytes(self) -> int:
        return self.size * self._dtype.itemsize

    @property
    def readonly(self) -> bool:
        """Whether it was imported from a tensor that must not be written."""
        return self._is_readonly

    def __len__(self) -> int:
        if not self._shape:
            raise TypeError("an array of no dimensions has no length")
        return self._shape[0]

    # Python's defaults for these would seem to be about the elements.

    def __bool__(self) -> NoReturn:
        raise TypeError(f"an anydev array has no truth value; {_FOR_ELEMENTS}")

    def __eq__(self, other: object) -> bool:
        if isinstance(other, numbers.Number | list):
            raise TypeError(f"an anydev array does not compare its elements; {_FOR_ELEMENTS}")
        return True if other is self else NotImplemented

    def __hash__(self) -> int:
        return id(self)

    def __iter__(self) -> NoReturn:
        raise TypeError(f"an anydev array is not iterable; {_FOR_ELEMENTS}")

    def __repr__(self) -> str:
        what = f"{self._shape} of {self._dtype}"
        return f"<anydev.Array {what} in {self.memory} memory of {self.device.id}>"

    # ---- Views of the same memory

    def _view(self, offset: int, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
        return Array(self._memory, self._address + offset, shape, dtype, self._is_readonly)

    def _layout(self) -> NDArray[Any]:
        """An array of the same shape that takes no memory, for NumPy to do arithmetic on."""
        return np.broadcast_to(False, self._shape)

    def __getitem__(self, rows: slice) -> Array:
        """A range of the first dimension."""
        if not isinstance(rows, slice) or rows.step not in (None, 1):
            raise TypeError(f"an anydev array takes only a[start:stop]; {_FOR_ELEMENTS}")
        chosen = range(len(self))[rows]
        row_bytes = math.prod(self._shape[1:]) * self._dtype.itemsize
        return self._view(chosen.start * row_bytes, (len(chosen), *self._shape[1:]), self._dtype)

    def reshape(self, *shape: Any) -> Array:
        """As in NumPy: the sizes come singly or in a tuple, and one may be -1."""
        return self._view(0, self._layout().reshape(*shape).shape, self._dtype)

    def view(self, dtype: DTypeLike) -> Array:
        """The same bytes as another type. As in NumPy, the last dimension grows or shrinks."""
        wanted = plain_dtype(dtype)
        shape = self._shape
        if wanted.itemsize != self._dtype.itemsize:
            count, rest = divmod(math.prod(shape[-1:]) * self._dtype.itemsize, wanted.itemsize)
            if rest or not shape:
                raise InvalidArgumentError(f"the last dimension of {self!r} is not whole {wanted}s")
            shape = (*shape[:-1], count)
        if self._address % wanted.alignment:
            raise InvalidArgumentError(f"{self!r} is not aligned for {wanted}")
        return self._view(0, shape + wanted.shape, wanted.base)

    # ---- Commands

    def _queue_to_write(self, queue: Queue | None) -> Queue:
        if self._is_readonly:
            raise InvalidArgumentError(f"{self!r} is read-only")
        return queue or self.device.default_queue

    def _require_like(self, other: Array | NDArray[Any]) -> None:
        if other.shape != self._shape or other.dtype != self._dtype:
            raise InvalidArgumentError(
                f"cannot copy between {self!r} and an array {other.shape} of {other.dtype}"
            )

    def _copy_with_host(self, queue: Queue, to: int, source: int) -> None:
        # The copy would wait for the same work, deaf to signals.
        self._memory.wait()
        queue._await_end()
        submit(queue, (self._memory,), _native.copy, to, source, self.nbytes)
        self._memory.wait()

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
        if self.device._api != "cuda":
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
        return _exporting.capsule(self, stream, max_version, dl_device, copy)

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"{self!r} cannot be pickled or copied; use to_numpy() or device.array()")
