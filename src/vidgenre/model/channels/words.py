"""The words of the metadata or the speech, as TF-IDF of their pieces.

Runs of four letters match across inflections, hashtags and scripts that use no spaces. A model
keeps only their hashes, and only of those that two training videos share.
"""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, ClassVar, Literal
from weakref import WeakKeyDictionary

import numpy as np

from vidgenre.extraction.extractors.cleaning import without_links
from vidgenre.extraction.extractors.extractor import Extractor
from vidgenre.features import Features
from vidgenre.learn.targets import State
from vidgenre.model.channels.channel import SvmChannel
from vidgenre.model.channels.setup import Setup

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_MOST_PIECES = 100_000
_SPACE = ord(" ")
# From here on, Unicode holds the East Asian scripts, in which two signs are often a word.
_WIDE = 0x2E80

_counted: WeakKeyDictionary[Features, dict[int, tuple[np.ndarray, np.ndarray]]]
_counted = WeakKeyDictionary()


@dataclass(frozen=True, kw_only=True)
class Words(SvmChannel):
    """
    Attributes:
        most_characters: about this much of a video's text is read.
    """

    kind: ClassVar[str] = "words"
    names = "words"

    source: Literal["speech", "metadata"]
    most_characters: int = 20_000

    def __post_init__(self) -> None:
        if self.most_characters < 1:
            raise ValueError("most_characters must be 1 or more")

    def extractor(self, setup: Setup) -> Extractor:
        return setup.text(self.source)

    def fit_vectors(self, videos: Sequence[Features], state: State) -> State:
        every = np.concatenate([self._counts(video)[0] for video in videos])
        pieces, holders = np.unique(every, return_counts=True)
        common = np.argsort(-holders, kind="stable")[:_MOST_PIECES]
        kept = np.sort(common[holders[common] > 1])
        rarity = 1 + np.log((1 + len(videos)) / (1 + holders[kept]))
        # No piece hashes to 0, which keeps the vocabulary from being empty.
        return {
            "pieces": np.append(np.uint32(0), pieces[kept]),
            "rarity": np.append(0, rarity).astype(np.float32),
        }

    def vectors(self, videos: Sequence[Features], state: State) -> csr_array:
        from scipy.sparse import csr_array

        columns, values = zip(*(self._row(video, state) for video in videos), strict=True)
        ends = np.cumsum([0, *map(len, columns)], dtype=np.int32)
        shape = (len(videos), len(state["pieces"]))
        return csr_array((np.concatenate(values), np.concatenate(columns), ends), shape)

    def score(self, videos: Sequence[Features], state: State) -> np.ndarray:
        rows = (self._row(video, state) for video in videos)
        return np.array([values @ state["weights"][at] + state["bias"] for at, values in rows])

    def terms(self, video: Features, state: State, contrast: np.ndarray) -> dict[str, float]:
        """Share each piece's term equally among the words that hold it."""
        words = _words(video, self.most_characters)
        pieces, owners = _pieces(words)
        distinct, which, counts = np.unique(pieces, return_inverse=True, return_counts=True)
        columns, values = self._row(video, state)
        each = np.zeros(len(distinct))
        each[np.searchsorted(distinct, state["pieces"][columns])] = values * (
            state["weights"][columns] @ contrast
        )
        found: dict[str, float] = {}
        effects = np.bincount(owners, (each / counts)[which], len(words))
        for word, effect in zip(words, effects.tolist(), strict=True):
            found[word] = found.get(word, 0.0) + effect
        return found

    def _row(self, video: Features, state: State) -> tuple[np.ndarray, np.ndarray]:
        """Return the columns and the values of a video's vector, which has length 1."""
        pieces, counts = self._counts(video)
        columns = np.searchsorted(state["pieces"], pieces).clip(max=len(state["pieces"]) - 1)
        known = state["pieces"][columns] == pieces
        values = (1 + np.log(counts[known])) * state["rarity"][columns[known]]
        length = max(np.linalg.norm(values), np.float32(1e-9))
        return columns[known].astype(np.int32), values / length

    def _counts(self, video: Features) -> tuple[np.ndarray, np.ndarray]:
        """Count a video's pieces once, though every fold asks."""
        counted, most = _counted.setdefault(video, {}), self.most_characters
        if most not in counted:
            pieces, counts = np.unique(_pieces(_words(video, most))[0], return_counts=True)
            counted[most] = (pieces, counts.astype(np.float32))
        return counted[most]


def _words(video: Features, most_characters: int) -> list[str]:
    texts = [text[:most_characters] for text in video.texts]
    if len(texts) > 3:  # The cues of a long transcript are thinned evenly.
        texts = texts[:: 1 + sum(map(len, texts)) // most_characters]
    text = unicodedata.normalize("NFKC", without_links(" ".join(texts))).lower()
    return text.translate({ord(c): " " for c in set(text) if not _in_words(c)}).split()


@cache
def _in_words(character: str) -> bool:
    return unicodedata.category(character)[0] in "LMN"


def _pieces(words: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Return the hash of each piece of the words, and the number of the word that it is in."""
    text = f" {' '.join(words)} \0\0"
    codes = np.frombuffer(text.encode("utf-32-le"), np.uint32).astype(np.uint64)
    a, b, c, d = codes[:-3], codes[1:-2], codes[2:-1], codes[3:]
    owners = np.cumsum(a == _SPACE) - 1
    mix = np.uint64(0x9E3779B97F4A7C15)
    pairs = (a * mix + b) * mix
    fours = ((pairs + c) * mix + d) * mix
    within = (b != _SPACE) & (c != _SPACE) & (c != 0)
    wide = (a >= _WIDE) & (b >= _WIDE)
    hashes = (np.append(fours[within], pairs[wide]) >> np.uint64(32)).astype(np.uint32)
    return np.maximum(hashes, 1), np.append(owners[within], owners[wide])
