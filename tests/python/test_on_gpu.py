"""PyTorch and CuPy on a real card. Each test first holds a stream up, so that a race is lost."""

import gc
from typing import Any

import numpy as np
import pytest
from rig import ON_GPU, assert_holds, kernel, run_python

import anydev

if not ON_GPU:
    pytest.skip("it needs an NVIDIA GPU: see tools/test-gpu", allow_module_level=True)

import cupy
import torch

COUNT = 1 << 20
CYCLES = 400_000_000  # about a fifth of a second

DELAY = """
extern "C" __global__ void delay(long long cycles) {
  for (long long start = clock64(); clock64() - start < cycles;) {}
}
"""


@pytest.fixture(scope="module")
def card():
    device = anydev.device("cuda:0")
    assert device.memory_model == "pinned"
    # The first use of a kernel loads its code, which waits for the whole card.
    kernel(device, "affine").launch(1, device.zeros(1), 1, 1)
    (torch.ones(COUNT, device="cuda").fill_(2) + 1).sum().item()
    int((cupy.ones(COUNT, cupy.float32) + 1).sum())
    return device


@pytest.fixture(scope="module")
def delay(card):
    launch = card.program(DELAY, format="cuda_c").kernel("delay").launch
    launch(1, np.int64(1))
    return lambda queue: launch(1, np.int64(CYCLES), queue=queue)


@pytest.mark.parametrize("make_stream", [torch.cuda.default_stream, torch.cuda.Stream])
def test_a_kernel_changes_a_tensor_in_place_on_pytorchs_stream(card, delay, make_stream):
    stream = make_stream()
    with torch.cuda.stream(stream), card.import_queue(stream) as queue:
        tensor = torch.zeros(COUNT, device="cuda")
        for _ in range(2):  # PyTorch's first allocations on a stream may wait for it
            delay(queue)
            tensor.fill_(3)
            array = anydev.from_dlpack(tensor, queue=queue)
            kernel(card, "affine").launch(COUNT, array, 2, 1, queue=queue)
            result = tensor + 1
            has_waited = stream.query()
            assert result.sum().item() == 8 * COUNT
        assert array.address == tensor.data_ptr() and not has_waited


def test_our_own_queue_comes_after_pytorchs_stream(card):
    with torch.cuda.stream(torch.cuda.Stream()):
        tensor = torch.zeros(COUNT, device="cuda")
        torch.cuda._sleep(CYCLES)
        tensor.fill_(3)
        array = anydev.from_dlpack(tensor)
        kernel(card, "affine").launch(COUNT, array, 2, 1)
        assert torch.from_dlpack(array).sum().item() == 7 * COUNT


READERS = {
    "torch.from_dlpack": torch.from_dlpack,
    "torch.as_tensor": lambda array: torch.as_tensor(array, device="cuda"),
    "cupy.from_dlpack": cupy.from_dlpack,
    "cupy.asarray": cupy.asarray,
}


@pytest.mark.parametrize("read", READERS.values(), ids=READERS)
@pytest.mark.parametrize("memory", ["device", "shared"])
@pytest.mark.parametrize("on_side_stream", [False, True])
def test_pytorch_and_cupy_read_an_array_without_a_copy(card, delay, read, memory, on_side_stream):
    array = card.array(np.ones((1024, 1024), np.float32), memory=memory)
    with (
        torch.cuda.stream(torch.cuda.Stream() if on_side_stream else None),
        cupy.cuda.Stream(non_blocking=True) if on_side_stream else cupy.cuda.Stream.null,
    ):
        float(read(array).sum())
        delay(card.default_queue)
        kernel(card, "affine").launch(COUNT, array, 2, 1)
        theirs = read(array)
        assert theirs.shape == (1024, 1024) and float(theirs.sum()) == 3 * COUNT
    assert (theirs.data_ptr() if torch.is_tensor(theirs) else theirs.data.ptr) == array.address


def test_dlpack_orders_the_default_stream_without_holding_the_host_up(card, delay):
    array = card.zeros(COUNT, memory="device")
    delay(card.default_queue)
    array.fill(2)
    event = card.default_queue.record()
    tensor = torch.from_dlpack(array)
    assert not event.done()
    assert tensor.sum().item() == 2 * COUNT


