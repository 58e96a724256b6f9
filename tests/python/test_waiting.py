"""Queues, events, the GIL and Ctrl-C. A kernel that spins until the host says so holds them up."""

import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from rig import Gate, assert_holds, kernel, press_ctrl_c_soon, run_python

import anydev
from anydev._native import submit

# Each waits for `queue`, whose last command names `x`.
WAITS = {
    "sync": lambda queue, x: queue.sync(),
    "close": lambda queue, x: queue.close(),
    "device": lambda queue, x: queue.device.sync(),
    "event": lambda queue, x: queue.record().wait(),
    "to_numpy": lambda queue, x: x.to_numpy(),
    "copy_from": lambda queue, x: queue.device.empty(1).copy_from([1], queue=queue),
    "asarray": lambda queue, x: np.asarray(x),
    "dlpack": lambda queue, x: x.__dlpack__(dl_device=(1, 0)),
    "other_device": lambda queue, x: anydev.device("opencl:0").array(x),
    "other_queue": lambda queue, x: anydev.device("opencl:0").queue().wait_for(queue.record()),
}


def held_up(device):
    queue, x = device.queue(), device.array([0], np.float32)
    gate = Gate(queue)
    x.fill(5, queue=queue)
    return queue, x, gate


@pytest.mark.parametrize("wait", WAITS.values(), ids=WAITS)
def test_a_wait_lets_other_threads_run_and_ctrl_c_ends_it(sharer, wait):
    queue, x, gate = held_up(sharer)
    with gate, pytest.raises(KeyboardInterrupt):
        press_ctrl_c_soon()
        wait(queue, x)
    wait(queue, x)
    assert_holds(x, [5])


def test_ctrl_c_ends_a_program_whose_kernel_never_would():
    code = """
        import os, signal, threading
        with anydev.device("cpu:0").queue() as queue:
            gate = rig.Gate(queue)
            threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
            queue.sync()
    """
    assert "KeyboardInterrupt" in run_python(code, status=-signal.SIGINT).stderr


def test_an_event_can_be_polled_or_waited_for_with_a_limit(sharer):
    queue, _, gate = held_up(sharer)
    with gate:
        event = queue.record()
        assert not event.done()
        with pytest.raises(TimeoutError, match=f"{sharer.id}.*0.06 s"):
            event.wait(0.06)
        with pytest.raises(ValueError, match="timeout"):
            event.wait(float("nan"))
    event.wait(float("inf"))
    assert event.done()


def test_an_array_waits_only_up_to_the_first_event_after_its_work(sharer):
    with sharer.queue() as queue:
        x = sharer.empty(4)
        x.fill(1, queue=queue)
        queue.record()
        with Gate(queue):
            assert np.asarray(x).tolist() == [1] * 4


def test_profiling_queues_give_times(device):
    with device.queue(profiling=True) as queue:
        start = queue.record()
        device.empty(1 << 16, memory="device").fill(1, queue=queue)
        end = queue.record()
    assert end.seconds_since(start) >= 0
    with pytest.raises(ValueError, match="before"):
        start.seconds_since(end)


def test_a_closed_queue_has_finished_and_takes_no_more(device):
    x = device.empty(4)
    with device.queue() as queue:
        x.fill(2, queue=queue)
    queue.close()
    with pytest.raises(anydev.InvalidArgumentError, match="closed"):
        x.fill(3, queue=queue)
    device.default_queue.close()
    assert_holds(x, [2] * 4)


def test_threads_share_a_kernel_and_import_overlapping_memory(cpu):
    values = np.zeros(64, np.float32)
    affine = kernel(cpu, "affine")

    def count_up(index):
        with cpu.queue() as queue:
            for _ in range(300):
                affine.launch(1, anydev.from_dlpack(values[index:]), 1, 1, queue=queue)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(count_up, range(4)))
    assert values[:5].tolist() == [300, 300, 300, 300, 0]


def test_an_array_remembers_each_of_two_commands_that_are_submitted_at_once(cpu):
    held, other, x = cpu.queue(), cpu.queue(), cpu.array([0.0, 0.0])

    def submit_another_meanwhile(_):
        x[:1].fill(1, queue=held)

    with Gate(held) as gate:
        submit(other, [x._memory], submit_another_meanwhile)
        threading.Timer(0.05, gate.open).start()
        assert np.asarray(x).tolist() == [1, 0]
