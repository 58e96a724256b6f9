"""Stock llama.cpp, whisper.cpp and ggml's test of operations, on the backend."""

import os
import re
import subprocess
import sys
from pathlib import Path

from support import BUILD, LIBRARY_FOLDER, ProgramTest

LLAMA = Path(os.environ["ANYDEV_LLAMA"], "bin")
INPUTS = Path(os.environ["ANYDEV_GGML_INPUTS"])
MODEL = INPUTS / "SmolLM2-135M-Instruct.gguf"
PROGRAMS = BUILD / "tests"
RUNS_ALL = bool(os.environ.get("ANYDEV_TEST_ALL"))

QUANTISATIONS = "BF16 Q8_0 Q4_0 Q4_1 Q5_0 Q5_1 Q2_K Q3_K_M Q4_K_M Q5_K_M Q6_K"
ARCHITECTURES = "llama gpt2 qwen2 qwen3moe qwen35 gemma2 gemma3"
OTHER_ARCHITECTURES = """
    llama4 qwen qwen2moe qwen2vl qwen3 qwen3next qwen3vl qwen3vlmoe qwen35moe gemma gemma3n
"""

# The quick form leaves out large cases, and all but a few shapes of experts and of attention.
NOT_LARGE = r"(?!.*([=\[,]\d{4,}[,\]]|n_mats=(?!4,n_used=2)|be1=7))(?!hsk=)"
FEW_TALL = r"hsk=72,.*=\[1,1\],kv=113,nb=75,"
FEW_LONG = r"hsk=(80|256),.*=\[1,1\],kv=512,nb=1,"
SMALL = rf"({NOT_LARGE}|hsk=(64|72|128),.*=\[4,1\],kv=113,nb=3,|{FEW_TALL}|{FEW_LONG})"
SMALL_FOR_MATRICES = (
    rf"({NOT_LARGE}|hsk=(80|256),.*=\[1,1\],kv=512,nb=75,|hsk=128,.*=\[4,1\],kv=512,nb=32,.*cap=10)"
)

# For a simulator: a few cases of each operation whose lanes meet.
TEAM_OPERATIONS = "MUL_MAT,FLASH_ATTN_EXT,SOFT_MAX,NORM,RMS_NORM,ARGSORT,ROPE"
TINY = "|".join(
    [
        r".*type_b=f32,m=16,n=[189],k=256,bs=\[1,1\],nr=\[1,1\]",
        r"hsk=72,.*=\[1,1\],kv=113,nb=1,mask=1,sinks=1,max_bias=0",
        r"type=f32,ne=\[(64,5,4,3|16,16,1,1|8,1,1,1)\]",
        r"type=f32,ne_a=\[64,1,2,1\]",
    ]
)

# The test is from ggml 0.11, and 0.12 aborts as it builds the cases of GATED_DELTA_NET.
BUILDABLE = r"^(?!.*head_count=.*v_repeat=)"


