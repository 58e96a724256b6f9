"""Allocations, and the order of the commands that name them.

In C, the application orders one queue after another. Here each allocation remembers the last
command that named it, so that another queue, the host or another library can wait for just that.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Literal, TypeVarTuple, get_args
from weakref import WeakValueDictionary

from . import _native
from ._driver import Driver
from ._queue import Batch, Event, QueueBase

Kind = Literal["device", "host", "shared"]
KINDS: tuple[Kind, ...] = get_args(Kind)

Arguments = TypeVarTuple("Arguments")

# The commands that later ones must follow. There are several only while threads submit at once, and
# each change to the set is one step under the GIL.
Uses = set[tuple[QueueBase, Batch]]

# By address, the allocations that other libraries have seen. Any part may come back as a tensor.
exported: WeakValueDictionary[int, Memory] = WeakValueDictionary()


class Memory:
    """An allocation or an import, which the arrays that view it share."""

    __slots__ = (
        "__weakref__",
        "address",
        "driver",
        "handle",
        "is_imported",
        "keeps",
        "kind",
        "uses",
    )

    def __init__(
        self,
        driver: Driver,
        kind: Kind,
        handle: _native.Handle,
        address: int,
        imports_uses: Sequence[Uses] = (),
        keeps: object = None,
    ) -> None:
        self.driver = driver
        self.kind = kind
        self.handle = handle
        self.address = address
        self.keeps = keeps
        self.is_imported = bool(imports_uses)
        # An import also has those of each import that it overlaps.
        self.uses: Sequence[Uses] = imports_uses or (set(),)

    def wait(self) -> None:
        """Returns once the host may touch it."""
        for uses in self.uses:
            for use in uses.copy():
                if end := end_of(*use):
                    end.wait()
                uses.discard(use)


def end_of(queue: QueueBase, batch: Batch) -> Event | None:
    if queue._open_handle is None:
        return None  # closing it waited
    if batch.end is None:
        return queue.record()
    # An event keeps its failure, but an array is rid of one that a sync has raised.
    if (cleared := queue._cleared) and batch.number < cleared[0]:
        return Event(queue, cleared[1])
    return Event(queue, batch.end)


def submit(
    queue: QueueBase,
    memories: Sequence[Memory],
    command: Callable[[_native.Handle, *Arguments], None],
    *arguments: *Arguments,
) -> None:
    """Calls `command` for the queue, behind any other queue's use of the memories."""
    followed = [(uses, uses.copy()) for memory in memories for uses in memory.uses]
    for _, earlier in followed:
        for use in earlier:
            if use[0] is not queue and (end := end_of(*use)):
                queue.wait_for(end)
    handle = queue._handle
    try:
        command(handle, *arguments)
    finally:
        del handle  # or a traceback would keep a closed queue on its stream
        # Only now: another thread may have ended the earlier batch before the command was in it.
        use = (queue, queue._batch)
        for uses, earlier in followed:
            earlier.discard(use)
            uses.add(use)
            uses -= earlier


def hand_over(memory: Memory, queue: QueueBase) -> None:
    """Makes the work that is on an imported stream, ours or not, the memory's last use."""
    submit(queue, (memory,), lambda _: None)
