"""`anydev bench` and tools/compare: the shape of their output, and their checks. Never times."""

import json
import re
import sys
from xml.etree import ElementTree

from support import BUILD, COMMAND, FAKE_PLUGIN, LIBRARY_FOLDER, SOURCE, ProgramTest

sys.path.insert(0, str(SOURCE / "benchmarks"))
from comparison.targets import judge_all  # noqa: E402

BROKEN = BUILD / "tests" / "libbroken_plugin.so"
COMPARE = [sys.executable, SOURCE / "tools" / "compare"]


def names(row):
    return [contender["name"] for contender in row["contenders"]]


def having(outcome, rows):
    return {work for work, row in rows.items() if row["outcome"] == outcome}


class BenchTest(ProgramTest):
    def bench(self, selector, *options, status=0, **variables):
        command = [COMMAND, "bench", "--quick", "--json", "--device", selector, *options]
        result = self.execute(*command, status=status, **variables)
        (device,) = json.loads(result.stdout)["devices"]
        self.assertEqual(device["passed"], status == 0)
        self.assertNotIn("\r", result.stderr)  # progress is for a terminal
        return {row["work"]: row for row in device["rows"]}

    def use_fake_cuda(self, more=b""):
        (self.folder / "libcuda.so.1").symlink_to(BUILD / "tests" / "libfake_cuda.so")
        self.environment |= {"LD_LIBRARY_PATH": str(self.folder), "ANYDEV_COMPILER": "none"}
        self.configure(b"[plugin cuda]\nenabled = yes\ncompiler = none\n" + more)


class Rows(BenchTest):
    def test_the_cpu_plugin_runs_every_work_and_leaves_no_file(self):
        places = {"TMPDIR": str(self.folder), "ANYDEV_CACHE_DIR": str(self.folder / "cache")}
        rows = self.bench("cpu:0", **places)
        self.assertEqual(len(rows), 37)
        # A fill may always have finished before it is polled.
        twins = {"twin-to", "twin-from", "twin-small"}
        self.assertEqual(having("skipped", rows) - {"alloc-busy"}, twins)
        for work in having("measured", rows) - {"pool-overhead"}:
            self.assertEqual(names(rows[work])[0], "anydev")
            for each in rows[work]["contenders"]:
                self.assertTrue(0 < each["low_ns"] <= each["median_ns"] <= each["high_ns"], work)
        self.assertEqual(names(rows["alloc-free"]), ["anydev", "malloc"])
        self.assertEqual(names(rows["replay-sync"]), ["anydev", "anydev, direct"])
        self.assertEqual(names(rows["update-only"]), ["anydev", "anydev, unchanged"])
        self.assertEqual(rows["stream-triad"]["amount"], 3 * rows["stream-fill"]["amount"])
        pool = rows["pool-overhead"]
        self.assertGreaterEqual(pool["reserved_bytes"], pool["live_bytes"])
        self.assertEqual([path.name for path in self.folder.iterdir()], ["test.conf"])

    def test_only_the_timing_of_builds_needs_the_compiler(self):
        for group, outcome in ("barrier", "measured"), ("program", "skipped"):
            rows = self.bench("cpu:0", "--only", group, ANYDEV_COMPILER="none")
            self.assertEqual(len(having(outcome, rows)), 2)

    def test_opencl_runs_beside_its_raw_driver_which_is_called_correctly(self):
        self.use_opencl()
        listing = json.loads(self.execute(COMMAND, "ls", "--json").stdout)["devices"]
        (oclgrind,) = [each["id"] for each in listing if "Oclgrind" in each["name"]]
        for group in "launch", "stream", "barrier", "pinned":
            options = ["--quick", "--device", oclgrind, "--only", group]
            result = self.execute(COMMAND, "bench", *options, OCLGRIND_CHECK_API="1")
            self.assertIn(f"raw {oclgrind} ", result.stdout)
            self.assertNotIn("skipped", result.stdout)
            self.assertNotRegex(result.stderr, "Invalid|Function: clEnqueue")

    def test_two_raw_routes_also_stage_a_copy_by_hand(self) -> None:
        self.use_opencl()
        variables = {"POCL_DEVICES": "basic pthread", "ANYDEV_BACKEND": "opencl"}
        rows = self.bench("opencl:1", "--only", "twin", **variables)
        self.assertEqual([names(row)[-1] for row in rows.values()], 3 * ["staged by hand"])

    def test_other_drivers_can_join_the_race(self):
        self.use_opencl()
        rows = self.bench("cpu:0", "--beside", "opencl", "--only", "stream-copy")
        self.assertEqual(names(rows["stream-copy"]), ["anydev", "raw opencl:0", "raw opencl:1"])

    def test_a_device_that_lacks_something_skips_with_the_reason(self):
        self.use_fake(b"")
        rows = self.bench("acme:0")
        self.assertIn("no compiler", rows["stream-triad"]["reason"])
        self.assertEqual(rows["stream-copy"]["outcome"], "measured")
        self.configure(b"[anydev]\ncache = no\n")
        rows = self.bench("cpu:0", "--only", "program")
        self.assertIn("cache off", rows["program-cache"]["reason"])

    def test_cuda_runs_beside_its_driver_and_its_duplicate(self):
        self.use_fake_cuda(b"[plugin acme]\npath = %s\nuuid0 = c0\n" % bytes(FAKE_PLUGIN))
        rows = self.bench("cuda:0", status=1)
        # The fake runs no kernel.
        groups = {work.split("-")[0] for work in having("failed", rows) - {"stream-triad"}}
        self.assertEqual(groups, {"launch", "replay", "update", "prime", "barrier", "rng"})
        self.assertIn("wrong result", rows["launch-only"]["reason"])
        for work in "alloc-queued", "stream-fill", "malloc-upload", "pinned-download":
            self.assertEqual(names(rows[work]), ["anydev", "raw cuda:0"])
        self.assertIn("raw cuda:0, to pinned", names(rows["twin-to"]))
        self.assertIn("raw cuda:0, from pinned", names(rows["twin-from"]))

    def test_it_works_when_drivers_are_probed_inline(self):
        self.use_fake_cuda()
        rows = self.bench("cuda:0", "--only", "stream-copy", ANYDEV_PROBE="inline")
        self.assertEqual(having("measured", rows), {"stream-copy"})


