"""Models saved in format version 1 must open, and score alike, in every later release."""

import json
from pathlib import Path

import pytest

import vidgenre
from vidgenre import Video

STORED = Path(__file__).with_name("stored")
EXAMPLES = Path(__file__).parents[2] / "examples" / "videos"


@pytest.mark.parametrize("name", ["v1", "v1-full", "v1-several"])
@pytest.mark.slow
def test_version_1_opens_and_scores_as_it_did(name, monkeypatch):
    monkeypatch.setenv("VIDGENRE_DTYPE", "float32")
    expected = json.loads((STORED / f"{name}.json").read_text())
    texts = [Video(one["title"], title=one["title"]) for one in expected[4:]]
    found = vidgenre.tag([EXAMPLES, *texts], model=STORED / name)
    for record, recorded in zip(found, expected, strict=True):
        assert record.scores == pytest.approx(recorded["scores"], abs=0.02)
