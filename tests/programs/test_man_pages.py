"""The man pages say what the command and the library do today, and the manual's links work."""

import re
import unittest
from pathlib import Path

from support import COMMAND, SOURCE, ProgramTest

COMMAND_PAGE = SOURCE / "man" / "anydev.1"
CONFIG_PAGE = SOURCE / "man" / "anydev.conf.5"


def section(page, heading):
    """The text from a heading up to the next."""
    parts = re.split(r"^\.S[hs] (.*?)(?:\\&)?$", page.read_text(), flags=re.MULTILINE)
    return parts[parts.index(heading) + 1]


def items(text, macro):
    return set(re.findall(rf"^\.It {macro} (\S+)", text, re.MULTILINE))


def strings_in_array(folder: Path, name: str) -> set[str]:
    code = "".join(file.read_text() for file in folder.rglob("*.c"))
    (array,) = re.findall(rf"\b{name}\[\] = {{(.*?)}};", code, re.DOTALL)
    return set(re.findall(r'"(\w+)"', array))


class ManPages(ProgramTest):
    def help(self, *command):
        return self.execute(COMMAND, *command, "--help").stdout

    def options(self, *command):
        return set(re.findall(r"(?:^  |, )-(-\w+|[a-z]\b)", self.help(*command), re.MULTILINE))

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
            r"^\.Cm (\w+)\n((?:\.(?:Op|Ar|Fl) .*\n)*)", section(COMMAND_PAGE, "SYNOPSIS"), re.M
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
        keys = {
            "[anydev]": strings_in_array(SOURCE / "core", "general_keys"),
            "[plugin NAME]": strings_in_array(SOURCE / "core", "plugin_keys"),
        }
        shipped = re.findall(r"^\[plugin (\w+)]", (SOURCE / "conf/anydev.conf").read_text(), re.M)
        self.assertIn("cpu", shipped)
        for name in shipped:
            keys[f"[plugin {name}]"] = strings_in_array(SOURCE / "plugins" / name, "config_keys")
        self.assertEqual({name: items(section(CONFIG_PAGE, name), "Ic") for name in keys}, keys)

    def test_the_example_config_is_understood(self):
        example = re.search(r"\.Bd.*\n([^\0]*)\.Ed", section(CONFIG_PAGE, "EXAMPLES"))[1]
        self.configure(example.encode())
        self.assertIn("/opt/acme/lib/libacme.so", self.execute(COMMAND, "ls").stdout)


def prose_of(page: Path) -> str:
    return re.sub(r"^```.*?^```$", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors_of(page: Path) -> set[str]:
    """Its headings, spelt as GitHub spells their anchors."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links_of(page: Path) -> list[tuple[Path, str]]:
    """The file and the anchor, which may be empty, of each relative link."""
    text = re.sub(r"`[^`]*`", "", prose_of(page))
    targets = re.findall(r"]\((?!\w+:)([^)#]*)#?([^)]*)\)", text)
    return [((page.parent / (path or page.name)).resolve(), anchor) for path, anchor in targets]


class Links(unittest.TestCase):
    def test_every_relative_link_and_anchor_resolves(self) -> None:
        for page in [*SOURCE.glob("*.md"), *SOURCE.glob("docs/**/*.md")]:
            for file, anchor in links_of(page):
                with self.subTest(page=page.name, link=f"{file.name}#{anchor}"):
                    self.assertTrue(file.exists(), f"there is no {file}")
                    if anchor:
                        self.assertIn(anchor, anchors_of(file))

    def test_the_readme_leads_to_every_page(self) -> None:
        linked = {file for file, _ in links_of(SOURCE / "README.md")}
        self.assertEqual(set(SOURCE.glob("docs/*.md")) - linked, set())
