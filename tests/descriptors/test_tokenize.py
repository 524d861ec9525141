import pytest
from hypothesis import given
from hypothesis import strategies as st

from vidgenre.descriptors import tokenize


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("HowToCook pasta, cooking PASTA!", "how to cook pasta cooking pasta"),
        ("iPhone4s_review 2011 don't", "i phone s review don t"),
        ("XMLParser BBCNews", "xmlparser bbcnews"),
        ("příšerněŽluťoučký ДобрыйДень", "příšerně žluťoučký добрый день"),
        ("cafe\u0301Noir ﬁlm", "café noir film"),
        ("हिन्दी समाचार, 東京2020", "हिन्दी समाचार 東京"),
        ("Brand™ 5℃ Ｆｉｌｍ", "brand film"),
        ("12 ½ ❤️ _ \u0301", ""),
    ],
)
def test_words(text, words):
    assert tokenize(text) == words.split()


@given(st.text("abzABZéÉ09 _-'\n"))
def test_words_follow_the_papers_rule_read_literally(text):
    spaced = ""
    for char in text:
        if spaced[-1:].islower() and char.isupper():
            spaced += " "
        spaced += char if char.isalpha() else " "
    assert tokenize(text) == spaced.lower().split()
