"""Allocating, copying, filling and viewing."""

import ctypes
import pickle

import numpy as np
import pytest
from rig import assert_holds

import anydev

SWAPPED = np.dtype("i4").newbyteorder().byteorder
PADDED = np.dtype([("tag", "u1"), ("value", "f8"), ("pair", "i2", 2)], align=True)


def test_empty_is_shared_unless_asked_otherwise(device):
    array = device.empty((2, 3), np.int16)
    assert (array.device, array.memory, array.dtype) == (device, "shared", np.int16)
    assert (array.shape, array.ndim, array.size, array.nbytes, len(array)) == ((2, 3), 2, 6, 12, 2)
    assert device.empty(np.int64(3), memory="device").memory == "device"
    assert device.empty(5, (np.float32, 4)).shape == (5, 4)


@pytest.mark.parametrize(
    "source",
    [
        np.arange(24.0).reshape(2, 3, 4),
        np.arange(24, dtype=np.int8).reshape(4, 6).T,
        np.arange(9)[::-2],
        np.arange(3, dtype=">u2"),
        np.array(7 + 1j),
        np.zeros((3, 0)),
        np.array([(1, 2.5, (3, 4))] * 3, PADDED),
        np.array(["2026-01-02"], "datetime64[D]"),
    ],
    ids=lambda source: f"{source.dtype.name}{source.shape}",
)
def test_values_survive_the_round_trip(device, kind, source):
    array = device.array(source, memory=kind)
    assert array.shape == source.shape
    assert_holds(array, source)


def rows_of(order):
    """Types of two ints, at depths that NumPy's `isnative` does not reach."""
    word = f"{order}i4"
    return [
        np.dtype([("pair", word, (2,))]),
        np.dtype([("inner", [("pair", word, (1, 2))])]),
        np.dtype([("pair", [("word", word)], (2,))]),
        np.dtype([("first", "=i4"), ("rest", (word, (1,)), (1,))]),
    ]


@pytest.mark.parametrize(
    ("native", "swapped"), list(zip(rows_of("="), rows_of(SWAPPED), strict=True))
)
def test_byte_order_is_converted_or_refused_at_every_depth(cpu, native, swapped):
    rows = np.array([1, 2], np.int32).view(native).astype(swapped)
    copied, filled = cpu.zeros(1, native), cpu.zeros(1, native)
    copied.copy_from(rows)
    filled.fill(rows[0])
    for array in (
        cpu.array(rows),
        cpu.array(filled, swapped),
        cpu.array([rows[0]]),
        copied,
        filled,
    ):
        assert_holds(array.view(np.int32), [1, 2])
    with pytest.raises(ValueError, match="cannot copy between"):
        copied.to_numpy(np.zeros(1, swapped))

    source = "typedef struct { int a, b; } row; kernel void k(global row *out, row r) { *out = r; }"
    put = cpu.program(source).kernel("k")
    for misuse in (
        lambda: cpu.empty(1, swapped),
        lambda: cpu.zeros(1, (f"{SWAPPED}i4", (2,))),
        lambda: copied.view(swapped),
        lambda: put.launch(1, copied, rows[0]),
        lambda: put.launch(1, copied, rows),
    ):
        with pytest.raises(TypeError, match="byte order"):
            misuse()


def test_a_buffer_of_big_endian_structs_is_converted(cpu):
    class Row(ctypes.BigEndianStructure):
        _fields_ = (("pair", ctypes.c_int32 * 2),)

    rows = (Row * 1)()
    rows[0].pair[:] = [1, 2]
    assert_holds(cpu.array(memoryview(rows)).view(np.int32), [1, 2])


def test_copies_convert_as_numpy_does_and_fill_any_output(device):
    array = device.empty(3, np.float32, "device")
    array.copy_from(np.array([1.0, 2.0, 3.0]))
    words = device.empty(2, np.uint8)
    words.copy_from([1, 255])
    assert words.to_numpy(np.ma.array([0, 0], np.uint8, mask=True)).tolist() == [1, 255]
    out = np.zeros(6, np.float32)
    array.to_numpy(out[::2])
    assert out.tolist() == [1, 0, 2, 0, 3, 0]
    with pytest.raises(TypeError, match="same_kind"):
        device.empty(3, np.int32).copy_from(out[:3])
    out.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        array.to_numpy(out[:3])


