import pytest
from support.collections import pictures
from support.media import solid, write_video

import vidgenre


@pytest.fixture(scope="session")
def programme(tmp_path_factory):
    """Red to 21 s, with cuts; blue to 65; black to 73; green to 95. Do not change it."""

    def item(genre, seconds):
        shots = pictures(genre, seconds, count=seconds // 7 + 1)
        return [shots[frame // 28] for frame in range(4 * seconds)]

    frames = item("red", 21) + item("blue", 44) + solid((0, 0, 0), 32) + item("green", 22)
    return write_video(tmp_path_factory.mktemp("programme") / "a.mp4", frames, fps=4, gop=20)


@pytest.fixture(scope="session")
def colour_model(tmp_path_factory, colours, tiny):
    """A model of trained channels alone: the stand-in networks' descriptions are noise."""
    folder = tmp_path_factory.mktemp("model")
    use = "frames-embedding,metadata-words"
    vidgenre.train(colours, folder, recipe=tiny, use=use, validate=False)
    return folder
