"""Isolated devices. Each test is a process of its own, since the choice is made at start-up."""

import pytest
from rig import ON_GPU, run_python

SURVIVES = """
import os, anydev, numpy as np
device = anydev.device(os.environ["DEVICE"])
assert device.is_isolated
source = '''kernel void add(global int *x) { x[get_global_id(0)] += 1; }
kernel void wild(global int *x) { ((global volatile int *)(long)x[0])[2] = 1; }'''
shared = device.array(np.arange(8, dtype=np.int32))
zeros = device.zeros(1, np.int32, "device")
device.program(source).add(8, shared)
assert shared[::2].astype(np.float32).to_numpy().tolist() == [1, 3, 5, 7]
try:
    device.program(source).wild(1, zeros)
    shared[0] = 1
    device.sync()
    raise SystemExit("the kernel did no harm")
except anydev.DeviceLostError as error:
    assert "wild" in str(error), error
device.reset()
assert shared.to_numpy().tolist() == list(range(1, 9))
device.program(source).add(8, shared)
assert shared[::2].astype(np.float32).to_numpy().tolist() == [2, 4, 6, 8]
try:
    zeros.to_numpy()
    raise SystemExit("device memory outlasted its worker")
except anydev.DeviceLostError:
    pass
"""


@pytest.mark.parametrize("selector", ["cpu:0", "cuda:0" if ON_GPU else "opencl:1"])
def test_shared_arrays_and_the_device_outlast_a_wild_kernel(selector: str) -> None:
    run_python(SURVIVES, ANYDEV_ISOLATE=selector, DEVICE=selector)


def test_init_isolates_a_device_and_only_that_can_be_reset() -> None:
    run_python("""
import anydev
anydev.init(isolate="cpu:0", hang_timeout_ms=60000)
assert [device.id for device in anydev.devices() if device.is_isolated] == ["cpu:0"]
try:
    anydev.device("opencl:0").reset()
    raise SystemExit("it was reset")
except anydev.UnsupportedError:
    pass
""")
