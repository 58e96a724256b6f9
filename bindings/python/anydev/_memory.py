"""Allocations and imports. The extension keeps the order of the commands that name one."""

from __future__ import annotations

from typing import Literal
from weakref import WeakValueDictionary

from ._native import Memory as Memory
from ._native import submit
from ._queue import QueueBase

Kind = Literal["device", "host", "shared"]

# By address, the allocations that other libraries have seen. Any part may come back as a tensor.
exported: WeakValueDictionary[int, Memory] = WeakValueDictionary()


def hand_over(memory: Memory, queue: QueueBase) -> None:
    """Makes the work that is on an imported stream, ours or not, the memory's last use."""
    submit(queue, (memory,), lambda _: None)
