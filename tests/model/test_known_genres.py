import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import vidgenre
from vidgenre import Genre, Video
from vidgenre.inputs import read_genres
from vidgenre.model.channels.description import logits
from vidgenre.model.known_genres import members
from vidgenre.model.saving import save

CULTURE = Genre("Section one", narrower=("1.1", "Cinema", "MUSIC", "lace", "Sport"))
PASTIMES = Genre("Section two", narrower=("2.1", "video game", "Travel", "sports"))


def named(genres):
    return [[one.name for one in own] for own in members(genres)]


def test_a_broad_term_holds_the_built_in_genres_that_it_alone_names():
    assert named([CULTURE, PASTIMES]) == [["film and drama", "music"], ["gaming", "travel"]]
    assert named([CULTURE, Genre("Music")]) == [["film and drama", "sports"], []]


def test_the_background_takes_no_member_away():
    assert named([CULTURE, PASTIMES, *read_genres("general")])[:2] == named([CULTURE, PASTIMES])


@given(arrays(float, (9, 3), elements=st.floats(-5, 5)))
def test_members_only_raise_their_own_genre(vectors):
    videos, genres, below = np.split(vectors, 3)
    plain = {"genres": genres}
    state = plain | {"members": below, "member_offsets": 0, "member_columns": np.array([0, 0, 2])}
    gain = logits(videos, state) - logits(videos, plain)
    assert (gain >= 0).all()
    assert not gain[:, 1].any()
    best = (videos @ below[:2].T).max(1)
    assert (2 * gain[:, 0] >= best - logits(videos, plain)[:, 0] - 1e-9).all()


@pytest.mark.slow
def test_terms_that_say_nothing_are_known_by_those_cut_below_them(tmp_path):
    texts = {
        "Section one": "The band plays its new song live in concert, with guitars and drums",
        "Section two": "Walkthrough of level 3: gameplay with commentary, beating the final boss",
    }
    videos = [Video(name, title=text) for name, text in texts.items()]
    model = vidgenre.get_model(genres=[CULTURE, PASTIMES])
    save(model, tmp_path / "model")
    for one in (model, tmp_path / "model"):
        found = list(vidgenre.tag(videos, model=one))
        assert [(r.genres, r.decision) for r in found] == [((name,), "accept") for name in texts]