def test_a_copy_between_devices_comes_after_the_sources_work(device, worker, kind):
    source = device.empty(1000, np.int32, kind)
    source.fill(7, queue=device.queue())
    assert_holds(worker.array(source, memory=kind), np.full(1000, 7))


def test_commands_on_one_array_keep_their_order_across_queues(device, kind):
    first, second = device.queue(), device.queue()
    array, target = (device.zeros(1000, np.int32, kind) for _ in range(2))
    array.fill(1, queue=first)
    array[500:].fill(2, queue=second)
    target.copy_from(array, queue=first)
    array.fill(3, queue=second)
    assert_holds(array, np.full(1000, 3))
    assert_holds(target, np.repeat([1, 2], 500))


@pytest.mark.parametrize(
    ("dtype", "value"),
    [("u1", 7), ("f4", 1.5), ("c16", 1 + 2j), ("S3", b"abc"), (PADDED, (1, 2.5, (3, 4)))],
    ids=str,
)
def test_a_fill_reaches_just_its_view(device, kind, dtype, value):
    array = device.zeros(9, dtype, kind)
    array[1:-2].fill(value)
    array[4:4].fill(value)
    expected = np.zeros(9, dtype)
    expected[1:-2] = value
    assert_holds(array, expected)


def test_views_share_memory_and_outlive_their_array(device):
    array = device.array(np.arange(12, dtype=np.int32), memory="device")
    rows = array.reshape(-1, 4)[1:]
    array[-1:].fill(-1)
    del array
    assert_holds(rows, [[4, 5, 6, 7], [8, 9, 10, -1]])
    assert_holds(rows[1:].view(np.int16), [[8, 0, 9, 0, 10, 0, -1, -1]])
    assert rows[5:].shape == (0, 4)


@pytest.mark.parametrize(
    ("misuse", "error", "message"),
    [
        (lambda d: d.empty(-1), ValueError, "negative"),
        (lambda d: d.empty(1.5), TypeError, "integer"),
        (lambda d: d.empty(2**50), anydev.TooLargeError, "limit"),
        (lambda d: d.empty((2**40, 2**40)), MemoryError, "address space"),
        (lambda d: d.empty(1, object), TypeError, "plain data"),
        (lambda d: d.empty(1, ">f4"), TypeError, "byte order"),
        (lambda d: d.empty(1, memory="managed"), ValueError, "device, host, shared"),
        (lambda d: d.empty(3).copy_from([1, 2]), ValueError, r"\(3,\).*\(2,\)"),
        (lambda d: d.empty(3).copy_from(d.empty(3, np.int32)), ValueError, "float32.*int32"),
        (lambda d: d.empty(3).to_numpy(np.empty(3)), ValueError, "float64"),
        (lambda d: d.empty(1, np.int32).copy_from([1.9]), TypeError, "same_kind"),
        (lambda d: d.empty(1).copy_from(np.ma.array([1], mask=True)), TypeError, "mask"),
        (lambda d: d.array(np.ma.array([1], mask=True)), TypeError, "mask"),
        (lambda d: bool(d.zeros(1)), TypeError, "truth value"),
        (lambda d: d.zeros(1) == 0, TypeError, "compare"),
        (lambda d: list(d.zeros(())), TypeError, "no dimensions"),
        (lambda d: d.empty(4).reshape(3), ValueError, "reshape"),
        (lambda d: d.empty(3).view(np.float64), ValueError, "not whole"),
        (lambda d: d.empty(3)[1:].view(np.float64), ValueError, "not aligned"),
        (lambda d: pickle.dumps(d.empty(3)), TypeError, "to_numpy"),
    ],
)
def test_misuse_says_why(cpu, misuse, error, message):
    with pytest.raises(error, match=message):
        misuse(cpu)
