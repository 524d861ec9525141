import shutil

import pytest

from vidgenre.library import Library


@pytest.fixture
def videos(tmp_path, colours):
    """A folder of six videos, 0.mp4 to 5.mp4: red, green, blue, red, green, blue."""
    folder = tmp_path / "videos"
    folder.mkdir()
    for number in range(6):
        shutil.copy(colours.with_name(f"{number}.mp4"), folder)
    return folder


@pytest.fixture
def library(videos, colour_model, tmp_path):
    """The library of `videos`, after one sync."""
    with Library(videos, tmp_path / "state") as library:
        library.sync(model=colour_model)
        yield library
