import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vidgenre.features import Features
from vidgenre.model.channels.words import Words

CHANNEL = Words(source="metadata")


def text(words):
    return Features(texts=(words,))


def likeness(a, b):
    videos = [text(a), text(b)]
    vectors = CHANNEL.vectors(videos, CHANNEL.fit_vectors(videos * 2, {})).toarray()
    return vectors[0] @ vectors[1]


@pytest.mark.parametrize(
    ("a", "b"), [("footballer", "#FOOTBALL"), ("今日の料理教室", "簡単料理"), ("ｃａｆé", "Café")]
)
def test_words_match_across_forms_and_scripts(a, b):
    assert likeness(a, b) > 0.05


def test_links_are_not_words():
    assert likeness("soup https://example.org/page", "goal https://example.org/page") == 0


@given(st.text(max_size=60))
def test_the_words_terms_add_up_to_the_score(words):
    video = text(f"{words} some shared words")
    state = CHANNEL.fit_vectors([video, video], {})
    weights = np.random.default_rng(0).normal(size=(len(state["pieces"]), 2))
    state |= {"weights": weights, "bias": np.zeros(2)}
    terms = CHANNEL.terms(video, state, np.array([1.0, -0.5]))
    assert sum(terms.values()) == pytest.approx(CHANNEL.score([video], state)[0] @ [1, -0.5])
