"""Views, assignment and conversion, in random cases that NumPy also runs.

ANYDEV_TEST_SEED gives other cases, and ANYDEV_TEST_ROUNDS more of them.
"""

import copy
import itertools
import math
import random
from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Any

import numpy as np
import pytest
from numpy.typing import NDArray
from rig import ROUNDS, SEED, Gate, assert_holds, kernel, run_python

import anydev
from anydev import Array, Device, MemoryKind, _native

NUMBERS = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"]
ELEMENTS = ["u1", "i2", "f4", "i8", "c16", "S3", "S12", "u1,f8", "M8[s]"]
Pair = tuple[Array, NDArray[Any]]


def cases(count: int) -> Iterator[random.Random]:
    return (random.Random(f"{SEED} {number}") for number in range(count * ROUNDS))


def random_shape(chance: random.Random) -> tuple[int, ...]:
    return tuple(chance.choice([1, 2, 3, 4, 6, 7]) for _ in range(chance.randint(0, 4)))


def random_values(chance: random.Random, shape: tuple[int, ...], dtype: Any) -> NDArray[Any]:
    """Small numbers, which suit every type, or else random bytes."""
    count, element = math.prod(shape), np.dtype(dtype)
    if element.kind in "biufc":
        return np.frombuffer(chance.randbytes(count), np.uint8).reshape(shape).astype(element)
    return np.frombuffer(chance.randbytes(count * element.itemsize), element).reshape(shape).copy()


def random_index(chance: random.Random, shape: tuple[int, ...]) -> tuple[Any, ...]:
    parts: list[Any] = []
    for length in shape:
        start, stop = (chance.choice([None, None, chance.randint(-8, 8)]) for _ in range(2))
        step = chance.choice([None, None, -1, 2, -2, 3, 100])
        is_single = length and chance.random() < 0.2
        parts.append(chance.randrange(-length, length) if is_single else slice(start, stop, step))
    first = chance.randint(0, len(parts))
    parts[first : first + chance.choice([0, 0, 1, 2])] = [...]  # with which NumPy gives no scalar
    if chance.random() < 0.3:
        parts.insert(chance.randint(0, len(parts)), None)
    return tuple(parts)


def random_view(chance: random.Random, ours: Array, theirs: NDArray[Any]) -> Pair:
    for _ in range(chance.randint(1, 2)):
        index = random_index(chance, ours.shape)
        ours, theirs = ours[index], theirs[index]
        if chance.random() < 0.3:
            axes = chance.sample(range(ours.ndim), ours.ndim)
            ours, theirs = ours.transpose(axes), theirs.transpose(axes)
    return ours, theirs


def random_pair(chance: random.Random, device: Device, shape: tuple[int, ...], dtype: Any) -> Pair:
    values = random_values(chance, shape, dtype)
    kinds: list[MemoryKind] = ["device", "host", "shared"]
    return device.array(values, memory=chance.choice(kinds)), values


def assert_same(ours: Array, theirs: NDArray[Any]) -> None:
    assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
    assert ours.to_numpy().tobytes() == theirs.tobytes()


def assert_same_place(ours: Pair, view: Pair) -> None:
    """Each pair is ours and NumPy's. Only an axis with several elements has a stride to match."""
    assert view[0].shape == view[1].shape
    assert view[0].contiguous == view[1].flags.c_contiguous
    if view[1].size:
        assert view[0].address - ours[0].address == view[1].ctypes.data - ours[1].ctypes.data
        strides = zip(view[0].shape, view[0].strides, view[1].strides, strict=True)
        assert all(mine == other for length, mine, other in strides if length > 1)


def test_a_view_has_the_layout_of_numpys(cpu: Device) -> None:
    for chance in cases(1000):
        whole = random_pair(chance, cpu, random_shape(chance), "i2")
        view = random_view(chance, *whole)
        assert_same_place(whole, view)
        assert np.array_equal(np.asarray(view[0]), view[1])


def test_reshape_gives_a_view_exactly_where_numpy_does(cpu: Device) -> None:
    views = copies = 0
    for chance in cases(1000):
        whole = random_pair(chance, cpu, random_shape(chance), "i4")
        ours, theirs = random_view(chance, *whole)
        shape: list[int] = []
        for _ in range(chance.randint(0, 3)):
            left = theirs.size // np.prod(shape, dtype=int)
            shape.append(chance.choice([n for n in range(1, 9) if left % n == 0]))
        shape.insert(chance.randint(0, len(shape)), -1)
        result = ours.reshape(shape), theirs.reshape(shape)
        assert_same(*result)
        if np.shares_memory(result[1], whole[1]):
            assert_same_place(whole, result)
            views += not ours.contiguous
        elif theirs.size:
            assert not np.shares_memory(np.asarray(result[0]), np.asarray(whole[0]))
            copies += 1
    assert views > 50 and copies > 50


