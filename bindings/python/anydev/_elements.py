"""The types that a device can hold, and converting the host's values to them."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray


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


# The usual ways to name a number's type, which need no checks. They go by identity, since equal
# dtypes may differ in their metadata. NumPy keeps each of these objects for ever.
USUAL: dict[int, np.dtype[Any]] = {
    id(name): dtype for dtype in map(np.dtype, "?bhilqBHILQefdFD") for name in (dtype, dtype.type)
} | {id(name): np.dtype(name) for name in (bool, int, float, complex)}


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
