"""The note that says which genres of a sidecar or an item are ours, and how names are compared."""

from __future__ import annotations

import dataclasses
import json
import os
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path

from vidgenre.errors import InputError
from vidgenre.inputs.formats.own_exports import key

RESTORE = "`export --restore` puts it back"

Wanted = Mapping[str, tuple[str, ...]]
"""The genres of each video that shares a sidecar or an item, by the video's path."""


@dataclass(frozen=True, slots=True)
class ExportNote:
    """What an export put in a sidecar, or on a server's item.

    Attributes:
        genres: the genres or tags that it added, as written.
        rejected: those that it once added and somebody took out. They are not put back.
        lost: those that left a server's item, by a refresh or by a person's hand.
        stamp: that item's `refresh_digest`, as it was last seen.
        copied: people's genres or keywords that it copied into a new list, which would have
            hidden them.
        field: the value that it gave `xmpDM:genre`, if any.
        terms: the ids that it added to IPTC's `Genre`.
        elsewhere: those of `genres` that other programs' keyword lists already had.
        title: the title that it gave a new NFO, if any.
        unconfirmed: genres that are ours if the server has them, as an update was not answered.
        videos: whose genres these are, so that one video's export leaves another's in place.
    """

    genres: tuple[str, ...] = ()
    rejected: tuple[str, ...] = ()
    lost: tuple[str, ...] = ()
    stamp: tuple[str, ...] = ()
    copied: tuple[str, ...] = ()
    field: tuple[str, ...] = ()
    terms: tuple[str, ...] = ()
    elsewhere: tuple[str, ...] = ()
    title: tuple[str, ...] = ()
    unconfirmed: tuple[str, ...] = ()
    videos: Wanted = dataclasses.field(default_factory=dict)

    def dumps(self) -> str:
        """Return the note as one line of JSON, which survives any re-serialising of the XML."""
        return json.dumps({name: value for name, value in asdict(self).items() if value})

    @classmethod
    def loads(cls, text: str) -> ExportNote:
        """Undo `dumps`."""
        try:
            stored = json.loads(text)
            videos = {name: _names(v) for name, v in stored.get("videos", {}).items()}
            names = (field.name for field in fields(cls) if field.name != "videos")
            return cls(**{name: _names(stored.get(name, [])) for name in names}, videos=videos)
        except (ValueError, AttributeError, RecursionError):
            raise InputError(
                "vidgenre's note in it is damaged, so whose genres it holds is unknown"
            ) from None

    def taken_out(self, shown: Sequence[str]) -> tuple[str, ...]:
        """Return the genres that we once added, and that are no longer among those shown."""
        return without(self.rejected + self.genres, shown)


def _names(stored: object) -> tuple[str, ...]:
    if not (isinstance(stored, list) and all(isinstance(name, str) for name in stored)):
        raise ValueError(stored)
    return tuple(stored)


def updated(earlier: Wanted, wanted: Wanted, folder: Path, kept: Collection[str]) -> Wanted:
    """Return the videos' new genres, with the earlier ones of the others that are still there.

    An earlier genre whose key is among `kept` stays in any case.
    """
    wanted = {
        name: genres + without((one for one in earlier.get(name, ()) if key(one) in kept), genres)
        for name, genres in wanted.items()
    }
    others = (name for name in earlier if name in wanted or os.path.lexists(folder / name))
    return {
        name: genres
        for name in (*others, *wanted)
        if (genres := wanted.get(name, earlier.get(name)))
    }


def pooled(videos: Wanted, least_share: float = 0) -> tuple[str, ...]:
    """Return the genres that at least a share of the videos have."""
    names = [name for genres in videos.values() for name in without(genres, ())]
    counts = Counter(map(key, names))
    return without((name for name in names if counts[key(name)] >= least_share * len(videos)), ())


def without(names: Iterable[str], others: Iterable[str]) -> tuple[str, ...]:
    """Return the names that are not among `others`, in order and each once."""
    seen = {key(other) for other in others}
    kept = []
    for name in names:
        if key(name) not in seen:
            seen.add(key(name))
            kept.append(name)
    return tuple(kept)
