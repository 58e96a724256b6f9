"""Copies and conversions on one device, between arrays of one shape that do not overlap."""

from __future__ import annotations

import functools
import itertools
import math
import struct
from typing import Any

import numpy as np

from . import _native
from ._arguments import launcher_of
from ._array import ArrayBase
from ._driver import Driver
from ._errors import UnsupportedError
from ._layout import Sizes, merged
from ._queue import QueueBase

# These match strided.cl.
MAX_DIMS = 8
NUMBERS = {np.dtype(code): np.int32(number) for number, code in enumerate("?bhiqBHIQefdFD")}
WIDEST_UNIT = 16

HOST_RUN = 1024  # elements for each work-item, where finding one costs more than moving it
LEAST_ROW_BYTES = 512  # for a 2-D copy, which drivers make row by row

# For each, a length and the strides of the destination and the source. The innermost is first.
Axes = tuple[Sizes, ...]


@functools.cache
def program_of(driver: Driver) -> _native.Handle:
    return _native.own_program(driver.handle)


@functools.cache
def kernel_of(driver: Driver, name: str) -> _native.Launcher:
    handle = _native.kernel_get(program_of(driver), name)
    return launcher_of(handle, f'{driver.device_id}: kernel "{name}"', None)


def can_convert(driver: Driver, *dtypes: np.dtype[Any]) -> bool:
    if not all(each in NUMBERS and (driver.has_fp64 or each.char not in "dD") for each in dtypes):
        return False
    try:
        program_of(driver)
    except UnsupportedError:
        return False
    return True


# ---- Planning. A loop asks for the same few plans again and again.


@functools.lru_cache(256)
def axes_of(shape: Sizes, to_strides: Sizes, strides: Sizes) -> Axes:
    """In the order that writes most nearly in sequence."""
    axes = zip(shape, to_strides, strides, strict=True)
    return tuple(merged(sorted(axes, key=lambda axis: abs(axis[1]))))


@functools.lru_cache(256)
def rows_of(item_size: int, axes: Axes) -> tuple[int, Axes]:
    """The bytes that are consecutive on both sides, and the axes that are left."""
    first, *rest = merged([(item_size, 1, 1), *axes]) or [(1, 1, 1)]
    return (first[0], tuple(rest)) if first[1:] == (1, 1) else (1, (first, *rest))


@functools.lru_cache(256)
def plan_of(axes: Axes, is_host_processor: bool) -> tuple[int, int | None, bytes]:
    """The global size, the local size, and all of the kernel's `plan` but its two places."""
    count = math.prod(axis[0] for axis in axes)
    numbers = [*itertools.chain(*axes), *[0] * 3 * (MAX_DIMS - len(axes))]
    run = HOST_RUN if is_host_processor else 1
    plan = struct.pack(f"={3 + len(numbers)}q", count, run, len(axes), *numbers)
    if is_host_processor:
        return -(-count // run), 1, plan  # PoCL compiles a kernel again for each size of group
    return count + -count % 256, None, plan


# ---- Submitting


def launch(
    queue: QueueBase, name: str, to: ArrayBase, source: ArrayBase, axes: Axes, *more: object
) -> None:
    """The kernel gets the start of each memory, since a device may take no other pointer."""
    driver, memories = to._driver, (to._memory, source._memory)
    items, group, plan = plan_of(axes[:MAX_DIMS] or ((1, 0, 0),), driver.is_host_processor)
    places = [(to.address - memories[0].address, source.address - memories[1].address)]
    for length, to_stride, stride in axes[MAX_DIMS:]:
        places = [(a + i * to_stride, b + i * stride) for i in range(length) for a, b in places]
    for place in places:
        arguments = (*memories, struct.pack("=qq", *place) + plan, *more)
        kernel_of(driver, name).launch(queue, items, group, None, arguments)


def convert(queue: QueueBase, to: ArrayBase, source: ArrayBase) -> None:
    axes = axes_of(to.shape, to.strides, source.strides)
    launch(queue, "convert", to, source, axes, NUMBERS[to.dtype], NUMBERS[source.dtype])


def copy(queue: QueueBase, to: ArrayBase, source: ArrayBase) -> None:
    row_bytes, axes = rows_of(to.itemsize, axes_of(to.shape, to.strides, source.strides))
    memories = to._memory, source._memory
    if not axes:
        _native.submit(queue, memories, _native.copy, to.address, source.address, row_bytes)
        return
    rows, to_pitch, pitch = axes[0]
    if len(axes) == 1 and LEAST_ROW_BYTES <= row_bytes <= min(to_pitch, pitch):
        ends = to.address, to_pitch, source.address, pitch
        _native.submit(queue, memories, _native.copy_2d, *ends, row_bytes, rows)
        return
    # The widest unit that is always aligned.
    strides = [stride for axis in axes for stride in axis[1:]]
    unit = math.gcd(WIDEST_UNIT, to.address, source.address, row_bytes, *strides)
    within_row = ((row_bytes // unit, unit, unit),) if row_bytes > unit else ()
    launch(queue, f"copy_{unit}", to, source, within_row + axes)
