"""The demo and the examples, on PoCL, Oclgrind and the CPU plugin together."""

import json
import random

from support import BUILD, COMMAND, SOURCE, ProgramTest

BLUR = BUILD / "examples" / "blur"


def box_blur(rows, radius):
    def pixel(x, y):
        row = rows[min(max(y, 0), len(rows) - 1)]
        return row[min(max(x, 0), len(row) - 1)]

    span = range(-radius, radius + 1)
    area = len(span) ** 2
    return [
        (sum(pixel(x + i, y + j) for i in span for j in span) + area // 2) // area
        for y in range(len(rows))
        for x in range(len(rows[0]))
    ]


def encode(pixels, greatest):
    return b"".join(pixel.to_bytes(2 if greatest > 255 else 1, "big") for pixel in pixels)


class Examples(ProgramTest):
    def test_the_demo_runs_a_kernel_on_every_device(self):
        self.use_opencl()
        report = json.loads(self.execute(COMMAND, "demo", "--json").stdout)
        self.assertEqual(
            [(device["id"], device["ran_kernel"]) for device in report["devices"]],
            [("opencl:0", True), ("opencl:1", True), ("cpu:0", True)],
        )

    def test_the_first_program_is_the_readmes_and_runs(self):
        self.assertIn(
            (SOURCE / "examples" / "first.c").read_text(), (SOURCE / "README.md").read_text()
        )
        first = BUILD / "examples" / "first"
        self.assertEqual(self.execute(first).stdout, "cpu:0 says 12 * 12 = 144\n")
        self.assertIn("no device", self.execute(first, status=1, ANYDEV_BACKEND="hip").stderr)

    def test_the_program_on_the_page_of_images_enlarges_one(self) -> None:
        source = (SOURCE / "examples" / "enlarge.c").read_text()
        self.assertIn(source, (SOURCE / "docs" / "images.md").read_text())
        self.use_opencl()
        for device in "opencl:0", "opencl:1", "cpu:0":
            result = self.execute(BUILD / "examples" / "enlarge", ANYDEV_DEVICE_SELECTOR=device)
            self.assertEqual(result.stdout, "0 50 150 200\n")

    def test_a_replayed_year_takes_its_new_rate_on_every_device(self) -> None:
        self.use_opencl()
        for device in ("cpu:0", "opencl:0", "opencl:1"):
            result = self.execute(BUILD / "examples" / "replay", ANYDEV_DEVICE_SELECTOR=device)
            self.assertEqual(result.stdout.split(), ["113", "127", "161", "204"])

    def test_the_server_answers_again_after_a_wild_read(self) -> None:
        self.use_opencl()
        requests = self.folder / "requests"
        requests.write_text("x\n*(global volatile int *)(8 * x + 8)\nx * x\n")
        for device in ("cpu:0", "opencl:1"):
            server = ["sh", "-c", '"$0" <"$1"', BUILD / "examples" / "server", requests]
            first, error, last = self.execute(
                *server, ANYDEV_DEVICE_SELECTOR=device
            ).stdout.splitlines()
            self.assertEqual((first, last), ("4950", "328350"))
            self.assertRegex(error, f'^error: {device}: its worker .* during .*kernel "serve"')

    def test_heat_settles_on_every_device(self) -> None:
        self.use_opencl()
        for device in ("cpu:0", "opencl:0", "opencl:1"):
            result = self.execute(BUILD / "examples" / "heat", ANYDEV_DEVICE_SELECTOR=device)
            self.assertEqual(result.stdout, f"{device}: the middle settles at 50 degrees\n")

    def test_blur_matches_a_plain_one(self):
        self.use_opencl()
        generator = random.Random(1)
        for form, width, height, greatest, radius, devices in [
            ("P5", 61, 47, 255, 3, ["opencl:0", "cpu:0"]),  # PoCL is the same processor
            ("P5", 9, 2, 65535, 5, ["opencl:0", "cpu:0"]),
            ("P2", 1, 1, 15, 1, ["opencl:0"]),
        ]:
            rows = [[generator.randint(0, greatest) for _ in range(width)] for _ in range(height)]
            pixels = [pixel for row in rows for pixel in row]
            body = encode(pixels, greatest) if form == "P5" else str(pixels[0]).encode()
            header = f"{form}\n# a comment\n{width} {height}\n{greatest}\n"
            (self.folder / "in put.pgm").write_bytes(header.encode() + body)
            result = self.execute(BLUR, "in put.pgm", "out.pgm", radius)
            self.assertEqual([line.split(": ")[0] for line in result.stdout.splitlines()], devices)
            self.assertEqual(
                (self.folder / "out.pgm").read_bytes(),
                f"P5\n{width} {height}\n{greatest}\n".encode()
                + encode(box_blur(rows, radius), greatest),
            )

    def test_blur_refuses_a_bad_image_and_leaves_the_output_alone(self):
        output = self.folder / "out.pgm"
        output.write_text("precious")
        for image, problem in [
            (b"\x89PNG", "not a PGM"),
            (b"P5 2 2 255 abc", "truncated"),
            (b"P5 0 2 255 ", "width and height"),
            (b"P5 99999999999 2 255 ", "width and height"),
            (b"P5 1000000 1000000 255 ", "2^30"),
            (b"P2 1 1 9 10", "above the greatest"),
        ]:
            (self.folder / "in.pgm").write_bytes(image)
            self.assertIn(problem, self.execute(BLUR, "in.pgm", output, status=1).stderr)
        self.execute(BLUR, "in.pgm", output, "0", status=2)
        self.assertEqual(output.read_text(), "precious")
