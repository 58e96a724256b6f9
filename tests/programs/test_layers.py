"""tools/layers.py, on small trees that each break one rule."""

import json
import shlex
import sys
import tempfile
from pathlib import Path

from support import SOURCE, ProgramTest

PACKAGE = "bindings/python/anydev"
TOOL = [sys.executable, "-B", SOURCE / "tools" / "layers.py"]


def function(name: str, *calls: str) -> str:
    """C that needs no header, so that only its symbols tie it to other files."""
    body = "".join(f"void {call}(void); {call}();" for call in calls)
    return f"void {name}(void) {{ {body} }}\n"


class Layers(ProgramTest):
    def make_tree(self, files: dict[str, str]) -> Path:
        root = Path(tempfile.mkdtemp(prefix="a tree ", dir=self.folder))
        (root / "build").mkdir()
        for name, text in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text)
        entries = []
        for number, source in enumerate(str(root / name) for name in files if name.endswith(".c")):
            command = ["cc", f"-I{root}", "-o", f"{root}/build/{number}.o", "-c", source]
            self.execute(*command)
            entries.append({"directory": str(root), "file": source, "command": shlex.join(command)})
        (root / "build" / "compile_commands.json").write_text(json.dumps(entries))
        return root

    def check(self, root: Path, status: int) -> str:
        return self.execute(*TOOL, root / "build", "--source", root, status=status).stderr

    def assert_breach(self, files: dict[str, str], *mentions: str) -> None:
        problems = self.check(self.make_tree(files), 1)
        for mention in mentions:
            self.assertIn(mention, problems)

    def test_a_tree_that_keeps_the_rules_passes(self) -> None:
        files = {
            "base/os/clock.h": "#include <unistd.h>\n",
            "base/os/clock.c": '#include "base/os/clock.h"\n' + function("now", "dlclose"),
            "core/config/config.c": "#include <stdio.h>\n" + function("anydev_init", "now"),
            "core/probe/helper/main.c": function("dlclose", "anydev_init"),
            "cli/main.c": function("run", "anydev_init", "now"),
            "plugins/cpu/plugin.c": function("enter", "launch"),
            "plugins/cpu/launch.c": function("launch"),
            "plugins/cuda/launch.c": function("launch"),
            "examples/first.c": "#include <unistd.h>\n",
            f"{PACKAGE}/__init__.py": "from ._upper import x\n",
            f"{PACKAGE}/_upper.py": "import os\nfrom . import _lower, _native\n",
            f"{PACKAGE}/_lower.py": "",
            f"{PACKAGE}/_native.pyi": "",
        }
        self.assertEqual(self.check(self.make_tree(files), 0), "")

    def test_an_include_may_not_point_up_or_sideways(self) -> None:
        for user, used in [
            ("base/text.h", "core/config/config.h"),
            ("core/device/device.h", "core/queue/queue.h"),
            ("core/queue/queue.h", "core/probe/helper/worker.h"),
            ("plugins/cpu/plugin.h", "plugins/cuda/api.h"),
            ("plugins/cpu/plugin.h", "core/config/config.h"),
            ("cli/bench/cuda.h", "plugins/cuda/api.h"),
            ("conformance/suite.h", "tests/harness.h"),
            ("examples/pgm.h", "base/text.h"),
        ]:
            with self.subTest(user=user, used=used):
                files = {user: f'#include "{used}"\n', used: ""}
                self.assert_breach(files, f"{used} is not below {user}, which includes it")

    def test_a_relative_path_hides_nothing(self) -> None:
        files = {"base/text.h": '#include "../cli/json.h"\n', "cli/json.h": ""}
        self.assert_breach(files, "cli/json.h is not below base/text.h")

    def test_a_symbol_may_not_point_up_or_sideways(self) -> None:
        for user, used, name in [
            ("core/device/device.c", "core/queue/queue.c", "anydev_launch"),
            ("base/text.c", "core/config/config.c", "anydev_init"),
            ("plugins/cpu/plugin.c", "core/config/config.c", "anydev_init"),
            ("plugins/common/gate.c", "plugins/cpu/plugin.c", "describe"),
            ("cli/main.c", "core/config/config.c", "config_read"),
        ]:
            with self.subTest(user=user, used=used):
                files = {user: function("caller", name), used: function(name)}
                self.assert_breach(files, f"{used} is not below {user}, which uses its {name}")

    def test_includes_may_not_form_a_cycle(self) -> None:
        files = {
            "cli/a.c": '#include "cli/b.h"\n',
            "cli/a.h": "",
            "cli/b.h": '#include "cli/c.h"\n',
            "cli/c.h": '#include "cli/a.h"\n',
        }
        steps = "".join(f"\n  -> cli/{name} (includes it)" for name in "bca")
        self.assert_breach(files, f"a cycle: cli/a{steps}")

    def test_every_cycle_of_symbols_is_reported(self) -> None:
        files = {f"cli/{a}.c": function(a, b) for a, b in ["ab", "ba", "cd", "dc"]}
        self.assert_breach(files, *(f"-> cli/{name} (uses its {name})" for name in "abcd"))

    def test_imports_may_not_form_a_cycle_however_they_are_written(self) -> None:
        for text in [
            "from ._upper import x",
            "from . import _upper",
            "from . import x",
            "from anydev._upper import x",
            "import anydev._upper",
            "import anydev",
            "def f():\n    from ._upper import x",
            "if TYPE_CHECKING:\n    from ._upper import x",
        ]:
            with self.subTest(text):
                files = {
                    f"{PACKAGE}/__init__.py": "from ._upper import x",
                    f"{PACKAGE}/_upper.py": "from ._lower import y",
                    f"{PACKAGE}/_lower.py": text,
                }
                self.assert_breach(files, "a cycle", f"-> {PACKAGE}/_lower (imports it)")

    def test_the_systems_headers_belong_in_base_os(self) -> None:
        for file, line in [("base/text.h", "<unistd.h>"), ("cli/ls.h", '"sys/wait.h"')]:
            self.assert_breach({file: f"#include {line}\n"}, f"{file} includes <{line[1:-1]}>")

    def test_every_file_is_in_a_layer(self) -> None:
        self.assert_breach({"core/extra/extra.h": ""}, "core/extra/extra.h is in no layer")

    def test_an_unfinished_build_is_no_pass(self) -> None:
        root = self.make_tree({"cli/main.c": function("run")})
        (root / "build" / "0.o").unlink()
        self.assertIn("cannot read the symbols of cli/main.c", self.check(root, 1))
        (root / "build" / "compile_commands.json").unlink()
        self.assertIn("has no compile_commands.json", self.check(root, 2))
