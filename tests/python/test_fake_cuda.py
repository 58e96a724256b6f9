"""CUDA's streams in the protocols, on the fake driver, with a small library of our own beside it.

The fake runs a command only when something waits for it, so a missing dependency always shows.
"""

import ctypes
import gc
import weakref
from ctypes import byref, c_size_t, c_uint64, c_void_p

import numpy as np
import pytest
from rig import FAKE_CUDA, ON_GPU, assert_holds

import anydev
from anydev import _native

pytestmark = pytest.mark.skipif(ON_GPU, reason="the real driver stands in the fake's place")

COUNT = 64
LEGACY = 1


def driver(name, *arguments):
    assert getattr(ctypes.CDLL(FAKE_CUDA), name)(*arguments) == 0


@pytest.fixture
def card():
    device = anydev.device("cuda:0")
    device.default_queue.sync()
    context = c_void_p()
    driver("cuDevicePrimaryCtxRetain", byref(context), 0)
    driver("cuCtxPushCurrent_v2", context)
    yield device
    driver("cuCtxPopCurrent_v2", byref(context))


class Stream:
    def __init__(self):
        handle = c_void_p()
        driver("cuStreamCreate", byref(handle), 1)
        self.handle = handle.value

    def __cuda_stream__(self):
        return (0, self.handle)


class Tensor:
    """Words on the card, whose owner works on one stream."""

    def __init__(self, stream):
        address = c_uint64()
        driver("cuMemAlloc_v2", byref(address), c_size_t(4 * COUNT))
        self.address, self.stream = address.value, c_void_p(stream)
        self.__cuda_array_interface__ = {
            "version": 3,
            "shape": (COUNT,),
            "typestr": "<i4",
            "data": (self.address, False),
            "stream": stream,
        }

    def fill(self, value):
        driver("cuMemsetD32Async", c_uint64(self.address), value, c_size_t(COUNT), self.stream)
        return self

    def copy_from(self, address):
        size = c_size_t(4 * COUNT)
        driver("cuMemcpyAsync", c_uint64(self.address), c_uint64(address), size, self.stream)
        return self

    def read(self):
        words = np.empty(COUNT, np.int32)
        driver("cuStreamSynchronize", self.stream)
        driver("cuMemcpy", c_uint64(words.ctypes.data), c_uint64(self.address), c_size_t(4 * COUNT))
        return set(words.tolist())

    def __dlpack_device__(self):
        return (2, 0)

    def __dlpack__(self, stream, max_version):
        event = c_void_p()
        driver("cuEventCreate", byref(event), 0)
        driver("cuEventRecord", event, self.stream)
        driver("cuStreamWaitEvent", c_void_p(stream), event, 0)
        return _native.dlpack_export(self, self.address, (2, 0), (0, 32, 1), (COUNT,), (1,), 0)


def filled(card, value):
    array = card.empty(COUNT, np.int32, "device")
    array.fill(value, queue=card.queue())
    return array


def test_each_kind_of_memory_names_its_dlpack_device(card):
    second = anydev.device("cuda:1")
    places = [second.empty(1, memory=kind).__dlpack_device__() for kind in ("device", "shared")]
    assert places == [(2, 1), (2, 1)]
    assert card.empty(1, memory="host").__dlpack_device__() == (1, 0)


@pytest.mark.parametrize("way", ["legacy", "none", "imported", "unknown"])
@pytest.mark.parametrize("copy", [False, True])
def test_a_dlpack_consumers_stream_comes_after_our_work(card, way, copy):
    stream = Stream().handle if way in ("imported", "unknown") else LEGACY
    queue = card.import_queue(stream) if way == "imported" else card.queue()
    array = filled(card, 7)
    capsule = array.__dlpack__(stream=None if way == "none" else stream, copy=copy)
    _holder, address, *layout = _native.dlpack_import(capsule)
    assert layout == [(0, 32, 1), (COUNT,), (1,), 0]
    assert (address != array.address) == copy
    assert Tensor(stream).copy_from(address).read() == {7}
    queue.close()


def test_a_consumer_can_ask_for_no_ordering(card):
    array = card.array(np.zeros(COUNT, np.int32), memory="device")
    array.fill(7)
    array.__dlpack__(stream=-1)
    assert Tensor(LEGACY).copy_from(array.address).read() == {0}


def test_the_cuda_array_interface_comes_after_our_work(card):
    array = filled(card, 8)
    described = array.__cuda_array_interface__
    assert described == {
        "version": 3,
        "shape": (COUNT,),
        "strides": None,
        "typestr": "<i4",
        "descr": [("", "<i4")],
        "data": (array.address, False),
        "stream": None,
    }
    assert Tensor(Stream().handle).copy_from(array.address).read() == {8}


