"""The devices that the tests see. ANYDEV_BUILD names a build that has the fakes and the ICD files.

tools/test-gpu sets ANYDEV_TEST_GPU, and brings its own configuration, which lists the real card.
"""

import os
import shutil
import signal
import tempfile
from pathlib import Path

import pytest
from rig import BUILD, FAKE_CUDA, ON_GPU

import anydev

if ON_GPU:
    RUN_KERNELS = HOLD_MEMORY = ["cpu:0", "cuda:0", "opencl:0"]
    SHARE_MEMORY = ["cpu:0", "cuda:0"]
else:
    # Oclgrind has only buffers, so its shared memory is emulated. PoCL has SVM.
    RUN_KERNELS = ["cpu:0", "opencl:0", "opencl:1"]
    HOLD_MEMORY = [*RUN_KERNELS, "cuda:0"]
    SHARE_MEMORY = ["cpu:0", "opencl:1"]

# A shell starts a background job with SIGINT ignored, and the tests of Ctrl-C would then hang.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_configure(config):
    if ON_GPU:
        return
    folder = Path(tempfile.mkdtemp())
    config.add_cleanup(lambda: shutil.rmtree(folder))
    (folder / "anydev.conf").write_text(
        f"[anydev]\nbackend = cpu, opencl, cuda\n[plugin cuda]\nloader = {FAKE_CUDA}\n"
        "compiler = none\n"
    )
    for name in set(os.environ) - {"ANYDEV_BUILD", "ANYDEV_WHEEL"}:
        if name.startswith(("ANYDEV_", "ONEAPI_", "OCL_")):
            del os.environ[name]
    os.environ.update(
        ANYDEV_CONFIG=str(folder / "anydev.conf"),
        OCL_ICD_VENDORS=str(BUILD / "tests" / "icd" / "pocl+oclgrind"),
        XDG_CACHE_HOME=str(folder),
    )


@pytest.fixture(params=HOLD_MEMORY)
def device(request):
    return anydev.device(request.param)


@pytest.fixture(params=RUN_KERNELS)
def worker(request):
    """A device that runs kernels, which the fake CUDA driver does not."""
    return anydev.device(request.param)


@pytest.fixture(params=SHARE_MEMORY)
def sharer(request):
    """A device whose running kernel sees what the host writes."""
    return anydev.device(request.param)


@pytest.fixture(params=["device", "host", "shared"])
def kind(request):
    return request.param


@pytest.fixture
def cpu():
    return anydev.device("cpu:0")
