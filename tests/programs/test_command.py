"""The `anydev` command."""

import json
import re

from support import BUILD, COMMAND, SOURCE, ProgramTest


class Listing(ProgramTest):
    def list_json(self, *options, **variables):
        return json.loads(self.execute(COMMAND, "ls", "--json", *options, **variables).stdout)

    def test_json_has_the_documented_shape(self):
        self.use_fake(b"devices = acc, gpu, gpu\nuuid1 = ab\nuuid2 = ab\n[plugin gone]\npath = x")
        listing = self.list_json()
        expected = {
            "index": 2,
            "id": "acme:2",
            "backend": "acme",
            "type": "gpu",
            "name": "Fake device",
            "memory_bytes": 256 << 20,
            "fp64": False,
            "duplicate_of": 1,
            "uuid": "abababab-abab-abab-abab-abababababab",
        }
        self.assertEqual({key: listing["devices"][2][key] for key in expected}, expected)
        self.assertIsNone(listing["devices"][1]["duplicate_of"])
        self.assertEqual(listing["defaults"], {"default": 1, "gpu": 1, "cpu": 3, "accelerator": 0})
        self.assertEqual([entry["name"] for entry in listing["skipped"]], ["gone"])
        self.assertIn("No such file", listing["skipped"][0]["reason"])

    def test_the_tables_ids_work_as_selectors(self):
        self.use_fake(b"devices = 2\nuuid0 = ab\nuuid1 = ab")
        table = self.execute(COMMAND, "ls").stdout
        ids = re.findall(r"^ +\d+ +(\S+)", table, re.MULTILINE)
        self.assertEqual(ids, ["acme:0", "acme:1", "cpu:0"])
        self.assertIn("(same hardware as acme:0)", table)
        self.assertIn("default: acme:0   gpu: acme:0   cpu: cpu:0   accelerator: none", table)
        for index, name in enumerate(ids):
            (device,) = self.list_json("--device", name)["devices"]
            self.assertEqual((device["id"], device["index"]), (name, index))
            (device,) = self.list_json(ANYDEV_DEVICE_SELECTOR=name)["devices"]
            self.assertEqual((device["id"], device["index"]), (name, 0))

    def test_hidden_devices_get_a_notice_and_all_shows_them(self):
        self.use_fake(b"")
        self.assertNotIn("--all", self.execute(COMMAND, "ls").stdout)
        for variable in ("ANYDEV_BACKEND", "ANYDEV_DEVICE_SELECTOR", "ONEAPI_DEVICE_SELECTOR"):
            table = self.execute(COMMAND, "ls", **{variable: "cpu"}).stdout
            self.assertRegex(table, rf'acme(:0)?: hidden by \w+ "cpu" from {variable}')
            self.assertIn("anydev ls --all", table)
            self.assertEqual(len(self.list_json("--all", **{variable: "cpu"})["devices"]), 2)

    def test_an_empty_list_is_no_failure(self):
        listing = self.list_json(ANYDEV_DEVICE_SELECTOR="gpu")
        self.assertEqual(listing["devices"], [])
        self.assertEqual(set(listing["defaults"].values()), {None})
        self.assertIn("cpu:0", [entry["name"] for entry in listing["hidden"]])
        self.assertIn("No devices", self.execute(COMMAND, "ls", ANYDEV_BACKEND="hip").stdout)

    def test_a_name_stays_text(self):
        name = 'a"b\\c\x1b[2J\x07\t\x9b\u202e %s é 🙂'
        self.use_fake(b"name0 = " + name.encode() + b"\xff\xe2\x82")
        self.assertEqual(self.list_json()["devices"][0]["name"], name + "\ufffd" * 3)
        for command in ("ls", "demo"):
            output = self.execute(COMMAND, command).stdout
            self.assertIn(r'a"b\c\x1b[2J\x07\x09\xc2\x9b\xe2\x80\xae %s é 🙂\xff\xe2\x82', output)

    def test_a_bad_config_or_selector_exits_1_with_only_stderr(self):
        result = self.execute(COMMAND, "ls", "--json", "--device=opncl\x1b", status=1)
        self.assertEqual(result.stdout, "")
        self.assertIn('"opncl\\x1b"; the nearest name is "opencl"', result.stderr)
        self.configure(b"[anydev]\nbakend = cpu")
        self.assertIn("test.conf:2: unknown key", self.execute(COMMAND, "ls", status=1).stderr)


