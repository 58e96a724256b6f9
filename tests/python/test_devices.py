"""Finding devices, the current one, errors and the command."""

import ast
import json
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from rig import FAKE_PLUGIN, SOURCE, run_python

import anydev


def test_the_list_is_the_commands():
    command = [sys.executable, "-m", "anydev", "ls", "--json"]
    listed = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["devices"]
    keys = ("index", "id", "backend", "type", "name", "memory_bytes", "duplicate_of")
    assert len(listed) >= 3
    assert [[getattr(device, key) for key in keys] for device in anydev.devices()] == [
        [entry[key] for key in keys] for entry in listed
    ]
    for device, entry in zip(anydev.devices(), listed, strict=True):
        assert device.features == set(entry["features"])
        assert device.is_host_processor is entry["host_processor"] is (device.type == "cpu")
    assert {"sub_groups", "printf"} <= anydev.device("cpu:0").features


def test_the_stub_names_each_function_and_type_of_the_extension():
    stub = ast.parse((SOURCE / "bindings/python/anydev/_native.pyi").read_text())
    declared = {node.name for node in stub.body if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    assert declared == {name for name in vars(anydev._native) if not name.startswith("_")}


def test_a_device_has_the_attributes_that_it_declares(cpu):
    declared = {name for name in anydev.Device.__annotations__ if not name.startswith("_")}
    assert declared == {name for name in vars(cpu) if name[0] != "_"} - {"default_queue"}


def test_a_device_is_one_object_however_it_is_found(cpu):
    assert anydev.device(cpu.index) is cpu is anydev.devices("cpu:*")[0]
    assert anydev.device("gpu") is anydev.device() is anydev.device("cuda:0")
    assert pickle.loads(pickle.dumps(cpu)) is cpu
    assert anydev.devices("hip:*") == []
    assert cpu.formats == ("opencl_c", "native", "bundle") and cpu.uuid is None
    assert len(anydev.device("gpu").uuid) == 16
    with pytest.raises(AttributeError, match="cannot be set"):
        cpu.id = "other"


def test_with_sets_the_current_device_of_one_thread(cpu):
    default = anydev.device()
    other = anydev.device("opencl:0")
    with cpu as entered, ThreadPoolExecutor(1) as pool:
        assert entered is cpu is anydev.device()
        assert pool.submit(anydev.device).result() is default
        with pytest.raises(KeyError), other:
            assert anydev.device() is other
            raise KeyError
        assert anydev.device() is cpu
    assert anydev.device() is default


@pytest.mark.parametrize(
    ("which", "error", "message"),
    [
        ("gpuu", anydev.ConfigError, "gpuu.*gpu"),
        ("hip:*", anydev.NoDeviceError, "no device matches"),
        (99, anydev.NoDeviceError, "index 99"),
        (-1, LookupError, "index -1"),
        ("cpu\0gpu", ValueError, "null"),
        (1.5, TypeError, "float"),
    ],
)
def test_a_bad_choice_says_why(which, error, message):
    with pytest.raises(error, match=message):
        anydev.device(which)


def test_an_error_survives_the_trip_between_processes():
    with pytest.raises(anydev.Error) as caught:
        anydev.device("hip:*")
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (type(copy), str(copy)) == (anydev.NoDeviceError, str(caught.value))


def test_import_starts_nothing_so_that_init_can_choose():
    result = run_python("""
        anydev.init(backend="cpu")
        print([device.id for device in anydev.devices()], anydev.skipped()[0].cause)
        try:
            anydev.init()
        except anydev.AlreadyInitializedError:
            print("late")
    """)
    assert result.stdout == "['cpu:0'] hidden\nlate\n"


def test_a_failed_start_is_the_error_of_every_call():
    result = run_python("anydev.device()", status=1, ANYDEV_BACKEND="cppu")
    assert "anydev.ConfigError" in result.stderr and "cppu" in result.stderr


def test_fakes_show_ranks_a_name_that_is_not_utf8_and_a_failure_to_open(tmp_path):
    config = tmp_path / "fake.conf"
    config.write_bytes(
        b"[anydev]\nbackend = a, b\n"
        b"[plugin a]\npath = %(path)s\ndevices = 2\nuuid0 = 01\nuuid1 = 02\nname0 = caf\xe9\n"
        b"[plugin b]\npath = %(path)s\nuuid0 = 01\nfail = open\n" % {b"path": bytes(FAKE_PLUGIN)}
    )
    code = """
        print([device.id for device in anydev.devices(distinct=True)], anydev.device(0).name)
        print(anydev.device_for_rank().id, anydev.device_for_rank("gpu", 2).id)
        anydev.device("b:0").default_queue
    """
    result = run_python(code, status=1, ANYDEV_CONFIG=str(config), LOCAL_RANK="1")
    assert result.stdout == "['a:0', 'a:1'] caf\\xe9\na:1 a:0\n"
    assert "anydev.BackendError: b:0" in result.stderr


def test_an_array_raises_its_works_failure_until_a_sync_has(tmp_path):
    config = tmp_path / "fake.conf"
    config.write_text(f"[anydev]\nbackend = a\n[plugin a]\npath = {FAKE_PLUGIN}\n")
    code = """
        import ctypes, pytest
        device = anydev.device("a:0")
        array, failing, other = device.zeros(4, np.int32, "device"), device.queue(), device.queue()
        device.sync()
        control = (ctypes.c_int * 2).in_dll(ctypes.CDLL(rig.FAKE_PLUGIN), "fake_control")
        control[1] = 5  # next_result is OUT_OF_MEMORY
        array[:2].fill(1, queue=failing)
        for wait in (array.to_numpy, array.to_numpy, failing.sync):
            with pytest.raises(MemoryError):
                wait()
        array.to_numpy()
        array.fill(2, queue=other)
        other.sync()
        rig.assert_holds(array, [2] * 4)
    """
    run_python(code, ANYDEV_CONFIG=str(config))


def test_a_forked_child_has_the_cpu_and_is_told_of_the_driver():
    result = run_python("""
        import os
        mine, theirs = (anydev.device(name).array([1, 2]) for name in ("cpu:0", "opencl:0"))
        if os.fork() == 0:
            print(mine.to_numpy())
            try:
                theirs.to_numpy()
            except anydev.ForkedError:
                print("forked")
            sys.exit()
        print(os.wait()[1])
    """)
    assert result.stdout == "[1 2]\nforked\n0\n"
