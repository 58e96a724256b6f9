"""Events, and all of a queue but its device."""

from __future__ import annotations

import threading
from collections.abc import Callable
from concurrent import futures
from typing import Self

from . import _native
from ._errors import InvalidArgumentError, WaitTimeoutError

FOREVER = 2**64 - 1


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


class QueueBase(_native.Queue):
    __slots__ = ("__weakref__", "_is_default", "_stream")

    def __init__(
        self, device_id: str, handle: _native.Handle, stream: int | None, is_default: bool = False
    ) -> None:
        super().__init__(device_id, handle, stream is not None)
        self._stream = stream  # the driver's handle, if it was imported
        self._is_default = is_default

    def record(self) -> Event:
        return Event(self, self._record())

    def wait_for(self, event: Event) -> None:
        """Orders later commands after the event. For another device's, the caller waits."""
        self._wait_for(event._handle)

    def close(self) -> None:
        """Syncs, and destroys the queue even if that raises a failure in its work.

        A queue that is merely dropped is destroyed in the background. A default queue stays open.
        """
        if self._is_default:
            self.sync()
            return
        self._await_end()
        handle = self._take_handle()
        try:
            if handle is not None:
                _native.queue_close(handle)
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
