"""Samplers, and all of an image but its device. Pixels pass in and out through arrays."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal, NoReturn, TypeVar, get_args

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _native
from ._arguments import IMAGE, SAMPLER, Argument, Special
from ._array import ArrayBase, Shape
from ._commands import Commands
from ._driver import Driver
from ._elements import converted
from ._errors import InvalidArgumentError, position_of
from ._layout import Sizes
from ._queue import QueueBase

# Each is in the order of its enum in image.h.
ImageType = Literal["1d", "2d", "3d", "1d_array", "2d_array", "1d_buffer"]
Channels = Literal["r", "a", "rg", "rgba", "bgra", "argb", "intensity", "luminance"]
Filter = Literal["nearest", "linear"]
AddressMode = Literal["none", "clamp_to_edge", "clamp", "repeat", "mirrored_repeat"]
_NORMALIZED = [np.dtype(name) for name in ("u1", "u2", "i1", "i2")]
_PLAIN = [np.dtype(name) for name in ("u1", "u2", "u4", "i1", "i2", "i4", "f2", "f4")]

AnyArray = TypeVar("AnyArray", bound=Commands)

_DIMS = {"1d": 1, "2d": 2, "3d": 3, "1d_array": 2, "2d_array": 3, "1d_buffer": 1}


@dataclass(frozen=True)
class Sampler(Special):
    """An argument that says how a kernel reads an image. The repeating modes need `normalized`."""

    filter: Filter = "nearest"
    address: AddressMode = "clamp_to_edge"  # what lies outside the image
    normalized: bool = False  # whether coordinates run from 0 to 1

    def __post_init__(self) -> None:
        self._as_argument()

    def _as_argument(self) -> Argument:
        mode = position_of(self.address, get_args(AddressMode), "address")
        flags = position_of(self.filter, get_args(Filter), "filter") | bool(self.normalized) << 1
        return SAMPLER, flags | (2 << mode if mode else 0), 0, None


def channel_type_of(dtype: np.dtype[Any], normalized: bool) -> int:
    choices = _NORMALIZED if normalized else _PLAIN
    if dtype not in choices:
        what = "a normalized image" if normalized else "an image"
        raise TypeError(f"{what} holds one of {', '.join(map(str, choices))}, not {dtype}")
    return choices.index(dtype) + (0 if normalized else len(_NORMALIZED))


def xyz(sizes: Sizes, missing: int) -> tuple[int, int, int]:
    x, y, z = (*reversed(sizes), missing, missing, missing)[:3]
    return x, y, z


class ImageBase(Special):
    def __init__(
        self,
        driver: Driver,
        shape: Shape,
        dtype: DTypeLike,
        channels: Channels,
        normalized: bool,
        type: ImageType | None,
    ) -> None:
        order = position_of(channels, get_args(Channels), "channels")
        self.shape = _native.sizes_of(shape, "the shape")
        self.dtype = np.dtype(dtype)
        self.channels = channels
        self.normalized = normalized
        self._driver = driver
        self._pixel = (len(channels),) if len(channels) in (2, 4) else ()
        grid = self._grid_of(self.shape)
        self.type: ImageType = type or get_args(ImageType)[min(len(grid), 3) - 1]
        number = position_of(self.type, get_args(ImageType), "type")
        if len(grid) != _DIMS[self.type]:
            raise InvalidArgumentError(
                f"the shape {self.shape} does not suit an image of type {self.type} "
                f"with the channels {channels!r}"
            )
        form = number, order, channel_type_of(self.dtype, normalized), xyz(grid, 1)
        self._handle, self._pointer = _native.image_create(driver.handle, *form)
        # It stands for the pixels in the order of commands.
        self._memory = _native.memory_borrow(driver, "device", 0, ([],), self._handle)

    def _as_argument(self) -> Argument:
        return IMAGE, 0, self._pointer, self._memory

    def copy_from(
        self,
        source: ArrayBase | ArrayLike,
        origin: Shape | None = None,
        *,
        queue: QueueBase | None = None,
    ) -> None:
        """Converts a source that is not anydev's, as `Array.copy_from` does."""
        on = queue or self._driver.current.queue
        given = source if isinstance(source, ArrayBase) else converted(source, self.dtype)
        pixels = self._stand_in_for(given)
        if pixels is not given:
            pixels.copy_from(given, queue=on)
        self._copy(on, pixels, origin, is_write=True)

    def copy_to(
        self, out: AnyArray, origin: Shape | None = None, *, queue: QueueBase | None = None
    ) -> AnyArray:
        """Fills `out`, and returns it."""
        if not isinstance(out, Commands):
            raise TypeError(f"copy_to fills an anydev array, not a {out.__class__.__name__}")
        on = out._queue_to_write(queue or self._driver.current.queue)
        pixels = self._stand_in_for(out)
        self._copy(on, pixels, origin, is_write=False)
        if pixels is not out:
            out.copy_from(pixels, queue=on)
        return out

    def to_numpy(self, *, queue: QueueBase | None = None) -> NDArray[Any]:
        pixels = Commands._empty(self._driver, self.shape, self.dtype, "device")
        return self.copy_to(pixels, queue=queue).to_numpy(queue=queue)

    def _stand_in_for(self, array: ArrayBase | NDArray[Any]) -> Commands:
        """A contiguous array of this device, which is `array` itself if that is one."""
        if isinstance(array, Commands) and array.contiguous and array._driver is self._driver:
            return array
        return Commands._empty(self._driver, array.shape, array.dtype, "device")

    def _grid_of(self, shape: Sizes) -> Sizes:
        """Without the axis of the channels."""
        dims = len(shape) - len(self._pixel)
        if dims < 1 or shape[dims:] != self._pixel:
            end = f", and then {self._pixel[0]} for {self.channels!r}" if self._pixel else ""
            raise InvalidArgumentError(f"an image's shape has 1 to 3 sizes{end}, unlike {shape}")
        return shape[:dims]

    def _copy(
        self, queue: QueueBase, pixels: ArrayBase, origin: Shape | None, *, is_write: bool
    ) -> None:
        if pixels.dtype != self.dtype or pixels.ndim != len(self.shape):
            raise InvalidArgumentError(f"cannot copy between {self!r} and {pixels!r}")
        grid = self._grid_of(pixels.shape)
        if origin is None and pixels.shape != self.shape:
            raise InvalidArgumentError(f"{pixels!r} is not all of {self!r}; give an origin")
        start = _native.sizes_of((0,) * len(grid) if origin is None else origin, "the origin")
        if len(start) != len(grid):
            raise InvalidArgumentError(f"{self!r} needs {len(grid)} numbers for an origin")
        request = self._handle, xyz(start, 0), xyz(grid, 1), pixels.address, is_write
        _native.submit(queue, (self._memory, pixels._memory), _native.image_copy, *request)

    def __repr__(self) -> str:
        what = f"{self.shape} of {'normalized ' * self.normalized}{self.dtype} {self.channels}"
        return f"<anydev.Image {self.type} {what} on {self._driver.device_id}>"

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"{self!r} cannot be pickled or copied; use to_numpy()")
