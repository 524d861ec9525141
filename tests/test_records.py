from pathlib import Path

import pytest

from vidgenre import Example, Video


@pytest.mark.parametrize("tags", ["rye bread, oven", "rye bread|oven,", ["rye bread", " oven"]])
def test_tags_may_be_one_text_or_a_list(tags):
    assert Video("v", tags=tags).tags == ("rye bread", "oven")


def test_paths_may_be_text():
    video = Video("v", "a.mp4", metadata="a.nfo", transcript="a.srt")
    assert (video.path, video.transcript) == (Path("a.mp4"), Path("a.srt"))
    assert video.metadata == (Path("a.nfo"),)


def test_a_genre_given_as_text_is_not_split_into_letters():
    assert Example(Video("v"), "news").genres == ("news",)
    assert Example(Video("v"), "news|food, drink").genres == ("news", "food, drink")
