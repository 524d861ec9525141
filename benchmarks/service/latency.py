"""A warm server's answer to a clip, against `vidgenre.tag` with an empty cache; and text alone."""

from __future__ import annotations

import os
import tempfile
from pathlib import Path

from benchmarks.arguments import Rounds
from benchmarks.measuring import (
    in_turns,
)
from benchmarks.service.harness import serving

TEXT = {
    "title": "Highlights of the cup final",
    "description": "All the goals from Saturday's match, and interviews with both coaches. " * 4,
    "tags": "football, goals, final",
}


def latency(
    clip: Path,
    rounds: Rounds = 9,
    recipe: str = "default",
    use: str = "frames,sound,speech,metadata",
) -> None:
    """Both sides have their networks and model loaded. They take turns, and medians are printed."""
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # As the command sets it.
    import vidgenre

    content = clip.read_bytes()
    model = vidgenre.get_model(recipe=recipe, use=use)
    chosen = ("--recipe", recipe, "--use", use)
    with tempfile.TemporaryDirectory() as folder, serving(Path(folder), *chosen) as server:

        def library() -> dict[str, float]:
            return vidgenre.tag(clip, model=model, cache=tempfile.mkdtemp(dir=folder))[0].scores

        def upload() -> dict[str, float]:
            return server.tag(clip.name, content).json["scores"]

        def text() -> dict[str, float]:
            return server.tag(None, b"", **TEXT).json["scores"]

        own, served = library(), upload()
        calls = {"library": library, "upload": upload, "text": text}
        library_s, upload_s, text_s = in_turns(calls, rounds).values()
    print(f"library call  {library_s:.2f} s")
    print(f"upload        {upload_s:.2f} s ({upload_s / library_s:.2f}x the library call)")
    print(f"text alone    {text_s * 1000:.0f} ms")
    print(f"largest difference of a score  {max(abs(own[g] - served[g]) for g in own):.1e}")
