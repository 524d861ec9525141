"""What a library tells its callers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from vidgenre.errors import InputError
from vidgenre.results import Prediction

Names = tuple[str, ...]
Ref = int | str | Path
"""A video's number, id or path."""

_BOOKKEEPING = ("number", "name", "key", "version", "skipped", "sampled", "checked", "former_paths")


@dataclass(frozen=True, slots=True)
class Record(Prediction):
    """A video's current answer. Where a person gave a label, `genres` is that label.

    Attributes:
        who, when: the label's author and time (UTC); None for the labels of the manifest itself.
        suggested: the model's own genres. `scores` are always the model's.
        model: the name of the model that answered.
        columns: the manifest's cells that mean nothing to vidgenre, by heading.
        number: lasts through renames, tells nothing, and gives a fair random order.
        name: the path within the collection, or the manifest's id.
        key: the same from any working directory and in any row.
        version: the action that last changed the label; 0 if none has.
        sampled: the video was drawn at random for labelling, so it is fair to measure on.
        checked: somebody looked at it again after it had a label.
        former_paths: where it was before it was renamed or moved.
    """

    by: Literal["model", "person"] = "model"
    who: str | None = None
    when: str | None = None
    suggested: Names = ()
    model: str | None = None
    columns: dict[str, str] = field(default_factory=dict)
    number: int = 0
    name: str = ""
    key: str = ""
    version: int = 0
    skipped: bool = False
    sampled: bool = False
    checked: bool = False
    former_paths: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON record."""
        return {k: v for k, v in Prediction.to_dict(self).items() if k not in _BOOKKEEPING}


@dataclass(frozen=True, slots=True)
class Action:
    """One step that can be undone.

    Attributes:
        kind: `label` or `skip`; or, of a genre, `add`, `describe`, `rename`, `merge` or `delete`.
        when: in UTC.
        text: what was done, in a few words.
        videos: the numbers of the videos that it labelled or skipped.
    """

    number: int
    kind: str
    who: str
    when: str
    text: str
    videos: tuple[int, ...] = ()


@dataclass
class Changes:
    """What a sync found, as the videos' ids.

    Attributes:
        moved: each video's earlier and present id.
        rescored: how many unchanged videos got a new answer from another model or genre list.
        unsettled: files that are still being written, and were left for later.
        videos: how many the library now lists.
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

    def __bool__(self) -> bool:
        return any(
            (self.added, self.changed, self.moved, self.missing, self.returned, self.rescored)
        )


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
