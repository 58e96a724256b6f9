"""Images and samplers."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import pytest
from rig import Gate, assert_holds

import anydev
from anydev import Device, Sampler

SOURCE = """
kernel void look(read_only image2d_t image, sampler_t sampler, float2 at, global float4 *out) {
  *out = read_imagef(image, sampler, at);
}
kernel void number(write_only image2d_t image) {
  int2 at = (int2)(get_global_id(0), get_global_id(1));
  write_imagei(image, at, at.x + 10 * at.y);
}
"""


@functools.cache
def program(device: Device) -> anydev.Program:
    return device.program(SOURCE)


def look(image: anydev.Image, sampler: Sampler, x: float, y: float) -> list[float]:
    out = image.device.empty(4)
    program(image.device).look(1, image, sampler, (x, y), out)
    return [round(value, 2) for value in out.to_numpy().tolist()]


@pytest.mark.parametrize("dtype", ["u1", "u2", "u4", "i1", "i2", "i4", "f2", "f4"])
def test_pixels_survive_the_round_trip(worker: Device, dtype: str) -> None:
    shapes: dict[anydev.ImageType, tuple[int, ...]] = {"1d": (5,), "2d": (3, 5), "3d": (2, 3, 5)}
    for name, grid in shapes.items():
        pixels = np.arange(np.prod(grid) * 4).astype(dtype).reshape(*grid, 4)
        image = worker.image(pixels, channels="rgba")
        assert (image.device, image.type, image.shape) == (worker, name, pixels.shape)
        np.testing.assert_array_equal(image.to_numpy(), pixels, strict=True)
    layers = worker.image(pixels[..., 0], type="2d_array")
    np.testing.assert_array_equal(layers.to_numpy(), pixels[..., 0])


def test_a_sampler_filters_and_says_what_lies_outside(worker: Device) -> None:
    image = worker.image([[1, 2, 4], [8, 16, 32]], np.float32)
    for sampler, x, y, red in [
        (Sampler(), 1.5, 1.5, 16),
        (Sampler(address="none"), 2.5, 0.5, 4),
        (Sampler("linear"), 2, 0.5, 3),
        (Sampler(), 9.5, -9.5, 4),
        (Sampler(address="clamp"), 9.5, 0.5, 0),
        (Sampler(normalized=True), 0.5, 0.75, 16),
        (Sampler(address="repeat", normalized=True), 1.1, 0.25, 1),
        (Sampler(address="mirrored_repeat", normalized=True), 1.1, 0.25, 4),
    ]:
        assert look(image, sampler, x, y)[0] == red, sampler


def test_a_kernel_sees_normalized_channels_in_its_own_order(worker: Device) -> None:
    image = worker.image([[[0, 51, 255, 102]]], np.uint8, "bgra", normalized=True)
    assert look(image, Sampler(), 0.5, 0.5) == [1, 0.2, 0, 0.4]
    image = worker.image([[[0, -32767, 32767, 0]]], np.int16, "rgba", normalized=True)
    assert look(image, Sampler(), 0.5, 0.5) == [0, -1, 1, 0]


def test_a_box_is_copied_with_any_view_of_any_device(worker: Device, cpu: Device) -> None:
    image = worker.empty_image((3, 4), np.int32)
    program(worker).number((4, 3), image, queue=worker.queue())
    image.copy_from(cpu.array([[-1, -2]], np.int32).T, (1, 3))
    image.copy_from([[7]], (0, 0))
    assert image.to_numpy().tolist() == [[7, 1, 2, 3], [10, 11, 12, -1], [20, 21, 22, -2]]
    for device in (worker, cpu):
        out = device.zeros((2, 2), np.int32)
        assert_holds(image.copy_to(out, (0, 1)), [[1, 2], [11, 12]])
        image.copy_to(out[::-1], (1, 2), queue=worker.queue())
        assert_holds(out, [[22, -2], [12, -1]])


def test_commands_on_one_image_keep_their_order_across_queues(sharer: Device) -> None:
    image, held = sharer.image([[1]], np.float32), sharer.queue()
    two, out = sharer.array([[2]], np.float32), sharer.zeros((1, 1))
    with Gate(held):
        image.copy_from(two, queue=held)
        image.copy_to(out)
    assert_holds(out, [[2]])


def test_a_graph_keeps_its_images(worker: Device) -> None:
    x, out = worker.zeros((1, 2)), worker.zeros(4)
    with worker.graph() as graph:
        program(worker).look(1, worker.image(x), Sampler("linear"), (1, 0.5), out)
    x[0] = [2, 4]
    graph()
    assert out[0].item() == 3


@pytest.mark.parametrize(
    ("misuse", "error", "message"),
    [
        (lambda d, i: d.image([[1.0]]), TypeError, "float16, float32, not float64"),
        (lambda d, i: d.empty_image(1, normalized=True), TypeError, "normalized image holds"),
        (lambda d, i: d.empty_image((2, 3), channels="rgba"), ValueError, "then 4 for 'rgba'"),
        (lambda d, i: d.empty_image((2, 3), channels="rgb"), ValueError, "rg, rgba"),
        (lambda d, i: d.empty_image((2,) * 4), ValueError, "does not suit"),
        (lambda d, i: d.empty_image(2, type="2d"), ValueError, "does not suit"),
        (lambda d, i: d.empty_image((2, 2**40)), anydev.TooLargeError, "image"),
        (lambda d, i: i.copy_from([[1]]), ValueError, "give an origin"),
        (lambda d, i: i.copy_from([[1]], 0), ValueError, "needs 2 numbers"),
        (lambda d, i: i.copy_from([[1]], (2, 0)), ValueError, "box"),
        (lambda d, i: i.copy_from(d.empty((2, 3), "i4")), ValueError, "float32.*int32"),
        (lambda d, i: i.copy_to(np.empty((2, 3))), TypeError, "anydev array"),
        (lambda d, i: Sampler("cubic"), ValueError, "nearest, linear"),
        (lambda d, i: look(i, Sampler(address="repeat"), 0, 0), ValueError, "NORMALIZED"),
        (lambda d, i: program(d).look(1, i, 0, (0, 0), None), TypeError, "anydev.Sampler"),
        (lambda d, i: program(d).number(1, np.ones(1)), TypeError, r"device.image\(\)"),
        (lambda d, i: program(d).number(1, d.empty(1)), ValueError, "takes an image"),
    ],
)
def test_misuse_says_why(
    cpu: Device, misuse: Callable[..., Any], error: type[Exception], message: str
) -> None:
    with pytest.raises(error, match=message):
        misuse(cpu, cpu.empty_image((2, 3)))
