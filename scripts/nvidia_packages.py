"""Finds a CUDA toolkit and an NCCL that suit this machine's driver, or fetches NVIDIA's own.

Prints the options that tell configure where they are, one a line.
"""

from __future__ import annotations

import argparse
import ctypes
import hashlib
import importlib.util
import json
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import urllib.request
from dataclasses import dataclass
from pathlib import Path

NCCL_FOR_PLUGIN = (2, 28, 3)
NCCL_FOR_SHARING = (2, 30, 0)
NCCL_TO_FETCH = "2.32.3"

# Machine code from any toolkit runs on every driver of the same major version.
CUDA_13_WHEELS = [
    f"nvidia-{part}==13.0.*"
    for part in ("cuda-nvcc", "nvvm", "cuda-crt", "cuda-runtime", "cuda-cccl")
]
# The wheels of CUDA 12 hold no nvcc.
CUDA_12_MANIFEST = "https://developer.download.nvidia.com/compute/cuda/redist/redistrib_12.9.1.json"
CUDA_12_ARCHIVES = ("cuda_nvcc", "cuda_cudart", "cuda_cccl")

EXIT_NEEDS_FETCH = 3


class SetupError(Exception):
    """Something that the user has to put right."""


@dataclass(frozen=True)
class Machine:
    gpus: int
    cuda_major: int  # the newest that the driver runs; 13 where there is no driver

    @property
    def least_nccl(self) -> tuple[int, ...]:
        return NCCL_FOR_SHARING if self.gpus == 1 else NCCL_FOR_PLUGIN


def probe_machine() -> Machine:
    version, gpus = ctypes.c_int(), ctypes.c_int()
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return Machine(gpus=0, cuda_major=13)
    driver.cuDriverGetVersion(ctypes.byref(version))
    if driver.cuInit(0) == 0:
        driver.cuDeviceGetCount(ctypes.byref(gpus))
    return Machine(gpus.value, version.value // 1000 or 13)


def toolkit_suits(home: Path, machine: Machine) -> bool:
    try:
        said = subprocess.check_output([home / "bin/nvcc", "--version"], text=True)
    except (OSError, subprocess.CalledProcessError):
        return False
    release = re.search(r"release (\d+)\.", said)
    return release is not None and 12 <= int(release[1]) <= machine.cuda_major


def nccl_suits(home: Path, machine: Machine) -> bool:
    header = home / "include/nccl.h"
    libraries = [*home.glob("lib*/libnccl.so.2"), *home.glob("lib/*-linux-gnu/libnccl.so.2")]
    if not header.is_file() or not libraries:
        return False
    text = header.read_text(errors="replace")
    version = re.findall(r"#define NCCL_(?:MAJOR|MINOR|PATCH) +(\d+)", text)
    return tuple(map(int, version)) >= machine.least_nccl


def named_by(variable: str) -> list[Path]:
    return [Path(os.environ[variable]).resolve()] if os.environ.get(variable) else []


def installed_toolkits() -> list[Path]:
    nvcc = shutil.which("nvcc")
    on_path = [Path(nvcc).resolve().parents[1]] if nvcc else []
    return [*named_by("CUDA_HOME"), *on_path, Path("/usr/local/cuda")]


def installed_nccls() -> list[Path]:
    wheels = importlib.util.find_spec("nvidia")
    folders = (wheels.submodule_search_locations or []) if wheels else []
    return [
        *named_by("NCCL_HOME"),
        *installed_toolkits(),
        Path("/usr/local"),
        Path("/usr"),
        *(Path(folder, "nccl") for folder in folders),
    ]


def unpack_wheels(requirements: list[str], into: Path) -> None:
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--only-binary=:all:"]
    subprocess.run([*pip, f"--target={into}", *requirements], check=True, stdout=sys.stderr)


def unpack_archives(manifest_url: str, into: Path) -> None:
    system = "linux-x86_64" if platform.machine() == "x86_64" else "linux-sbsa"
    with urllib.request.urlopen(manifest_url, timeout=60) as response:
        manifest = json.load(response)
    into.mkdir()
    for name in CUDA_12_ARCHIVES:
        entry = manifest[name][system]
        url = f"{manifest_url.rpartition('/')[0]}/{entry['relative_path']}"
        with urllib.request.urlopen(url, timeout=60) as response:
            archive = response.read()
        if hashlib.sha256(archive).hexdigest() != entry["sha256"]:
            raise SetupError(f"{url} does not have the checksum that NVIDIA lists")
        tar = ["tar", "-xJ", "--strip-components=1", "-C", str(into)]
        subprocess.run(tar, input=archive, check=True)


def fetch(part: str, cuda_major: int, home: Path) -> None:
    """Unpacks beside `home` and then renames, so an interrupted fetch leaves no half of it."""
    print(f"Fetching NVIDIA's {part} packages for CUDA {cuda_major} into {home}", file=sys.stderr)
    home.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=home.parent) as scratch:
        if part == "nccl":
            unpack_wheels([f"nvidia-nccl-cu{cuda_major}=={NCCL_TO_FETCH}"], Path(scratch))
            unpacked = Path(scratch, "nvidia/nccl")
        elif cuda_major == 13:
            unpack_wheels(CUDA_13_WHEELS, Path(scratch))
            unpacked = Path(scratch, "nvidia/cu13")
        else:
            unpacked = Path(scratch, "cuda")
            unpack_archives(CUDA_12_MANIFEST, unpacked)
        shutil.rmtree(home, ignore_errors=True)
        unpacked.rename(home)


def configure_options(folder: Path, machine: Machine, may_fetch: bool) -> list[str] | None:
    """None if something is missing and may not be fetched."""
    if machine.cuda_major < 12:
        raise SetupError(f"this driver runs CUDA {machine.cuda_major}; Lamprey needs 12 or later")
    cuda_major = min(machine.cuda_major, 13)
    options = []
    for part, installed, suits in (
        ("cuda", installed_toolkits(), toolkit_suits),
        ("nccl", installed_nccls(), nccl_suits),
    ):
        fetched = folder / f"{part}-for-cuda{cuda_major}"
        home = next((home for home in [*installed, fetched] if suits(home, machine)), None)
        if home is None:
            if not may_fetch:
                return None
            fetch(part, cuda_major, fetched)
        options.append(f"--with-{part}={home or fetched}")
    return options


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where fetched packages are kept")
    parser.add_argument("--need-gpu", action="store_true", help="fail if there is no GPU")
    parser.add_argument(
        "--offline", action="store_true", help=f"exit with {EXIT_NEEDS_FETCH} instead of fetching"
    )
    arguments = parser.parse_args()
    machine = probe_machine()
    try:
        if arguments.need_gpu and machine.gpus == 0:
            raise SetupError("this machine has no NVIDIA GPU with a working driver")
        options = configure_options(arguments.folder.resolve(), machine, not arguments.offline)
    except SetupError as error:
        sys.exit(f"quickstart: {error}")
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(
            f"quickstart: fetching failed: {error}\n"
            "Without a network, point CUDA_HOME at CUDA 12 or later and NCCL_HOME at NCCL "
            f"{'.'.join(map(str, machine.least_nccl))} or later."
        )
    if options is None:
        return EXIT_NEEDS_FETCH
    print("\n".join(options))
    return 0


if __name__ == "__main__":
    sys.exit(main())
