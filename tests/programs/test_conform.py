"""`anydev conform`, on sound plugins and on broken ones."""

import json
import os
import shutil
import signal

from support import BUILD, COMMAND, LIBRARY_FOLDER, ProgramTest

BROKEN = BUILD / "tests" / "libbroken_plugin.so"
EXAMPLE = BUILD / "examples" / "libacme.so"

# Each defect of tests/conform/broken.c, a case that must catch it, and part of the reason.
DEFECTS = {
    "open_needs_enumerate": ("the_device_opens", "died of signal"),
    "alloc_misaligns": ("allocations_are_aligned_and_know_their_size", "not aligned"),
    "alloc_repeats_an_address": ("large_allocations_do_not_overlap", "overlaps other memory"),
    "alloc_overlaps_buffers": ("large_allocations_do_not_overlap", "memcmp"),
    "more_is_free_than_exists": ("available_memory_is_unknown_or_within_the_total", "memory_bytes"),
    "copy_drops_a_byte": ("copies_work_between_all_kinds_at_any_offset", "not true"),
    "copy_stops_at_4_mib": ("a_large_copy_arrives_whole", "memcmp"),
    "copy_drops_single_bytes": ("short_copies_move_exactly_their_bytes", "memcmp"),
    "download_rounds_up": ("short_copies_move_exactly_their_bytes", "memcmp"),
    "upload_rounds_up": ("short_copies_move_exactly_their_bytes", "memcmp"),
    "copy_ignores_the_source_offset": ("a_large_copy_arrives_whole", "memcmp"),
    "copy_ignores_the_target_offset": ("a_large_copy_arrives_whole", "memcmp"),
    "copies_are_overtaken": ("copies_and_fills_run_in_order", "word 0 is 1, not 0"),
    "fill_repeats_the_first_byte": ("fills_take_every_pattern_size", "seen[at] is"),
    "fill_cuts_long_patterns": ("fills_take_every_pattern_size", "seen[at] is"),
    "fill_ignores_the_offset": ("fills_take_every_pattern_size", "seen[at] is"),
    "fill_reads_its_pattern_late": ("fills_take_every_pattern_size", "seen[at] is 0"),
    "fill_stops_at_1_mib": ("a_large_fill_covers_everything", "words[i] is"),
    "launch_ignores_offsets": ("a_pointer_may_have_an_aligned_offset", "not 78"),
    "launch_rounds_up": ("the_global_size_is_never_rounded_up", "words[at] is 2, not 0"),
    "launch_reads_its_values_late": ("values_are_read_before_the_launch_returns", "word 0 is"),
    "launch_cuts_long_values": ("values_null_pointers_and_user_data_arrive", "not 5000000000"),
    "launch_has_two_dimensions": ("shares_cover_each_work_item_once", "is 0, not 1"),
    "launch_runs_twice": ("shares_cover_each_work_item_once", "is 2, not 1"),
    "the_global_offset_is_ignored": ("an_offset_runs_only_its_part_of_an_array", "not 10"),
    "rows_fill_their_gaps": ("rows_move_between_all_kinds_and_leave_the_gaps", "memcmp"),
    "calls_do_not_wait": ("calls_take_turns_with_copies_and_fills", "not 3072"),
    "graphs_drop_their_last_command": ("recorded_copies_and_fills_run_only_when_replayed", "not 7"),
    "updates_skip_copies": ("an_update_changes_later_replays_and_no_earlier_one", "word"),
    "updates_reach_earlier_replays": ("an_update_changes_later_replays_and_no_earlier_one", "word"),
    "unknown_formats_fail_to_build": ("formats_that_are_not_listed_are_unsupported", "BUILD"),
    "sync_does_not_wait no_kernels": ("a_sync_waits_for_copies", "word 0 is"),
    "sync_hides_failures": ("a_failure_stays_until_its_queue_is_synced", "device_sync"),
    "sync_repeats_a_failure": ("a_failure_stays_until_its_queue_is_synced", "not ANYDEV_OK"),
    "events_hide_failures": ("a_failure_stays_until_its_queue_is_synced", "event_wait"),
    "polls_lie": ("a_wait_that_succeeds_has_seen_the_work_end", "*word is 5"),
    "polls_lie no_kernels": ("timed_and_endless_waits_see_copies_end", "not 22"),
    "endless_waits_lie no_kernels": ("timed_and_endless_waits_see_copies_end", "not 23"),
    "queues_ignore_events": ("an_event_orders_another_queue", "*result is"),
    "queues_ignore_events no_kernels": ("an_event_orders_another_queue_after_copies", "not 24"),
    "no_time_passes": ("profiling_measures_the_work_between_events", "elapsed"),
    "clocks_are_an_hour_apart": ("profiling_measures_the_work_between_events", "elapsed"),
    "exit_crashes": ("the_process_exits_cleanly", f"died of signal {signal.SIGSEGV:d}"),
}


