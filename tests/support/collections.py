"""Small labelled collections in which each genre has its own colour and its own words."""

import csv
import subprocess
import sys

import numpy as np
from support.media import write_video

COLOURS = {"red": (220, 40, 40), "green": (40, 200, 60), "blue": (50, 60, 230)}
WORDS = {
    "red": ["tomato", "cherry", "brick", "ruby", "poppy"],
    "green": ["meadow", "lettuce", "fern", "clover", "moss"],
    "blue": ["ocean", "sapphire", "denim", "azure", "wave"],
}


def pictures(genre, seed, count=4):
    """Return frames of a genre's colour with blocks of noise, different for every seed."""
    noise = np.random.default_rng(seed).integers(-30, 30, (count, 6, 8, 3))
    blocks = np.clip(noise + COLOURS[genre], 0, 255).astype(np.uint8)
    return list(blocks.repeat(8, axis=1).repeat(8, axis=2))


def title(genre, seed):
    return " ".join([*np.random.default_rng(seed).choice(WORDS[genre], 3), f"no{seed}"])


def write_manifest(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(key for row in rows for key in row)))
        writer.writeheader()
        writer.writerows(rows)
    return path


def write_collection(folder, each=6):
    """Write `each` videos a genre with a manifest, and return the manifest's path."""
    folder.mkdir(parents=True, exist_ok=True)
    rows = []
    for seed, genre in enumerate(list(COLOURS) * each):
        write_video(folder / f"{seed}.mp4", pictures(genre, seed), fps=2)
        rows.append({"video": f"{seed}.mp4", "title": title(genre, seed), "genre": genre})
    return write_manifest(folder / "labels.csv", rows)


def run(*arguments, **options):
    """Run the command in a process of its own, and return the finished process."""
    command = [sys.executable, "-m", "vidgenre", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300, **options)
