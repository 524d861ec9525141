"""On the real networks: what is of no genre is not accepted, and is named for what it is."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw
from support.media import solid, write_video

import vidgenre
from vidgenre import Example, Options, Video
from vidgenre.extraction import extract_all

EXAMPLES = Path(__file__).parents[2] / "examples" / "videos"
CAKE = Video("cake", title="Chocolate cake recipe", description="Whisk eggs, add flour, and bake.")
MATCH = Video("match", title="Cup final highlights", description="All the goals of the match.")
TITLES = {
    "K1": ["Marathon world record", "Tennis: the best rallies", "Basketball playoffs, game 7"],
    "K2": ["Parliament votes tonight", "The election results", "The president's press conference"],
}


def pictures():
    colours = [(190, 190, 190), (190, 190, 0), (0, 190, 190), (0, 190, 0), (190, 0, 190)]
    bars = np.array([[*colours, (190, 0, 0), (0, 0, 190)]], np.uint8).repeat(224, 0).repeat(32, 1)
    static = np.random.default_rng(0).integers(0, 256, (224, 224, 1), np.uint8).repeat(3, 2)
    slate = Image.new("RGB", (320, 240), "navy")
    ImageDraw.Draw(slate).text((160, 120), "Sports, part 2", "white", anchor="mm", font_size=32)
    return {"a": solid((0, 0, 255), 1)[0], "b": bars, "c": static, "d": np.array(slate)}


@pytest.fixture(scope="module")
def blanks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("blank")
    for name, picture in pictures().items():
        write_video(folder / f"{name}.mp4", [picture] * 2, fps=2)
    return sorted(folder.iterdir())


@pytest.mark.slow
def test_a_video_of_another_subject_is_held_back():
    cake, match = vidgenre.tag([CAKE, MATCH], genres=["Sport", "Politik"], use="metadata")
    assert (cake.decision, cake.reason) == ("review", "fits no genre")
    assert (match.genres, match.decision) == (("Sport",), "accept")


@pytest.mark.slow
def test_a_text_is_judged_alike_with_and_without_videos_beside_it():
    models = [
        vidgenre.get_model(inputs, genres=["sports", "gaming"])
        for inputs in ([CAKE], [CAKE, EXAMPLES / "clip-4.mp4"])
    ]
    assert ["frames-name" in model.recipe.channels for model in models] == [False, True]
    found = [next(extract_all([CAKE], model.extractors, Options())) for model in models]
    judged = [model.judge([one.features]) for model, one in zip(models, found, strict=True)]
    np.testing.assert_allclose(*(one.misfit_log_odds for one in judged))
    np.testing.assert_allclose(*(one.probabilities for one in judged))


@pytest.mark.slow
def test_labels_tell_what_genres_with_code_names_are_about():
    examples = [Example(Video(t, title=t), (code,)) for code, own in TITLES.items() for t in own]
    model = vidgenre.train(examples, use="metadata", threshold=0, validate=False).model
    cake, match = vidgenre.tag([CAKE, MATCH], model=model)
    assert (cake.decision, match.decision) == ("review", "accept")


@pytest.mark.slow
def test_blank_pictures_get_no_genre_unless_words_tell_it(blanks):
    told = Video("told", blanks[1], MATCH.title, MATCH.description)
    *found, words, real = vidgenre.tag(
        [*blanks, told, EXAMPLES / "clip-4.mp4"],
        genres=["sports", "gaming"],
        use="frames,metadata",
        threshold=0.5,
    )
    assert {(r.genres, r.decision, r.reason) for r in found} == {
        ((), "review", "blank or test picture")
    }
    assert (words.genres, words.used, words.decision) == (("sports",), ("metadata",), "accept")
    assert (real.genres, real.decision) == (("gaming",), "accept")


@pytest.mark.slow
def test_such_pictures_can_be_learned_as_genres(blanks):
    examples = [Example(Video(p.name, p), ("bars" if p == blanks[1] else "other",)) for p in blanks]
    model = vidgenre.train(examples, use="frames", validate=False).model
    assert vidgenre.tag(blanks[0], model=model)[0].genres == ("other",)
