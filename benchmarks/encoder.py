"""The picture encoder's time a frame on one core, beside that of its matrix products alone.

python benchmarks/encoder.py
"""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable

import numpy as np
import torch
from measuring import processor
from torch import Tensor

from vidgenre.model.recipes import read_recipe
from vidgenre.networks import Runtime
from vidgenre.networks.layers import Linear
from vidgenre.networks.precision import Precision

FRAMES, TOKENS, WIDTH, HEADS, LAYERS, ROUNDS = 4, 196, 768, 12, 12, 12


def product(shape: tuple[int, int], arithmetic: Precision) -> Callable[[Tensor], Tensor]:
    if not arithmetic.eight_bit:
        return Linear(torch.randn(shape), torch.zeros(shape[0]), arithmetic)
    levels = torch.ops.onednn.qlinear_prepack(torch.randint(-99, 99, shape, dtype=torch.int8), None)
    weights = levels, torch.ones(shape[0]), torch.zeros(shape[0], dtype=torch.int64), None
    output = 1.0, 0, torch.float32, "none", [], ""
    return lambda x: torch.ops.onednn.qlinear_pointwise(x, 1.0, 0, *weights, *output)


def products(runtime: Runtime) -> Callable[[], None]:
    """Return a function that does only the products of the encoder's blocks, with fresh weights."""
    arithmetic = runtime.claim()
    shapes = [(3 * WIDTH, WIDTH), (WIDTH, WIDTH), (4 * WIDTH, WIDTH), (WIDTH, 4 * WIDTH)] * LAYERS
    layers = [(product(s, arithmetic), s[1]) for s in shapes]
    dtype = torch.uint8 if arithmetic.eight_bit else arithmetic.dtype
    inputs = {w: torch.rand(FRAMES * TOKENS, w).mul(99).to(dtype) for w in (WIDTH, 4 * WIDTH)}
    heads = torch.randn(FRAMES * HEADS, TOKENS, WIDTH // HEADS).to(arithmetic.dtype)

    def run() -> None:
        for layer, width in layers:
            layer(inputs[width])
        for _ in range(LAYERS):
            heads @ heads.transpose(1, 2) @ heads

    return run


def main() -> None:
    runtime = Runtime("cpu")
    setup = read_recipe("default").setup
    encoder = runtime.images(setup.networks.images)
    frames = list(np.random.default_rng(0).integers(0, 256, (FRAMES, 224, 224, 3), np.uint8))
    steps = {
        "encoder": lambda: encoder.embed(frames),
        "merging": lambda: encoder.embed(frames, setup.frames_merged),
        "products": products(runtime),
    }
    times: dict[str, list[float]] = {name: [] for name in steps}
    for _ in range(ROUNDS):
        for name, step in steps.items():
            started = time.perf_counter()
            step()
            times[name].append((time.perf_counter() - started) * 1000 / FRAMES)
    whole, merging, bare = map(statistics.median, times.values())
    print(f"{processor()}; {runtime.claim()}")
    print(f"encoder {whole:.0f} ms a frame, its products {bare:.0f} ms: {whole / bare:.2f} times")
    print(f"with the recipe's merging {merging:.0f} ms: {merging / bare:.2f} times")


if __name__ == "__main__":
    main()
