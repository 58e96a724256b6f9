"""Programs, launches and their arguments, and the engines."""

import random
import re

import numpy as np
import pytest
from rig import KERNELS, SOURCE, assert_holds, kernel, run_python

import anydev

ECHO = """
typedef struct { char tag; int number; } record;
kernel void echo(global long *out, unsigned int a, const short b, ulong c, float d, int3 e,
                 record f, global const int *absent) {
  out[0] = a; out[1] = b; out[2] = c >> 32; out[3] = d * 4; out[4] = e.x + 10 * e.z;
  out[5] = f.tag + f.number; out[6] = absent == 0;
}
kernel void mirror(global int *x, local int *tile) {
  size_t i = get_global_id(1) * get_global_size(0) + get_global_id(0);
  tile[get_local_id(0)] = x[i];
  barrier(CLK_LOCAL_MEM_FENCE);
  x[i] = tile[get_local_size(0) - 1 - get_local_id(0)];
}
"""
RECORD = np.dtype([("tag", "i1"), ("number", "i4")], align=True)


def test_a_kernel_changes_an_array_of_any_kind(worker, kind):
    x = worker.array(np.arange(100), np.float32, kind)
    kernel(worker, "affine").launch(x.size, x, 2, 1)
    kernel(worker, "affine").launch(50, x, np.float64(0.5), np.int8(0), queue=worker.queue())
    assert_holds(x, (np.arange(100) * 2 + 1) * np.repeat([0.5, 1], 50))


def test_values_take_the_types_of_their_parameters(worker):
    out = worker.empty(7, np.int64)
    record = np.array((3, 40), RECORD)[()]
    arguments = (2**32 - 1, -2, 5 << 32, 1.25, (1, 2, 3), record, None)
    worker.program(ECHO).kernel("echo").launch(1, out, *arguments)
    assert_holds(out, [2**32 - 1, -2, 5, 5, 31, 43, 1])


def test_groups_and_local_memory(worker):
    values = np.arange(24, dtype=np.int32).reshape(3, 8)
    x = worker.array(values)
    worker.program(ECHO).kernel("mirror").launch((8, 3), x, anydev.Local(16), local_size=(4, 1))
    assert_holds(x, values.reshape(6, 4)[:, ::-1].reshape(3, 8))


def test_a_programs_kernels_are_its_attributes_and_can_be_called(worker: anydev.Device) -> None:
    program = worker.program(KERNELS + "kernel void binary(global float *x) { *x = 5; }")
    x = worker.zeros(2)
    program.kernel("binary")(1, x)
    program.affine(2, x, 2, 1, queue=worker.queue())
    assert_holds(x, [11, 1])
    assert program.affine is program.kernel("affine") and "spin" in dir(program)
    assert isinstance(program.binary(), bytes) and not hasattr(program, "__wrapped__")
    with pytest.raises(AttributeError, match='no kernel "afine"'):
        _ = program.afine


def test_global_ids_start_at_the_offset(worker: anydev.Device) -> None:
    source = """kernel void mark(global int *x) {
      x[get_global_id(1) * 4 + get_global_id(0)] = get_global_offset(0); }"""
    mark, x = worker.program(source).mark, worker.zeros((3, 4), np.int32)
    mark((2, 1), x, offset=(2, 1))
    mark(1, x, offset=1)
    assert_holds(x, [[0, 1, 0, 0], [0, 0, 2, 2], [0, 0, 0, 0]])
    with pytest.raises(ValueError, match=r"offset \(1,\) for a range of 2 dimensions"):
        mark((1, 1), x, offset=1)


@pytest.mark.parametrize(
    "name", ["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong"]
)
def test_an_integer_may_reach_the_limits_of_its_type_and_no_further(
    cpu: anydev.Device, name: str
) -> None:
    put = cpu.program(f"kernel void put(global {name} *x, {name} a) {{ *x = a; }}").put
    x = cpu.empty(1, f"{'u' if name[0] == 'u' else 'i'}{put.parameters[1].element_size}")
    limits = np.iinfo(x.dtype)
    for value in (limits.min, limits.max, x.dtype.type(limits.max), True):
        put(1, x, value)
        assert x.item() == value
    for value in (limits.min - 1, limits.max + 1):
        with pytest.raises(ValueError, match=f"argument 1 is {value}"):
            put(1, x, value)


def test_options_apply_and_a_saved_program_keeps_its_types(worker):
    source = "kernel void put(global float *x, float a) { *x = a + N; }"
    saved = worker.program(source, "-DN=4").binary()
    x = worker.empty(1)
    worker.program(saved, format="native").kernel("put").launch(1, x, 1)
    assert_holds(x, [5])


