"""Showing an array to other libraries: DLPack, the array interface and CUDA's."""

from typing import Any

from numpy.typing import NDArray

from . import _dlpack, _native
from ._array import ArrayBase
from ._memory import exported, hand_over

HOST = (_dlpack.CPU, 0)
NOWHERE = 256  # the address of an empty array, since NumPy before 2.4 refuses 0


def host_can_reach(array: ArrayBase) -> bool:
    return array.memory != "device" or array._driver.api == "host"


def publish(array: ArrayBase, *, to_cuda: bool) -> None:
    memory = array._memory
    if memory.keeps is None:
        exported[memory.address] = memory
    # A consumer may let go while its work is still queued. No protocol says where, but the legacy
    # stream is the usual place, waits for most others, and is never destroyed.
    if to_cuda:
        _native.memory_set_reader(memory, memory.driver.legacy_queue._open_handle)


# ---- The two interfaces


def interface(array: ArrayBase, *, to_cuda: bool = False) -> dict[str, Any]:
    array._refuse_recorded()
    _native.memory_wait(array._memory)
    publish(array, to_cuda=to_cuda)
    return {
        "version": 3,
        "shape": array.shape,
        "strides": array._strides,
        "typestr": array.dtype.str,
        # NumPy would make fields of the padding in a list, and takes the type itself.
        "descr": array.dtype if array.dtype.names and not to_cuda else array.dtype.descr,
        "data": (array.address or (0 if to_cuda else NOWHERE), array.readonly),
    }


def cuda_interface(array: ArrayBase) -> dict[str, Any]:
    """It waits, and names no stream, because some consumers ignore that entry."""
    description = interface(array, to_cuda=True) | {"stream": None}
    hand_over(array._memory, array._driver.legacy_queue)
    return description


# ---- DLPack


def places(array: ArrayBase) -> list[tuple[int, int]]:
    """The DLPack devices that the memory can be offered as, with the default first."""
    host = [HOST] if host_can_reach(array) else []
    if array._driver.api != "cuda":
        return host or [(_dlpack.OTHER_DEVICE, array._driver.index)]
    # Shared memory goes as the card's own, since PyTorch takes neither managed nor pinned memory.
    card = [(_dlpack.CUDA, array._driver.ordinal)]
    return host + card if array.memory == "host" else card + host


class Offer:
    """What a consumer has asked for, checked. With `is_copied`, it is to be given a copy."""

    def __init__(
        self,
        array: ArrayBase,
        stream: int | None,
        max_version: tuple[int, int] | None,
        dl_device: tuple[int, int] | None,
        copy: bool | None,
    ) -> None:
        array._refuse_recorded()
        self.element = _dlpack.element_type_of(array.dtype)
        reachable = places(array)
        place = reachable[0] if dl_device is None else (int(dl_device[0]), int(dl_device[1]))
        self.is_cuda = place[0] == _dlpack.CUDA
        if place[0] == _dlpack.OTHER_DEVICE or (place not in reachable and place != HOST):
            raise BufferError(
                f"no library can use {array!r} as DLPack device {place}; "
                'allocate it with memory="shared", or copy it with to_numpy()'
            )
        if place not in reachable and copy is False:
            raise BufferError(f"the host cannot reach {array!r} without a copy")
        if (
            stream is not None
            and stream != _dlpack.NO_STREAM
            and not (self.is_cuda and stream >= 0)
        ):
            raise ValueError(f"{stream!r} is not a stream of DLPack device {place}")

        self.is_copied = bool(copy) or place not in reachable
        if not self.is_copied and not array._layout._replace(address=0).is_aligned(array.itemsize):
            raise BufferError(f"DLPack cannot describe strides of {array.strides} bytes")
        flags = _dlpack.IS_COPIED if self.is_copied else _dlpack.READ_ONLY if array.readonly else 0
        if max_version is None or max_version[0] < 1:
            if flags == _dlpack.READ_ONLY:
                raise BufferError(f"{array!r} is read-only, which DLPack before 1.0 cannot say")
            flags = -1
        self.place, self.stream, self.flags = place, stream, flags

    def _export(self, owner: object, address: int, array: ArrayBase | NDArray[Any]) -> object:
        strides = tuple(stride // array.itemsize for stride in array.strides)
        layout = self.element, array.shape, strides
        return _native.dlpack_export(owner, address, self.place, *layout, self.flags)

    def host_capsule(self, copy: NDArray[Any]) -> object:
        return self._export(copy, copy.ctypes.data, copy)

    def capsule(self, array: ArrayBase) -> object:
        memory = array._memory
        if self.stream != _dlpack.NO_STREAM:
            # To wrap any other stream, we would have to know how long it lasts.
            queue = memory.driver.queue_of(self.stream or 0) if self.is_cuda else None
            if queue and queue._recorded is None:
                hand_over(memory, queue)
            else:
                _native.memory_wait(memory)
        publish(array, to_cuda=self.is_cuda)
        return self._export(memory, array.address, array)
