"""How the version 1 models beside this file were made. It runs on commit 97908b7 alone:

    VIDGENRE_DTYPE=float32 python make_version_1.py

Never write them again: add a folder for a new version, and a migration for the earlier ones.
"""

import json
from itertools import product
from pathlib import Path

import vidgenre
from vidgenre import Example, Video

STORED = Path(__file__).parent
EXAMPLES = STORED.parents[2] / "examples" / "videos"
SUBJECTS = {
    "food": ["tomato soup", "seeded bread", "fried eggs", "a street market", "the grain harvest"],
    "play": ["the cup final", "a speed run", "the chess match", "a pie contest", "the transfers"],
    "news": ["the election", "a rail strike", "the storm", "food prices", "a stadium fire"],
}
FORMS = ["{}", "All about {}", "What went wrong with {}", "{} in five minutes", "Watching {}"]
TITLES = ["A slow beef stew", "Penalties decide the derby", "The minister resigns", "Tuesday"]


def examples(several):
    clips = zip(sorted(EXAMPLES.glob("*.mp4")), ("food", "play", "news", "play"), strict=True)
    found = [Example(Video(path.name, path), (genre,)) for path, genre in clips]
    for genre, subjects in SUBJECTS.items():
        for (rank, subject), form in product(enumerate(subjects), FORMS):
            genres = {genre, "news" if several and rank > 2 else genre}
            title = form.format(subject)
            found.append(Example(Video(title, title=title, group=subject), tuple(sorted(genres))))
    return found


if __name__ == "__main__":
    vidgenre.train(examples(False), STORED / "v1-full", precision=0.7)
    vidgenre.train(examples(True), STORED / "v1-several", use="metadata")
    videos = [EXAMPLES, *(Video(title, title=title) for title in TITLES)]
    for name in ("v1", "v1-full", "v1-several"):
        records = vidgenre.tag(videos, model=STORED / name)
        answers = [{"title": one.title, "scores": one.scores} for one in records]
        (STORED / f"{name}.json").write_text(json.dumps(answers, indent=1) + "\n")
