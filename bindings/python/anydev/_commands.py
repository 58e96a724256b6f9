"""All of an array but its device: the commands that write it, read it and export it."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _copying, _exporting
from ._array import ArrayBase, refuse_arrays
from ._elements import converted, plain_dtype, refuse_mask
from ._errors import InvalidArgumentError
from ._layout import Index
from ._memory import Kind
from ._queue import QueueBase


class Commands(ArrayBase):
    __slots__ = ()

    def _queue(self, queue: QueueBase | None) -> QueueBase:
        return queue or self._memory.driver.current.queue

    def _queue_to_write(self, queue: QueueBase | None) -> QueueBase:
        if self.readonly:
            raise InvalidArgumentError(f"{self!r} is read-only")
        return self._queue(queue)

    # ---- Writing

    def __setitem__(self, index: Index, source: ArrayBase | ArrayLike) -> None:
        self[index].assign(source)

    def assign(self, source: ArrayBase | ArrayLike, *, queue: QueueBase | None = None) -> None:
        """`a[...] = source` on a given queue. As in NumPy, it broadcasts and converts."""
        on = self._queue_to_write(queue)
        if isinstance(source, ArrayBase):
            _copying.assign(on, self, source)
            return
        if isinstance(source, np.generic):  # which asarray would let wrap around
            self.fill(source, queue=on)
            return
        refuse_mask(source)
        host = np.asarray(source, self.dtype)
        (_copying.upload if host.ndim else _copying.fill)(on, self, host)

    def copy_from(self, source: ArrayBase | ArrayLike, *, queue: QueueBase | None = None) -> None:
        """Copies from an array of the same shape, which may be NumPy's or another device's.

        It has finished with a source that is not anydev's when it returns. Such a source is
        converted to this array's type, as by `numpy.copyto`.
        """
        on = self._queue_to_write(queue)
        if isinstance(source, ArrayBase):
            self._require_like(source)
            _copying.assign(on, self, source)
            return
        host = converted(source, self.dtype)
        self._require_like(host)
        _copying.upload(on, self, host)

    def fill(self, value: Any, *, queue: QueueBase | None = None) -> None:
        """Sets every element to one value."""
        on = self._queue_to_write(queue)
        element = np.zeros((), self.dtype)
        element[()] = value
        _copying.fill(on, self, element)

    # ---- Reading

    def to_numpy(
        self, out: NDArray[Any] | None = None, *, queue: QueueBase | None = None
    ) -> NDArray[Any]:
        """Waits for the array's work and the queue's, and copies to `out` or to a new array."""
        if out is not None:
            if not hasattr(out, "dtype"):
                raise TypeError(f"out must be a NumPy array, not {type(out).__name__}")
            self._require_like(out)
        return _copying.download(self._queue(queue), self, out)

    def item(self) -> Any:
        """Waits for its one element, and gives that as one of Python's own values."""
        if self.size != 1:
            raise TypeError(f"{self!r} is not one element")
        return self.to_numpy().item()

    def __int__(self) -> int:
        return int(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def __complex__(self) -> complex:
        return complex(self.item())

    def copy(self, *, memory: Kind | None = None, queue: QueueBase | None = None) -> Self:
        """A contiguous copy on the same device, by default in the same kind of memory."""
        return _copying.duplicate(self._queue(queue), self, self.dtype, memory or self.memory)

    def __copy__(self) -> Self:
        return self.copy()

    def __deepcopy__(self, _: object) -> Self:
        return self.copy()

    def astype(
        self, dtype: DTypeLike, *, copy: bool = True, queue: QueueBase | None = None
    ) -> Self:
        """A contiguous copy, converted as by NumPy. Without `copy`, the array itself may do."""
        if np.dtype(dtype).kind in "SUMm":  # NumPy may have to choose the length or the unit
            dtype = np.empty(0, self.dtype).astype(dtype).dtype
        wanted = plain_dtype(dtype)
        if wanted.shape:
            raise TypeError(f"cannot convert to {wanted}, which is an array itself")
        if not copy and wanted == self.dtype:
            return self
        return _copying.duplicate(self._queue(queue), self, wanted, self.memory)

    def reshape(self, *shape: Any, queue: QueueBase | None = None) -> Self:
        """As in NumPy: a view if there can be one, and else a copy. One size may be -1."""
        refuse_arrays(shape, "the shape")
        sizes = self._stand_in().reshape(*shape).shape
        layout = self._layout.reshaped(sizes, self.itemsize)
        return self.copy(queue=queue).reshape(sizes) if layout is None else self._view(layout)

    # ---- Other libraries' views of it

    @property
    def __array_interface__(self) -> dict[str, Any]:
        if not _exporting.host_can_reach(self):
            raise AttributeError(f"the host cannot reach {self!r}")
        return _exporting.interface(self)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        if self._driver.api != "cuda":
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
        if not offer.is_copied:
            return offer.capsule(self)
        queue = self._driver.default_queue  # the current one may be recording
        if offer.is_cuda:
            return offer.capsule(self.copy(memory="device", queue=queue))
        return offer.host_capsule(self.to_numpy(queue=queue))