@pytest.mark.parametrize("take", [anydev.from_dlpack, anydev.from_cuda_array_interface])
@pytest.mark.parametrize("way", ["imported", "unknown", "per_thread"])
def test_a_kernel_changes_a_cupy_array(card, take, way):
    stream = cupy.cuda.Stream.ptds if way == "per_thread" else cupy.cuda.Stream(non_blocking=True)
    with stream:
        theirs = cupy.zeros(COUNT, cupy.float32)
        queue = card.import_queue(stream) if way == "imported" else card.default_queue
        cupy.RawKernel(DELAY, "delay")((1,), (1,), (np.int64(CYCLES),))
        theirs += 1
        array = take(theirs[256:], queue=queue)
        kernel(card, "affine").launch(array.size, array, 2, 1, queue=queue)
        queue.close()
        assert float(theirs.sum()) == 256 + 3 * (COUNT - 256)


def test_pytorchs_memory_is_held_for_our_work_and_then_given_back(card, delay):
    gc.collect()
    card.sync()
    before = torch.cuda.memory_allocated()
    out = card.empty(COUNT, memory="device")
    delay(card.default_queue)
    out.copy_from(anydev.from_dlpack(torch.ones(COUNT, device="cuda")))
    assert torch.cuda.memory_allocated() == before + 4 * COUNT
    card.sync()
    assert torch.cuda.memory_allocated() == before
    assert_holds(out, np.ones(COUNT))


def test_bfloat16_and_tensors_on_the_host(card, cpu):
    halves = torch.arange(4, dtype=torch.bfloat16, device="cuda")
    back = torch.from_dlpack(card.array(anydev.from_dlpack(halves), memory="device"))
    assert back.dtype == torch.bfloat16 and back.tolist() == [0, 1, 2, 3]
    for device, tensor in ((cpu, torch.ones(4)), (card, torch.ones(4).pin_memory())):
        array = anydev.from_dlpack(tensor, queue=device.default_queue)
        kernel(device, "affine").launch(4, array, 2, 1)
        assert torch.from_dlpack(array).tolist() == tensor.tolist() == [3] * 4


def test_a_faulting_kernel_is_an_exception():
    code = """
        card = anydev.device("cuda:0")
        card.program("kernel void bad(global int *x) { *x = 1; }").kernel("bad").launch(1, None)
        card.sync()
    """
    assert "anydev.DeviceLostError: cuda:0" in run_python(code, status=1).stderr


@pytest.mark.parametrize(
    ("language", "prefix"), [("opencl_c", "kernel"), ("cuda_c", 'extern "C" __global__')]
)
def test_printf_has_appeared_when_a_sync_returns(language: str, prefix: str) -> None:
    source = prefix + r""" void say(int n) { printf("kernel %d\n", n); }"""
    code = f"""
        import ctypes, os
        card = anydev.device("cuda:0")
        say = card.program({source!r}, format={language!r}).say
        for n in range(2):
            say(1, np.int32(n))
            card.default_queue.sync()
            ctypes.CDLL(None).fflush(None)
            print("host", n, flush=True)
        os._exit(0)
    """
    assert run_python(code).stdout == "kernel 0\nhost 0\nkernel 1\nhost 1\n"


@pytest.mark.parametrize("read", READERS.values(), ids=READERS)
def test_pytorch_and_cupy_read_a_views_strides(card: anydev.Device, read: Any) -> None:
    values = np.arange(60, dtype=np.float32).reshape(3, 4, 5)
    array = card.array(values, memory="device")
    assert read(array.T[1::2, :, 1]).tolist() == values.T[1::2, :, 1].tolist()
    assert cupy.asarray(array[::-1, 0]).tolist() == values[::-1, 0].tolist()


@pytest.mark.parametrize("take", [anydev.from_dlpack, anydev.from_cuda_array_interface])
def test_an_assignment_reaches_just_the_view_of_a_cupy_array(
    card: anydev.Device, take: Any
) -> None:
    theirs, expected = cupy.zeros((4, 6), cupy.int32), np.zeros((4, 6), np.int32)
    view = take(theirs[::-2, 1::2].T, queue=card.default_queue)
    view[...] = expected[::-2, 1::2].T[...] = [1, 2]
    card.sync()
    assert theirs.tolist() == expected.tolist()


def test_numbers_reach_a_kernel_of_cuda_c_as_they_are(card: anydev.Device) -> None:
    source = 'extern "C" __global__ void put(double *x, float a, short b) { *x = a + b; }'
    put, x = card.program(source, format="cuda_c").put, card.zeros(1, np.float64, "device")
    put(1, x, np.float32(0.5), np.int16(-3))
    assert x.item() == -2.5
