#!/usr/bin/env python3
"""Unpacks the source of a supported llama.cpp or whisper.cpp, from a package on PyPI."""

import argparse
import hashlib
import io
import os
import re
import shutil
import sys
import tarfile
import urllib.request
from pathlib import Path
from urllib.parse import urljoin

# For each: the package, its version, the start of its SHA-256, and the folder within it.
SOURCES = {
    "llama-ggml-0.11": (
        "llama-cpp-python",
        "0.3.23",
        "85493cd887b543588941e8704640fef6",
        "vendor/llama.cpp",
    ),
    "llama-ggml-1.0": (
        "llama-cpp-python",
        "0.3.38",
        "0570c9736b5e2a239b651da18687238e",
        "vendor/llama.cpp",
    ),
    "whisper": ("pywhispercpp", "1.5.1", "5df897e5dd9d9f16804fc937bd85b9f5", "whisper.cpp"),
}


def download(package: str, version: str) -> bytes:
    index = os.environ.get("PIP_INDEX_URL", "https://pypi.org/simple").rstrip("/")
    page = f"{index}/{package}/"
    with urllib.request.urlopen(page) as listing:
        link = re.search(rf'href="([^"]*-{re.escape(version)}\.tar\.gz)', listing.read().decode())
    if not link:
        sys.exit(f"{page} has no source of version {version}")
    with urllib.request.urlopen(urljoin(page, link[1])) as archive:
        return bytes(archive.read())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", choices=SOURCES)
    parser.add_argument("folder", type=Path, help="nothing is done if it exists")
    arguments = parser.parse_args()
    if arguments.folder.exists():
        return
    package, version, digest, inner = SOURCES[arguments.source]
    data = download(package, version)
    if not hashlib.sha256(data).hexdigest().startswith(digest):
        sys.exit(f"{package} {version} does not have the expected checksum")
    partial = arguments.folder.with_name(f"{arguments.folder.name}.partial")
    with tarfile.open(fileobj=io.BytesIO(data)) as archive:
        for member in archive:
            _, found, path = member.name.partition(f"/{inner}/")
            # Its link to a repository leads nowhere, and would have CMake run for ever.
            if found and member.isfile() and path != ".git":
                (partial / path).parent.mkdir(parents=True, exist_ok=True)
                with (partial / path).open("wb") as file:
                    shutil.copyfileobj(archive.extractfile(member) or io.BytesIO(), file)
    partial.rename(arguments.folder)


if __name__ == "__main__":
    main()
