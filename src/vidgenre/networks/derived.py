"""Weights that were rounded to 8 bits, kept on disk so that the next process only maps them."""

from __future__ import annotations

import json
import logging
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import platformdirs
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor

from vidgenre.store.files import digest, replacing

log = logging.getLogger(__name__)

Tensors = dict[str, Tensor]

# Raise this when weights are rounded differently.
_VERSION = 2
# A smaller layer is rounded sooner than its file is opened.
_LEAST_KEPT_BYTES = 100_000
# PyTorch's kernels crash on weights that do not start at a multiple of this.
_ALIGNMENT = 64


def derived(key: str, compute: Callable[[], Tensors]) -> Tensors:
    """Return the `levels` and all else that `compute` gives. `key` must stand for its inputs."""
    path = derived_path(key, "safetensors")
    if found := _mapped(path):
        return found
    tensors = {name: tensor.contiguous() for name, tensor in compute().items()}
    if sum(tensor.nbytes for tensor in tensors.values()) >= _LEAST_KEPT_BYTES:
        keep(path, lambda: _aligned(save(tensors)))
    # Tensors that lasted among the freed ones would keep the allocator from giving those back.
    return _mapped(path) or tensors


def _mapped(path: Path) -> Tensors | None:
    with suppress(OSError, SafetensorError, KeyError):
        found = load_file(path)
        # Only the levels stay mapped, so the file is let go once they have been packed.
        if found["levels"].data_ptr() % _ALIGNMENT == 0:
            return {name: one if name == "levels" else one.clone() for name, one in found.items()}
    return None


def file_key(path: Path) -> str:
    """Return a name for a network's file that changes when the file does."""
    status = path.stat()
    return digest(str(path), str(status.st_size), str(status.st_mtime_ns))


def derived_path(key: str, suffix: str) -> Path:
    folder = platformdirs.user_cache_path("vidgenre", appauthor=False) / "weights"
    return folder / f"{key}-{_VERSION}.{suffix}"


def keep(path: Path, content: Callable[[], bytes]) -> None:
    """Write a derived file. Where that cannot be done, the next start is only slower."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            file.write(content())
    except OSError:
        log.debug("The folder %s cannot keep weights.", path.parent, exc_info=True)


def _aligned(data: bytes) -> bytes:
    """Pad the header of a safetensors file with spaces, as the format allows."""
    end = 8 + int.from_bytes(data[:8], "little")
    spaces = -(end + json.loads(data[8:end])["levels"]["data_offsets"][0]) % _ALIGNMENT
    return (end - 8 + spaces).to_bytes(8, "little") + data[8:end] + b" " * spaces + data[end:]
