"""What the tests share."""

import functools
import os
import signal
import subprocess
import sys
import textwrap
import threading
from pathlib import Path

import numpy as np

import anydev

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("ANYDEV_BUILD", SOURCE / "build")).resolve()
FAKE_CUDA = BUILD / "tests" / "libfake_cuda.so"
FAKE_PLUGIN = BUILD / "tests" / "libfake_plugin.so"
ON_GPU = bool(os.environ.get("ANYDEV_TEST_GPU"))
SEED = os.environ.get("ANYDEV_TEST_SEED", "")
ROUNDS = int(os.environ.get("ANYDEV_TEST_ROUNDS", 1))

KERNELS = """
kernel void affine(global float *x, float a, int b) { x += get_global_id(0); *x = a * *x + b; }
kernel void spin(volatile global int *gate) { gate[1] = 1; while (!gate[0]) {} }
"""


@functools.cache
def kernel(device, name):
    return device.program(KERNELS).kernel(name)


class Gate:
    """Holds a queue up until it is opened, which the end of a `with` block does."""

    def __init__(self, queue):
        words = queue.device.array([0, 0], np.int32)
        self.words = np.asarray(words)
        kernel(queue.device, "spin").launch(1, words, queue=queue)

    def open(self):
        self.words[0] = 1

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.open()


def press_ctrl_c_soon():
    """From a thread that needs the GIL. The signal lands on that thread, and so wakes no other."""
    threading.Timer(0.1, signal.raise_signal, (signal.SIGINT,)).start()


def run_python(code, status=0, **variables):
    """For what needs a process of its own. The code has `anydev`, `np` and `rig`."""
    prelude = f"import sys; sys.path.append({str(Path(__file__).parent)!r})\n"
    prelude += "import anydev, rig, numpy as np\n"
    result = subprocess.run(
        [sys.executable, "-B", "-W", "ignore", "-c", prelude + textwrap.dedent(code)],
        env=os.environ | variables,
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )
    assert result.returncode == status, result.stdout + result.stderr
    return result


def assert_holds(array, expected):
    assert isinstance(array, anydev.Array)
    np.testing.assert_array_equal(array.to_numpy(), expected)
