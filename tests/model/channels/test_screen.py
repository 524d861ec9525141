"""Words on screen, from the real reader to a model and to a library's search."""

import os
import socket

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from support.collections import pictures
from support.media import write_video

import vidgenre
from vidgenre import Example, Options, Video
from vidgenre.extraction import extract_all
from vidgenre.extraction.extractors.screen_text import ScreenText
from vidgenre.library import Library
from vidgenre.model.recipes import read_recipe
from vidgenre.networks.screen_reader import ScreenReader


def card(*lines, size=(320, 160)):
    picture = Image.new("RGB", size, "navy")
    for row, line in enumerate(lines):
        ImageDraw.Draw(picture).text((12, 20 + 60 * row), line, font=ImageFont.load_default(32))
    return np.array(picture)


@pytest.fixture(scope="module")
def tiny_best(tiny):
    path = tiny.with_name("best.toml")
    path.write_text(tiny.read_text().replace('"default"', '"best"'))
    return path


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("screens")
    cards = [card("Channel Nine"), card("Channel Nine"), card("Channel Nine", "Mayor Quixote")]
    write_video(folder / "words.mp4", [one for one in cards for _ in range(4)], fps=2)
    write_video(folder / "plain.mp4", pictures("red", 0), fps=2)
    return folder


def test_a_line_that_stays_counts_once_and_each_has_its_time(folder):
    text = ScreenText(read_recipe("best").setup.large_frames)
    videos = [Video(name, folder / f"{name}.mp4") for name in ("words", "plain")]
    words, plain = (one.features[text] for one in extract_all(videos, [text], Options()))
    assert words.texts == ("Channel Nine", "Mayor Quixote")
    assert words.times_s[0] < 2 < 4 <= words.times_s[1]
    assert not plain


def test_the_reader_asks_no_server_and_takes_any_shape(monkeypatch):
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "0")
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: pytest.fail("It went online."))
    reader = ScreenReader()
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
    assert reader.read(card("Evening news", "Weather")) == ["Evening news", "Weather"]
    assert [reader.read(card(size=size)) for size in ((1, 1), (640, 2), (32, 640))] == [[], [], []]


def test_search_finds_words_on_screen_with_their_moment(folder, tiny_best, tmp_path):
    with Library(folder, state=tmp_path) as library:
        library.sync(recipe=tiny_best, genres=["red", "blue"])
        hit = library.search("quixote")[0]
    assert (hit.name, hit.source, hit.passage) == ("words.mp4", "frames", "Mayor Quixote")
    assert hit.time_s >= 4


@pytest.mark.slow
def test_a_stored_model_reads_the_screen_and_a_timeline_does_too(folder, tiny_best, tmp_path):
    examples = [
        Example(Video(f"{n}", write_video(tmp_path / f"{n}.mp4", [card(words)] * 2)), (genre,))
        for n, (words, genre) in enumerate(
            [
                ("Goal one", "sport"),
                ("Goal two", "sport"),
                ("Soup one", "food"),
                ("Soup two", "food"),
            ]
        )
    ]
    vidgenre.train(examples, tmp_path / "model", recipe=tiny_best)
    [found] = vidgenre.tag([folder / "words.mp4"], model=tmp_path / "model")
    assert found.status == "ok"
    stored = vidgenre.get_model(model=tmp_path / "model")
    assert "weights" in stored.channels["screen-embedding"]
    assert "weights" in stored.channels["close-up-embedding"]
    [along] = vidgenre.timeline([folder / "words.mp4"], model=tmp_path / "model")
    assert along.status == "ok"


def test_a_close_up_is_the_middle_of_a_frame(tiny_best, tmp_path):
    recipe, middle = read_recipe(tiny_best), card("Album", size=(160, 160))
    framed = np.pad(middle, ((0, 0), (80, 80), (0, 0)), constant_values=255)
    videos = [Video(f"{n}", tmp_path / f"{n}.png") for n in range(2)]
    for video, picture in zip(videos, (middle, framed), strict=True):
        Image.fromarray(picture).save(video.path)
    close = recipe.extractors["close-up-description"]
    found = [one.features for one in extract_all(videos, [close], Options())]
    alone, within = (one[close].arrays["embeddings"][0].astype(np.float32) for one in found)
    assert alone @ within > 0.99


def test_best_shares_the_pictures_and_sound_that_normal_has_cached():
    normal, best = read_recipe("default").setup, read_recipe("best").setup
    for source in ("frames", "sound"):
        assert best.embedding(source) == normal.embedding(source)
    assert best.text("speech") == normal.text("speech")
