"""Matrix products of many rows with one fixed matrix, a cache-sized block at a time.

The private PyTorch operators here run only where `networks.operators` has found them to work.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from vidgenre.errors import SetupError

if TYPE_CHECKING:
    import torch

CPU_BLOCK_ROWS = 128
GPU_BLOCK_ROWS = 8192
ROW_MULTIPLE = 32
_INTEGER_BLOCK_ROWS = 256
_LARGEST_LEVEL, _ZERO = 127, 128


def to_tensor(array: np.ndarray, device: str) -> torch.Tensor:
    """Return `array` as float32 on `device`, without a copy where none is needed."""
    import torch

    tensor = torch.from_numpy(np.require(array, np.float32, ["C", "W"]))
    try:
        return tensor.to(device)
    except (AssertionError, RuntimeError) as error:  # a build without CUDA asserts
        raise SetupError(
            f"PyTorch cannot use the device {device!r} ({error}). Use the device 'cpu'."
        ) from error


class Product:
    """Multiplies rows by the transpose of `matrix` (outputs, inputs), in the matrix's type.

    On x86 processors the matrix is packed once for oneDNN. PyTorch's own product packs it again
    for every block, and uses only half of the vector width on AMD's.
    """

    def __init__(self, matrix: torch.Tensor) -> None:
        import torch

        from vidgenre.networks.operators import has_packed_product

        self._block_rows = CPU_BLOCK_ROWS if matrix.is_cpu else GPU_BLOCK_ROWS
        self._is_packed = matrix.is_cpu and has_packed_product(matrix.dtype)
        if self._is_packed:
            matrix = torch.ops.mkldnn._reorder_linear_weight(matrix.contiguous(), CPU_BLOCK_ROWS)
        self._matrix = matrix

    def blocks(self, rows: torch.Tensor) -> Iterator[torch.Tensor]:
        """Yield the products (block, outputs) of consecutive blocks of `rows` (rows, inputs)."""
        for block in rows.to(self._matrix.dtype).split(self._block_rows):
            yield self._packed(block) if self._is_packed else block @ self._matrix.T

    def _packed(self, block: torch.Tensor) -> torch.Tensor:
        import torch

        product = torch.ops.mkldnn._linear_pointwise
        return product(_padded(block), self._matrix, None, "none", [], "")[: len(block)]


class IntegerProduct:
    """The same in 8-bit integers, plus `offsets` (outputs,): twice as quick as float32.

    Use it only where the number format is `int8`, which is chosen only if the operators work.
    """

    def __init__(self, matrix: torch.Tensor, offsets: torch.Tensor) -> None:
        import torch

        # Without VNNI, each two neighbouring products are added in 16 bits, and must fit them.
        pairs = torch.nn.functional.pad(matrix.abs(), (0, matrix.shape[1] % 2))
        self._steps = pairs.unflatten(1, (-1, 2)).sum(2).amax(1).clamp(min=1e-20) / _LARGEST_LEVEL
        levels = (matrix / self._steps[:, None]).round().to(torch.int8)
        self._levels = torch.ops.onednn.qlinear_prepack(levels, None)
        self._offsets, self._zeros = offsets, torch.zeros(len(matrix), dtype=torch.int64)

    def blocks(self, rows: torch.Tensor) -> Iterator[torch.Tensor]:
        import torch

        step = max(float(rows.abs().max()), 1e-20) / _LARGEST_LEVEL
        levels = torch.from_numpy((rows / step).add_(_ZERO + 0.5).numpy().astype(np.uint8))
        for block in levels.split(_INTEGER_BLOCK_ROWS):
            yield torch.ops.onednn.qlinear_pointwise(
                *(_padded(block), step, _ZERO),
                *(self._levels, self._steps, self._zeros),
                *(self._offsets, 1.0, 0, torch.float32, "none", [], ""),
            )[: len(block)]


def _padded(block: torch.Tensor) -> torch.Tensor:
    """oneDNN compiles and keeps a kernel for each shape that it meets, so there must be few."""
    import torch

    missing = -len(block) % ROW_MULTIPLE
    return torch.nn.functional.pad(block, (0, 0, 0, missing)) if missing else block
