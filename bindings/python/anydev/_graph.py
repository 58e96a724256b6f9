"""Recording commands once, to replay them with one call."""

from __future__ import annotations

import contextlib
from typing import Self

from . import _native
from ._driver import Driver
from ._errors import Error, InvalidArgumentError
from ._memory import Memory, hand_over
from ._queue import QueueBase


class GraphBase:
    def __init__(self, driver: Driver, queue: QueueBase) -> None:
        self._driver = driver
        self._recorder = queue
        self._outer = queue  # during a block, the queue that was current before it
        self._handle: _native.Handle | None = None
        # A replay is ordered like one command that names them all. This also keeps imports' owners.
        self._memories: list[Memory] = []

    def __enter__(self) -> Self:
        current = self._driver.current
        outer = current.queue
        _native.graph_begin(self._recorder)
        self._outer, current.queue = outer, self._recorder
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._driver.current.queue = self._outer
        if kind is not None:
            with contextlib.suppress(Error):
                _native.graph_end(self._recorder, None)
            return
        memories = list(self._recorder._recorded or ())
        self._memories = self._memories + memories  # another thread may replay either meanwhile
        self._handle = _native.graph_end(self._recorder, self._handle)
        self._memories = memories
        if self._recorder._stream is not None:  # an import in the block could not do this itself
            for memory in memories:
                hand_over(memory, self._recorder)

    def update(self) -> Self:
        """For a `with` block that records the commands again, in place of the earlier ones.

        That is quickest if only their arguments and ranges differ. Entering the graph itself again
        does the same.
        """
        return self

    def _launch(self, queue: QueueBase | None) -> None:
        if self._handle is None:
            raise InvalidArgumentError(
                f"{self._driver.device_id}: the graph has no commands until its `with` block has "
                "ended without an exception"
            )
        on = queue or self._driver.current.queue
        _native.submit(on, self._memories, _native.graph_launch, self._handle)

    def __repr__(self) -> str:
        return f"<anydev.Graph of {self._driver.device_id}>"