def test_a_view_is_read_and_copied(worker: Device) -> None:
    for chance in cases(60):
        whole = random_pair(chance, worker, random_shape(chance), chance.choice(ELEMENTS))
        ours, theirs = random_view(chance, *whole)
        assert_same(ours, theirs)
        duplicate = ours.copy()
        ours.fill(np.zeros((), ours.dtype))
        assert duplicate.contiguous and duplicate.memory == ours.memory
        assert_same(duplicate, theirs)


def source_for(chance: random.Random, device: Device, shape: tuple[int, ...], dtype: Any) -> Pair:
    """A view with every step, whose shape broadcasts to `shape`."""
    lengths = [1 if chance.random() < 0.2 else n for n in shape[chance.choice([0, 0, 0, 1, 2]) :]]
    if len(lengths) == len(shape) and chance.random() < 0.2:
        lengths.insert(0, 1)
    steps = [chance.choice([1, 1, -1, 2]) for _ in lengths]
    larger = tuple(n * abs(step) for n, step in zip(lengths, steps, strict=True))
    ours, theirs = random_pair(chance, device, larger[::-1], dtype)
    index = (*(slice(None, None, step) for step in steps), ...)
    return ours.T[index], theirs.T[index]


@pytest.mark.parametrize("origin", ["scalar", "numpy", "device", "other device"])
def test_assignment_broadcasts_converts_and_reaches_just_its_view(
    worker: Device, cpu: Device, origin: str
) -> None:
    other = anydev.device("opencl:0") if worker is cpu else cpu
    for chance in cases(40):
        dtypes = [chance.choice(ELEMENTS)] * 2
        if chance.random() < 0.4:
            dtypes = [chance.choice(NUMBERS), chance.choice(["u1", "i4", "?"])]
        whole = random_pair(chance, worker, random_shape(chance), dtypes[0])
        ours, theirs = random_view(chance, *whole)
        shape = () if origin == "scalar" else ours.shape
        source = source_for(chance, other if origin == "other device" else worker, shape, dtypes[1])
        ours[...] = source[0] if "device" in origin else source[1]
        theirs[...] = source[1]
        assert_same(*whole)


def test_an_assignment_that_overlaps_reads_its_source_first(worker: Device) -> None:
    for chance in cases(60):
        whole = random_pair(chance, worker, (8, 8), chance.choice(["i4", "u1"]))
        rows, columns = chance.randint(1, 8), chance.randint(1, 8)
        views = []
        for _ in range(2):
            y, x = chance.randint(0, 8 - rows), chance.randint(0, 8 - columns)
            flips = tuple(slice(None, None, chance.choice([1, 1, -1])) for _ in range(2))
            turned = [each.T for each in whole] if chance.random() < 0.3 else whole
            views.append([each[y : y + rows, x : x + columns][flips] for each in turned])
        views[0][0][...] = views[1][0]
        views[0][1][...] = views[1][1].copy()
        assert_same(*whole)


def test_overlap_is_seen_across_types_and_through_numpy(worker: Device) -> None:
    values = np.arange(5000, dtype=np.int32)
    x = worker.array(values)
    x[1:] = x[:-1]
    x.view(np.float32)[...] = x
    x[::-1] = np.asarray(x)
    assert_holds(x.view(np.float32), [*range(4998, -1, -1), 0])


def test_overlap_is_seen_between_two_imports(cpu: Device) -> None:
    values = np.arange(5000)
    anydev.from_dlpack(values[1:])[...] = anydev.from_dlpack(values[-2::-1])
    cpu.sync()
    assert values.tolist() == [0, *range(4998, -1, -1)]


def edge_values(source: np.dtype[Any], target: np.dtype[Any]) -> NDArray[Any]:
    """Those that round or wrap, but none for which C leaves the conversion undefined."""
    if source.kind in "biu":
        ties = [2**24 + 1, 2**53 + 1, 2**60 + 2**36 + 1, 2**63 + 2**39 + 1, 2049, 65520]
        return np.array([0, 1, 127, 128, 256, 2**31, 2**64 - 1, *ties], np.uint64).astype(source)
    reals = [0.0, -0.0, 0.5, -0.9, 1.0, 99.9, 1 + 2**-11 + 2**-40]
    if target.kind not in "iu":
        reals += [-2.5, 1e-7, 65520, 1e30, 1e300, np.inf, -np.inf, np.nan]
    elif source.char != "e":
        reals += [np.iinfo(target).max * 0.75, np.iinfo(target).min * 0.75]
    return np.array(reals + [2j, 3 - 4j] * (source.kind == "c")).astype(source)


