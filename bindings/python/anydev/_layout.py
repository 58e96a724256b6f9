"""Where an array's elements lie: NumPy's arithmetic of shapes and strides, with no memory."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Sequence
from types import EllipsisType
from typing import NamedTuple, SupportsIndex

import numpy as np

from ._errors import InvalidArgumentError

Sizes = tuple[int, ...]
IndexPart = SupportsIndex | slice | EllipsisType | None
Index = IndexPart | tuple[IndexPart, ...]


@functools.lru_cache(256)
def dense_strides(shape: Sizes, item_size: int) -> Sizes:
    strides = []
    for length in reversed(shape):
        strides.append(item_size)
        item_size *= length or 1
    return tuple(reversed(strides))


def position_in(length: int, axis: int, part: object) -> int:
    if isinstance(part, bool | np.bool_) or np.iterable(part) or not hasattr(part, "__index__"):
        raise IndexError(
            f"an anydev array takes only integers, slices, ... and None, not "
            f"{type(part).__name__}; gather with a kernel, or index a.to_numpy()"
        )
    position = operator.index(part)
    if not -length <= position < length:
        raise IndexError(f"index {position} is out of bounds for axis {axis} with size {length}")
    return position % length


class Layout(NamedTuple):
    address: int  # of the first element
    shape: Sizes
    strides: Sizes  # in bytes

    def is_dense(self, item_size: int) -> bool:
        """Whether it is C-contiguous. The stride of an axis with one element is never used."""
        for length, stride in zip(self.shape[::-1], self.strides[::-1], strict=True):
            if length != 1 and stride != item_size:
                return 0 in self.shape
            item_size *= length
        return True

    def is_aligned(self, alignment: int) -> bool:
        used = (s for length, s in zip(self.shape, self.strides, strict=True) if length > 1)
        return math.gcd(self.address, *used) % alignment == 0

    def extent(self, item_size: int) -> range:
        """The addresses from its lowest byte to its highest."""
        if 0 in self.shape:
            return range(self.address, self.address)
        spans = [(n - 1) * stride for n, stride in zip(self.shape, self.strides, strict=True)]
        below = sum(span for span in spans if span < 0)
        return range(self.address + below, self.address + sum(spans) - below + item_size)

    def indexed(self, index: Index) -> Layout:
        parts = index if isinstance(index, tuple) else (index,)
        ellipses = sum(part is ... for part in parts)
        named = sum(part is not None for part in parts) - ellipses
        if ellipses > 1:
            raise IndexError("an index can have only one ellipsis")
        if named > len(self.shape):
            raise IndexError(f"{named} indices are too many for an array of shape {self.shape}")
        address, axis = self.address, 0
        shape: list[int] = []
        strides: list[int] = []
        for part in parts if ellipses else (*parts, ...):
            if part is None:
                shape.append(1)
                strides.append(0)
            elif part is ...:
                skipped = slice(axis, axis + len(self.shape) - named)
                shape += self.shape[skipped]
                strides += self.strides[skipped]
                axis = skipped.stop
            elif isinstance(part, slice):
                chosen = range(self.shape[axis])[part]
                address += chosen.start * self.strides[axis]
                shape.append(len(chosen))
                strides.append(self.strides[axis] * (chosen.step if len(chosen) > 1 else 1))
                axis += 1
            else:
                address += position_in(self.shape[axis], axis, part) * self.strides[axis]
                axis += 1
        return Layout(address, tuple(shape), tuple(strides))

    def transposed(self, axes: Sequence[int]) -> Layout:
        shape, strides = (tuple(each[axis] for axis in axes) for each in (self.shape, self.strides))
        return Layout(self.address, shape, strides)

    def reshaped(self, shape: Sizes, item_size: int) -> Layout | None:
        """The same elements in the same order, unless no strides can give them."""
        if self.is_dense(item_size):
            return Layout(self.address, shape, dense_strides(shape, item_size))
        # From the innermost, each run of evenly spaced elements must be made of whole new axes.
        runs = merged([(n, s) for n, s in zip(self.shape, self.strides, strict=True)][::-1])
        strides = []
        left, stride = 1, item_size
        for length in reversed(shape):
            if left == 1 and length != 1:
                left, stride = runs.pop(0)
            if left % length:
                return None
            strides.append(stride)
            left, stride = left // length, stride * length
        return Layout(self.address, shape, tuple(reversed(strides)))

    def broadcast_to(self, shape: Sizes) -> Layout:
        """As for the source of an assignment, which may have more axes if they are of length 1."""
        room = max(len(shape) - len(self.shape), 0)
        lengths, strides = (1,) * room + self.shape, (0,) * room + self.strides
        extra = len(lengths) - len(shape)
        if any(n not in (1, m) for n, m in zip(lengths, (1,) * extra + shape, strict=True)):
            raise InvalidArgumentError(f"cannot broadcast the shape {self.shape} to {shape}")
        strides = tuple(0 if n == 1 else s for n, s in zip(lengths, strides, strict=True))
        return Layout(self.address, shape, strides[extra:])


def merged(axes: Sequence[Sizes]) -> list[Sizes]:
    """Each axis is a length and then strides, and the innermost is first.

    Those of length 1 go, and one that only continues the last becomes a part of it.
    """
    result: list[Sizes] = []
    for length, *strides in axes:
        if result and strides == [result[-1][0] * stride for stride in result[-1][1:]]:
            result[-1] = (result[-1][0] * length, *result[-1][1:])
        elif length != 1:
            result.append((length, *strides))
    return result


def overlap(first: range, second: range) -> bool:
    return max(first.start, second.start) < min(first.stop, second.stop)
