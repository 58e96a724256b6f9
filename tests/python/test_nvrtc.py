"""The package shows the CUDA plugin the NVRTC that pip put in another of Python's folders."""

import os
from pathlib import Path

import pytest
from rig import FAKE_CUDA, ON_GPU, SOURCE, run_python

SITE = SOURCE / "build-nvrtc"


@pytest.mark.skipif(ON_GPU, reason="the real driver stands in the fake's place")
@pytest.mark.skipif(not SITE.exists(), reason="tools/test has not installed an old NVRTC")
def test_nvrtc_is_found_anywhere_on_pythons_path(tmp_path: Path) -> None:
    config = tmp_path / "anydev.conf"
    config.write_text(f"[anydev]\nbackend = cuda\n[plugin cuda]\nloader = {FAKE_CUDA}\n")
    run_python(
        'anydev.device("cuda:0").program(rig.KERNELS).kernel("affine")',
        ANYDEV_CONFIG=str(config),
        CUDA_FAKE_VERSION="11080",
        PYTHONPATH=os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(SITE)])),
    )
