"""anydev_install_runtime, which installs anydev with an application."""

import shutil
from pathlib import Path

from consumer import FINDS_PACKAGE, SHIPS, ConsumerTest
from support import BUILD, FAKE_PLUGIN, LIBRARY_FOLDER


def names_in(folder: Path) -> set[str]:
    return {file.name for file in folder.iterdir()}


class Shipping(ConsumerTest):
    def install(self, *options: str) -> Path:
        self.execute("cmake", "--install", BUILD, "--prefix", "sdk", *options)
        return self.folder / "sdk"

    def test_a_moved_application_has_the_plugins_config_and_compiler(self) -> None:
        sdk = self.install()
        (helpers,) = (file.parent for file in sdk.rglob("anydev-probe"))
        shutil.copy(FAKE_PLUGIN, helpers)
        drop_in = sdk / "share" / "anydev" / "conf.d" / "acme.conf"
        drop_in.parent.mkdir(parents=True)
        path = Path("../../..") / helpers.relative_to(sdk) / FAKE_PLUGIN.name
        drop_in.write_text(f"[plugin acme]\npath = {path}\ndevices = acc\n")
        app = self.ship(sdk)
        shutil.rmtree(sdk)

        first = app / "bin" / "first"
        self.assertIn("144", self.run_from(app, first, ANYDEV_CACHE_DIR=str(self.folder / "new")))
        self.assertIn("is acme:0", self.execute(first, ANYDEV_VERBOSE="1").stderr)
        shipped = names_in(app / helpers.relative_to(sdk))
        self.assertEqual(shipped, names_in(LIBRARY_FOLDER / "anydev") | {FAKE_PLUGIN.name})
        self.assertIn("144", self.execute("env", "-i", "ANYDEV_BACKEND=cpu", first).stdout)

    def test_it_can_leave_the_compiler_out_and_keep_to_a_private_folder(self) -> None:
        sdk = self.install()
        app = self.ship(sdk, "WITHOUT_COMPILER PREFIX libexec/first")
        shutil.rmtree(sdk)
        self.assertEqual(names_in(app), {"bin", "libexec"})
        self.assertEqual([*app.rglob("anydev-compiler*"), *app.rglob("*.a")], [])
        errors = self.execute(app / "bin" / "first", status=1, ANYDEV_VERBOSE="1").stderr
        self.assertIn(f"from {app}/libexec/first/", errors)
        self.assertIn("anydev-compiler", errors)

    def test_a_missing_compiler_is_not_left_out_in_silence(self) -> None:
        sdk = self.install("--component", "anydev")
        (self.folder / "CMakeLists.txt").write_text(FINDS_PACKAGE + SHIPS.format(options=""))
        result = self.execute("cmake", "-B", "consumer", f"-DCMAKE_PREFIX_PATH={sdk}", status=1)
        self.assertIn("WITHOUT_COMPILER", result.stderr)
