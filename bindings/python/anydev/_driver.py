"""A device as its arrays know it: its queues, and the API and number that other libraries use."""

from __future__ import annotations

import operator
import threading
from collections.abc import Callable
from functools import cached_property
from typing import Any, SupportsIndex
from weakref import ReferenceType, ref

from . import _dlpack, _native
from ._errors import UnsupportedError
from ._queue import QueueBase


def stream_of(stream: Any) -> int:
    if hasattr(stream, "__cuda_stream__"):
        return operator.index(stream.__cuda_stream__()[1])
    for name in ("cuda_stream", "ptr"):  # PyTorch's and CuPy's, before they had that protocol
        if hasattr(stream, name):
            return operator.index(getattr(stream, name))
    if not isinstance(stream, SupportsIndex) or operator.index(stream) < 0:
        raise TypeError(f"{stream!r} is neither a stream nor the handle of one")
    return operator.index(stream)


class Current(threading.local):
    """The queue for a thread's commands that name none. A graph's block sets it."""

    def __init__(self, find_default: Callable[[], QueueBase]) -> None:
        self.find_default = find_default

    @cached_property
    def queue(self) -> QueueBase:
        return self.find_default()


class Driver:
    """There is one for each device. Making it does not open the device."""

    def __init__(
        self,
        index: int,
        info: dict[str, Any],
        handle: _native.Handle,
        find_default_queue: Callable[[], QueueBase],
    ) -> None:
        self.index = index
        self.device_id: str = info["id"]
        self.has_fp64: bool = info["has_fp64"]
        self.is_host_processor: bool = info["is_host_processor"]
        self.handle = handle
        self.current = Current(find_default_queue)
        # A WeakSet cannot be read while threads add to it.
        self._imported_queues: set[ReferenceType[QueueBase]] = set()

    @cached_property
    def _identity(self) -> tuple[str, int]:
        try:
            return _native.device_native(self.handle)
        except UnsupportedError:
            return "", 0

    @property
    def api(self) -> str:
        return self._identity[0]

    @property
    def ordinal(self) -> int:
        return self._identity[1]

    @property
    def default_queue(self) -> QueueBase:
        return self.current.find_default()

    @cached_property
    def legacy_queue(self) -> QueueBase:
        handle = _native.queue_create(self.handle, False, _dlpack.LEGACY_STREAM, None)
        return QueueBase(self.device_id, handle, _dlpack.LEGACY_STREAM)

    @cached_property
    def side_queue(self) -> QueueBase:
        """For what must happen at once while the current queue records."""
        return QueueBase(self.device_id, _native.queue_create(self.handle, False, None, None), None)

    def note_import(self, queue: QueueBase) -> None:
        self._imported_queues.add(ref(queue, self._imported_queues.discard))

    def queue_of(self, stream: int) -> QueueBase | None:
        """A queue over this CUDA stream, if there is one that is known to be valid."""
        # A thread's default stream waits for the legacy one, and the legacy one for it.
        if stream <= _dlpack.PER_THREAD_STREAM:
            return self.legacy_queue
        for reference in self._imported_queues.copy():
            queue = reference()
            if queue and queue._stream == stream and queue._open_handle is not None:
                return queue
        return None
