"""The page of `discover`: each group that the genres miss, as pictures."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from vidgenre.extraction import Options
from vidgenre.library import Group
from vidgenre.records import FramePlan
from vidgenre.remote import locate
from vidgenre.report.page import write_page
from vidgenre.report.thumbnails import FrameRequest, fetch_pictures

_FRAMES = FramePlan(count=3, size=320, slack=0.5)


def write_discovery_report(path: Path, groups: Sequence[Group], options: Options) -> None:
    """Write the groups with their most typical videos as a page, whole or not at all."""
    records = [one for group in groups for one in group.records]
    requests = [FrameRequest(locate(one.path) if one.path else None, one.part) for one in records]
    found = iter(fetch_pictures(requests, _FRAMES, options))
    shown = [(group, list(islice(found, len(group.records)))) for group in groups]
    write_page(path, "discovery", groups=shown, failed=())
