"""What a library tells its callers."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from vidgenre.errors import InputError
from vidgenre.inputs import genre_key
from vidgenre.inputs.genre_finding import loose_key
from vidgenre.records import Genre
from vidgenre.results import Prediction
from vidgenre.store.files import digest

Names = tuple[str, ...]
Ref = int | str | Path
"""A video's number, id or path."""

_BOOKKEEPING = (
    *("number", "name", "version", "skipped", "sampled", "checked"),
    *("former_paths", "is_cut", "named_at", "row_key"),
)
_ROW_KEY = re.compile(
    r"v([0-9a-f]{1,13})-(\d{1,15})-([par])-([0-9a-f]{8})(?:-(\d{1,15}))?(?:-i([0-9a-f]{8}))?(-s)?"
)


@dataclass(frozen=True, slots=True)
class Record(Prediction):
    """A video's current answer. Where a person gave a label, `genres` is that label.

    Attributes:
        who, when: the label's author, or the language model, and its time (UTC); None for the
            labels of the manifest itself.
        suggested: the model's own genres. `scores` are always the model's.
        model: the name of the model that answered.
        columns: the manifest's cells that mean nothing to vidgenre, by heading.
        number: lasts through renames, tells nothing, and gives a fair random order.
        name: the path within the collection, or the manifest's id.
        version: the action that last changed the label; 0 if none has.
        sampled: the video was drawn at random for labelling, so it is fair to measure on.
        checked: somebody looked at it again after it had a label.
        former_paths: where it was before it was renamed or moved.
        is_cut: it is a part of another video of the library, and only a label has named it.
        named_at: the last action that took a name from a genre.
        row_key: what the record says, in short, by which `label` tells whether a row was edited.
    """

    by: Literal["model", "llm", "person"] = "model"
    who: str | None = None
    when: str | None = None
    suggested: Names = ()
    model: str | None = None
    columns: dict[str, str] = field(default_factory=dict)
    number: int = 0
    name: str = ""
    version: int = 0
    skipped: bool = False
    sampled: bool = False
    checked: bool = False
    former_paths: tuple[str, ...] = ()
    is_cut: bool = False
    named_at: int = 0
    # A field, and not a property, so that `pandas.DataFrame(records)` has it as a column.
    row_key: str = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        Prediction.__post_init__(self)
        state = "p" if self.by == "person" else self.decision[0]
        said = f"{state}-{_genres_digest(self.genres)}-{self.named_at}"
        said += f"-i{_ids_digest(self.genre_ids)}" if self.genre_ids else ""
        object.__setattr__(self, "row_key", f"v{self.number:x}-{self.version}-{said}")

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON record."""
        record = {k: v for k, v in Prediction.to_dict(self).items() if k not in _BOOKKEEPING}
        return record | {"row_key": self.row_key}


@dataclass(frozen=True, slots=True)
class RowKey:
    """What a row of a table said when it was written, so that a person's edits can be told.

    Attributes:
        suggestion: for a table to fill in, whose cell of genres was empty, what its guess said.
    """

    number: int
    version: int
    by_person: bool
    accepted: bool
    genres_digest: str
    named_at: int | None
    ids_digest: str | None = None
    suggestion: RowKey | None = None

    @staticmethod
    def to_fill_in(record: Record, suggested: Names, ids: Names) -> str:
        """Return the key of a row that suggests some genres, and leaves the answer to a person."""
        return replace(record, genres=suggested, genre_ids=ids, decision="review").row_key + "-s"

    @classmethod
    def parse(cls, text: str) -> RowKey | None:
        if not (found := _ROW_KEY.fullmatch(text.lower())):
            return None
        number, version, state, genres, named_at, ids, is_suggested = found.groups()
        said = state == "p", state != "r", genres
        key = cls(int(number, 16), int(version), *said, int(named_at) if named_at else None, ids)
        if is_suggested:
            return replace(key, genres_digest=_genres_digest(()), ids_digest=None, suggestion=key)
        return key

    def has(self, genres: Iterable[str]) -> bool:
        return _genres_digest(genres) == self.genres_digest

    def has_ids(self, ids: Iterable[str]) -> bool:
        return _ids_digest(ids) == self.ids_digest


def _ids_digest(ids: Iterable[str]) -> str:
    return _genres_digest(map(loose_key, filter(None, ids)))


def _genres_digest(genres: Iterable[str]) -> str:
    return digest(*sorted(set(map(genre_key, genres))))[:8]


@dataclass(frozen=True, slots=True)
class Hit(Record):
    """A video that a search found.

    Attributes:
        score: how far it stands out from the library's other videos; only its order matters.
        source: `frames`, `sound`, `speech` or `metadata`, whichever matched best.
        time_s, passage: the moment and the words that matched, where there are any.
        copy: it is the video that was asked about, in another file or encoding.
    """

    score: float = 0.0
    source: str = ""
    time_s: float | None = None
    passage: str | None = None
    copy: bool = False


@dataclass(frozen=True, slots=True)
class Group:
    """Videos that are alike, and that no genre of the list fits well.

    Attributes:
        ids, numbers: its videos, the most typical first.
        words, concepts: what is read or heard, and what is seen, more here than elsewhere.
        genre: a proposed row for the genre list.
        nearest: the genre that the model gives them most often.
        records: those of the first few videos.
    """

    ids: tuple[str, ...]
    numbers: tuple[int, ...]
    words: tuple[str, ...]
    concepts: tuple[str, ...]
    genre: Genre
    nearest: str
    records: tuple[Record, ...]

    @property
    def size(self) -> int:
        return len(self.ids)

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON record."""
        proposed = {"name": self.genre.name, "description": self.genre.description}
        told = {"words": self.words, "concepts": self.concepts, "nearest": self.nearest}
        return {"size": self.size, **told, "genre": proposed, "ids": self.ids}


