from unittest import mock

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from vidgenre import Genre
from vidgenre.model.channels import description
from vidgenre.model.recipes import read_recipe
from vidgenre.networks import Runtime

SETUP = read_recipe("default").setup


def genre_vectors(descriptions, embeddings):
    """Prepare code-named genres, with an encoder that knows `embeddings` and guesses the rest."""
    random = np.random.default_rng(0)

    def embed(phrases, *_):
        known = (embeddings.get(p.split()[-1], random.normal(size=3)) for p in phrases)
        return np.array(list(known), np.float32)

    genres = [Genre(f"K{number}", text) for number, text in enumerate(descriptions)]
    with mock.patch.object(description, "embed_phrases", embed):
        state = description.Description(source="metadata").prepare(genres, SETUP, Runtime())
    return state["genres"]


def test_what_differs_within_a_genre_counts_less_between_genres():
    # The genres' means differ as much along the second axis as the first, but only the first
    # keeps their phrases apart.
    phrases = {"a": [1, 3, 0], "b": [1, -1, 0], "c": [-1, 1, 0], "d": [-1, -3, 0]}
    first, second = genre_vectors(["a; b", "c; d"], phrases)
    assert first[0] > 10 * first[1] > 0
    assert np.array(phrases["c"]) @ (second - first) > 0
    assert np.array(phrases["b"]) @ (first - second) > 0


@given(st.lists(st.lists(st.sampled_from("abcd"), min_size=1, max_size=3), min_size=2, max_size=4))
def test_genres_that_share_or_repeat_phrases_get_finite_vectors(phrases):
    embeddings = dict(zip("abcd", np.random.default_rng(1).normal(size=(4, 3)), strict=True))
    vectors = genre_vectors(["; ".join(own) for own in phrases], embeddings)
    assert vectors.dtype == np.float32
    assert np.isfinite(vectors).all()


def test_an_excluded_phrase_moves_the_genre_that_it_is_sent_to():
    phrases = {"a": [1, 0, 0], "b": [0, 1, 0], "c": [0, 0, 1]}
    first, second = genre_vectors(["a. Do not use for c; use K1", "b"], phrases)
    assert second[2] > 0 > first[2]


def test_a_long_list_puts_each_name_into_one_sentence():
    def asked(count):
        embed = mock.Mock(side_effect=lambda phrases, *_: np.ones((len(phrases), 3), np.float32))
        genres = [Genre(f"subject {number}") for number in range(count)]
        with mock.patch.object(description, "embed_phrases", embed):
            description.Description(source="frames").vectors(genres, SETUP, Runtime())
        return len(embed.call_args.args[0])

    assert (asked(20), asked(1000)) == (60, 1000)
