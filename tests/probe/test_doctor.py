"""The command among broken drivers: `doctor`, `demo`, and a helper that cannot start."""

import json
import os
import shutil
import stat
import subprocess

from support import BUILD, COMMAND, LIBRARY_FOLDER, ProgramTest

UNRULY = BUILD / "tests" / "libunruly.so"


class DoctorTest(ProgramTest):
    def setUp(self):
        super().setUp()
        self.environment["ANYDEV_CACHE_DIR"] = str(self.folder / "cache")

    def use_unruly(self, keys):
        self.configure(f"[plugin acme]\npath = {UNRULY}\n{keys}".encode())

    def findings(self, topic, *launcher, command=COMMAND, status=0, **variables):
        result = self.execute(*launcher, command, "doctor", "--json", status=status, **variables)
        found = json.loads(result.stdout)["findings"]
        return {
            each["subject"] or each["backend"]: each for each in found if each["topic"] == topic
        }

    def skip_unless_runs(self, *command):
        if subprocess.run([*command, "true"], capture_output=True, check=False).returncode:
            self.skipTest(f"this user may not run {command[0]}")

    def test_it_gives_each_file_and_the_origin_of_each_setting(self):
        self.configure(b"[anydev]\n\ncache_size_mib = 7\n")
        self.assertEqual(self.findings("config")[str(self.folder / "test.conf")]["state"], "read")
        settings = self.findings("setting", ANYDEV_BACKEND="cpu")
        self.assertEqual(settings["cache_size_mib"]["origin"], f"{self.folder}/test.conf:3")
        self.assertEqual(settings["backend"]["origin"], "ANYDEV_BACKEND")
        self.assertIn("built-in anydev.conf:", settings["path"]["origin"])

    def test_it_gives_each_drivers_fate_and_time_and_a_next_step(self):
        self.use_unruly("drivers = print,crash,exit,hang,refuse,empty")
        probes = self.findings("probe", ANYDEV_PROBE_TIMEOUT_MS="2000")
        self.assertEqual(
            {name: each["state"] for name, each in probes.items()},
            {"acme": "ok", "print": "ok", "crash": "crashed", "exit": "exited", "cpu": "ok"}
            | {"hang": "timed_out", "refuse": "failed", "empty": "no_device"},
        )
        self.assertGreaterEqual(probes["hang"]["nanoseconds"], 2e9)
        self.assertIn("ANYDEV_PROBE_TIMEOUT_MS", probes["hang"]["advice"])
        for name in "crash", "exit", "refuse":
            self.assertIn("reinstall the driver", probes[name]["advice"])
        self.assertIsNone(probes["print"]["advice"])
        self.assertEqual((probes["crash"]["origin"], probes["cpu"]["origin"]), ("helper", "inline"))

    def test_it_probes_afresh_and_shows_what_was_printed_as_text(self):
        self.use_unruly("deed = print")
        self.assertNotIn("chatter", self.execute(COMMAND, "ls").stdout)
        text = self.execute(COMMAND, "doctor").stdout
        self.assertRegex(text, r"\[acme\]\n +ok: 1 device \(helper, [0-9.]+ ms\)")
        self.assertIn(r"it printed: { chatter \x1b[31m\x0alast words", text)

    def test_it_says_what_hides_a_device(self):
        self.use_unruly("")
        left_out = self.findings("left_out", ANYDEV_DEVICE_SELECTOR="cpu")
        self.assertIn('"cpu" from ANYDEV_DEVICE_SELECTOR', left_out["acme:0"]["detail"])
        self.assertIn("enabled = yes", left_out["opencl"]["advice"])

    def test_it_names_the_package_for_a_missing_driver_or_compiler(self):
        self.configure(b"[plugin cuda]\nenabled = yes\nloader = libnone.so\n")
        self.assertIn("nvidia-driver", self.findings("remark")["driver"]["advice"])
        (present,) = self.findings("compiler").values()
        self.assertEqual(present["state"], "ok")
        library = shutil.copy(LIBRARY_FOLDER / "libanydev.so.0", self.folder)
        (missing,) = self.findings("compiler", LD_LIBRARY_PATH=str(self.folder)).values()
        self.assertEqual(
            missing["subject"], library.replace("libanydev.so.0", "anydev/anydev-compiler")
        )
        self.assertEqual(missing["state"], "missing")
        self.assertIn("install the package anydev-compiler", missing["advice"])

    def test_it_says_why_the_cache_is_of_no_use(self):
        self.assertEqual(self.findings("cache")[str(self.folder / "cache")]["state"], "ok")
        (self.folder / "cache").mkdir()
        (self.folder / "cache").chmod(0o777)
        self.assertIn("others can write", self.findings("cache")[f"{self.folder}/cache"]["detail"])

    def test_it_tells_what_it_can_when_the_library_does_not_start(self):
        self.use_unruly("drivers = crash,ok")
        probes = self.findings("probe", status=1, ANYDEV_DEVICE_SELECTOR="acme:0")
        self.assertEqual(probes["crash"]["state"], "crashed")
        self.configure(b"[anydev]\nverbos = 1\n")
        result = self.execute(COMMAND, "doctor", status=1)
        self.assertIn("test.conf: read", result.stdout)
        self.assertIn("test.conf:2: unknown key", result.stderr)

    def test_a_node_without_permission_is_found_and_counts_for_the_cache(self):
        without_override = ("setpriv", "--bounding-set=-dac_override,-dac_read_search")
        self.skip_unless_runs(*without_override)
        node = self.folder / "acme0"
        try:
            os.mknod(node, stat.S_IFCHR, os.stat("/dev/null").st_rdev)
        except PermissionError:
            self.skipTest("this user may not make a device node")
        os.chown(node, 1, 4321)
        node.chmod(0o660)
        self.use_unruly("watch = acme*\ntally = tally")
        self.assertEqual(self.findings("node")[str(node)]["state"], "ok")
        self.execute(COMMAND, "ls")
        self.execute(*without_override, COMMAND, "ls")
        self.assertEqual((self.folder / "tally").read_text(), "xx")
        advice = self.findings("node", *without_override)[str(node)]["advice"]
        self.assertIn("usermod -aG 4321", advice)

    def test_it_finds_a_card_that_no_device_leads_to(self):
        self.skip_unless_runs("unshare", "--mount")
        cards = {"0000:01:00.0": 0x030200, "0000:02:00.0": 0x030000, "0000:02:00.1": 0x040300}
        for address, kind in cards.items():
            card = self.folder / "bus" / "pci" / "devices" / address
            card.mkdir(parents=True)
            (card / "class").write_text(f"{kind:#08x}\n")
            (card / "vendor").write_text("0x10de\n")
            (card / "driver").symlink_to("../nouveau")
        self.use_unruly("pci = 0000:01:00.0")
        bus = ("unshare", "--mount", "sh", "-c", 'mount --bind bus /sys/bus && exec "$@"', "sh")
        listed, missing = self.findings("hardware", *bus).values()
        self.assertIn("listed as acme:0", listed["detail"])
        self.assertIn("kernel driver nouveau, not listed", missing["detail"])
        self.assertIn("nvidia-driver", missing["advice"])

    def test_without_its_helper_a_moved_library_probes_inline_and_says_so(self):
        self.use_unruly("")
        library = shutil.copytree(LIBRARY_FOLDER, self.folder / "moved lib", symlinks=True)
        helper = library / "anydev" / "anydev-probe"
        moved = {"LD_LIBRARY_PATH": str(library)}
        self.assertEqual(self.findings("helper", **moved), {})
        for damage, why in [
            (lambda: helper.write_text("#!/bin/sh\nexit 1\n"), "ended before it began"),
            (lambda: helper.chmod(0o644), "Permission denied"),
            (helper.unlink, "No such file"),
        ]:
            damage()
            self.assertIn(why, self.findings("helper", **moved)[str(helper)]["detail"])
            probe = self.findings("probe", **moved)["acme"]
            self.assertEqual((probe["state"], probe["origin"]), ("ok", "inline"))

    def test_the_demo_outlives_a_driver_that_dies_in_use(self):
        self.configure(b"[plugin opencl]\nenabled = yes\n")
        icd = {"OCL_ICD_VENDORS": str(BUILD / "tests" / "libfaulty_icd.so")}
        for fault, fate in ("crash", "signal 6"), ("exit", "status 0"), ("chatter", "status 0"):
            result = self.execute(COMMAND, "demo", "--json", status=1, OCL_FAULT=fault, **icd)
            first, _, cpu = json.loads(result.stdout)["devices"]
            self.assertIn(fate, first["error"])
            self.assertTrue(cpu["passed"])

    def test_the_demo_runs_on_a_device_that_was_probed_inline(self):
        self.use_fake(b"")
        self.assertIn("ok      acme:0", self.execute(COMMAND, "demo", ANYDEV_PROBE="inline").stdout)

    def test_the_helper_explains_itself_when_run_by_hand(self):
        result = self.execute(LIBRARY_FOLDER / "anydev" / "anydev-probe", status=2)
        self.assertIn("anydev doctor", result.stderr)