@dataclass(frozen=True, slots=True)
class Action:
    """One step that can be undone.

    Attributes:
        kind: `label` or `skip`; or, of a genre, `add`, `describe`, `rename`, `merge` or `delete`.
        when: in UTC.
        text: what was done, in a few words.
        videos: the numbers of the videos that it labelled or skipped.
        note: after an undo, which later labels still stand.
    """

    number: int
    kind: str
    who: str
    when: str
    text: str
    videos: tuple[int, ...] = ()
    note: str = ""


@dataclass(frozen=True)
class Figures:
    """Mean average precision, and the share of videos whose top genre is right."""

    map: float
    accuracy: float


@dataclass(frozen=True)
class Comparison:
    """Two models on the same videos, each video judged by a fit that had not seen it.

    `gained` and `lost` count the videos that only the new model, or only the old one, gets right.
    """

    videos: int
    method: str
    before: Figures
    after: Figures
    gained: int = 0
    lost: int = 0


@dataclass(frozen=True)
class Retraining:
    """A model that a library trained. Number 0 stands for the one that its options choose.

    Attributes:
        earlier: the model that was in use.
        comparison: with `earlier`, on a random sample of the collection; None if it is too small.
        sample: how many labelled videos that sample had.
        withheld: why it did not replace `earlier`.
        action: the last action that it took in.
        basis: stands for the options that it was trained under.
        llm_labels: how many of its `labels` a language model gave.
        by_itself: nobody asked for it, so it is deleted once there are several newer ones.
    """

    number: int
    labels: int
    made: str | None = None
    earlier: int | None = None
    comparison: Comparison | None = None
    sample: int | None = None
    withheld: str | None = None
    action: int = 0
    basis: str = ""
    llm_labels: int = 0
    by_itself: bool = False


@dataclass(frozen=True)
class Audit:
    """What a random sample of the accepted answers has shown.

    Attributes:
        low, high: the 95% interval for the share that is right among the `unseen` ones.
        skipped: how many were drawn and not answered; `gone` of those have left the collection.
        changed: how many accepted answers have come, gone or changed since the draw.
        current: it still speaks for the accepted answers.
        made: when it was drawn, in UTC.
        more: about how many more checks would lift `low` to `wanted`; None if no number would.
    """

    checked: int
    wrong: int
    low: float
    high: float
    skipped: int
    gone: int
    unseen: int
    changed: int
    current: bool
    made: str
    wanted: float
    more: int | None

    @property
    def range(self) -> str:
        """The interval in whole per cent, rounded outwards."""
        return f"{math.floor(self.low * 100 + 1e-9)}% to {math.ceil(self.high * 100 - 1e-9)}%"


@dataclass
class Asked:
    """What came of asking a language model.

    Attributes:
        answered, unusable: the videos that got an answer, and the replies that held none.
        error: why a sync's asking stopped.
    """

    requests: int = 0
    answered: int = 0
    unusable: int = 0
    error: str | None = None


@dataclass
class Changes:
    """What a sync found, as the videos' ids.

    Attributes:
        moved: each video's earlier and present id.
        rescored: how many unchanged videos got a new answer from another model or genre list.
        unsettled: files that are still being written, and were left for later.
        videos: how many the library now lists.
        learned: the retraining that new labels led to, if any.
        asked: what came of asking the remembered language model, if there is one.
        facets: by their names, the changes of the other facets that were synced with this one.
    """

    added: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    moved: list[tuple[str, str]] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    returned: list[str] = field(default_factory=list)
    unsettled: list[str] = field(default_factory=list)
    failed: list[Record] = field(default_factory=list)
    rescored: int = 0
    videos: int = 0
    learned: Retraining | None = None
    asked: Asked | None = None
    facets: dict[str, Changes] = field(default_factory=dict)

    def __bool__(self) -> bool:
        files = self.added, self.changed, self.moved, self.missing, self.returned
        return any((*files, self.rescored, self.learned, self.asked not in (None, Asked())))


class LabelConflictError(InputError):
    """Somebody changed a label after the caller saw it. `records` is what stands now."""

    def __init__(self, records: Sequence[Record], remedy: str) -> None:
        first = records[0]
        stands = " | ".join(first.genres) or "none of these" if first.by == "person" else "no label"
        others = f" The same goes for {len(records) - 1} more." if len(records) > 1 else ""
        super().__init__(
            f"The label of {first.id} has changed meanwhile, to {stands!r}"
            f"{f' by {first.who}' if first.who else ''}.{others} Nothing was saved. {remedy}"
        )
        self.records = list(records)
