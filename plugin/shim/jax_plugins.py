"""Installed as the package `jax_plugins`, which JAX imports before it loads NCCL.

JAX opens whichever libnccl.so.2 came first, so this loads Lamprey's. Preloading that instead would
also put it in front of every program that merely links NCCL.
"""

import ctypes
import pkgutil
import sys
from pathlib import Path

# JAX's real plugins lie in folders of the same name.
__path__: list[str] = list(pkgutil.extend_path([], __name__))

try:
    ctypes.CDLL(str(Path(__file__).resolve().parents[2] / "libnccl.so.2"))
except OSError as error:
    print(f"lamprey: JAX is not accelerated: {error}", file=sys.stderr)
