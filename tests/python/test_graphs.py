"""Recording commands in a `with` block, and replaying them."""

import gc
import weakref
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
from rig import KERNELS, Gate, assert_holds, kernel

import anydev
from anydev import Array, Device, MemoryKind


def test_a_block_runs_nothing_and_each_replay_runs_it_all(worker: Device, kind: MemoryKind) -> None:
    x, y = worker.array([1, 2, 3, 4], np.float32, kind), worker.zeros(4, np.int16, kind)
    values = np.array([7, 8])
    with worker.graph() as graph:
        kernel(worker, "affine")(4, x, 2, 0)
        x[1:] = x[:-1]
        y[::-1] = x
        y[::3] = values
        x[2] = 5
    values[:] = 0
    assert_holds(x, [1, 2, 3, 4])
    graph.launch()
    assert_holds(y, [7, 4, 2, 8])
    graph(queue=worker.queue())
    assert_holds(x, [4, 4, 5, 10])
    assert_holds(y, [7, 4, 4, 8])


def test_an_update_leaves_earlier_replays_as_they_were(worker: Device) -> None:
    affine, x, other = kernel(worker, "affine"), worker.zeros(2), worker.zeros(2)
    with worker.graph() as graph:
        affine(2, x, 10, 1)
    graph()
    with graph.update():
        affine(1, x, 10, 2)
    graph()
    with graph.update():
        other[...] = x
        x.fill(0)
    graph(queue=worker.queue())
    assert_holds(other, [12, 1])
    assert_holds(x, [0, 0])


def test_a_queue_records_what_names_it_and_other_queues_and_threads_run(worker: Device) -> None:
    queue, x = worker.queue(), worker.zeros(4)
    x[0].fill(1, queue=queue)
    with queue.graph() as graph, ThreadPoolExecutor(1) as pool:
        x[1].fill(2, queue=queue)
        x[2].fill(3, queue=worker.default_queue)
        pool.submit(x[3].fill, 4).result()
        assert x.to_numpy(queue=worker.default_queue).tolist() == [1, 0, 3, 4]
    graph(queue=queue)
    assert_holds(x, [1, 2, 3, 4])


@pytest.mark.parametrize("error", [KeyError, KeyboardInterrupt])
def test_an_exception_discards_the_recording_and_leaves_all_usable(
    device: Device, error: type[BaseException]
) -> None:
    queue, x = device.queue(), device.zeros(2)
    with pytest.raises(error), queue.graph() as graph:
        x.fill(9)
        raise error
    with pytest.raises(ValueError, match="no commands"):
        graph()
    x[0].fill(1, queue=queue)
    queue.sync()
    with graph:
        x[1] = 2
    with pytest.raises(error), graph.update():
        x.fill(9)
        raise error
    graph()
    assert_holds(x, [1, 2])


REFUSED: dict[str, Callable[[anydev.Queue, Array], object]] = {
    "sync": lambda queue, x: queue.sync(),
    "record": lambda queue, x: queue.record(),
    "random numbers": lambda queue, x: x.device.rng().uniform(x),
    "to_numpy": lambda queue, x: x.to_numpy(),
    "item": lambda queue, x: float(x[0]),
    "asarray": lambda queue, x: np.asarray(x),
    "dlpack": lambda queue, x: x.__dlpack__(),
    "astype on the host": lambda queue, x: x.astype("S8"),
    "another device's view": lambda queue, x: x.assign(anydev.device("opencl:0").empty(4)[::2]),
    "another device's queue": lambda queue, x: anydev.device("opencl:0").array(x),
    "another recording": lambda queue, x: queue.graph().__enter__(),
}


@pytest.mark.parametrize("call", REFUSED.values(), ids=REFUSED)
def test_what_cannot_be_recorded_is_refused_and_the_recording_goes_on(
    cpu: Device, call: Callable[[anydev.Queue, Array], object]
) -> None:
    queue, x = cpu.queue(), cpu.zeros(2)
    with queue.graph() as graph:
        x[0] = 1
        with pytest.raises(anydev.InvalidArgumentError, match="record|graph"):
            call(queue, x)
        x[1] = 2
    assert_holds(x, [0, 0])
    graph()
    assert_holds(x, [1, 2])


def test_a_default_queue_cannot_record_and_another_device_cannot_replay(cpu: Device) -> None:
    with pytest.raises(ValueError, match="default queue"), cpu.default_queue.graph():
        pass
    with cpu.graph() as graph:
        pass
    with pytest.raises(ValueError, match="recorded on cpu:0"):
        graph(queue=anydev.device("opencl:0").default_queue)


def test_a_replay_keeps_its_order_with_commands_on_other_queues(sharer: Device) -> None:
    affine, held, x = kernel(sharer, "affine"), sharer.queue(), sharer.zeros(1)
    with sharer.graph() as graph:
        affine(1, x, 10, 2)
    graph()  # the first launch of a kernel may wait for the device
    with Gate(held):
        x.fill(1, queue=held)
        graph(queue=sharer.queue())
        affine(1, x, 10, 3)
    assert_holds(x, [123])


def test_a_graph_keeps_what_it_names_and_no_longer_than_it_must(cpu: Device) -> None:
    out, values = cpu.zeros(2), np.ones(2, np.float32)
    gc.collect()
    cpu.sync()
    is_alive, before = weakref.ref(values), cpu.pool_stats().live_count
    with cpu.graph() as graph:
        temporary = anydev.from_dlpack(values).copy()
        cpu.program(KERNELS).affine(2, temporary, 2, 1)
        out[...] = temporary
    del values, temporary
    gc.collect()
    cpu.sync()
    assert is_alive() is not None
    graph()
    del graph
    assert_holds(out, [3, 3])
    cpu.sync()
    assert is_alive() is None and cpu.pool_stats().live_count == before


def test_a_view_that_goes_to_another_device_is_gathered_at_once(cpu: Device) -> None:
    other = anydev.device("opencl:0")
    x, y = cpu.array([1, 2, 3, 4]), other.zeros(2, int)
    with cpu.graph():
        y[...] = x[::2]
        assert_holds(y, [1, 3])
        assert x[::-2].to_numpy(queue=other.default_queue).tolist() == [4, 2]


def test_a_copy_for_another_library_is_made_at_once() -> None:
    card = anydev.device("cuda:0")
    x = card.array([12345, 67890])
    with card.graph():
        capsule = x.__dlpack__(copy=True)
    offer = SimpleNamespace(__dlpack_device__=x.__dlpack_device__, __dlpack__=lambda **_: capsule)
    assert_holds(anydev.from_dlpack(offer), [12345, 67890])
