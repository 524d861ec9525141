"""Titles that a program filled in, and that say nothing of the video."""

from __future__ import annotations

import re

from vidgenre.inputs.kinds import KNOWN, suffix_of
from vidgenre.inputs.names import title_from_name

_PLACEHOLDER = re.compile(
    r"[\w:. -]{0,30}video #\S+|(?:video|post|reel) by \S+|(?:private|deleted) video"
    r"|(?:(?:untitled|unnamed|unknown|new|my)(?: (?:video|movie|project|recording|title|clip))?"
    r"|no (?:title|name|information)(?: available)?|n/?a|none|null|tb[ad]|default|instant record"
    r"|ohne titel|unbenannt|sans titre|sin título|sem título|senza titolo|без названия|無題"
    r"|videoplayback|video|index|master|playlist|manifest)[ #_-]*\d*"
    r"|(?:[eé]pisode|episodio|folge|aflevering|part|chapter|title|track|disc)[ #_.-]*\d[\d.]*"
    r"|s\d+ ?e\d+|\W*",
    re.IGNORECASE,
)


def is_placeholder(title: str) -> bool:
    """Whether a title is a stock phrase, a counter, an id, or a name that a device made up."""
    if all(_PLACEHOLDER.fullmatch(part.strip("[]()<> ")) for part in title.split(" / ")):
        return True
    # "1917" and "Up" hold no word either, but have no long number.
    is_made_up = suffix_of(title) in KNOWN or re.search(
        r"\d{5}|[^\d ]\d{3}|^\S*\d\S{8}|^\S{8,}\d", title
    )
    return bool(is_made_up) and not title_from_name(title.replace("/", " "))
