"""Labelled videos with their features in memory, for training and evaluation."""

from __future__ import annotations

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from vidgenre.errors import InputError
from vidgenre.extraction import Extracted, Options, extract_all
from vidgenre.extraction.extractors.extractor import Extractor
from vidgenre.inputs import genre_key
from vidgenre.learn.folds import link_groups
from vidgenre.learn.targets import Targets
from vidgenre.model.model import Model, VideoFeatures
from vidgenre.model.prediction import unjudged
from vidgenre.records import Example, Genre, Video
from vidgenre.results import Prediction

log = logging.getLogger(__name__)

_PIECE_S, _MOST_PIECES = 30.0, 40

Known = Callable[[Sequence[Extractor]], Mapping[str, Extracted]]
"""Returns, by id, the videos whose features are at hand though their files are not."""


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """The readable videos, a row each, and the records of those that failed.

    Attributes:
        labels: bool (videos, genres), in the model's order of genres. They include a label's
            ancestors only if some video has several genres.
        groups: equal for videos that share an uploader, a group or their content.
        copies: equal for videos that share their content.
        folds: the manifest's own, or empty strings.
        pieces: by a labelled part's id, the short pieces of it that a model learns from.
    """

    videos: Sequence[Extracted]
    labels: np.ndarray
    groups: np.ndarray
    copies: np.ndarray
    folds: np.ndarray
    multi_label: bool
    failed: tuple[Prediction, ...] = ()
    pieces: Mapping[str, Sequence[Extracted]] = field(default_factory=dict)

    @property
    def features(self) -> list[VideoFeatures]:
        return [video.features for video in self.videos]

    @property
    def contents(self) -> list[str]:
        return [video.content for video in self.videos]

    def only(self, rows: np.ndarray) -> TrainingSet:
        """Return the rows that a mask or an array of indices picks."""
        rows = np.arange(len(self.videos))[rows]
        arrays = {
            name: getattr(self, name)[rows] for name in ("labels", "groups", "copies", "folds")
        }
        return replace(self, videos=[self.videos[row] for row in rows], **arrays)

    def in_pieces(self) -> TrainingSet:
        """Return the set to fit a model on, in which a part's pieces take its place."""
        videos = [self.pieces.get(one.video.id) or [one] for one in self.videos]
        rows = np.repeat(np.arange(len(videos)), [len(own) for own in videos])
        return replace(self.only(rows), videos=[one for own in videos for one in own], pieces={})

    def targets(self) -> Targets:
        return Targets.of(self.labels, self.groups, self.copies, self.multi_label)


def all_genres(examples: Sequence[Example], listed: Sequence[Genre] = ()) -> list[Genre]:
    """Return the listed genres and any others that the labels use, spelled as the labels do."""
    used = {genre_key(name): name for example in examples for name in example.genres}
    spelled = {genre.name: used.pop(genre_key(genre.name), genre.name) for genre in listed}
    genres = [
        replace(g, name=spelled[g.name], parent=spelled.get(g.parent, g.parent)) for g in listed
    ]
    if listed and used:
        log.warning(
            "These labels are not in the genre list, and join it: %s", ", ".join(used.values())
        )
    genres += [Genre(used[key]) for key in sorted(used)]
    if len(genres) < 2:
        raise InputError(
            f"Every video is of the genre {genres[0].name!r}. Label videos of another genre, "
            "or list the others with --genres."
        )
    return genres


def read_all(
    videos: Sequence[Video],
    extractors: Sequence[Extractor],
    options: Options,
    known: Known | None = None,
) -> tuple[list[Extracted], tuple[Prediction, ...]]:
    """Return every video's features, and the records of those that failed, unless all did."""
    kept = known(extractors) if known else {}
    fresh = iter(list(extract_all([v for v in videos if v.id not in kept], extractors, options)))
    extracted = [kept.get(video.id) or next(fresh) for video in videos]
    failed = tuple(unjudged(one) for one in extracted if one.status == "failed")
    if len(failed) == len(videos):
        raise InputError(
            f"None of the {len(failed)} videos can be read. The first: {failed[0].error}"
        )
    for one in failed:
        log.warning("Left out: %s", one.error)
    return extracted, failed


def collect(
    examples: Sequence[Example], model: Model, options: Options, known: Known | None = None
) -> TrainingSet:
    """Extract what the model reads from labelled videos."""
    extracted, failed = read_all([e.video for e in examples], model.extractors, options, known)
    kept = [pair for pair in zip(examples, extracted, strict=True) if pair[1].status != "failed"]

    columns = {genre_key(name): column for column, name in enumerate(model.names)}
    labels = np.zeros((len(kept), len(columns)), bool)
    for row, (example, _) in zip(labels, kept, strict=True):
        row[[columns[key] for key in map(genre_key, example.genres) if key in columns]] = True
    videos, hierarchy = [video for _, video in kept], model.rule.hierarchy
    multi_label = bool((hierarchy.deepest(labels).sum(1) > 1).any())
    # A softmax credits a parent through its branch's total; independent genres need the label.
    labels = hierarchy.with_ancestors(labels) if multi_label else hierarchy.deepest(labels)
    return TrainingSet(
        videos,
        labels,
        groups=groups_of(videos),
        copies=link_groups([[video.content] if video.content else [] for video in videos]),
        folds=_given_folds(kept),
        multi_label=multi_label,
        failed=failed,
    )


def with_pieces(collection: TrainingSet, model: Model, options: Options) -> TrainingSet:
    """Also extract some short pieces of each labelled part.

    A timeline judges half a minute at a time, which a model of whole parts does badly.
    """
    wanted = [piece for one in collection.videos for piece in _pieces(one.video)]
    pieces: dict[str, list[Extracted]] = {}
    for one in extract_all(wanted, model.extractors, options) if wanted else ():
        if any(one.features.values()):
            pieces.setdefault(one.video.id, []).append(one)
    return replace(collection, pieces=pieces)


def _pieces(video: Video) -> list[Video]:
    start_s, end_s = video.part
    count = 0 if video.end_s is None else round((end_s - start_s) / _PIECE_S)
    if count < 2:
        return []
    # A long part repeats itself, so its pieces grow only with the root of its length.
    kept = min(count, round(3 * count**0.5), _MOST_PIECES)
    edges_s = np.linspace(start_s, end_s, count + 1).tolist()
    places = ((2 * share + 1) * count // (2 * kept) for share in range(kept))
    return [replace(video, start_s=edges_s[at], end_s=edges_s[at + 1]) for at in places]


def _given_folds(kept: Sequence[tuple[Example, Extracted]]) -> np.ndarray:
    """Return the manifest's folds, except that all the parts of a file go in its first part's."""
    first = {one.content: e.fold for e, one in reversed(kept) if one.video.is_part and one.content}
    folds = [first.get(one.content, example.fold) for example, one in kept]
    if folds != [example.fold for example, _ in kept]:
        log.warning("The column 'fold' splits some files; each is kept in its first part's fold.")
    return np.array(folds)


def groups_of(videos: Sequence[Extracted], *, by_uploader: bool = True) -> np.ndarray:
    """Number the sets of videos that must not span folds."""
    return link_groups([_ties(video, by_uploader) for video in videos])


def _ties(one: Extracted, by_uploader: bool) -> list[tuple[str, str]]:
    ties = {
        "uploader": one.video.uploader.casefold() if by_uploader else "",
        "group": one.video.group,
        "content": one.content,
    }
    return [(kind, value) for kind, value in ties.items() if value]
