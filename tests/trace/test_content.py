"""What a trace says, on each kind of backend."""

import os
import re

from reader import TraceTest
from support import BUILD

MIB = 1 << 20
NAP_US = 20000


class OnEveryBackend:
    note = None

    def test_a_thread_shows_the_calls_that_take_time(self) -> None:
        trace = self.trace("work")
        self.assertEqual({found.track for found in trace.host}, {"traced"})
        expected = {"start-up", "probe", "probed cpu", f"open {self.device}", "driver alloc"}
        expected |= {"fill", "build", "launch nap", "copy", "wait", "sync", "trim", "driver free"}
        self.assertLessEqual(expected, {found.name for found in trace.host})
        for outer, inner in ("start-up", "probe"), ("trim", "driver free"):
            self.assertLessEqual(trace.calls(outer)[0].begin, trace.calls(inner)[0].begin)
            self.assertGreaterEqual(trace.calls(outer)[0].end, trace.calls(inner)[0].end)

    def test_a_queue_shows_its_commands_between_submission_and_sync(self) -> None:
        trace = self.trace("work")
        for name, call, queue, unit, amount in (
            ("fill", "fill", 1, "bytes", MIB),
            ("nap", "launch nap", 1, "work-items", 1),
            ("copy", "copy", 2, "bytes", MIB // 2),
        ):
            (command,) = trace.commands(name)
            self.assertRegex(command.track, rf"^{self.device} queue {queue} \(.+\)$")
            self.assertEqual(command.args[unit], amount)
            self.assertEqual(command.args.get("note"), self.note)
            self.assertEqual(trace.submissions[command.flow].name, call)
            syncs = [found for found in trace.calls("sync") if found.args["queue"] == queue]
            sync = next(s for s in syncs if s.begin > trace.submissions[command.flow].begin)
            self.assertLessEqual(command.end, sync.end)

    def test_counters_follow_the_memory(self) -> None:
        trace = self.trace("work")
        self.assertEqual(trace.counters[f"{self.device} live"], [MIB, 2 * MIB + 1, MIB + 1, 0])
        reserved = trace.counters[f"{self.device} reserved"]
        allocated = sum(found.args["bytes"] for found in trace.calls("driver alloc"))
        self.assertEqual((max(reserved), reserved[-1]), (allocated, 0))

    def test_work_that_was_never_synced_is_there(self) -> None:
        trace = self.trace("nap", "nap", "nap")
        notes = [command.args.get("note") for command in trace.commands("nap")]
        self.assertEqual(notes, [self.note] * 3)

    def test_threads_share_a_queue(self) -> None:
        trace = self.trace("threads")
        senders = [trace.submissions[command.flow].track for command in trace.commands("fill")]
        self.assertEqual(sorted(senders), sorted(["ada", "bob", "cy"] * 200))
        self.assertEqual(trace.counters[f"{self.device} live"][-1], 0)


class WithHostFunctions(OnEveryBackend):
    def test_a_kernel_takes_the_time_that_the_log_gives(self) -> None:
        log = self.run_steps("work", ANYDEV_VERBOSE="1").stderr
        logged = float(re.search(r'launch "nap" of 1 work-items took (\S+) us', log)[1])
        (nap,) = self.read().commands("nap")
        self.assertGreaterEqual(logged, NAP_US)
        self.assertAlmostEqual(float(nap.end - nap.begin), logged, delta=0.01)

    def test_a_command_follows_the_event_that_it_waited_for(self) -> None:
        trace = self.trace("work")
        (nap,), (copy,) = trace.commands("nap"), trace.commands("copy")
        self.assertGreater(copy.begin, trace.submissions[nap.flow].begin + NAP_US // 2)

    def test_names_stay_text(self) -> None:
        broken = b"\xff \xc0\x80 \xed\xa0\x80 \xf4\x90\x80\x80 \xe2\x82"
        for name, shown in (
            ('"\\\n\x01\x7f%s\u00e9\U0001f600', None),
            (os.fsdecode(broken), "".join(" " if byte == 32 else "\ufffd" for byte in broken)),
            ("\x02" * 5000, "\x02" * 256),
        ):
            trace = self.trace("named", name)
            self.assertEqual([command.name for command in trace.queues], [shown or name])
            self.assertEqual(trace.host[0].track[:5], (shown or name)[:5])


class Cpu(WithHostFunctions, TraceTest):
    def test_exit_gives_up_on_work_that_does_not_end(self) -> None:
        trace = self.trace("nap", "hang")
        notes = [(command.name, command.args.get("note")) for command in trace.queues]
        self.assertEqual(notes, [("nap", None), ("hang", "unfinished at exit")])

    def test_work_in_an_exit_handler_is_there(self) -> None:
        trace = self.trace("at-exit", "sync")
        self.assertEqual(len(trace.commands("nap")), 1)
        self.assertEqual(len(trace.calls("trim")), 1)


class Fake(WithHostFunctions, TraceTest):
    device = "acme:0"

    def setUp(self) -> None:
        super().setUp()
        self.use_fake(b"")

    def test_an_image_and_its_transfers_are_there(self) -> None:
        self.use_fake(b"images = yes")
        trace = self.trace("image")
        self.assertEqual(len(trace.calls("create image")), 1)
        self.assertEqual(
            [(command.name, command.args["bytes"]) for command in trace.queues],
            [("write image", 20), ("read image", 8)],
        )

    def test_a_devices_name_stays_text(self) -> None:
        self.use_fake(b'name0 = a "b" \\ \xc3\xa9')
        self.assertEqual(self.trace("nap").queues[0].track, 'acme:0 queue 1 (a "b" \\ \u00e9)')


class WithoutQueues(WithHostFunctions, TraceTest):
    device = "acme:0"

    def setUp(self) -> None:
        super().setUp()
        self.use_fake(b"omit = queues")


class Pocl(OnEveryBackend, TraceTest):
    device = "opencl:0"
    driver = "pocl"

    def setUp(self) -> None:
        super().setUp()
        self.use_opencl()
        self.environment["OCL_ICD_VENDORS"] = str(BUILD / "tests" / "icd" / self.driver)
        self.environment["RUSTICL_ENABLE"] = "llvmpipe"


class Rusticl(Pocl):
    driver = "rusticl"
    note = "no device time"
