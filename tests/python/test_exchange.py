"""The array interface and DLPack, against NumPy."""

import gc
import threading

import numpy as np
import pytest
from rig import BUILD, Gate, assert_holds, kernel, run_python

import anydev

HOST = (1, 0)
DTYPES = ["i1", "u2", "i4", "u8", "f2", "f4", "f8", "c8", "c16"]


needs_versions = pytest.mark.skipif(
    np.lib.NumpyVersion(np.__version__) < "2.1.0", reason="this NumPy predates DLPack 1.0"
)


class Offer:
    """Shows NumPy or anydev nothing but DLPack, and can add arguments to the request."""

    def __init__(self, source, **arguments):
        self.source = source
        self.arguments = arguments

    def __dlpack_device__(self):
        return self.arguments.get("dl_device") or self.source.__dlpack_device__()

    def __dlpack__(self, **arguments):
        return self.source.__dlpack__(**arguments | self.arguments)


class OldOffer(Offer):
    def __dlpack__(self, stream=None):
        return self.source.__dlpack__(stream=stream)


def through_dlpack(array):
    return np.from_dlpack(Offer(array, dl_device=HOST, copy=False))


@pytest.mark.parametrize("view_of", [np.asarray, through_dlpack])
@pytest.mark.parametrize("memory", ["host", "shared"])
def test_numpy_sees_the_memory_itself_once_its_work_is_over(device, memory, view_of):
    array = device.empty((3, 4), np.int32, memory)
    array.fill(7, queue=device.queue())
    view = view_of(array[1:])
    assert view.tolist() == [[7] * 4] * 2
    assert view.ctypes.data == array.address + 16
    (view if view.flags.writeable else np.asarray(array[1:]))[0] = 8  # by NumPy's version
    assert_holds(device.array(array, memory="device"), np.repeat([[7], [8], [7]], 4, axis=1))
    del array
    gc.collect()
    device.zeros((3, 4), np.int32, memory).to_numpy()
    assert view[:, 0].tolist() == [8, 7]


@pytest.mark.parametrize("shape", [(), (0,), (2, 0, 3), (2, 1, 3)], ids=str)
@pytest.mark.parametrize("dtype", [*DTYPES, pytest.param("?", marks=needs_versions)])
def test_types_and_shapes_survive_both_ways(cpu, dtype, shape):
    source = np.ones(shape, dtype)
    for view in (np.from_dlpack(anydev.from_dlpack(source)), np.asarray(cpu.array(source))):
        np.testing.assert_array_equal(view, source, strict=True)


def test_a_padded_struct_keeps_its_fields(cpu):
    dtype = np.dtype([("tag", "u1"), ("value", "f8")], align=True)
    assert np.asarray(cpu.zeros(2, dtype)).dtype == dtype
    with pytest.raises(BufferError, match="no type for"):
        cpu.zeros(2, dtype).__dlpack__()


@pytest.mark.parametrize("name", ["opencl:0", "cuda:0"])
def test_device_memory_reaches_the_host_only_as_a_copy(name):
    array = anydev.device(name).array([1, 2, 3], memory="device")
    assert not hasattr(array, "__array_interface__")
    assert hasattr(array, "__cuda_array_interface__") == (name == "cuda:0")
    with pytest.raises(TypeError, match="to_numpy"):
        np.asarray(array)
    with pytest.raises(BufferError, match="without a copy"):
        through_dlpack(array)
    with pytest.raises(BufferError, match="no library can use"):
        array.__dlpack__(dl_device=(2, 7))
    assert np.from_dlpack(Offer(array, dl_device=HOST)).tolist() == [1, 2, 3]


@needs_versions
def test_a_copy_is_made_on_request_and_the_host_has_no_streams(cpu):
    array = cpu.array([1, 2])
    np.from_dlpack(array, copy=True)[0] = 5
    assert_holds(array, [1, 2])
    with pytest.raises(ValueError, match="not a stream"):
        array.__dlpack__(stream=1)


@pytest.mark.parametrize("offer", [Offer, OldOffer])
def test_a_kernel_changes_numpys_memory_in_place(cpu, offer):
    values = np.arange(6, dtype=np.float32)
    array = anydev.from_dlpack(offer(values[2:]))
    assert (array.device, array.address) == (cpu, values[2:].ctypes.data)
    kernel(cpu, "affine").launch(4, array, 10, 0)
    assert np.from_dlpack(offer(array)).tolist() == [20, 30, 40, 50]
    assert values.tolist() == [0, 1, 20, 30, 40, 50]


