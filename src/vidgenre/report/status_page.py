"""The statement of how a collection was tagged and how right it is, for whoever asks."""

from __future__ import annotations

from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from vidgenre.library import Library, Status
from vidgenre.report.page import write_page


def write_status_report(path: Path, library: Library, status: Status) -> None:
    """Write the shares, the audit's interval, the method and the date as a page."""
    people, model = library.counts(by="person"), library.counts(labelled=False, decision="accept")
    genres = [(name, people.get(name, 0), model.get(name, 0)) for name in people | model]
    write_page(
        path,
        "status",
        collection=library.database.collection.name,
        status=status,
        genres=sorted(genres, key=lambda row: -row[1] - row[2]),
        date=datetime.now(UTC).date().isoformat(),
        version=version("vidgenre"),
        failed=(),
    )
