"""The man pages say what the command and the library do today."""

import re

from support import COMMAND, SOURCE, ProgramTest

COMMAND_PAGE = SOURCE / "man" / "anydev.1"
CONFIG_PAGE = SOURCE / "man" / "anydev.conf.5"


def section(page, heading):
    """The text from a heading up to the next."""
    parts = re.split(r"^\.S[hs] (.*?)(?:\\&)?$", page.read_text(), flags=re.MULTILINE)
    return parts[parts.index(heading) + 1]


def items(text, macro):
    return set(re.findall(rf"^\.It {macro} (\S+)", text, re.MULTILINE))


def strings_in_array(path, name):
    (array,) = re.findall(rf"\b{name}\[\] = {{(.*?)}};", path.read_text(), re.DOTALL)
    return set(re.findall(r'"(\w+)"', array))


class ManPages(ProgramTest):
    def help(self, *command):
        return self.execute(COMMAND, *command, "--help").stdout

    def options(self, *command):
        return set(re.findall(r"(?:^  |, )-(-\w+)", self.help(*command), re.MULTILINE))

    def commands(self):
        return set(re.findall(r"^  ([a-z]+) ", self.help(), re.MULTILINE))

    def test_mandoc_finds_nothing_wrong(self):
        # It looks for the pages that they refer to in the working directory.
        pages = [COMMAND_PAGE.name, CONFIG_PAGE.name]
        result = self.execute("env", "-C", SOURCE / "man", "mandoc", "-T", "lint", *pages)
        self.assertEqual(result.stdout + result.stderr, "")

    def test_every_command_and_option_is_described(self):
        description = section(COMMAND_PAGE, "DESCRIPTION")
        self.assertEqual(items(description, "Cm"), self.commands())
        self.assertEqual(items(description, "Fl"), self.options())

    def test_the_synopsis_gives_each_command_its_options(self):
        forms = re.findall(
            r"^\.Cm (\w+)\n((?:\.Op .*\n)*)", section(COMMAND_PAGE, "SYNOPSIS"), re.M
        )
        self.assertEqual(
            {name: set(re.findall(r"Fl (\S+)", form)) for name, form in forms},
            {name: self.options(name) - {"-help", "-version"} for name in self.commands()},
        )

    def test_every_variable_is_described(self):
        files = [file for part in ("core", "plugins") for file in (SOURCE / part).rglob("*.c")]
        code = "".join(file.read_text() for file in files)
        headers = "".join(file.read_text() for file in (SOURCE / "include").rglob("*.h"))
        constants = set(re.findall(r"(\w+) = \d", headers)) | {"ANYDEV_ERROR_UNKNOWN"}
        variables = set(re.findall(r'"((?:ANYDEV|ONEAPI)_[A-Z_]+)"', code)) - constants
        described = items(section(COMMAND_PAGE, "ENVIRONMENT"), "Ev")
        self.assertEqual({name for name in described if not name.startswith("XDG_")}, variables)

    def test_every_key_is_described_under_its_section(self):
        config = SOURCE / "core" / "discovery" / "config.c"
        keys = {
            "[anydev]": strings_in_array(config, "general_keys"),
            "[plugin NAME]": strings_in_array(config, "plugin_keys"),
        }
        shipped = re.findall(r"^\[plugin (\w+)]", (SOURCE / "conf/anydev.conf").read_text(), re.M)
        self.assertIn("cpu", shipped)
        for name in shipped:
            source = SOURCE / "plugins" / name / "plugin.c"
            keys[f"[plugin {name}]"] = strings_in_array(source, "config_keys")
        self.assertEqual({name: items(section(CONFIG_PAGE, name), "Ic") for name in keys}, keys)

    def test_the_example_config_is_understood(self):
        example = re.search(r"\.Bd.*\n([^\0]*)\.Ed", section(CONFIG_PAGE, "EXAMPLES"))[1]
        self.configure(example.encode())
        self.assertIn("/opt/acme/lib/libacme.so", self.execute(COMMAND, "ls").stdout)