class Failures(BenchTest):
    def bench_broken(self, defect, group):
        self.configure(b"[plugin acme]\npath = %s\n" % bytes(BROKEN))
        return self.bench("acme:0", "--only", group, status=1, BROKEN=defect)

    def test_a_wrong_result_fails_its_row_and_has_no_times(self):
        rows = self.bench_broken("fill_repeats_the_first_byte", "stream")
        self.assertEqual(having("failed", rows), {"stream-fill"})
        self.assertIn("wrong result from anydev: element 0", rows["stream-fill"]["reason"])
        self.assertEqual(rows["stream-fill"]["contenders"], [])

    def test_one_lost_byte_fails_a_copy(self):
        rows = self.bench_broken("copy_drops_a_byte", "malloc")
        self.assertEqual(having("failed", rows), {"malloc-upload", "malloc-download"})

    def test_a_crash_at_exit_fails_the_device(self):
        rows = self.bench_broken("exit_crashes", "device-get")
        self.assertEqual(having("measured", rows), {"device-get"})

    def test_bad_choices_are_named(self):
        result = self.execute(COMMAND, "bench", "--only", "allo", status=2)
        self.assertIn('"allo"', result.stderr)
        self.assertIn("alloc-free", result.stderr)
        for option in "--device", "--beside":
            self.assertIn("gpu", self.execute(COMMAND, "bench", option, "gpu", status=1).stderr)


def race(work, device, *times):
    contenders = [
        {"name": name, "median_ns": time, "low_ns": time, "high_ns": time} for name, time in times
    ]
    return {"work": work, "device": device, "amount": 0, "contenders": contenders}


