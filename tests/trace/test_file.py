"""Where a trace goes, and how its file gets through other processes, crashes and full disks."""

import os
import signal
import socket
import subprocess

from reader import TRACED, TraceTest
from support import COMMAND


class Naming(TraceTest):
    def test_there_is_none_unless_asked(self) -> None:
        self.run_steps("work", trace="")
        self.assertEqual(self.files(), set())

    def test_each_layer_overrides_the_one_before(self) -> None:
        self.configure(b"[anydev]\ntrace = key.json\n")
        self.run_steps("init", "option.json", trace="variable.json")
        self.assertEqual(self.files(), {"option.json"})
        self.run_steps("sync", trace="variable.json")
        self.assertEqual(self.files(), {"option.json", "variable.json"})
        self.run_steps("chdir", "sync", trace="")
        self.assertEqual(len(self.read("key.json").calls("start-up")), 1)

    def test_placeholders(self) -> None:
        self.folder /= "100%p"
        self.folder.mkdir()
        self.run_steps("sync", trace="%h-%%p-%p")
        (name,) = self.files()
        self.assertEqual(name, f"{socket.gethostname()}-%p-{self.read(name).pid}")

    def test_a_bad_path_stops_start_up(self) -> None:
        os.mkfifo(self.folder / "fifo")
        for path, cause in (
            ("absent/t.json", "absent/t.json: No such file or directory"),
            (".", "Is a directory"),
            ("fifo", "not a regular file"),
            ("t%d.json", "%p, %h or %%"),
            ("t%", "%p, %h or %%"),
            ("x" * 5000, "a shorter path"),
            ("%p" * 1900, "too long"),
        ):
            error = self.run_steps("sync", trace=path, status=1).stderr
            self.assertIn("ANYDEV_ERROR_CONFIG: ANYDEV_TRACE: ", error)
            self.assertIn(cause, error)

    def test_an_old_trace_is_replaced(self) -> None:
        self.trace("fills", 100)
        self.assertEqual(self.trace("sync").queues, [])


class Processes(TraceTest):
    def test_a_second_process_takes_another_file(self) -> None:
        with subprocess.Popen(
            [TRACED, self.device, "nap", "wait"],
            env=self.environment | {"ANYDEV_TRACE": "t.json"},
            cwd=self.folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        ) as first:
            first.stdout.readline()
            self.run_steps("fills", 2)
        (other,) = self.files() - {"t.json"}
        self.assertEqual(other, f"t.{self.read(other).pid}.json")
        self.assertEqual([found.name for found in self.read(other).queues], ["fill"] * 2)
        self.assertEqual([found.name for found in self.read().queues], ["nap"])

    def test_a_child_has_a_file_of_its_own(self) -> None:
        child = self.run_steps("nap", "nap", "chdir", "fork", "fills", 2, "end", "nap").stdout
        trace = self.read(f"t.{int(child)}.json")
        self.assertEqual(trace.pid, int(child))
        self.assertEqual([found.name for found in trace.queues], ["fill"] * 2)
        self.assertEqual([found.name for found in self.read().queues], ["nap"] * 3)

    def test_so_does_one_that_starts_the_library(self) -> None:
        children = self.run_steps("fork", "nap", "end", "fork", "nap", "end").stdout.split()
        self.assertEqual(self.files(), {f"t.{child}.json" for child in children})

    def test_a_child_may_name_its_file(self) -> None:
        self.run_steps("fork", "init", "child.json", "end")
        self.assertEqual(self.files(), {"child.json"})

    def test_an_idle_child_leaves_none(self) -> None:
        self.run_steps("work", "fork", "end")
        self.assertEqual(self.files(), {"t.json"})

    def test_the_commands_workers_have_one_each_and_the_probe_helper_none(self) -> None:
        self.use_fake(b"")
        self.execute(COMMAND, "demo", ANYDEV_TRACE="t.json", ANYDEV_PROBE="fresh")
        self.assertEqual(self.read().calls("probed acme")[0].args["note"], "in the helper")
        workers = [self.read(name) for name in self.files() - {"t.json"}]
        devices = sorted(worker.queues[0].args["device"] for worker in workers)
        self.assertEqual(devices, ["acme:0", "cpu:0"])


class Trouble(TraceTest):
    def test_a_killed_process_leaves_a_whole_file(self) -> None:
        self.run_steps("fills", 1000, "nap", "sync", "die", status=-signal.SIGKILL)
        self.assertEqual(len(self.read().calls("fill")), 1000)

    def test_running_out_of_room_only_ends_the_trace(self) -> None:
        for step, cause in ("limit", "File too large"), ("disk", "No space left on device"):
            warning = self.run_steps(step, 200000, "fills", 2000, "work").stderr
            self.assertRegex(warning, rf"^warning: the trace in \S+/t.json ends here: {cause}\n$")
            self.assertIn(len(self.read().calls("fill")), range(100, 2000))

    def test_no_room_at_all_stops_start_up(self) -> None:
        self.assertIn("File too large", self.run_steps("limit", 0, "sync", status=1).stderr)

    def test_a_descriptor_that_was_taken_over_is_left_alone(self) -> None:
        self.assertIn("the application closed it", self.run_steps("sync", "daemon", "work").stderr)
        self.assertEqual((self.folder / "mine").read_bytes(), b"")

    def test_memory_stays_bounded_without_a_sync(self) -> None:
        self.use_fake(b"")
        self.device = "acme:0"
        options = self.environment.get("ASAN_OPTIONS", "") + ":quarantine_size_mb=0"
        steps = "fills", 20000, "peak", "fills", 40000, "peak"
        early, late = map(int, self.run_steps(*steps, ASAN_OPTIONS=options).stdout.split())
        self.assertGreater((self.folder / "t.json").stat().st_size, 20 << 20)
        self.assertLess(late - early, 2048)