@pytest.mark.parametrize("part", [slice(0, 4), slice(4, 8), slice(0, 8)], ids=str)
@pytest.mark.parametrize("keeps_it", [False, True])
def test_imports_that_overlap_are_ordered(cpu, part, keeps_it):
    values = np.zeros(8, np.float32)
    held, other = cpu.queue(), cpu.queue()
    with Gate(held):
        first = anydev.from_dlpack(values[part])
        first.fill(7, queue=held)
        first = first if keeps_it else None
        unrelated = anydev.from_dlpack(np.zeros(8))
        unrelated.fill(1, queue=other)
        assert np.asarray(unrelated).tolist() == [1] * 8
        whole = anydev.from_dlpack(values)
        whole.fill(1, queue=other)
        with pytest.raises(TimeoutError):
            other.record().wait(0.02)
    assert np.asarray(whole).tolist() == [1] * 8


def test_an_import_stays_ordered_when_a_larger_one_at_its_address_goes(cpu):
    values = np.zeros(8, np.float32)
    part = anydev.from_dlpack(values[:4])
    anydev.from_dlpack(values)
    cpu.sync()
    held = cpu.queue()
    with Gate(held) as gate:
        part.fill(7, queue=held)
        threading.Timer(0.05, gate.open).start()
        assert np.asarray(anydev.from_dlpack(values))[0] == 7


def test_a_tensor_can_be_imported_on_two_devices(tmp_path):
    config = tmp_path / "alias.conf"
    plugin = BUILD / "lib" / "anydev" / "libanydev_cpu.so"
    config.write_text(f"[anydev]\nbackend = cpu, alias\n[plugin alias]\npath = {plugin}\n")
    code = """
        import weakref
        cpu, alias = anydev.device("cpu:0"), anydev.device("alias:0")
        values = np.ones(4, np.float32)
        first = anydev.from_dlpack(values, queue=alias.default_queue)
        second = anydev.from_dlpack(values)
        assert (first.device, second.device) == (alias, cpu)
        for array in (first, second, first):
            rig.kernel(array.device, "affine").launch(4, array, 2, 1)
        del array, second
        rig.kernel(alias, "affine").launch(4, first, 2, 1)
        assert first.to_numpy().tolist() == values.tolist() == [31] * 4
        is_alive = weakref.ref(values)
        del first, values
        cpu.sync(), alias.sync()
        assert is_alive() is None
    """
    run_python(code, ANYDEV_CONFIG=str(config))


def test_a_view_of_our_own_memory_comes_home(device):
    array = device.zeros(8, np.int32)
    part = anydev.from_dlpack(np.asarray(array)[2:5])
    assert (part.device, part.memory) == (device, "shared")
    part.fill(1, queue=device.queue())
    assert_holds(array, [0, 0, 1, 1, 1, 0, 0, 0])


def test_numpy_memory_can_be_copied_while_part_of_it_is_imported(device):
    values = np.arange(8)
    part = anydev.from_dlpack(values[:2])
    array = device.array(values)
    array[:1].fill(9)
    array.to_numpy(values)
    assert values.tolist() == [9, *range(1, 8)]
    assert_holds(part, [9, 1])


@needs_versions
def test_read_only_stays_read_only():
    values = np.arange(3.0)
    values.flags.writeable = False
    array = anydev.from_dlpack(values)[1:]
    assert array.readonly
    assert not np.asarray(array).flags.writeable and not np.from_dlpack(array).flags.writeable
    for write in (array.fill, array.copy_from):
        with pytest.raises(ValueError, match="read-only"):
            write([0, 0])
    with pytest.raises(BufferError, match="read-only"):
        array.__dlpack__()


def test_what_cannot_be_imported_says_why():
    with pytest.raises(BufferError, match="not aligned"):
        anydev.from_dlpack(np.zeros(9, np.uint8)[1:].view(np.float32))
    with pytest.raises(BufferError, match="opencl:0 cannot reach"):
        anydev.from_dlpack(np.ones(3), queue=anydev.device("opencl:0").default_queue)
    with pytest.raises(ValueError, match="not memory that CUDA"):
        anydev.from_dlpack(np.ones(3), queue=anydev.device("cuda:0").default_queue)
    with pytest.raises(BufferError, match="type 8"):
        anydev.from_dlpack(Offer(None, dl_device=(8, 0)))
    with pytest.raises(TypeError, match="list does not offer"):
        anydev.from_dlpack([1])