@pytest.mark.filterwarnings("ignore:overflow", "ignore:Casting complex")
def test_astype_is_numpys_between_every_two_numbers(worker: Device) -> None:
    for source, target in itertools.product(map(np.dtype, NUMBERS), repeat=2):
        values = edge_values(source, target)
        if "Oclgrind" in worker.name and source.char in "lL" and target.char in "fF":
            values = values[abs(values) < 2**53]  # it rounds the others twice
        result = worker.array(values, memory="device")[::-1].astype(target)
        assert result.dtype == target and result.memory == "device"
        expected = values[::-1].astype(target)
        np.testing.assert_array_equal(result.to_numpy(), expected, f"{source} to {target}")


def test_astype_of_other_types_goes_by_numpys_rules(worker: Device) -> None:
    assert_holds(worker.array(worker.array([1.5, 2]), np.int8), [1, 2])
    days = worker.array(np.array(["2026-01-02"], "M8[D]"))
    assert_holds(days.astype("M8[s]").view(np.int64), [1767312000])
    assert days.astype("M8[D]", copy=False) is days is not days.astype("M8[D]")
    assert days.astype("M8").dtype == days.dtype
    assert_holds(worker.array([12, 3]).astype(str), ["12", "3"])
    with pytest.warns(Warning, match="discards the imaginary"):
        worker.array([1j]).astype(np.float32)
    with pytest.raises(TypeError, match="annot cast"):
        worker.zeros(1, "i4,i4").astype(np.int32)


def test_a_numpy_integer_that_does_not_fit_is_not_assigned(worker: Device) -> None:
    x = worker.array([1, 2], np.int32)
    with pytest.raises(OverflowError):
        x[0] = np.int64(2**40 + 5)
    x[1] = np.int64(7)
    assert_holds(x, [1, 7])
    with pytest.raises(TypeError, match="out must be a NumPy array"):
        x.to_numpy([0, 0])


def test_many_axes_and_many_elements(worker: Device) -> None:
    values = np.arange(2**10, dtype=np.int16).reshape((2,) * 10)
    assert_same(worker.array(values).T, values.T)
    values = np.arange(67 * 131, dtype=np.int32).reshape(67, 131)
    x = worker.array(values)
    assert_same(x[::-1, 1:].T, values[::-1, 1:].T)
    assert_same(x[1::2, 1:], values[1::2, 1:])


def test_one_element_is_a_view_that_converts_to_a_number(worker: Device) -> None:
    x = worker.array([[1.5, 2], [3, 4]], np.float32, "device")
    corner = x[1, np.int64(-1)]
    x[-1, 1] = 7
    assert (corner.shape, corner.item(), int(x[0][0]), complex(corner)) == ((), 7, 1, 7 + 0j)
    assert [[float(each) for each in row] for row in copy.deepcopy(x)] == [[1.5, 2], [3, 7]]


def test_strided_commands_do_not_wait_and_keep_their_order_across_queues(sharer: Device) -> None:
    x, queue = sharer.zeros(6, np.int32), sharer.queue()
    x[::2] = x[1::2].astype(np.int8)  # the first launch of a kernel may wait for the device
    with Gate(queue):
        x[::2].assign(5, queue=queue)
        x[1::2] = x[::2].astype(np.int8)
        x[::3] = 1
    assert_holds(x, [1, 5, 5, 1, 5, 5])


def test_a_kernel_refuses_a_view_that_is_not_contiguous(cpu: Device) -> None:
    x = cpu.zeros((4, 4))
    affine = kernel(cpu, "affine")
    affine(4, x[1], 0, 1)
    for view in (x[:, 0], x[0, ::-1], x.T, x[:2, :2]):
        with pytest.raises(ValueError, match=r"argument 0 is a view .*strides.*copy\(\)"):
            affine(4, view, 0, 2)
    affine(4, x[2:3:5, None, ...], 0, 3)
    assert_holds(x[:, 3], [0, 1, 3, 0])


def test_an_engine_fills_a_view_in_its_order(worker: Device) -> None:
    x = worker.zeros((4, 6), np.uint32)
    expected = np.zeros((4, 6), np.uint32)
    expected.T[::2] = worker.rng().bits(worker.empty((3, 4), np.uint32)).to_numpy()
    worker.rng().bits(x.T[::2])
    assert_holds(x, expected)


