"""Why a genre that an export gave a server's item is no longer there.

Jellyfin does not say who changed an item. A refresh replaces the whole list of genres, and renews
what providers and the file tell; a person takes out one genre, and leaves the rest.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import replace

from vidgenre.export.export_note import ExportNote, without
from vidgenre.export.jellyfin_client import Item
from vidgenre.store.files import digest

REFRESHED = ("ProviderIds", "CommunityRating", "CriticRating", "RunTimeTicks")


def refresh_digest(item: Item) -> tuple[str, ...]:
    """Return a digest of the fields that a refresh renews, and that people seldom edit."""
    ids, *others = map(item.get, REFRESHED)
    known = {name: value for name, value in (ids or {}).items() if value}
    return (digest(json.dumps([known, *others], sort_keys=True))[:16],)


def account_for(note: ExportNote, item: Item, shown: Sequence[str]) -> ExportNote:
    """Count the genres that are gone as `rejected`, as `lost`, or, after a refresh, as neither."""
    rejected, lost = note.rejected, note.lost
    if not note.stamp:  # Earlier releases took every loss for a person's choice.
        rejected, lost = (), rejected + lost
    gone = without(note.genres, shown)
    is_refreshed = bool(note.stamp) and note.stamp != refresh_digest(item)
    is_picked = len(gone) < len(note.genres)
    if is_picked == is_refreshed:
        lost += gone
    elif is_picked:
        rejected += gone
    return replace(note, rejected=without(rejected, shown), lost=without(lost, shown))