class Compare(ProgramTest):
    def verdict(self, label, *races):
        (found,) = [each for each in judge_all(list(races), {}) if each.label.startswith(label)]
        return found.ratio, found.met

    def link_build(self) -> None:
        (self.folder / "bin").symlink_to(BUILD / "bin")
        (self.folder / "lib").symlink_to(LIBRARY_FOLDER)

    def test_the_best_peer_counts_across_races(self):
        pocl = race(
            "stream-copy", "cpu:0", ("anydev", 10), ("PoCL basic", 30), ("PoCL pthread", 20)
        )
        openmp = race("stream-copy", "cpu:0", ("anydev", 20), ("OpenMP", 18))
        self.assertEqual(self.verdict("copy", pocl), (2, True))
        self.assertEqual(self.verdict("copy", pocl, openmp), (0.9, False))
        self.assertEqual(self.verdict("copy"), (None, None))

    def test_a_copy_between_routes_is_set_against_staging_by_hand(self) -> None:
        ways = ("raw cuda:0, to pinned", 4), ("raw opencl:0, from pinned", 5), ("staged by hand", 8)
        across = race("twin-to", "cuda:0", ("anydev", 10), *ways)
        self.assertEqual(self.verdict("CUDA to OpenCL", across), (0.8, False))

    def test_kernels_are_judged_by_their_geometric_mean_and_by_the_lowest(self) -> None:
        ahead = race("kernel-a", "cpu:0", ("anydev", 1), ("PoCL pthread", 32))
        behind = race("kernel-b", "cpu:0", ("anydev", 2), ("PoCL pthread", 1))
        mean, is_met = self.verdict("kernels, geometric mean", ahead, behind)
        self.assertAlmostEqual(mean, 4)
        self.assertTrue(is_met)
        self.assertEqual(self.verdict("kernels, the lowest", ahead, behind), (0.5, False))

    def test_one_kernel_can_be_raced_by_name(self) -> None:
        if re.search(r"(?m)^ANYDEV_SANITIZE:\w+=.", (BUILD / "CMakeCache.txt").read_text()):
            self.skipTest("tools/compare builds its programs without a sanitizer's runtime")
        self.link_build()
        self.use_opencl()
        result = self.execute(*COMPARE, "run", ".", "--only", "kernels", "--kernels", "csr")
        self.assertEqual(set(re.findall(r"kernel-(\w+): .*; PoCL", result.stdout)), {"csr"})

    def test_absent_peers_are_named_with_how_to_get_them(self):
        options = ["--only", "mkl,sycl", "--mkl", ".", "--dpcpp", ".", "--json", "results.json"]
        result = self.execute(*COMPARE, "run", BUILD, *options)
        self.assertRegex(result.stdout, "mkl: no MKL in .*: micromamba create")
        results = json.loads((self.folder / "results.json").read_text())
        self.assertEqual(set(results["absent"]), {"mkl", "sycl"})
        self.assertEqual({each["met"] for each in results["targets"]}, {None})

    def test_a_peers_program_builds_and_links(self) -> None:
        self.link_build()
        self.execute(*COMPARE, "run", ".", "--only", "ls", "--build-only")
        self.assertTrue((self.folder / "benchmarks" / "listing").is_file())

    def test_the_chart_keeps_text_as_text_and_puts_more_to_the_right(self):
        rows = [
            {"label": label, "device": "", "ratio": ratio, "target": 2, "met": met, "detail": ""}
            for label, ratio, met in [("a <b> &", 3, True), ("c", 30, True), ("d", None, None)]
        ]
        results = {"host": {"cpu": "\x1b", "threads": 2}, "devices": [], "targets": rows}
        (self.folder / "results.json").write_text(json.dumps(results))
        chart = ElementTree.fromstring(self.execute(*COMPARE, "chart", "results.json").stdout)
        texts = [each.text for each in chart.iterfind("{*}text")]
        self.assertIn("a <b> &", texts)
        self.assertNotIn("d", texts)
        _legend, less, more = (float(each.get("cx")) for each in chart.iterfind("{*}circle"))
        self.assertLess(less, more)

    def test_bad_input_is_named(self):
        result = self.execute(*COMPARE, "chart", "test.conf", status=1)
        self.assertIn("test.conf is not from tools/compare", result.stderr)
        self.assertIn("not a build folder", self.execute(*COMPARE, "run", ".", status=1).stderr)
