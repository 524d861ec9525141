"""Likeness to each genre's name and description, which needs no label."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import ClassVar, Literal

import numpy as np

from vidgenre.features import Features
from vidgenre.inputs import read_genres
from vidgenre.learn.targets import State
from vidgenre.model.channels.channel import EmbeddingChannel, trust, unit
from vidgenre.model.channels.phrases import embed_phrases
from vidgenre.model.channels.setup import Setup
from vidgenre.model.known_genres import members
from vidgenre.model.scope_notes import ScopeNote, is_phrase_list, read_notes
from vidgenre.networks import Runtime
from vidgenre.records import TEXT_SOURCES, Genre


@dataclass(frozen=True)
class _Wording:
    """How genres are put to an encoder, to be compared with one source.

    Attributes:
        names: sentences around a genre's name. A long list uses only the first.
        phrase: the sentence around each phrase of its description.
    """

    names: tuple[str, ...]
    phrase: str = "{}"

    def around(self, phrases: Sequence[str]) -> list[str]:
        pieces = (piece for one in phrases for piece in textwrap.wrap(one, _PHRASE_CHARACTERS))
        return [self.phrase.format(piece) for piece in pieces]


@dataclass(frozen=True)
class _Sentences:
    """One genre's sentences: their embeddings (sentences, width), and shares that sum to 1."""

    embeddings: np.ndarray
    shares: np.ndarray

    def mean(self) -> np.ndarray:
        """It is not scaled to length 1, or more phrases would favour a genre."""
        mean: np.ndarray = self.shares @ self.embeddings
        return mean

    def deviations(self) -> np.ndarray:
        weighted: np.ndarray = (self.embeddings - self.mean()) * np.sqrt(self.shares)[:, None]
        return weighted


