"""Which CUDA and NCCL the quickstart chooses. Nothing here touches a network."""

import hashlib
import json
import shutil
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import nvidia_packages
from nvidia_packages import Machine, SetupError


def make_toolkit(home, release):
    (home / "bin").mkdir(parents=True)
    (home / "bin/nvcc").write_text(f"#!/bin/sh\necho 'Cuda compilation tools, release {release}'\n")
    (home / "bin/nvcc").chmod(0o755)


def make_nccl(home, minor):
    (home / "include").mkdir(parents=True)
    (home / "lib").mkdir()
    (home / "lib/libnccl.so.2").touch()
    (home / "include/nccl.h").write_text(
        f"#define NCCL_MAJOR 2\n#define NCCL_MINOR {minor}\n#define NCCL_PATCH 9\n"
    )


class Choices(unittest.TestCase):
    def setUp(self):
        self.root = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.root)
        self.fetched = self.root / "fetched"
        self.wheels = []
        patcher = mock.patch.multiple(
            nvidia_packages,
            installed_toolkits=lambda: [self.root / "cuda"],
            installed_nccls=lambda: [self.root / "nccl"],
            unpack_wheels=self.unpack_wheels,
            CUDA_12_MANIFEST=(self.root / "manifest.json").as_uri(),
        )
        patcher.start()
        self.addCleanup(patcher.stop)

    def unpack_wheels(self, requirements, into):
        self.wheels.append(requirements[0])
        make_nccl(into / "nvidia/nccl", 32)
        make_toolkit(into / "nvidia/cu13", "13.0")

    def publish_cuda_12(self, checksum=None):
        make_toolkit(self.root / "archive", "12.9")
        archive = Path(shutil.make_archive(self.root / "part", "xztar", self.root, "archive"))
        entry = {
            "relative_path": archive.name,
            "sha256": checksum or hashlib.sha256(archive.read_bytes()).hexdigest(),
        }
        systems = {"linux-x86_64": entry, "linux-sbsa": entry}
        manifest = dict.fromkeys(nvidia_packages.CUDA_12_ARCHIVES, systems)
        (self.root / "manifest.json").write_text(json.dumps(manifest))

    def choose(self, gpus, cuda_major, may_fetch=True):
        machine = Machine(gpus, cuda_major)
        options = nvidia_packages.configure_options(self.fetched, machine, may_fetch)
        return options and [Path(option).name for option in options]

    def test_what_is_installed_is_used(self):
        make_toolkit(self.root / "cuda", "12.4")
        make_nccl(self.root / "nccl", 28)
        self.assertEqual(self.choose(8, 13, may_fetch=False), ["cuda", "nccl"])

    def test_a_single_gpu_needs_an_nccl_that_shares_it(self):
        make_toolkit(self.root / "cuda", "12.4")
        make_nccl(self.root / "nccl", 28)
        self.assertIsNone(self.choose(1, 12, may_fetch=False))
        self.assertEqual(self.choose(1, 12), ["cuda", "nccl-for-cuda12"])
        self.assertEqual(self.wheels, ["nvidia-nccl-cu12==2.32.3"])

    def test_a_bare_machine_fetches_once(self):
        for may_fetch in (True, False):
            self.assertEqual(self.choose(2, 13, may_fetch), ["cuda-for-cuda13", "nccl-for-cuda13"])
        self.assertEqual(self.wheels, ["nvidia-cuda-nvcc==13.0.*", "nvidia-nccl-cu13==2.32.3"])

    def test_a_toolkit_newer_than_the_driver_is_passed_over(self):
        make_toolkit(self.root / "cuda", "13.0")
        make_nccl(self.root / "nccl", 30)
        self.publish_cuda_12()
        for may_fetch in (True, False):
            self.assertEqual(self.choose(1, 12, may_fetch), ["cuda-for-cuda12", "nccl"])

    def test_a_damaged_download_leaves_nothing(self):
        self.publish_cuda_12(checksum="0" * 64)
        self.assertRaisesRegex(SetupError, "checksum", self.choose, 1, 12)
        self.assertEqual(list(self.fetched.iterdir()), [])

    def test_an_old_driver_is_named(self):
        self.assertRaisesRegex(SetupError, "runs CUDA 11", self.choose, 1, 11)


if __name__ == "__main__":
    unittest.main()
