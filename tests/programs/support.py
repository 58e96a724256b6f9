"""What the tests of whole programs share. CTest sets ANYDEV_BUILD to the build folder."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["ANYDEV_BUILD"])
COMMAND = BUILD / "bin" / "anydev"
LIBRARY_FOLDER = next(BUILD.glob("lib/**/libanydev.so")).parent
COMPILER = LIBRARY_FOLDER / "anydev" / "anydev-compiler"
FAKE_PLUGIN = BUILD / "tests" / "libfake_plugin.so"


class ProgramTest(unittest.TestCase):
    """Runs programs in a scratch folder, with no real backend but the CPU's unless asked."""

    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.environment = dict(os.environ)
        self.configure(b"")

    def configure(self, text: bytes) -> None:
        config = self.folder / "test.conf"
        config.write_bytes(text)
        self.environment["ANYDEV_CONFIG"] = f"{SOURCE}/tests/support/only-cpu.conf:{config}"

    def use_fake(self, keys: bytes) -> None:
        self.configure(b"[plugin acme]\npath = %s\n%s" % (bytes(FAKE_PLUGIN), keys))

    def use_opencl(self) -> None:
        self.configure(b"[plugin opencl]\nenabled = yes\n")
        self.environment["OCL_ICD_VENDORS"] = str(BUILD / "tests" / "icd" / "pocl+oclgrind")

    def execute(
        self, *arguments: object, status: int = 0, **variables: str
    ) -> subprocess.CompletedProcess[str]:
        result = subprocess.run(
            [str(argument) for argument in arguments],
            env=self.environment | variables,
            cwd=self.folder,
            capture_output=True,
            encoding="utf-8",
            check=False,
        )
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        return result
