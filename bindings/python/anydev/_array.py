"""All of an array but its device and its commands: a shape and a NumPy type over some memory."""

from __future__ import annotations

import math
import numbers
import operator
from collections.abc import Sequence
from typing import Any, NoReturn, Self, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _native
from ._errors import InvalidArgumentError
from ._memory import Kind, Memory, submit
from ._queue import QueueBase

Shape = SupportsIndex | Sequence[SupportsIndex]

_FOR_ELEMENTS = "for its elements use numpy.asarray(a) or a.to_numpy()"


def sizes_of(shape: Shape, what: str) -> tuple[int, ...]:
    if type(shape) is int and shape >= 0:
        return (shape,)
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


class ArrayBase:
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
        return f"<anydev.Array {what} in {self.memory} memory of {self._memory.driver.device_id}>"

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"{self!r} cannot be pickled or copied; use to_numpy() or device.array()")

    # ---- Views of the same memory

    def _view(self, offset: int, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Self:
        return type(self)(self._memory, self._address + offset, shape, dtype, self._is_readonly)

    def _layout(self) -> NDArray[Any]:
        """An array of the same shape that takes no memory, for NumPy to do arithmetic on."""
        return np.broadcast_to(False, self._shape)

    def __getitem__(self, rows: slice) -> Self:
        """A range of the first dimension."""
        if not isinstance(rows, slice) or rows.step not in (None, 1):
            raise TypeError(f"an anydev array takes only a[start:stop]; {_FOR_ELEMENTS}")
        chosen = range(len(self))[rows]
        row_bytes = math.prod(self._shape[1:]) * self._dtype.itemsize
        return self._view(chosen.start * row_bytes, (len(chosen), *self._shape[1:]), self._dtype)

    def reshape(self, *shape: Any) -> Self:
        """As in NumPy: the sizes come singly or in a tuple, and one may be -1."""
        return self._view(0, self._layout().reshape(*shape).shape, self._dtype)

    def view(self, dtype: DTypeLike) -> Self:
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

    # ---- For the commands

    def _require_like(self, other: ArrayBase | NDArray[Any]) -> None:
        if other.shape != self._shape or other.dtype != self._dtype:
            raise InvalidArgumentError(
                f"cannot copy between {self!r} and an array {other.shape} of {other.dtype}"
            )

    def _copy_with_host(self, queue: QueueBase, to: int, source: int) -> None:
        # The copy would wait for the same work, deaf to signals.
        self._memory.wait()
        queue._await_end()
        submit(queue, (self._memory,), _native.copy, to, source, self.nbytes)
        self._memory.wait()
