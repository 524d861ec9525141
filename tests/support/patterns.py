"""Videos and pictures whose genre shows in their gradients and their pitch, and small recipes."""

import numpy as np
from support.collections import write_manifest
from support.media import tone, write_video

SLANTS = {"up right": (0, 1), "level": (1, 0), "slanted": (1, 1)}
WORDS = {"up right": "tallTower pole", "level": "flatLake plain", "slanted": "steepRoof ramp"}
SMALL = """
frames = { count = 3, size = 64 }
sound = { count = 2, seconds = 0.5 }
codebooks = { words = 16, sample = 1000 }
svm = { c = [1, 1000] }
"""


def stripes(genre, seed):
    """Return a picture of coloured stripes at the genre's slant, under a few small squares."""
    random, (down, across) = np.random.default_rng(seed), SLANTS[genre]
    y, x = np.mgrid[:48, :64]
    wave = np.sin((down * y + across * x) / random.uniform(1.5, 3) + random.uniform(0, 6))
    picture = 128 + wave[..., None] * random.uniform(30, 90, 3)
    for top, left in random.integers(4, 38, (6, 2)):
        picture[top : top + 6, left : left + 6] = random.uniform(0, 255, 3)
    return picture.astype(np.uint8)


def write_videos(folder, each=5, first=0, name="labels.csv"):
    """Write titled videos with sound, by two uploaders a genre, and return their manifest."""
    rows = []
    for seed, genre in enumerate(list(SLANTS) * each, first):
        noise = np.random.default_rng(seed).normal(0, 0.002, len(tone(1)))
        sound = tone(1, 300 * 3 ** (seed % 3)) + noise.astype("f4")
        frames = [stripes(genre, 10 * seed + frame) for frame in range(3)]
        write_video(folder / f"clip {seed}.mp4", frames, fps=3, sound=sound)
        (folder / f"{seed}.txt").write_text(f"Today we look at a {WORDS[genre]}.")
        texts = {"title": f"{WORDS[genre]} {seed}", "transcript": f"{seed}.txt"}
        rows.append(
            {"video": f"clip {seed}.mp4", "genre": genre, "uploader": f"u{seed % 6}", **texts}
        )
    return write_manifest(folder / name, rows)


def write_pictures(folder, each=6):
    """Write pictures of the slants, and return rows for a manifest."""
    import cv2

    rows = []
    for seed, genre in enumerate(list(SLANTS) * each):
        cv2.imwrite(str(folder / f"{seed}.png"), stripes(genre, 1000 + seed))
        rows.append({"video": f"{seed}.png", "genre": genre})
    return rows


def small_recipe(path, base="visapp2012", change=("", ""), more=""):
    path.write_text(f'extends = "{base}"\n{SMALL.replace(*change)}{more}\n')
    return path
