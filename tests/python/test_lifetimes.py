"""Objects may be collected in any order, with work pending, and nothing is left behind."""

import gc
import itertools
import sys
import weakref

import numpy as np
import pytest
from rig import KERNELS, Gate, kernel, press_ctrl_c_soon, run_python

import anydev


def live_count(device):
    gc.collect()
    device.sync()
    return device.pool_stats().live_count


def test_any_order_of_collection_leaves_the_work_to_finish(worker):
    saved = worker.program(KERNELS).binary()
    out = worker.empty(8)
    before = live_count(worker)
    for order in itertools.permutations(range(5)):
        program, queue, x = worker.program(saved, format="native"), worker.queue(), worker.zeros(8)
        affine = program.kernel("affine")
        affine.launch(8, x, 0, order[0], queue=queue)
        out.copy_from(x, queue=queue)
        objects = dict(enumerate([program, affine, queue, x, queue.record()]))
        del program, affine, queue, x
        for index in order:
            del objects[index]
        assert out.to_numpy().tolist() == [order[0]] * 8
    assert live_count(worker) == before


def test_objects_in_a_cycle_are_collected(worker):
    before = live_count(worker)
    x = worker.rng().uniform(worker.empty(8), queue=worker.queue())
    cycle = [x, np.asarray(x), x.__dlpack__(), worker.rng("mcg59"), worker.queue().record()]
    cycle.append(cycle)
    del x, cycle
    assert live_count(worker) == before


def test_dropping_a_busy_queue_does_not_wait_and_ctrl_c_ends_a_sync_that_does(sharer):
    queue = sharer.queue()
    with Gate(queue) as gate:
        gate.words.base._memory.uses[0].clear()  # or the gate's own array would hold the queue
        is_alive = weakref.ref(queue)
        del queue
        assert is_alive() is None
        with pytest.raises(KeyboardInterrupt):
            press_ctrl_c_soon()
            sharer.sync()
    sharer.sync()


def test_an_imported_tensor_lives_until_its_work_is_over_and_no_longer(cpu):
    values = np.zeros(4, np.float32)
    is_alive = weakref.ref(values)
    with Gate(cpu.default_queue):
        kernel(cpu, "affine").launch(4, anydev.from_dlpack(values), 1, 1)
        del values
        assert is_alive() is not None
    cpu.sync()
    assert is_alive() is None


def test_a_loop_of_imports_does_not_hoard_them(cpu):
    references = []
    for _ in range(20):
        values = np.zeros(4, np.float32)
        references.append(weakref.ref(values))
        array = anydev.from_dlpack(values)
        array.fill(1)
        np.asarray(array)
        del values, array
    assert [reference() for reference in references] == [None] * 20


def test_a_loop_of_imports_does_not_hoard_them_beside_one_that_lasts(cpu):
    values = np.zeros(8, np.float32)
    head = anydev.from_dlpack(values[:2])
    references = []
    for _ in range(20):
        view = values[:]
        references.append(weakref.ref(view))
        anydev.from_dlpack(view).fill(1)
        del view
    cpu.sync()
    assert sum(reference() is not None for reference in references) <= 1
    del head
    cpu.sync()
    assert [reference() for reference in references] == [None] * 20


def test_calls_leak_no_python_objects(cpu):
    affine, rng = kernel(cpu, "affine"), cpu.rng()

    def work():
        x = rng.uniform(cpu.array(np.zeros(4, np.float32)))
        with cpu.queue() as queue:
            affine.launch(4, x, 1.5, 1000, queue=queue)
        anydev.from_dlpack(np.from_dlpack(x).copy()).__dlpack__(max_version=(1, 0))
        with cpu.graph() as graph:
            x[::-1] = cpu.image(x).copy_to(x).astype(np.int8)
            affine(2, x, np.float32(2), True, local_size=[1], offset=1)
        graph()
        x[::2].to_numpy()
        with pytest.raises(TypeError):
            affine(4, x, "1", 1)
        cpu.pool_stats(), anydev.devices(), anydev.skipped()
        with pytest.raises(anydev.Error):
            anydev.device("hip:*")

    def blocks_after(count):
        for _ in range(count):
            work()
        gc.collect()
        return sys.getallocatedblocks()

    before = blocks_after(300)
    assert blocks_after(1000) - before < 500


def test_exit_with_everything_alive_and_busy(worker):
    result = run_python(f"""
        import threading
        device = anydev.device("{worker.id}")
        affine, queue, x = rig.kernel(device, "affine"), device.queue(), device.zeros(1000)
        views = np.asarray(x), x.__dlpack__(), anydev.from_dlpack(np.ones(3))
        has_begun = threading.Event()
        def keep_busy():
            while True:
                affine.launch(1000, device.zeros(1000), 1, 1, queue=device.queue())
                device.sync()
                has_begun.set()
        threading.Thread(target=keep_busy, daemon=True).start()
        has_begun.wait()
        affine.launch(1000, x, 1, 1, queue=queue)
        event = queue.record()
    """)
    assert result.stderr == ""
