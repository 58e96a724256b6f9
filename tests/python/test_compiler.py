"""What anydev's compiler knows of a program, and bundles."""

from pathlib import Path

import numpy as np
import pytest
from rig import KERNELS, assert_holds, run_python

import anydev
from anydev import Device, Parameter

TYPED = """
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
typedef float real;
typedef half storage;
typedef int3 triple;
typedef struct { char tag; int number; } record;
kernel void put(global real *x, real a, triple b) { *x = a + b.z; }
kernel void halve(global const storage *in, global storage *out, storage by) { *out = *in / by; }
kernel void tally(global record *records, local float8 *scratch) { records[1].number++; }
kernel void idle(void) {}
"""
FIELDS = [("tag", "i1"), ("number", "i4")]


def test_a_program_lists_its_kernels(worker: Device) -> None:
    kernels = worker.program(KERNELS).kernels()
    assert sorted(kernel.name for kernel in kernels) == ["affine", "spin"]
    (affine,) = (kernel for kernel in kernels if kernel.name == "affine")
    x = worker.array([3], np.float32)
    affine.launch(1, x, 2, 1)
    assert_holds(x, [7])


def test_parameters_have_names_resolved_types_and_alignments(cpu: Device) -> None:
    parameters = {kernel.name: kernel.parameters for kernel in cpu.program(TYPED).kernels()}
    assert parameters["idle"] == ()
    assert parameters["put"] == (
        Parameter("pointer", "x", "real*", "float*", 4, 4),
        Parameter("value", "a", "real", "float", 4, 4),
        Parameter("value", "b", "triple", "int3", 16, 16),
    )
    assert parameters["tally"] == (
        Parameter("pointer", "records", "record*", "struct record*", 8, 4),
        Parameter("local", "scratch", "float8*", "float8*", 32, 32),
    )


def test_values_are_converted_and_arrays_checked_behind_typedefs(cpu: Device) -> None:
    put = cpu.program(TYPED).kernel("put")
    x = cpu.zeros(2)
    with pytest.raises(TypeError, match=r"array of float64, the kernel takes real\* \(float\*\)"):
        put.launch(1, x.view(np.float64), 2, (0, 0, 3))
    put.launch(1, x, 2, (0, 0, 3))
    assert_holds(x, [5, 0])


def test_half_is_float16(cpu: Device) -> None:
    halve = cpu.program(TYPED).kernel("halve")
    x = cpu.array([3], np.float16)
    with pytest.raises(TypeError, match="array of float32"):
        halve.launch(1, cpu.zeros(1), x, 2)
    halve.launch(1, x, x, 2)
    assert_holds(x, [1.5])


def test_records_must_have_the_size_of_their_struct(cpu: Device) -> None:
    tally = cpu.program(TYPED).kernel("tally")
    with pytest.raises(TypeError, match="records of 5 bytes.* with 8.*align=True"):
        tally.launch(1, cpu.zeros(4, FIELDS), anydev.Local(32))
    records = cpu.zeros(2, np.dtype(FIELDS, align=True))
    tally.launch(1, records, anydev.Local(32))
    assert list(records.to_numpy()["number"]) == [0, 1]


def test_a_bundle_runs_on_every_device_and_keeps_its_types(worker: Device, tmp_path: Path) -> None:
    (tmp_path / "real.h").write_text("typedef float real;\n")
    source = '#include "real.h"\nkernel void put(global real *x, real a) { *x = a + N; }'
    bundle = anydev.compile(source, "-DN=4", path=tmp_path / "put.cl")
    assert "bundle" in worker.formats
    x = worker.empty(1)
    worker.program(bundle, format="bundle").kernel("put").launch(1, x, 1)
    assert_holds(x, [5])


def test_a_bundle_needs_no_compiler(tmp_path: Path) -> None:
    (tmp_path / "kernels").write_bytes(anydev.compile(KERNELS))
    code = f"""
        import pathlib, pytest
        cpu = anydev.device("cpu:0")
        with pytest.raises(anydev.UnsupportedError, match="compiler"):
            anydev.compile(rig.KERNELS)
        bundle = pathlib.Path({str(tmp_path / "kernels")!r}).read_bytes()
        x = cpu.array([3], np.float32)
        cpu.program(bundle, format="bundle").kernel("affine").launch(1, x, 2, 1)
        rig.assert_holds(x, [7])
    """
    run_python(code, ANYDEV_COMPILER="none")


def test_a_bundle_for_other_targets_says_what_is_missing(cpu: Device) -> None:
    with pytest.raises(anydev.Error, match="ptx"):
        cpu.program(anydev.compile(KERNELS, targets=["ptx"]), format="bundle")


def test_errors_and_warnings_name_their_place() -> None:
    with pytest.raises(anydev.BuildError, match="mine.cl:2:.*absent"):
        anydev.compile("kernel void k(global int *x) {\n*x = absent; }", path="mine.cl")
    with pytest.warns(UserWarning, match="mine.cl:1:.*take care"):
        anydev.compile("#warning take care\nkernel void k() {}", path="mine.cl", targets="ptx")
    with pytest.raises(anydev.Error, match="vax"):
        anydev.compile(KERNELS, targets=["vax"])
    with pytest.raises(anydev.InvalidArgumentError, match="needs a target"):
        anydev.compile(KERNELS, targets=[])