def test_a_build_error_carries_the_log(worker):
    with pytest.raises(anydev.BuildError, match="no_such_name"):
        worker.program("kernel void k(global int *x) { *x = no_such_name; }")


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        (lambda x: (x, 1), anydev.InvalidArgumentError, "takes 3 arguments, not 2"),
        (lambda x: (x, 1, 1.5), TypeError, '"affine" argument 2 is 1.5, the kernel takes int'),
        (lambda x: (x, 1, 2**31), ValueError, "argument 2 is 2147483648"),
        (lambda x: (x, 1e39, 1), ValueError, r"argument 1 is 1e\+39"),
        (lambda x: (x, "1", 1), TypeError, "argument 1 is '1'"),
        (lambda x: (x, x, 1), anydev.InvalidArgumentError, "argument 1 is a pointer"),
        (lambda x: (x, b"12345678", 1), anydev.InvalidArgumentError, "8 bytes"),
        (lambda x: (x.address, 1, 1), TypeError, "argument 0 is of type int"),
        (lambda x: (x.to_numpy(), 1, 1), TypeError, "ndarray.*device.array"),
        (lambda x: (x.view(np.float64), 1, 1), TypeError, "array of float64.*takes float"),
        (lambda x: (x.view(bool), 1, 1), TypeError, "array of bool"),
        (lambda x: (x.view(np.int32), 1, 1), TypeError, "array of int32"),
        (lambda x: (anydev.device("cuda:0").empty(4), 1, 1), ValueError, "cuda:0"),
    ],
)
def test_a_bad_argument_is_named_and_nothing_runs(arguments, error, message):
    for device in anydev.devices("cpu:*;opencl:*"):
        x = device.zeros(4)
        with pytest.raises(error, match=message):
            kernel(device, "affine").launch(4, *arguments(x))
        assert_holds(x, [0, 0, 0, 0])


def test_a_number_is_not_guessed_at_for_an_unknown_type():
    driver = anydev.device("opencl:0")  # which does not say what a typedef stands for
    put = driver.program("typedef float real; kernel void put(global real *x, real a) { *x = a; }")
    x = driver.empty(1)
    with pytest.raises(TypeError, match="argument 1 is 2.*numpy.float32"):
        put.kernel("put").launch(1, x, 2)
    with pytest.raises(TypeError, match="byte order"):
        put.kernel("put").launch(1, x, np.array(2, ">f4"))
    with pytest.raises(TypeError, match="global size must be an integer"):
        put.kernel("put").launch(x, np.float32(2))
    put.kernel("put").launch(1, x, np.float32(2))
    assert_holds(x, [2])


@pytest.mark.parametrize(
    ("size", "group", "message"),
    [
        (-1, None, "negative"),
        ((1,) * 4, None, "3 dim"),
        (4, 3, "divide"),
        (4, (2, 1), "local size"),
    ],
)
def test_a_bad_range_says_why(cpu, size, group, message):
    with pytest.raises(ValueError, match=message):
        kernel(cpu, "affine").launch(size, cpu.empty(4), 1, 1, local_size=group)


@pytest.mark.parametrize("seed", [0, 5, 2**40 + 3])
def test_mt19937_is_pythons_own(worker, seed):
    reference = random.Random(seed)
    words = [reference.getrandbits(32) for _ in range(1500)]
    rng = worker.rng("mt19937", seed)
    assert_holds(rng.bits(worker.empty(700, np.uint32)), words[:700])
    rng.skip(300)
    assert_holds(rng.bits(worker.empty((5, 100), np.uint32, "device")).reshape(-1), words[1000:])


@pytest.mark.parametrize("engine", ["mt19937", "mcg59", "philox4x32_10"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_stream_is_the_same_on_every_device(worker, cpu, engine, dtype):
    rng = worker.rng(engine, [1, 2])
    values = rng.uniform(worker.empty(4000, dtype), -1, 3).to_numpy()
    assert values.min() >= -1 and values.max() < 3 and abs(values.mean() - 1) < 0.1
    assert_holds(cpu.rng(engine, 2 << 32 | 1).uniform(cpu.empty(4000, dtype), -1, 3), values)
    rng.seed(7)
    normal = rng.normal(worker.empty(4000, dtype), 10, 2).to_numpy()
    assert abs(normal.mean() - 10) < 0.15 and abs(normal.std() - 2) < 0.15


@pytest.mark.parametrize(
    ("misuse", "error", "message"),
    [
        (lambda d: d.rng("pcg"), ValueError, "mt19937, mcg59"),
        (lambda d: d.rng(seed=-1), ValueError, "seed"),
        (lambda d: d.rng(seed=[2**32]), ValueError, "32-bit"),
        (lambda d: d.rng().skip(2**64), ValueError, "skip"),
        (lambda d: d.rng().bits(d.empty(1)), TypeError, "uint32"),
        (lambda d: d.rng().uniform(np.empty(1)), TypeError, "anydev array"),
        (lambda d: d.rng().uniform(d.empty(1), 1, 1), anydev.InvalidArgumentError, "low|high"),
        (lambda d: d.program("", format="ptx"), ValueError, "opencl_c, spirv"),
        (lambda d: d.program("x", format="cuda_c"), anydev.UnsupportedError, "CUDA C"),
        (lambda d: d.program(ECHO).kernel("eco"), anydev.InvalidArgumentError, "eco"),
    ],
)
def test_misuse_says_why(cpu, misuse, error, message):
    with pytest.raises(error, match=message):
        misuse(cpu)


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_manuals_first_program_prints_what_it_says(page):
    code = re.search(r"```python\n(.*?)```", (SOURCE / page).read_text(), re.DOTALL)[1]
    (promised,) = re.findall(r"print\(.*# (.*)", code)
    assert run_python(code, ANYDEV_BACKEND="cpu").stdout == promised + "\n"
