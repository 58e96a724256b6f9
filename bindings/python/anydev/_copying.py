"""Moving values into and out of arrays, whatever their layouts, types and devices."""

from __future__ import annotations

import contextlib
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _native, _strided
from ._array import ArrayBase
from ._errors import InvalidArgumentError
from ._layout import Layout, overlap
from ._memory import Kind
from ._queue import QueueBase

AnyArray = TypeVar("AnyArray", bound=ArrayBase)

MAX_PATTERN_BYTES = 128


def queue_for(array: ArrayBase, queue: QueueBase) -> QueueBase:
    """One that can run a kernel on the array."""
    driver = array._driver
    if queue._device_id == driver.device_id:
        return queue
    if queue._recorded is not None:
        raise InvalidArgumentError(f"{queue._device_id}: a graph cannot rearrange {array!r}")
    return driver.default_queue  # the current one may be recording


def duplicate(queue: QueueBase, array: AnyArray, dtype: np.dtype[Any], kind: Kind) -> AnyArray:
    """A contiguous copy on the same device."""
    result = array._empty(array._driver, array.shape, dtype, kind)
    assign(queue, result, array)
    return result


def dense(queue: QueueBase, array: AnyArray) -> AnyArray:
    return array if array._strides is None else duplicate(queue, array, array.dtype, "device")


# ---- Between arrays


def may_overlap(a: ArrayBase, b: ArrayBase) -> bool:
    """Only an import, which keeps something, can have the bytes of another memory."""
    if a._memory is not b._memory and a._memory.keeps is None and b._memory.keeps is None:
        return False
    return overlap(a._layout.extent(a.itemsize), b._layout.extent(b.itemsize))


def assign(queue: QueueBase, to: ArrayBase, source: ArrayBase) -> None:
    """As `to[...] = source` in NumPy: it broadcasts and converts, and the two may overlap."""
    spread = source
    if source.shape != to.shape:
        spread = source._view(source._layout.broadcast_to(to.shape))
    is_same_type = to.dtype == source.dtype
    if not is_same_type:
        np.empty(0, to.dtype)[...] = np.empty(0, source.dtype)  # for NumPy's errors and warnings
    if not to.address:
        return
    if queue._recorded is None and queue._device_id != source._driver.device_id:
        source._refuse_recorded()
    driver = to._driver
    if not is_same_type and not _strided.can_convert(driver, to.dtype, source.dtype):
        upload(queue, to, download(queue, source).astype(to.dtype))
        return
    if may_overlap(to, source):
        if is_same_type and (to.address, to._strides) == (spread.address, spread._strides):
            return
        assign(queue, to, duplicate(queue, source, source.dtype, "device"))
    elif is_same_type and to.contiguous and source.contiguous and to.size == source.size:
        copy_dense(queue, to, source)
    elif source._driver is not driver:
        near = to._empty(driver, source.shape, source.dtype, "device")
        copy_dense(queue, near, dense(queue, source))
        assign(queue, to, near)
    else:
        move = _strided.copy if is_same_type else _strided.convert
        move(queue_for(to, queue), to, spread)


def copy_dense(queue: QueueBase, to: ArrayBase, source: ArrayBase) -> None:
    if not queue._device_id == to._driver.device_id == source._driver.device_id:
        # The copy would wait for the same work, deaf to signals.
        _native.memory_wait(source._memory)
        _native.memory_wait(to._memory)
        queue._await_end()
    memories = to._memory, source._memory
    _native.submit(queue, memories, _native.copy, to.address, source.address, to.nbytes)


# ---- With the host


def upload(queue: QueueBase, to: ArrayBase, host: NDArray[Any]) -> None:
    """`host` has the array's type, and is broadcast. This has finished with it when it returns."""
    if to._strides is None and host.shape == to.shape and queue._recorded is None:
        upload_dense(queue, to, host)
        return
    Layout(0, host.shape, host.strides).broadcast_to(to.shape)
    if to.address:
        assign(queue, to, staged(queue, to, host))


def upload_dense(queue: QueueBase, to: ArrayBase, host: NDArray[Any]) -> None:
    if host.flags.c_contiguous:
        # anydev refuses a range that overlaps ours, or starts in an import and runs past it.
        with contextlib.suppress(InvalidArgumentError):
            _native.upload(queue, to, host)
            return
    _native.upload(queue, to, host.copy())


def staged(queue: QueueBase, near: AnyArray, host: NDArray[Any]) -> AnyArray:
    """A copy on the device of `near`. It is made at once, even if the queue is recording."""
    driver = near._driver
    array = near._empty(driver, host.shape, host.dtype, "device")
    upload_dense(queue if queue._recorded is None else driver.side_queue, array, host)
    return array


def download(queue: QueueBase, source: ArrayBase, out: NDArray[Any] | None = None) -> NDArray[Any]:
    if queue._recorded is not None:
        raise InvalidArgumentError(
            f"{queue._device_id}: a graph cannot record reading {source!r} on the host"
        )
    if source._strides is not None:
        source = dense(queue, source)
    if type(out) is np.ndarray and out.flags.writeable and out.flags.c_contiguous:
        with contextlib.suppress(InvalidArgumentError):  # as in upload_dense
            _native.download(queue, source, out)
            return out
    fresh = np.empty(source.shape, source.dtype)
    _native.download(queue, source, fresh)
    if out is None:
        return fresh
    out[...] = fresh
    return out


def fill(queue: QueueBase, to: ArrayBase, element: NDArray[Any]) -> None:
    """`element` has the array's type, and no dimensions."""
    pattern = element.tobytes()
    if len(set(pattern)) == 1:
        pattern = pattern[:1]
    if not to.address:
        return
    if MAX_PATTERN_BYTES % len(pattern) or (to.contiguous and to.address % len(pattern)):
        upload(queue, to, np.broadcast_to(element, to.shape) if to.contiguous else element)
    elif to.contiguous:
        _native.submit(queue, (to._memory,), _native.fill, to.address, pattern, to.nbytes)
    else:
        one = to._empty(to._driver, (), to.dtype, "device")
        fill(queue, one, element)  # which, unlike an upload, does not wait for the queue
        assign(queue, to, one)