class BackendTest(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        self.environment["GGML_BACKEND_PATH"] = str(LIBRARY_FOLDER / "libggml-anydev.so")
        # ggml's threads spin, which wastes the processors of the tests beside this one.
        self.environment["OMP_WAIT_POLICY"] = "passive"

    def assert_cases_pass(self, least: int, pattern: str, *options: str) -> str:
        """ggml counts a declined case as a pass, so this counts those that ran. Returns the log."""
        command = [PROGRAMS / "test-backend-ops", "-b", "ANYDEV0", "-p", BUILDABLE + pattern]
        result = self.execute(*command, *options)
        passed, run = map(int, re.findall(r"(\d+)/(\d+) tests passed", result.stdout)[0])
        device = re.findall(r"Device description: .*\((\w+:\d+)\)", result.stdout)[0]
        print(f"{device}: {passed} of {run} cases passed", file=sys.stderr)
        self.assertEqual(passed, run)
        self.assertGreaterEqual(run, least)
        return result.stderr

    def use_opencl(self, driver: str) -> None:
        self.configure(b"[anydev]\nbackend = opencl\n[plugin opencl]\nenabled = yes\n")
        self.environment["OCL_ICD_VENDORS"] = str(PROGRAMS / "icd" / driver)


class Models(BackendTest):
    def assert_writes_the_same_text(self, *options: object) -> None:
        def complete(device: str) -> subprocess.CompletedProcess[str]:
            question = ["--prompt", "Tell me about the Moon.", "--single-turn", "--temp", 0]
            sizes = ["--predict", 64 if RUNS_ALL else 16, "--ctx-size", 256, "--no-warmup"]
            where = ["--model", MODEL, "--device", device, "--verbose", "--fit", "off"]
            return self.execute(LLAMA / "llama-completion", *question, *sizes, *where, *options)

        ours = complete("ANYDEV0")
        self.assertIn("celestial body", ours.stdout)
        self.assertEqual(ours.stdout, complete("none").stdout)
        # llama.cpp looks up the embeddings on the host, whatever the backend.
        self.assertIn("graph splits = 2\n", ours.stderr)

    def test_a_chat_model_writes_the_same_text_with_and_without_flash_attention(self) -> None:
        for flash in "on", "off":
            self.assert_writes_the_same_text("--flash-attn", flash)

    def test_it_writes_the_same_text_on_an_isolated_device(self) -> None:
        self.environment["ANYDEV_ISOLATE"] = "*"
        self.assert_writes_the_same_text()

    def perplexity(self, model: Path, device: str) -> float:
        sizes = ["--chunks", -1 if RUNS_ALL else 1, "--ctx-size", 512, "--batch-size", 512]
        text = ["--file", "/usr/share/common-licenses/GPL-3", "--no-warmup", "--fit", "off"]
        where = ["--model", model, "--device", device]
        result = self.execute(LLAMA / "llama-perplexity", *where, *text, *sizes)
        return float(re.findall(r"PPL = ([\d.]+)", result.stdout + result.stderr)[0])

    def test_perplexity_is_within_half_a_percent(self) -> None:
        for kind in QUANTISATIONS.split() if RUNS_ALL else ["Q4_K_M"]:
            with self.subTest(kind):
                model = self.folder / "quantised.gguf"
                self.execute(LLAMA / "llama-quantize", MODEL, model, kind)
                ours, theirs = self.perplexity(model, "ANYDEV0"), self.perplexity(model, "none")
                print(f"{kind}: {ours} against {theirs}", file=sys.stderr)
                self.assertAlmostEqual(ours / theirs, 1, delta=0.005)

    def test_whisper_gives_the_same_transcript(self) -> None:
        speech = INPUTS / "whisper" / "samples" / "jfk.wav"
        command = [PROGRAMS / "whisper-cli", "-m", INPUTS / "whisper-tiny.bin", "-t", 2, speech]
        ours = self.execute(*command, GGML_SCHED_DEBUG="1")
        self.assertEqual(set(re.findall(r"## SPLIT #\d+: (\w+)", ours.stderr)), {"ANYDEV0"})
        self.assertIn("what you can do for your country", ours.stdout)
        self.assertEqual(ours.stdout, self.execute(*command, "--no-gpu").stdout)

    def test_another_release_is_refused_by_name(self) -> None:
        command = [LLAMA / "llama-bench", "--list-devices"]
        self.assertIn("ANYDEV0", self.execute(*command).stdout)
        self.environment["LD_PRELOAD"] = str(PROGRAMS / "libother_ggml.so")
        for variables, named in (
            ({"FAKE_GGML_VERSION": "0.13.1"}, "ggml 0.13.1."),
            ({}, "ggml 0.12.3, with other operations"),
        ):
            result = self.execute(*command, **variables)
            self.assertNotIn("ANYDEV0", result.stdout)
            self.assertIn(f"built for ggml 0.11 and 0.12, and this is {named}", result.stderr)


class Architectures(BackendTest):
    """llama.cpp gives each a small model of random weights, and compares the logits."""

    def test_only_the_embeddings_are_looked_up_on_the_host(self) -> None:
        for name in (ARCHITECTURES + (OTHER_ARCHITECTURES if RUNS_ALL else "")).split():
            with self.subTest(name):
                options = ["--arch", name, "--seed", 1, "--verbose"]
                result = self.execute(PROGRAMS / "test-llama-archs", *options, GGML_SCHED_DEBUG="2")
                errors = re.findall(r"\(\w+:\d+\)\|.*\((\S+)\)\|", result.stdout)
                self.assertLess(max(map(float, errors)), 1e-7)
                graphs = [each for each in result.stderr.split("## SPLIT #0:") if "[ANYDE" in each]
                nodes = re.findall(r"node # *\d+ \( *(\w+)\):.*?\) \[ *(\w+)", "".join(graphs))
                self.assertEqual({kind for kind, place in nodes if place != "ANYDE"}, {"GET_ROWS"})


class Processor(BackendTest):
    def test_operations(self) -> None:
        self.assert_cases_pass(8500 if RUNS_ALL else 2400, "" if RUNS_ALL else SMALL)


class MatrixKernels(BackendTest):
    def test_products_and_attention(self) -> None:
        trace = self.folder / "trace.json"
        self.configure(b"[plugin cpu]\nthreads = 2\n")  # which decides where tiles become wide
        self.environment |= {"GGML_ANYDEV_KERNELS": "matrix", "ANYDEV_TRACE": str(trace)}
        operations = ["-o", "MUL_MAT,MUL_MAT_ID,FLASH_ATTN_EXT"]
        self.assert_cases_pass(500, "" if RUNS_ALL else SMALL_FOR_MATRICES, *operations)
        launched = set(re.findall(r"attend_tiles|matmul_\w+", trace.read_text()))
        kinds = "wide F16 Q8_0 Q4_0 Q4_1 Q5_0 Q5_1 Q2_K Q3_K Q4_K Q5_K Q6_K"
        self.assertEqual(launched, {"attend_tiles", *(f"matmul_{kind}" for kind in kinds.split())})


class NarrowKernels(BackendTest):
    def test_products(self) -> None:
        self.environment["GGML_ANYDEV_KERNELS"] = "narrow"
        self.assert_cases_pass(300, "" if RUNS_ALL else SMALL, "-o", "MUL_MAT,MUL_MAT_ID")


class Pocl(Processor):
    def setUp(self) -> None:
        super().setUp()
        self.use_opencl("pocl")


class GpuKernels(Pocl):
    def setUp(self) -> None:
        super().setUp()
        # With one compute unit, some of the small cases round their inputs, and others do not.
        self.environment |= {"GGML_ANYDEV_KERNELS": "gpu", "POCL_MAX_PTHREAD_COUNT": "1"}

    def test_operations(self) -> None:
        trace = self.folder / "trace.json"
        self.environment["ANYDEV_TRACE"] = str(trace)
        super().test_operations()
        launched = set(re.findall(r'"(round_inputs|attend\w*|join_spans)"', trace.read_text()))
        self.assertEqual(launched, {"round_inputs", "attend", "attend_halves", "join_spans"})


class Vulkan(BackendTest):
    def test_operations(self) -> None:
        self.configure(b"[anydev]\nbackend = vulkan\n[plugin vulkan]\nenabled = yes\n")
        self.assert_cases_pass(8000 if RUNS_ALL else 2400, "" if RUNS_ALL else SMALL)


class ChosenBackend(BackendTest):
    """For tools/test-gpu, which brings a config file and sets ANYDEV_BACKEND."""

    def test_operations(self) -> None:
        self.environment["ANYDEV_CONFIG"] = os.environ["ANYDEV_CONFIG"]
        self.assert_cases_pass(8500, "")


class Oclgrind(BackendTest):
    """It runs the kernels for GPUs, and sees the races and misalignment that PoCL forgives."""

    def setUp(self) -> None:
        super().setUp()
        self.use_opencl("oclgrind")

    def test_teams_have_no_race_or_bad_access(self) -> None:
        self.environment["OCLGRIND_DATA_RACES"] = "1"
        log = self.assert_cases_pass(60, f"({TINY})", "-o", TEAM_OPERATIONS)
        self.assertNotRegex(log, "data race|Invalid|divergence")

    def test_a_device_that_is_too_small_is_refused_at_the_start(self) -> None:
        command = [
            LLAMA / "llama-bench",
            "--model",
            MODEL,
            "-dev",
            "ANYDEV0",
            "-ngl",
            0,
            "--verbose",
        ]
        for limit in {"OCLGRIND_LOCAL_MEM_SIZE": "4096"}, {"OCLGRIND_MAX_WGSIZE": "64"}:
            result = self.execute(*command, status=1, **limit)
            self.assertRegex(result.stderr, r"cannot start: the kernel \w+ needs more")
