"""What an array is, and its views: a layout and a NumPy type over some memory."""

from __future__ import annotations

import math
import numbers
from collections.abc import Iterator, Sequence
from typing import Any, NoReturn, Self, SupportsIndex

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _native
from ._driver import Driver
from ._elements import plain_dtype
from ._errors import InvalidArgumentError
from ._layout import Index, Layout, Sizes, dense_strides
from ._memory import Kind, Memory

Shape = SupportsIndex | Sequence[SupportsIndex]

_FOR_ELEMENTS = "for its elements use numpy.asarray(a) or a.to_numpy()"


def refuse_arrays(given: tuple[Any, ...], what: str) -> None:
    """NumPy would list a view of every element before it refused one."""
    for each in given:
        if isinstance(each, ArrayBase):
            raise TypeError(f"{what} must be an integer or several, not {each!r}")


class ArrayBase(_native.Array):
    __slots__ = ("__weakref__",)

    @classmethod
    def _over(cls, memory: Memory, layout: Layout, dtype: np.dtype[Any], is_readonly: bool) -> Self:
        address, shape, strides = layout
        unless_dense = None if layout.is_dense(dtype.itemsize) else strides
        return cls(memory, address if all(shape) else 0, shape, unless_dense, dtype, is_readonly)

    @classmethod
    def _empty(cls, driver: Driver, shape: Sizes, dtype: np.dtype[Any], kind: Kind) -> Self:
        return _native.empty(cls, driver, driver.handle, shape, dtype, dtype.itemsize, kind)

    # ---- What it is

    @property
    def _driver(self) -> Driver:
        driver: Driver = self._memory.driver
        return driver

    @property
    def _layout(self) -> Layout:
        return Layout(self.address, self.shape, self.strides)

    @property
    def memory(self) -> Kind:
        return self._memory.kind

    @property
    def strides(self) -> tuple[int, ...]:
        """The bytes from one element to the next along each axis."""
        return self._strides or dense_strides(self.shape, self.dtype.itemsize)

    @property
    def contiguous(self) -> bool:
        """Whether its elements follow one another in C's order, as a kernel needs them to."""
        return self._strides is None

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def itemsize(self) -> int:
        return self.dtype.itemsize

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("an array of no dimensions has no length")
        return self.shape[0]

    # Python's defaults for these would seem to be about the elements.

    def __bool__(self) -> NoReturn:
        raise TypeError(f"an anydev array has no truth value; {_FOR_ELEMENTS}")

    def __eq__(self, other: object) -> bool:
        if other is self:
            return True
        are_elements = isinstance(other, ArrayBase) and not self.shape and not other.shape
        if are_elements or isinstance(other, numbers.Number | list):
            raise TypeError(f"an anydev array does not compare its elements; {_FOR_ELEMENTS}")
        return NotImplemented

    def __contains__(self, _: object) -> NoReturn:
        raise TypeError(f"an anydev array does not search its elements; {_FOR_ELEMENTS}")

    def __hash__(self) -> int:
        return id(self)

    def __repr__(self) -> str:
        what = f"{self.shape} of {self.dtype}"
        return f"<anydev.Array {what} in {self.memory} memory of {self._driver.device_id}>"

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"{self!r} cannot be pickled; use to_numpy()")

    # ---- Views of the same memory

    def _view(self, layout: Layout, dtype: np.dtype[Any] | None = None) -> Self:
        return self._over(
            self._memory, layout, self.dtype if dtype is None else dtype, self.readonly
        )

    def _stand_in(self) -> NDArray[Any]:
        """An array of the same shape that takes no memory, for NumPy to check arguments against."""
        return np.broadcast_to(False, self.shape)

    def __getitem__(self, index: Index) -> Self:
        """A view, by NumPy's basic indexing. One element is an array of no dimensions."""
        return self._view(self._layout.indexed(index))

    def __iter__(self) -> Iterator[Self]:
        return map(self.__getitem__, range(len(self)))

    def transpose(self, *axes: Any) -> Self:
        """A view with its axes in the order given, singly or in a tuple, or else reversed."""
        refuse_arrays(axes, "the axes")
        # Each axis of this array has its own number for a length.
        order = np.empty(range(self.ndim), "V0").transpose(*axes).shape
        return self._view(self._layout.transposed(order))

    @property
    def T(self) -> Self:
        return self.transpose()

    def view(self, dtype: DTypeLike) -> Self:
        """The same bytes as another type. As in NumPy, the last dimension grows or shrinks."""
        wanted = plain_dtype(dtype)
        address, shape, strides = self._layout
        if wanted.itemsize != self.itemsize:
            count, rest = divmod(math.prod(shape[-1:]) * self.itemsize, wanted.itemsize)
            if rest or not shape:
                raise InvalidArgumentError(f"the last dimension of {self!r} is not whole {wanted}s")
            if shape[-1] != 1 and strides[-1] != self.itemsize:
                raise InvalidArgumentError(f"the last dimension of {self!r} is not contiguous")
            shape, strides = (*shape[:-1], count), (*strides[:-1], wanted.itemsize)
        inner = dense_strides(wanted.shape, wanted.base.itemsize)
        layout = Layout(address, shape + wanted.shape, strides + inner)
        if address and not layout.is_aligned(wanted.alignment):
            raise InvalidArgumentError(f"{self!r} is not aligned for {wanted}")
        return self._view(layout, wanted.base)

    # ---- For the commands

    def _refuse_recorded(self) -> None:
        """For a use that runs at once, and so would miss the commands before it in the block."""
        if self._memory in (self._driver.current.queue._recorded or ()):
            raise InvalidArgumentError(f"{self!r} is named by a graph that is still being recorded")

    def _require_like(self, other: ArrayBase | NDArray[Any]) -> None:
        if other.shape != self.shape or other.dtype != self.dtype:
            raise InvalidArgumentError(
                f"cannot copy between {self!r} and an array {other.shape} of {other.dtype}"
            )
