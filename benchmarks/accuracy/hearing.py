"""How many of its subtitles' words Whisper hears in a video, or that it hears none."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from vidgenre import Options, find_videos
from vidgenre.extraction import extract_all
from vidgenre.inputs import read_transcript
from vidgenre.model.recipes import read_recipe


def words(texts: Iterable[str]) -> Counter[str]:
    return Counter(re.findall(r"[\w']+", " ".join(texts).lower()))


def hearing(videos: list[Path]) -> None:
    """Subtitles beside a video are the reference, and are hidden from the recogniser."""
    recognition = read_recipe("default").setup.text("speech").recognition
    for one in extract_all(find_videos(videos), [recognition], Options()):
        heard = one.features[recognition].texts
        print(f"{one.video.id}: {words(heard).total()} words: {' '.join(heard)}")
        if one.video.transcript:
            said = words(cue.text for cue in read_transcript(one.video.transcript))
            print(f"  {(said & words(heard)).total()} of the subtitles' {said.total()} words")
