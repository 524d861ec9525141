"""Telling a site's id of a video, such as dQw4w9WgXcQ, from words of the same length."""

from __future__ import annotations

import re

_LEAST_ODDS_OF_WORDS = 10
# Rough figures for titles in Latin letters: each letter's share of a thousand...
_LETTERS = {
    **{"e": 115, "a": 95, "i": 75, "s": 65, "l": 45, "d": 40, "p": 25, "g": 20, "b": 17, "w": 10},
    **dict.fromkeys("ontr", 70),
    **dict.fromkeys("ucmh", 32),
    **dict.fromkeys("fvyk", 14),
    **dict.fromkeys("zjxq", 3),
}
# ...and the chance of each kind of character after each kind.
_SMALL, _CAPITAL, _DIGIT, _SEPARATOR = range(4)
_KINDS = (str.islower, str.isupper, str.isdigit, "-_".__contains__)
_FOLLOWS = (
    (0.75, 0.08, 0.02, 0.15),
    (0.75, 0.19, 0.01, 0.05),
    (0.03, 0.07, 0.70, 0.20),
    (0.35, 0.50, 0.14, 0.01),
)
_CAPITAL_AFTER_CAPITALS = 0.7
# Vowels and consonants take turns.
_TURNS = {"ccc": 0.3, "vvv": 0.3, "cc": 0.6, "vv": 0.6}
# Words, abbreviations and numbers with one kind of separator, as in BBC_News_24.
_WORD = r"(?:[A-Z]?[a-z]+|[A-Z]+|\d+)"
_SEPARATED = re.compile(rf"{_WORD}([-_]){_WORD}(?:\1{_WORD})*")
# Three consonants begin few words but those like "str", "chr" and "Mrs".
_UNSAYABLE = re.compile(
    r"(?<![A-Za-z])(?i:(?!s|.h|m[cr])[b-df-hj-np-tv-xz])[b-df-hj-np-tv-xz]{2}[a-z]"
)


def is_video_id(name: str) -> bool:
    """Whether a name is likelier to be eleven random characters, as YouTube's ids are."""
    if not re.fullmatch(r"[\w-]{11}", name, re.ASCII):
        return False
    odds, before, word = 50.0 if _SEPARATED.fullmatch(name) else 1.0, _SEPARATOR, ""
    for character in name:
        kind = next(kind for kind, test in enumerate(_KINDS) if test(character))
        chance = _FOLLOWS[before][kind]
        if kind in (_DIGIT, _SEPARATOR):
            chance, word = chance / (10 if kind == _DIGIT else 2), ""
        else:
            letter = character.lower()
            word = ("" if (before, kind) == (_SMALL, _CAPITAL) else word) + "cv"[letter in "aeiouy"]
            if before == kind == _CAPITAL and len(word) > 2:
                chance = _CAPITAL_AFTER_CAPITALS
            chance *= _TURNS.get(word[-3:], _TURNS.get(word[-2:], 1.4)) * _LETTERS[letter] / 1000
        odds, before = odds * chance * 64, kind  # An id has any of 64 characters in each place.
    return odds < _LEAST_ODDS_OF_WORDS or _UNSAYABLE.search(name) is not None
