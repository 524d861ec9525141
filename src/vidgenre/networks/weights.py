"""Reading single tensors, or single rows of one, from a safetensors file.

The files are read and not mapped: most of their bytes are word tables of which a run needs a few
rows, and a mapping would count all that the kernel reads ahead as our memory.
"""

from __future__ import annotations

import json
from collections.abc import Sequence

import torch

from vidgenre.errors import SetupError
from vidgenre.networks.derived import file_key
from vidgenre.networks.hub import WEIGHTS, Checkpoint

_DTYPES = {"F32": torch.float32, "F16": torch.float16, "BF16": torch.bfloat16}


class Weights:
    """A checkpoint's tensors by name, as float32 on the processor. `key` stands for them all."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._path = checkpoint.file(WEIGHTS)
        size, self.key = self._path.stat().st_size, file_key(self._path)
        with self._path.open("rb") as file:
            self._start = 8 + int.from_bytes(file.read(8), "little")
            try:
                self._index = json.loads(file.read(min(self._start - 8, 10**7)))
                self._index.pop("__metadata__", None)
                end = self._start + max(one["data_offsets"][1] for one in self._index.values())
            except ValueError:
                end = -1
        if end != size:
            raise SetupError(
                f"The weights of {checkpoint.name} are damaged. Delete {self._path.resolve()} "
                "and run again to download them afresh."
            )

    def __contains__(self, name: str) -> bool:
        return name in self._index

    def __getitem__(self, name: str) -> torch.Tensor:
        entry = self._index[name]
        tensor = torch.empty(entry["shape"], dtype=_DTYPES[entry["dtype"]])
        with self._path.open("rb") as file:
            file.seek(self._start + entry["data_offsets"][0])
            file.readinto(tensor.view(-1).view(torch.uint8).numpy().data)
        return tensor.float()

    def linear(self, *names: str) -> tuple[torch.Tensor, torch.Tensor]:
        """Return one matrix and bias for the named layers, which read the same input."""
        matrices = [self[f"{name}.weight"].flatten(1) for name in names]
        biases = [
            self[f"{name}.bias"] if f"{name}.bias" in self else torch.zeros(len(matrix))
            for name, matrix in zip(names, matrices, strict=True)
        ]
        return torch.cat(matrices) if names[1:] else matrices[0], torch.cat(biases)

    def rows(self, name: str, indices: Sequence[int]) -> torch.Tensor:
        """Return rows of a table, (len(indices), width)."""
        entry = self._index[name]
        tensor = torch.empty(len(indices), entry["shape"][1], dtype=_DTYPES[entry["dtype"]])
        with self._path.open("rb", buffering=0) as file:
            for index, row in zip(indices, tensor.view(torch.uint8).numpy(), strict=True):
                file.seek(self._start + entry["data_offsets"][0] + index * len(row))
                file.readinto(row.data)
        return tensor.float()

    def shape(self, name: str) -> list[int]:
        return list(self._index[name]["shape"])

    def names(self, prefix: str) -> list[str]:
        return [name for name in self._index if name.startswith(prefix)]

    def layers(self, prefix: str) -> list[str]:
        """Return the names `prefix.0`, `prefix.1`, ... of a stack's layers."""
        inside = (name.removeprefix(f"{prefix}.") for name in self.names(f"{prefix}."))
        return [f"{prefix}.{i}" for i in range(len({name.partition(".")[0] for name in inside}))]
