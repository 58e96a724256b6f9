"""Events, and all of a queue but its device."""

from __future__ import annotations

import contextlib
import itertools
import threading
from collections.abc import Callable
from concurrent import futures
from typing import Self

from . import _native
from ._errors import Error, InvalidArgumentError, WaitTimeoutError

FOREVER = 2**64 - 1

_numbers = itertools.count()


def wait_on_another_thread(wait: Callable[[], None]) -> None:
    """For a wait that has no event to poll, so that Ctrl-C can still reach this thread."""
    outcome: futures.Future[None] = futures.Future()

    def run() -> None:
        try:
            wait()
        except Exception as error:
            outcome.set_exception(error)
        else:
            outcome.set_result(None)

    try:
        threading.Thread(target=run, daemon=True).start()
    except RuntimeError:  # Python is exiting
        run()
    # In slices, since a signal that lands on a driver's thread wakes nobody.
    while not futures.wait([outcome], timeout=0.05).done:
        pass
    outcome.result()


class Batch:
    """A queue's commands between two of its events."""

    __slots__ = ("end", "number")

    def __init__(self) -> None:
        self.end: _native.Handle | None = None  # until the second has been recorded
        self.number = 0  # from then on, it rises with the time of the end


class Event:
    """The end of the work that a queue held at `Queue.record`."""

    __slots__ = ("_handle", "_queue")

    def __init__(self, queue: QueueBase, handle: _native.Handle) -> None:
        self._queue = queue
        self._handle = handle

    def wait(self, timeout: float | None = None) -> None:
        """Waits for at most `timeout` seconds. Raises a failure in the work without clearing it."""
        if timeout is not None and not timeout >= 0:
            raise InvalidArgumentError(f"the timeout must be 0 or more seconds, not {timeout}")
        nanoseconds = FOREVER if timeout is None else int(min(timeout * 1e9, FOREVER))
        if not _native.event_wait(self._handle, nanoseconds):
            raise WaitTimeoutError(
                f"{self._queue._device_id}: the event's work is still running after {timeout} s"
            )

    def done(self) -> bool:
        """Whether the work has finished. Raises a failure in it."""
        return _native.event_wait(self._handle, 0)

    def seconds_since(self, start: Event) -> float:
        """Waits for two events of one device's profiling queues, and gives the time between."""
        start.wait()
        self.wait()
        return _native.event_elapsed(start._handle, self._handle) / 1e9

    def _await_end(self) -> None:
        """Comes before a call that would wait deaf to signals, and that reports any failure."""
        with contextlib.suppress(Error):
            self.wait()


class QueueBase:
    __slots__ = (
        "__weakref__",
        "_batch",
        "_cleared",
        "_device_id",
        "_is_default",
        "_open_handle",
        "_stream",
    )

    def __init__(
        self, device_id: str, handle: _native.Handle, stream: int | None, is_default: bool = False
    ) -> None:
        self._device_id = device_id
        self._open_handle: _native.Handle | None = handle
        self._stream = stream  # the driver's handle, if it was imported
        self._is_default = is_default
        self._batch = Batch()
        # For the last failure that a sync raised: a number above its batch's, and a later event.
        self._cleared: tuple[int, _native.Handle] | None = None

    @property
    def _handle(self) -> _native.Handle:
        handle = self._open_handle
        if handle is None:
            raise InvalidArgumentError(f"{self._device_id}: the queue is closed")
        return handle

    def record(self) -> Event:
        batch, self._batch = self._batch, Batch()
        batch.number = next(_numbers)
        batch.end = _native.event_record(self._handle)
        return Event(self, batch.end)

    def wait_for(self, event: Event) -> None:
        """Orders later commands after the event. For another device's, the caller waits."""
        if event._queue._device_id != self._device_id:
            event._await_end()
        _native.queue_wait_event(self._handle, event._handle)

    def _await_end(self) -> None:
        with contextlib.suppress(Error):
            self.record().wait()

    def sync(self) -> None:
        """Waits for the queue's work, then raises its first failure and clears it."""
        self._await_end()
        number = next(_numbers)
        try:
            _native.queue_sync(self._handle)
        except Error:
            with contextlib.suppress(Error):
                self._cleared = (number, _native.event_record(self._handle))
            raise

    def close(self) -> None:
        """Syncs, and destroys the queue even if that raises a failure in its work.

        A queue that is merely dropped is destroyed in the background. A default queue stays open.
        """
        handle = self._open_handle
        if handle is None:
            return
        if self._is_default:
            self.sync()
            return
        self._await_end()
        self._open_handle = None
        _native.queue_close(handle)
        try:
            _native.queue_sync(handle)
        finally:
            del handle  # or a traceback would keep the queue

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        # After Ctrl-C, the user has waited long enough.
        if kind is not KeyboardInterrupt:
            self.close()

    def __repr__(self) -> str:
        return f"<anydev.Queue of {self._device_id}>"
