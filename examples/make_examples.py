"""Draw the videos of examples/videos from scratch. Needs espeak-ng and the DejaVu fonts.

python examples/make_examples.py
"""

from __future__ import annotations

import io
import json
import subprocess
import wave
from collections.abc import Callable
from pathlib import Path

import av
import numpy as np
from PIL import Image
from scenes import SIZE, football, kitchen, platforms, studio

FPS, SECONDS = 12, 10
Scene = Callable[[float], Image.Image]

LESSON = (
    "Heat some butter in the pan, and crack in two eggs. Season with salt and pepper. "
    "Cut the tomatoes, add fresh basil, and serve on a warm plate."
)
BULLETIN = (
    "Good evening. Here is the news. Parliament has voted for an early election. "
    "The government says that polling stations will open in May."
)
MATCH = {
    "title": "Cup final: a late goal wins the match",
    "description": "Football highlights, with the winning goal in the last minute.",
    "tags": ["football", "highlights", "goal"],
}


def speech(text: str) -> av.AudioFrame:
    command = ["espeak-ng", "-v", "en-us", "-s", "165", "--stdout", text]
    spoken = subprocess.run(command, capture_output=True, check=True).stdout
    with wave.open(io.BytesIO(spoken)) as file:
        samples = np.frombuffer(file.readframes(file.getnframes()), np.int16)
        frame = av.AudioFrame.from_ndarray(samples[None], format="s16", layout="mono")
        frame.sample_rate, frame.pts = file.getframerate(), 0
    return frame


def film(path: Path, scene: Scene, words: str = "") -> None:
    with av.open(path, "w", options={"movflags": "faststart"}) as file:
        picture = file.add_stream("libx264", FPS, {"crf": "28", "g": "60", "tune": "animation"})
        assert isinstance(picture, av.VideoStream)
        picture.width, picture.height = SIZE
        if words:
            voice = speech(words)
            sound = file.add_stream("aac", voice.sample_rate, layout="mono", bit_rate=32_000)
            file.mux(sound.encode(voice) + sound.encode())
        for number in range(FPS * SECONDS):
            image = scene(number / (FPS * SECONDS))
            file.mux(picture.encode(av.VideoFrame.from_ndarray(np.asarray(image), "rgb24")))
        file.mux(picture.encode())


def main() -> None:
    folder = Path(__file__).parent / "videos"
    folder.mkdir(exist_ok=True)
    film(folder / "clip-1.mp4", kitchen, LESSON)
    film(folder / "clip-2.mp4", football)
    (folder / "clip-2.info.json").write_text(json.dumps(MATCH, indent=2) + "\n", "utf-8")
    film(folder / "clip-3.mp4", studio, BULLETIN)
    film(folder / "clip-4.mp4", platforms)


if __name__ == "__main__":
    main()
