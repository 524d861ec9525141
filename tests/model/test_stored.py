"""A model saved in format version 1 must open, and score alike, in every later release.

`stored/v1` was trained by `train_on_examples` on the shipped example videos and the titles below.
Never write it again: add a folder for a new version, and a migration for this one.
"""

import json
from pathlib import Path

import pytest

import vidgenre
from vidgenre import Example, Video

STORED = Path(__file__).with_name("stored")
EXAMPLES = Path(__file__).parents[2] / "examples" / "videos"
TITLES = {
    "food": ["Fried eggs with tomatoes", "A quick tomato soup", "Baking bread with seeds"],
    "play": ["Highlights of the cup final", "A final level speed run", "Match highlights"],
    "news": ["Parliament votes tonight", "The election results", "Tonight's weather report"],
}


def train_on_examples(folder):
    clips = zip(sorted(EXAMPLES.glob("*.mp4")), ("food", "play", "news", "play"), strict=True)
    examples = [Example(Video(path.name, path), (genre,)) for path, genre in clips]
    examples += [Example(Video(t, title=t), (g,)) for g, own in TITLES.items() for t in own]
    return vidgenre.train(examples, folder).model


def sources_shares(model):
    return [record.evidence.sources for record in vidgenre.tag(EXAMPLES, model=model)]


def test_version_1_opens_and_scores_as_it_did():
    expected = json.loads((STORED / "v1.json").read_text())
    for found, recorded in zip(sources_shares(STORED / "v1"), expected, strict=True):
        assert found == pytest.approx(recorded, rel=0.1, abs=0.2)
