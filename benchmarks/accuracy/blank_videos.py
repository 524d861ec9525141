"""Videos that show no programme, made with FFmpeg's own sources."""

from __future__ import annotations

import subprocess
from pathlib import Path


def _card(text: str, ground: str, ink: str, size: int) -> str:
    place = "x=(w-text_w)/2:y=(h-text_h)/2"
    return f"color={ground},drawtext=text='{text}':fontcolor={ink}:fontsize={size}:{place}"


_SOURCES = {
    **{f"{colour} screen": f"color={colour}" for colour in ("blue", "white", "green", "gray")},
    **{name: name for name in ("smptebars", "smptehdbars", "pal75bars", "testsrc", "testsrc2")},
    "rgb test": "rgbtestsrc",
    "gradient": "gradients=seed=1",
    "static": "nullsrc,geq=lum='random(1)*255':cb=128:cr=128",
    "colour noise": "color=gray,noise=alls=100:allf=t+u",
    "no signal": _card("NO SIGNAL", "blue", "white", 30),
    "stand by": _card("Please stand by", "black", "white", 28),
    "episode": _card("Episode 12", "white", "black", 40),
    "the end": _card("The End", "black", "white", 48),
    "slate": _card("TAPE 0412 - reel 3 - 1998", "0x303030", "yellow", 20),
    "sports": _card("SPORTS", "navy", "white", 56),
    "evening news": _card("The Evening News", "darkred", "white", 30),
    "cooking": _card("Cooking with Anna", "beige", "brown", 28),
}


def write_blank_videos(folder: Path) -> list[Path]:
    """Write two seconds of each, named for what it shows."""
    paths = [folder / f"{name}.mp4" for name in _SOURCES]
    for path, source in zip(paths, _SOURCES.values(), strict=True):
        made = ["-f", "lavfi", "-i", source, "-t", "2", "-r", "2", "-pix_fmt", "yuv420p"]
        subprocess.run(["ffmpeg", "-v", "error", "-y", *made, path], check=True)
    return paths