def test_dlpack_carries_strides_both_ways(cpu: Device) -> None:
    for chance in cases(100):
        whole = random_pair(chance, cpu, random_shape(chance), "f4")
        ours, theirs = random_view(chance, *whole)
        assert np.array_equal(np.from_dlpack(ours), theirs)
        imported = anydev.from_dlpack(theirs)
        assert_same(imported, theirs)
        imported[...] = ours[...] = -1
        assert_same(*whole)


def test_a_stride_may_have_lost_its_sign_but_must_stay_in_the_address_space() -> None:
    values = np.arange(3, dtype=np.int32)

    def imported(stride: int) -> Array:
        place = values, values[2:].ctypes.data, (1, 0), (0, 32, 1)
        capsule = _native.dlpack_export(*place, (3,), (stride,), 0)
        offer = SimpleNamespace(__dlpack_device__=lambda: (1, 0), __dlpack__=lambda **_: capsule)
        return anydev.from_dlpack(offer)

    assert_holds(imported((2**64 - 4) // 4), [2, 1, 0])
    for stride in (2**60, -(2**60)):
        with pytest.raises(BufferError, match="strides"):
            imported(stride)


def test_an_array_in_place_of_sizes_is_refused_without_listing_its_elements(
    cpu: Device, monkeypatch: pytest.MonkeyPatch
) -> None:
    with pytest.raises(TypeError, match="must be an integer or several, not <anydev.Array"):
        cpu.empty(cpu.array([2, 3], np.int32))
    x = cpu.empty(1000)
    monkeypatch.setattr(Array, "__getitem__", lambda *_: pytest.fail("it was listed"))
    for call in (kernel(cpu, "affine"), cpu.empty, x.reshape, x.transpose):
        with pytest.raises(TypeError, match="must be an integer or several, not <anydev.Array"):
            call(x)


def test_strided_work_needs_no_compiler() -> None:
    code = """
        x = anydev.device("cpu:0").array([1, 2, 3], np.int8)
        rig.assert_holds(x[::-1].astype(np.float32)[::2], [3, 1])
    """
    run_python(code, ANYDEV_COMPILER="none")


@pytest.mark.parametrize(
    ("misuse", "error", "message"),
    [
        (lambda x: x[2], IndexError, "index 2 is out of bounds for axis 0 with size 2"),
        (lambda x: x[0, -4], IndexError, "axis 1"),
        (lambda x: x[0, 0, 0], IndexError, "3 indices are too many"),
        (lambda x: x[..., ...], IndexError, "one ellipsis"),
        (lambda x: x[[0, 1]], IndexError, "not list; gather with a kernel"),
        (lambda x: x[np.array([1])], IndexError, "not ndarray"),
        (lambda x: x[x], IndexError, "not Array"),
        (lambda x: x[True], IndexError, "not bool"),
        (lambda x: x[0.0], IndexError, "not float"),
        (lambda x: x[::0], ValueError, "zero"),
        (lambda x: x.assign([1, 2]), ValueError, r"broadcast the shape \(2,\) to \(2, 3\)"),
        (lambda x: x[0].assign(x), ValueError, "broadcast"),
        (lambda x: x[:0].assign(np.zeros(2)), ValueError, "broadcast"),
        (lambda x: x.assign(np.ma.array([1], mask=True)), TypeError, "mask"),
        (lambda x: x.assign("one"), ValueError, "convert"),
        (lambda x: x.transpose(0, 0), ValueError, "repeated"),
        (lambda x: x.T.view(np.uint8), ValueError, "not contiguous"),
        (lambda x: x[:, :2].view(np.float64), ValueError, "not aligned"),
        (lambda x: x[:, :2].view(np.complex64).__dlpack__(), BufferError, "strides"),
        (lambda x: x.astype(object), TypeError, "plain data"),
        (lambda x: x.astype("2f4"), TypeError, "array itself"),
        (lambda x: float(x), TypeError, "not one element"),
        (lambda x: x[0, 0] == x[0, 0], TypeError, "compare"),
        (lambda x: x[0, 0] != x[0, 1], TypeError, "compare"),
        (lambda x: 0 in x, TypeError, "search"),
    ],
)
def test_misuse_says_why_and_changes_nothing(
    cpu: Device, misuse: Callable[[Array], object], error: type[Exception], message: str
) -> None:
    x = cpu.array(np.ones((2, 3)), np.float32)
    with pytest.raises(error, match=message):
        misuse(x)
    assert_holds(x, np.ones((2, 3)))