class Calls(ProgramTest):
    def test_a_wrong_call_exits_2(self):
        for arguments in ([], ["lst"], ["ls", "--jsno"], ["ls", "--device"], ["ls", "gpu"]):
            result = self.execute(COMMAND, *arguments, status=2)
            self.assertEqual(result.stdout, "")
            self.assertIn("--help", result.stderr)

    def test_help_and_version_need_no_valid_config(self):
        self.configure(b"nonsense")
        self.assertIn("Usage:", self.execute(COMMAND, "demo", "--help").stdout)
        self.assertRegex(self.execute(COMMAND, "--version").stdout, r"^anydev \d+\.\d+\.\d+\n$")

    def test_help_names_the_variables_of_the_man_pages(self) -> None:
        pages = "".join(page.read_text() for page in (SOURCE / "man").iterdir())
        documented = set(re.findall(r"\bEv (ANYDEV_\w+)", pages))
        self.assertIn("ANYDEV_TRACE", documented)
        named = set(re.findall(r"ANYDEV_\w+", self.execute(COMMAND, "--help").stdout))
        self.assertEqual(named, documented)

    def test_output_that_cannot_be_written_is_a_failure(self):
        self.execute("sh", "-c", '"$0" ls > /dev/full', COMMAND, status=1)


class Demo(ProgramTest):
    def test_it_passes_with_no_compiler(self):
        output = self.execute(COMMAND, "demo", ANYDEV_COMPILER="none").stdout
        self.assertRegex(output, r"ok +cpu:0 .*4096 values verified \(OpenCL C kernel")

    def test_a_failing_device_does_not_stop_the_others(self):
        self.use_fake(b"fail = open")
        result = self.execute(COMMAND, "demo", status=1)
        self.assertRegex(result.stdout, r"FAILED +acme:0.*\nok +cpu:0 .*OpenCL C kernel")
        self.assertIn("switched off", result.stderr)

    def test_a_backend_without_kernels_is_not_said_to_have_run_one(self):
        self.use_fake(b"omit = kernels, queues")
        report = json.loads(self.execute(COMMAND, "demo", "--json", "--device", "acme").stdout)
        (device,) = report["devices"]
        self.assertEqual((device["passed"], device["ran_kernel"]), (True, False))

    def test_no_device_is_a_failure(self):
        self.assertIn('"gpu"', self.execute(COMMAND, "demo", "--device", "gpu", status=1).stderr)


class Cache(ProgramTest):
    def setUp(self):
        super().setUp()
        self.cache = self.folder / "cache"
        self.environment["ANYDEV_CACHE_DIR"] = str(self.cache)

    def show(self, *options):
        return json.loads(self.execute(COMMAND, "cache", "--json", *options).stdout)

    def test_it_shows_and_clears_what_a_build_left(self):
        empty = {
            "folder": str(self.cache),
            "enabled": True,
            "problem": None,
            "entries": 0,
            "bytes": 0,
            "max_bytes": 1 << 30,
        }
        self.assertEqual(self.show("--clear"), empty)
        self.assertFalse(self.cache.exists())
        self.execute(BUILD / "examples" / "first")
        (entry,) = (self.cache / "kernels").iterdir()
        self.assertEqual(self.show(), empty | {"entries": 1, "bytes": entry.stat().st_size})
        summary = self.execute(COMMAND, "cache").stdout
        self.assertIn(str(self.cache), summary)
        self.assertRegex(summary, r"Entries: +1\nSize: +[\d.]+ KiB of 1024 MiB")
        self.assertEqual(self.show("--clear"), empty)
        self.assertFalse(entry.exists())

    def test_it_loads_no_plugin(self):
        self.assertIn("libanydev_cpu", self.execute(COMMAND, "ls", LD_DEBUG="files").stderr)
        self.assertNotIn("libanydev_cpu", self.execute(COMMAND, "cache", LD_DEBUG="files").stderr)

    def test_an_untrusted_folder_is_shown_and_not_cleared(self):
        self.cache.mkdir()
        self.cache.chmod(0o777)
        self.assertIn("others can write to it", self.execute(COMMAND, "cache").stdout)
        self.assertIn("not trusted", self.execute(COMMAND, "cache", "--clear", status=1).stderr)

    def test_an_option_of_another_command_is_a_wrong_call(self):
        for arguments in (["ls", "--clear"], ["cache", "--all"], ["cache", "--device=gpu"]):
            self.assertIn("does not take", self.execute(COMMAND, *arguments, status=2).stderr)