def results(device):
    return {capability["name"]: capability["result"] for capability in device["capabilities"]}


def cases(device):
    return {case["name"]: case for each in device["capabilities"] for case in each["cases"]}


class ConformTest(ProgramTest):
    def conform(self, *options, status=0, **variables):
        result = self.execute(COMMAND, "conform", "--json", *options, status=status, **variables)
        report = json.loads(result.stdout)
        self.assertEqual(report["passed"], status == 0)
        return report["devices"]

    def conform_broken(self, defects, *options, status=1):
        (device,) = self.conform("--plugin", BROKEN, *options, status=status, BROKEN=defects)
        return device

    def assert_fails(self, device, case, reason):
        self.assertEqual(cases(device)[case]["result"], "fail")
        self.assertIn(reason, cases(device)[case]["reason"])


class BrokenPlugins(ConformTest):
    def test_with_no_defect_it_passes_and_what_it_prints_stays_out_of_the_report(self):
        device = self.conform_broken("open_chatters", status=0)
        skipped = [name for name, result in results(device).items() if result != "pass"]
        self.assertEqual(
            skipped,
            ["opencl_c", "language", "images", "binaries", "bundles", "spirv", "native_handles"],
        )
        self.assertIn("does not take SPIR-V", cases(device)["spirv_runs"]["reason"])
        self.assertEqual(sum(device["counts"].values()), len(cases(device)))
        for case, _ in DEFECTS.values():
            self.assertEqual(cases(device)[case], {"name": case, "result": "pass", "reason": None})

    def test_each_defect_is_caught(self):
        for defects, (case, reason) in DEFECTS.items():
            with self.subTest(defects):
                self.assert_fails(self.conform_broken(defects, "--only", case), case, reason)

    def test_a_backend_without_kernels_is_not_said_to_run_them(self):
        for capability, result in [("device", "pass"), ("kernels", "skip")]:
            device = self.conform_broken(
                "no_kernels", "--only", capability, status=result != "pass"
            )
            self.assertEqual(results(device), {capability: result})

    def test_a_crash_costs_only_its_own_cases(self):
        device = self.conform_broken("fill_crashes", "--only", "fills")
        self.assert_fails(device, "a_large_fill_covers_everything", "Segmentation fault")
        self.assertEqual(
            [case["result"] for case in cases(device).values()], ["fail", "fail", "pass"]
        )

    def test_an_exit_with_status_0_is_no_pass(self):
        device = self.conform_broken("fill_exits", "--only", "fills")
        self.assert_fails(device, "a_large_fill_covers_everything", "exited with status 0")

    def test_a_hang_is_ended_and_the_next_case_runs(self):
        device = self.conform_broken("fill_hangs", "--only", "fills", "--timeout", 3)
        self.assert_fails(device, "fills_take_every_pattern_size", "hung, and was killed after 3 s")
        self.assertEqual(cases(device)["bad_fills_are_refused"]["result"], "pass")

    def test_work_that_starts_only_at_a_sync_is_caught(self):
        case = "work_finishes_with_only_polling"
        device = self.conform_broken("work_needs_a_sync", "--only", case, "--timeout=2")
        self.assert_fails(device, case, "hung")

    def test_a_death_is_known_where_sigchld_is_ignored(self):
        script = 'trap \'\' CHLD; exec "$0" conform --plugin "$1" --only fills'
        result = self.execute(
            "bash", "-c", script, COMMAND, BROKEN, status=1, BROKEN="fill_crashes"
        )
        self.assertIn("died of signal", result.stdout)

    def test_a_device_that_does_not_open_fails_once(self):
        output = self.execute(COMMAND, "conform", "--plugin", BROKEN, status=1, BROKEN="open_fails")
        self.assertRegex(output.stdout, r'FAIL  the_device_opens: .*the "lid"\\x1b is stuck')
        self.assertRegex(output.stdout, r"It does not conform: 0 passed, 1 failed, \d+ skipped")

    def test_a_broken_neighbour_does_not_fail_a_sound_device(self):
        self.configure(b"[plugin a]\npath = %s\n[plugin b]\npath = %s" % (BROKEN, EXAMPLE))
        devices = self.conform(
            "--only", "copies_cross_to_every_other_device", status=1, BROKEN="copy_drops_a_byte"
        )
        self.assertEqual(
            [(device["id"], results(device)["other_devices"]) for device in devices],
            [("a:0", "fail"), ("b:0", "pass"), ("cpu:0", "skip")],
        )


