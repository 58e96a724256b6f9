"""Races the Python package against CuPy on cuda:0, and prints each race as a line of JSON."""

import json
import statistics
import time
from collections.abc import Callable

import cupy  # type: ignore[import-not-found]
import numpy as np

import anydev

ROUNDS = 21
ROUND_NS = 5e6
COUNT = 256

OURS = """kernel void saxpy(global float *y, global const float *x, float a, int n) {
  int i = get_global_id(0);
  if (i < n) y[i] += a * x[i];
}"""
THEIRS = """extern "C" __global__ void saxpy(float *y, const float *x, float a, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}"""

# Does the work that many times.
Loop = Callable[[int], None]

card = anydev.device("cuda:0")
queue = card.default_queue
stream = cupy.cuda.get_current_stream()


def nanoseconds_each(loop: Loop, count: int) -> float:
    """The time includes that of finishing the work."""
    start = time.perf_counter_ns()
    loop(count)
    cupy.cuda.runtime.deviceSynchronize()
    elapsed = time.perf_counter_ns() - start
    queue.sync()
    return elapsed / count


def race(work: str, ours: Loop, theirs: Loop, amount: int = 0) -> None:
    """The two take turns, so that both meet the same noise."""
    loops = {"anydev": ours, f"CuPy {cupy.__version__}": theirs}
    for loop in loops.values():
        nanoseconds_each(loop, 2)
    count = 1
    while nanoseconds_each(theirs, count) * count < ROUND_NS:
        count *= 2
    times: dict[str, list[float]] = {name: [] for name in loops}
    for _ in range(ROUNDS):
        for name, loop in loops.items():
            times[name].append(nanoseconds_each(loop, count))
    contenders = []
    for name, each in times.items():
        low, median, high = statistics.quantiles(each)
        contenders.append({"name": name, "median_ns": median, "low_ns": low, "high_ns": high})
    line = {"work": work, "device": card.id, "amount": amount, "unit": "bytes" if amount else ""}
    print(json.dumps(line | {"contenders": contenders}), flush=True)


def race_launches() -> None:
    """CuPy gets its quickest form: a RawKernel, with NumPy scalars that were made beforehand."""
    saxpy, raw = card.program(OURS).saxpy, cupy.RawKernel(THEIRS, "saxpy")
    x, y = (card.array(np.full(COUNT, value, np.float32), memory="device") for value in (1, 0))
    their_x, their_y = cupy.ones(COUNT, np.float32), cupy.zeros(COUNT, np.float32)
    a, n = np.float32(1), np.int32(COUNT)

    def launch(count: int) -> None:
        for _ in range(count):
            saxpy(COUNT, y, x, a, n, local_size=COUNT)

    def their_launch(count: int) -> None:
        for _ in range(count):
            raw((1,), (COUNT,), (their_y, their_x, a, n))

    def then(loop: Loop, wait: Callable[[], object]) -> Loop:
        def run(count: int) -> None:
            for _ in range(count):
                loop(1)
                wait()

        return run

    launch(3)
    their_launch(3)
    if not y.to_numpy().tolist() == their_y.get().tolist() == [3] * COUNT:
        raise SystemExit("the kernels gave wrong results")
    race("python-launch", launch, their_launch)
    race("python-launch-sync", then(launch, queue.sync), then(their_launch, stream.synchronize))
    race("python-to-numpy: launched", then(launch, y.to_numpy), then(their_launch, their_y.get))


def repeated(function: Callable[..., object], *arguments: object) -> Loop:
    def run(count: int) -> None:
        for _ in range(count):
            function(*arguments)

    return run


def race_empty() -> None:
    ours = repeated(card.empty, 1024, np.float32, "device")
    race("python-empty", ours, repeated(cupy.empty, 1024, np.float32))


def race_to_numpy() -> None:
    sizes = {"1 KiB": 1 << 10, "1 MiB": 1 << 20, "8 MiB": 8 << 20, "128 MiB": 128 << 20}
    for name, size in sizes.items():
        values = np.arange(size // 4, dtype=np.int32)
        ours, theirs = card.array(values, memory="device"), cupy.asarray(values)
        if not np.array_equal(ours.to_numpy(), values):
            raise SystemExit("to_numpy gave a wrong result")
        race(f"python-to-numpy: {name}", repeated(ours.to_numpy), repeated(theirs.get), size)


if __name__ == "__main__":
    race_launches()
    race_empty()
    race_to_numpy()
