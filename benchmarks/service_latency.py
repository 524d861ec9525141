"""A warm server's answer to a clip, against `vidgenre.tag` with an empty cache; and text alone.

    python benchmarks/service_latency.py CLIP [--rounds 9] [--recipe NAME|FILE] [--use LIST]

Both sides have their networks and model loaded. Their rounds alternate, and medians are printed.
"""

from __future__ import annotations

import argparse
import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from service_harness import serving

TEXT = {
    "title": "Highlights of the cup final",
    "description": "All the goals from Saturday's match, and interviews with both coaches. " * 4,
    "tags": "football, goals, final",
}


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=Path)
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--recipe", default="default")
    parser.add_argument("--use", default="frames,sound,speech,metadata")
    arguments = parser.parse_args()
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # As the command sets it.
    import vidgenre

    clip, content = arguments.clip, arguments.clip.read_bytes()
    model = vidgenre.get_model(recipe=arguments.recipe, use=arguments.use)
    chosen = ("--recipe", arguments.recipe, "--use", arguments.use)
    with tempfile.TemporaryDirectory() as folder, serving(Path(folder), *chosen) as server:

        def library() -> dict[str, float]:
            return vidgenre.tag(clip, model=model, cache=tempfile.mkdtemp(dir=folder))[0].scores

        def upload() -> dict[str, float]:
            return server.tag(clip.name, content).json["scores"]

        def text() -> dict[str, float]:
            return server.tag(None, b"", **TEXT).json["scores"]

        own, served = library(), upload()
        rounds = [[seconds(f) for f in (library, upload, text)] for _ in range(arguments.rounds)]
    library_s, upload_s, text_s = map(median, zip(*rounds, strict=True))
    print(f"library call  {library_s:.2f} s")
    print(f"upload        {upload_s:.2f} s ({upload_s / library_s:.2f}x the library call)")
    print(f"text alone    {text_s * 1000:.0f} ms")
    print(f"largest difference of a score  {max(abs(own[g] - served[g]) for g in own):.1e}")


if __name__ == "__main__":
    main()