_WORDINGS = {
    "frames": _Wording(
        ("a frame from a {} video.", "a still from a video in the genre {}.", "{} video")
    ),
    "sound": _Wording(("a video about {}", "{} sounds", "the sound of {}"), "a video about {}"),
    "text": _Wording(("a video about {}", "a film or show about {}"), "a video about {}"),
}
# The difference in cosine that is worth one logit. Sentence encoders differ widely in how far
# apart they put things, so theirs is a share of the variance of the general genres' vectors.
_PICTURES_LOGIT_COSINE = 0.009
_TEXT_LOGIT_VARIANCE = 0.17
# Added to the scatter of a genre's sentences in every direction, as a share of that variance.
_SHRINKAGE = 0.04
# The encoders read only the start of a longer phrase.
_PHRASE_CHARACTERS = 250
# A list of more genres gets one sentence a name, since embedding them all would take minutes.
_LONG_LIST = 250
# The most that phrases sent by other genres' notes may have of a description's share. They are
# borderline cases, and not what the genre is mostly about.
_RECEIVED_SHARE = 0.3
# Names that would fit any video. A genre that is like them is like every video, a little.
_VAGUE = (
    *("television", "a programme", "miscellaneous", "general interest"),
    *("people", "things", "something", "other"),
)
# How much of that likeness is taken off a genre's score. Pictures are the more easily misled.
_PICTURES_VAGUENESS_SHARE, _TEXT_VAGUENESS_SHARE = 1.0, 0.5
# A broad genre's members have this share of its score, and its own words have the rest.
_MEMBERS_SHARE = 0.5
_NUMBERING = re.compile(r"genre|category|class|type|label|code|group|topic", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class Description(EmbeddingChannel):
    """Cosines to the genres, less their mean for the video, as logits.

    Attributes:
        name_share: the name's share of the likeness; the description's phrases have the rest.
        best_frame_share: the likest frame's share of it; the mean of the frames has the rest.
    """

    kind: ClassVar[str] = "description"
    needs_labels: ClassVar[bool] = False

    source: Literal["frames", "speech", "metadata"]
    name_share: float = 0.4
    best_frame_share: float = 0.5

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (0 <= self.name_share <= 1 and 0 <= self.best_frame_share <= 1):
            raise ValueError("name_share and best_frame_share must be from 0 to 1")

    @property
    def space(self) -> str:
        """What the genres are put into words for: `frames`, `sound` or `text`."""
        return "text" if self.source in TEXT_SOURCES else self.source

    def prepare(self, genres: Sequence[Genre], setup: Setup, runtime: Runtime) -> State:
        own, below = len(genres), members(genres)
        every = [*genres, *chain.from_iterable(below)]
        embedded = [
            *self._embedded(genres, setup, runtime),
            *self._embedded(every[own:], setup, runtime),
        ]
        vectors = self._logit_vectors(embedded, setup, runtime)
        offsets = self._offsets(vectors, every, setup, runtime)
        return {
            "genres": vectors[:own],
            "offsets": offsets[:own],
            "members": vectors[own:],
            "member_offsets": offsets[own:],
            "member_columns": np.repeat(np.arange(own), list(map(len, below))),
        }

    def _logit_vectors(
        self, embedded: Sequence[_Sentences], setup: Setup, runtime: Runtime
    ) -> np.ndarray:
        """Return the vectors whose product with an embedding is a logit."""
        vectors = _means(embedded)
        vectors -= vectors.mean(0)
        if self.space == "frames":
            return vectors / np.float32(_PICTURES_LOGIT_COSINE)
        variance = self.vectors(read_genres("general"), setup, runtime).var(0).sum()
        # A genre whose text lies far from the others' would otherwise swing the widest.
        length = np.linalg.norm(vectors, axis=1).mean()
        directions = _discriminants(vectors, embedded, _SHRINKAGE * variance)
        scaled: np.ndarray = directions * length / (_TEXT_LOGIT_VARIANCE * variance)
        return scaled

    def _offsets(
        self, vectors: np.ndarray, genres: Sequence[Genre], setup: Setup, runtime: Runtime
    ) -> np.ndarray:
        """Hold back the genres that are vaguer than most of their list.

        Such a genre would win wherever no other fits well. Its lead is judged from words alone,
        so that no video's result depends on the other videos. Where every genre has a list of
        phrases, as in the built-in lists, a wide one is meant to be wide, and none is held back.
        """
        vague, usual = (
            self.vectors([Genre(name) for name in names], setup, runtime).mean(0)
            for names in (_VAGUE, [genre.name for genre in read_genres("general")])
        )
        leads = vectors @ (vague - usual)
        share = _PICTURES_VAGUENESS_SHARE if self.space == "frames" else _TEXT_VAGUENESS_SHARE
        if all(map(is_phrase_list, genres)):
            share = 0.0
        offsets: np.ndarray = -share * np.maximum(leads - np.median(leads), 0)
        return offsets

    def vectors(self, genres: Sequence[Genre], setup: Setup, runtime: Runtime) -> np.ndarray:
        """Return each genre's mean of its sentences' embeddings, (genres, width)."""
        return _means(self._embedded(genres, setup, runtime))

    def _embedded(
        self, genres: Sequence[Genre], setup: Setup, runtime: Runtime
    ) -> list[_Sentences]:
        brief = len(genres) > _LONG_LIST
        notes = zip(genres, read_notes(genres), strict=True)
        mixtures = [self.sentences(genre, note, brief) for genre, note in notes]
        every = [sentence for mixture in mixtures for sentence, _ in mixture]
        embeddings = iter(embed_phrases(every, self.space, setup.networks, runtime))
        return [
            _Sentences(
                np.array([next(embeddings) for _ in mixture]),
                np.array([share for _, share in mixture], np.float32),
            )
            for mixture in mixtures
        ]

    def sentences(
        self, genre: Genre, note: ScopeNote | None = None, brief: bool = False
    ) -> list[tuple[str, float]]:
        """Return the sentences that stand for a genre, with shares that sum to 1.

        Args:
            note: its description as it was read together with the rest of its list.
            brief: put the name into one sentence only.
        """
        note = note or read_notes([genre])[0]
        wording, name = _WORDINGS[self.space], plain_name(genre)
        own, received = wording.around(note.phrases), wording.around(note.received)
        described = 1.0 if is_code(name) else 1 - self.name_share
        received_share = described * _RECEIVED_SHARE * len(received) / (len(received) + 1)
        own_share = described - received_share if own else 0.0
        if genre.parent:
            name = f"{name} ({genre.parent.rpartition(' > ')[2]})"
        names = [sentence.format(name) for sentence in wording.names[: 1 if brief else None]]
        name_share = 1 - described if own else 1 - received_share
        groups = [(names, name_share), (own, own_share), (received, received_share)]
        return [(one, share / len(group)) for group, share in groups if share for one in group]

    def score(self, videos: Sequence[Features], state: State) -> np.ndarray:
        mean = logits(self.means(videos), state)
        if self.space != "frames":
            lengths = (sum(map(len, video.texts)) for video in videos)
            return mean * [[trust(length, self.half_trusted_characters)] for length in lengths]
        # One telling frame says more than the mean of many dull ones lets through.
        best = np.array([logits(video.arrays["embeddings"], state).max(0) for video in videos])
        return (1 - self.best_frame_share) * mean + self.best_frame_share * best


def logits(embeddings: np.ndarray, state: State) -> np.ndarray:
    """Return how well each embedding fits each genre of a prepared state, (embeddings, genres).

    A broad genre also fits as well as any of its members does, since a video need be like only
    one of them. Models of formats 1 and 2 have neither members nor offsets.
    """
    own: np.ndarray = embeddings @ state["genres"].T + state.get("offsets", 0.0)
    if not len(state.get("members", ())):
        return own
    of_members = embeddings @ state["members"].T + state["member_offsets"]
    of_any = own.copy()
    np.logaddexp.at(of_any.T, state["member_columns"], of_members.T)
    return own + _MEMBERS_SHARE * (of_any - own)


def _means(embedded: Sequence[_Sentences]) -> np.ndarray:
    return np.array([one.mean() for one in embedded])


def _discriminants(
    vectors: np.ndarray, embedded: Sequence[_Sentences], shrinkage: float
) -> np.ndarray:
    """Turn the genres' vectors away from the directions in which one genre's sentences differ.

    Those tell wordings apart, and not genres. This is linear discriminant analysis with the
    sentences as examples. The results have length 1.
    """
    deviations = np.vstack([one.deviations() for one in embedded])
    scatter = deviations.T @ deviations / len(embedded)
    scatter[np.diag_indices_from(scatter)] += shrinkage
    # Laid out as a stored model's arrays are, so that both round alike.
    return np.ascontiguousarray(unit(np.linalg.solve(scatter, vectors.T).T))


def plain_name(genre: Genre) -> str:
    """Return a genre's own name, without its parents', as words."""
    return " ".join(genre.name.rpartition(" > ")[2].replace("/", " and ").replace("_", " ").split())


def is_code(name: str) -> bool:
    """Tell whether a name, such as K7, CAT-012 or "genre 3", says nothing of its meaning."""
    rest = _NUMBERING.sub("", name)
    letters = 4 if any(map(str.isdigit, rest)) else 2
    return rest.isascii() and not re.search(f"[A-Za-z]{{{letters}}}", rest)