class Choices(ConformTest):
    def test_the_selector_picks_the_devices_and_all_shows_hidden_ones(self):
        self.use_fake(b"devices = 3")
        for options, variables, ids in [
            ([], {}, ["acme:0", "acme:1", "acme:2", "cpu:0"]),
            (["--device", "acme:0,2"], {}, ["acme:0", "acme:2"]),
            ([], {"ANYDEV_DEVICE_SELECTOR": "acme:1"}, ["acme:1"]),
            (["--all", "--device=cpu"], {"ANYDEV_BACKEND": "acme"}, ["cpu:0"]),
        ]:
            devices = self.conform("--only", "fills", *options, **variables)
            self.assertEqual([device["id"] for device in devices], ids)

    def test_running_no_case_is_a_failure(self):
        result = self.execute(COMMAND, "conform", "--only", "spirv", status=1)
        self.assertIn("No case ran: 0 passed, 0 failed, 1 skipped", result.stdout)
        self.assertIn('"gpu"', self.execute(COMMAND, "conform", "--device=gpu", status=1).stderr)
        self.execute(COMMAND, "conform", status=1, ANYDEV_BACKEND="hip")

    def test_a_plugin_may_have_any_path_and_needs_no_config(self):
        self.configure(b"nonsense")
        for name in [
            "plain.so",
            "-a b #c ;d:e/ lib '[x]' .so ",
            'it\'s "here" #1/lib.so',
            "$LIB/new\nline\\.so",
            os.fsdecode(b'\xff%s".so'),
        ]:
            with self.subTest(name):
                (self.folder / name).parent.mkdir(exist_ok=True)
                shutil.copy(EXAMPLE, self.folder / name)
                (device,) = self.conform("--plugin", name, "--only=fills", ANYDEV_BACKEND="hip")
                self.assertEqual(device["name"], "Acme example device")

    def test_a_plugin_that_is_refused_gives_its_reason(self):
        os.mkfifo(self.folder / 'a "pipe"')
        for path, variables, reason in [
            ("absent.so", {}, "No such file"),
            ("", {}, "No such file"),
            ("test.conf", {}, "is empty"),
            ('a "pipe"', {}, "not a regular file"),
            (LIBRARY_FOLDER / "libanydev.so", {}, "does not export anydev_plugin_entry"),
            (BROKEN, {"BROKEN": "no_copy"}, 'lacks the required slot "copy"'),
            (BROKEN, {"BROKEN": "enumerate_crashes"}, "signal"),
            (EXAMPLE, {"ACME_UNPLUGGED": "1"}, "ACME_UNPLUGGED is set"),
        ]:
            result = self.execute(COMMAND, "conform", "--plugin", path, status=1, **variables)
            self.assertEqual(result.stdout, "")
            self.assertIn(f"cannot test {path}: ", result.stderr)
            self.assertIn(reason, result.stderr)

    def test_a_wrong_call_exits_2(self):
        for options, problem in [
            (["--plugin"], "a value must follow"),
            (["--plugin=a", "--plugin=b"], "do not repeat"),
            (["--plugin=a", "--device=gpu"], "does not go with"),
            (["--only", "fill"], "no capability or case"),
            (["--timeout", "0"], "whole seconds"),
            (["--timeout", "1s"], "whole seconds"),
            (["--timeout", "4294967297"], "whole seconds"),
            (["--clear"], "does not take"),
            (["--json=yes"], "unknown option"),
        ]:
            self.assertIn(problem, self.execute(COMMAND, "conform", *options, status=2).stderr)

    def test_help_lists_the_options_of_one_command(self):
        self.assertIn("--plugin PATH", self.execute(COMMAND, "conform", "--help").stdout)
        self.assertNotIn("--plugin", self.execute(COMMAND, "ls", "--help").stdout)