@pytest.mark.parametrize("offer", ["__cuda_array_interface__", "__dlpack__"])
def test_our_next_command_comes_after_a_consumer_on_the_legacy_stream(card, offer):
    array = filled(card, 7)
    array.__dlpack__() if offer == "__dlpack__" else getattr(array, offer)
    reader = Tensor(LEGACY).copy_from(array.address)
    array.fill(9)
    assert_holds(array, [9] * COUNT)
    assert reader.read() == {7}


def test_an_interface_that_names_no_stream_is_taken_to_be_on_the_queues(card):
    stream = Stream()
    tensor = Tensor(stream.handle).fill(3)
    del tensor.__cuda_array_interface__["stream"]
    queue = card.import_queue(stream)
    assert_holds(anydev.from_cuda_array_interface(tensor, queue=queue), [3] * COUNT)


@pytest.mark.parametrize("padding", [[], [("", "|V4")]])
def test_an_interfaces_fields_must_be_in_native_byte_order(card, padding):
    tensor = Tensor(LEGACY)
    fields = [*padding, ("pair", ">i4", (2,))]
    size = np.dtype(fields).itemsize
    tensor.__cuda_array_interface__.update(shape=(1,), typestr=f"|V{size}", descr=fields)
    with pytest.raises(TypeError, match="byte order"):
        anydev.from_cuda_array_interface(tensor)


def test_exported_memory_is_not_reused_under_the_legacy_streams_work(card):
    array = filled(card, 9)
    reader = Tensor(LEGACY).copy_from(array.__cuda_array_interface__["data"][0])
    del array
    card.default_queue.sync()
    card.trim()
    for other in [filled(card, 0) for _ in range(100)]:
        other.to_numpy()
    assert reader.read() == {9}


@pytest.mark.parametrize("take", [anydev.from_dlpack, anydev.from_cuda_array_interface])
@pytest.mark.parametrize("way", ["legacy", "imported", "unknown"])
def test_our_work_comes_after_the_producers(card, take, way):
    stream = LEGACY if way == "legacy" else Stream().handle
    queue = card.import_queue(stream) if way == "imported" else None
    tensor = Tensor(stream).fill(3)
    array = take(tensor, queue=queue)
    assert (array.device, array.address) == (card, tensor.address)
    assert_holds(array, [3] * COUNT)


@pytest.mark.parametrize("take", [anydev.from_dlpack, anydev.from_cuda_array_interface])
def test_a_replay_comes_after_the_producer_of_what_its_block_imported(card, take):
    stream = Stream()
    queue, out = card.import_queue(stream), card.empty(COUNT, np.int32, "device")
    with queue.graph() as graph:
        out[...] = take(Tensor(stream.handle).fill(3), queue=queue)
    graph()
    assert_holds(out, [3] * COUNT)


def test_a_consumer_on_a_stream_that_is_recording_comes_after_our_work(card):
    stream, array = Stream(), filled(card, 7)
    with card.import_queue(stream).graph():
        array.__dlpack__(stream=stream.handle)
        assert Tensor(stream.handle).copy_from(array.address).read() == {7}


def test_work_on_an_imported_stream_is_ordered_with_its_owners(card):
    stream = Stream()
    tensor = Tensor(stream.handle).fill(1)
    queue = card.import_queue(stream)
    is_alive = weakref.ref(stream)
    del stream
    anydev.from_dlpack(tensor, queue=queue)[COUNT // 2 :].fill(2, queue=queue)
    assert tensor.read() == {1, 2}
    assert is_alive() is not None
    queue.close()
    assert is_alive() is None


@pytest.mark.parametrize("error", [anydev.InvalidArgumentError, SystemExit])
def test_a_stream_may_be_destroyed_once_its_queue_is_closed_even_by_an_exception(card, error):
    stream = Stream().handle
    array = card.empty(COUNT, np.int32, "device")
    with pytest.raises(error) as caught, card.import_queue(stream) as queue:
        array.fill(4, queue=queue)
        if error is SystemExit:
            raise error
        _native.submit(queue, [array._memory], _native.copy, array.address, array.address, 4)
    driver("cuStreamDestroy_v2", c_void_p(stream))
    assert_holds(array, [4] * COUNT)
    del array, queue, caught
    gc.collect()
    card.sync()


def test_what_is_no_stream_is_refused(card, cpu):
    with pytest.raises(TypeError, match="neither a stream"):
        card.import_queue("0")
    with pytest.raises(ValueError, match="per-thread"):
        card.import_queue(2)
    with pytest.raises(anydev.UnsupportedError, match="no native queues"):
        cpu.import_queue(0)
