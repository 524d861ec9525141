"""Turning an uploader's text and a transcript into the passages that say what a video is about."""

from __future__ import annotations

import re
import unicodedata

_LINK = re.compile(r"https?://|www\.|\w@\w|\.(?:com|net|org|ly|tv)\b", re.IGNORECASE)
_PAUSE = re.compile(r"[\n\r]+|(?<=[.!?。！？])\s+")
# What stands beside a link in so few words is its caption: "Follow us on ...", "Buy it here".
_CAPTION_WORDS = 10


def tidy(text: str) -> str:
    """Drop ornaments, and calm the capitals that a sentence encoder would split into letters."""
    text = unicodedata.normalize("NFKC", text)
    kept = (" " if unicodedata.category(c)[0] in "SC" or c in "#*_|" else c for c in text)
    words = "".join(kept).split()
    return " ".join(
        word.capitalize() if len(word) > 3 and word.isupper() else word for word in words
    )


def without_boilerplate(description: str) -> str:
    """Return a description less its links, their captions and its repeated sentences."""
    sentences = {}
    for sentence in _PAUSE.split(description):
        words = sentence.split()
        plain = [word for word in words if not _LINK.search(word)]
        if len(plain) == len(words) or len(plain) > _CAPTION_WORDS:
            sentences[tidy(" ".join(plain))] = True
    return " ".join(sentence for sentence in sentences if any(map(str.isalpha, sentence)))


def without_links(text: str) -> str:
    """Return a text less its web and mail addresses."""
    return " ".join(word for word in text.split() if not _LINK.search(word))
