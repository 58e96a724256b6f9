"""What the compiler makes of kernels for the CPU. Results are checked elsewhere; this is form."""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

HEAD = """kernel void k(global float *out, global const float *in, int n,
                        read_only image2d_t source, write_only image2d_t target) {"""
ALONE = "__attribute__((reqd_work_group_size(1, 1, 1)))"
WIDE_LOAD = re.compile(r"load <(8|16) x (float|half)>")
CALL = re.compile(r"call .*@(?!llvm\.)")


def final_code(body: str, target: str = "x86-64-v3", attribute: str = "") -> str:
    """The IR that goes to the code generator."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "k.cl").write_text(f"{attribute} {HEAD}\n{body}\n}}\n")
        command = [os.environ["COMPILER"], "--code", "k.cl", "k.bin", target, ""]
        subprocess.run(command, cwd=folder, env={"ANYDEV_COMPILER_DUMP": name}, check=True)
        return max(folder.glob("*.ll"), key=lambda path: int(path.name.split("-")[0])).read_text()


class Vectorising(unittest.TestCase):
    def assert_dense(self, body: str) -> str:
        code = final_code(body)
        self.assertRegex(code, WIDE_LOAD)
        self.assertNotIn("masked.gather", code)
        return code

    def test_an_index_of_any_type_gives_whole_vectors(self) -> None:
        for index in ("int", "uint", "size_t"):
            with self.subTest(index):
                code = self.assert_dense(
                    f"{index} i = get_global_id(0); if (i < n) out[i] = in[i];"
                )
                self.assertNotIn("masked.", code)

    def test_groups_of_one_run_in_vectors_with_no_loop_over_groups(self) -> None:
        code = final_code("""
            int i = get_group_id(0) * get_local_size(0) + get_local_id(0);
            out[i] = in[i];""")
        dense = [each for each in code.split("\ndefine ") if WIDE_LOAD.search(each)]
        self.assertEqual(sorted("udiv" in each for each in dense), [False, True])

    def test_every_target_has_vectors(self) -> None:
        for target in ("x86-64", "x86-64-v2", "x86-64-v4", "arm64"):
            with self.subTest(target):
                code = final_code("out[get_global_id(0)] = in[get_global_id(0)];", target)
                self.assertRegex(code, WIDE_LOAD)

    def test_maths_functions_are_inline_arithmetic(self) -> None:
        for call in ("exp(x)", "log(x)", "pow(x, 1 - x)", "tanh(x)", "erf(x)", "atan2(x, 2)"):
            with self.subTest(call):
                code = self.assert_dense(
                    f"int i = get_global_id(0); float x = in[i]; out[i] = {call};"
                )
                self.assertNotRegex(code, CALL)

    def test_a_rare_slow_path_leaves_the_rest_in_vectors(self) -> None:
        code = self.assert_dense("int i = get_global_id(0); out[i] = sin(in[i]);")
        self.assertRegex(code, r"<8 x float> @llvm\.(fma|fmuladd)")

    def test_halves_are_converted_a_vector_at_a_time(self) -> None:
        code = self.assert_dense(
            "int i = get_global_id(0); out[i] = vload_half(i, (global half *)in);"
        )
        self.assertIn("fpext <8 x half>", code)

    def test_indices_stay_dense_across_barriers_and_loops(self) -> None:
        self.assert_dense("""
            local float tile[256];
            int id = get_local_id(0), at = get_global_id(0);
            for (int round = 0; round < n; round++, at += n) {
              tile[id] = in[at];
              barrier(CLK_LOCAL_MEM_FENCE);
              out[at] = tile[255 - id] + tile[0];
              barrier(CLK_LOCAL_MEM_FENCE);
            }""")

    def test_a_small_private_array_is_interleaved(self) -> None:
        self.assert_dense("""
            float sums[32] = {0};
            int i = get_global_id(0);
            for (int j = 0; j < n; j++) sums[j * j % 32] += in[i + j];
            out[i] = sums[n % 32];""")

    def test_pixels_are_read_and_written_a_vector_at_a_time(self) -> None:
        code = final_code("""
            int2 at = (int2)(get_global_id(0), get_global_id(1));
            float4 sum = 0;
            for (int i = 0; i < at.x % n; i++) sum += read_imagef(source, at + i);
            if (sum.x > 0) write_imagef(target, at, sum);""")
        self.assertRegex(code, r"call .*@__anydev_read_pixels\(")
        self.assertRegex(code, r"call .*@__anydev_write_pixels\(")

    def test_each_of_many_reads_with_a_constant_sampler_is_one_call(self) -> None:
        count = 100
        reads = "".join(
            f"sum += read_imagef(source, nearest, at + {i}.0f).x;" for i in range(count)
        )
        code = final_code(f"""
            const sampler_t nearest = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
            float2 at = (float2)(get_global_id(0), n);
            float sum = 0;
            {reads}
            out[get_global_id(0)] = sum;""")
        self.assertEqual(len(re.findall(r"call .*@__anydev_read_pixels\(", code)), count)
        self.assertNotIn("roundeven", code)

    def test_only_a_work_item_that_runs_alone_prefetches(self) -> None:
        body = "int i = get_global_id(0); prefetch(in + i + 256, 32); out[i] = in[i];"
        self.assert_dense(body)
        code = final_code(body.replace("global_id", "group_id"), attribute=ALONE)
        self.assertEqual(code.count("call void @llvm.prefetch"), 2)

    def test_products_of_small_bytes_are_one_instruction(self) -> None:
        body = """
            short16 a = as_short16(vload8(get_group_id(0), (global uint *)in) & 0x3f3f3f3f);
            short16 b = vload16(n, (global short *)in);
            short16 sums = (a & (short)255) * (b << 8 >> 8) + (a >> 8) * (b >> 8);
            vstore16(sums, get_group_id(0), (global short *)out);"""
        for target in ("x86-64-v2", "x86-64-v3", "x86-64-v4", "arm64"):
            code = final_code(body, target, ALONE)
            self.assertEqual("pmadd.ub.sw" in code, target.endswith(("v3", "v4")), target)

    def test_a_lock_is_taken_by_one_work_item_at_a_time(self) -> None:
        code = final_code("""
            global int *lock = (global int *)out;
            float x = exp(in[get_global_id(0)]);
            while (atomic_cmpxchg(lock, 0, 1)) continue;
            out[1] += x;
            atomic_xchg(lock, 0);""")
        self.assertNotRegex(code, WIDE_LOAD)
