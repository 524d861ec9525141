"""Finding the answer in what a language model wrote."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from vidgenre.inputs import genre_key

# An answer stands at the end, after any reasoning.
_SEARCHED_CHARACTERS = 8000
_UNSTATED_CONFIDENCE = 0.5


@dataclass(frozen=True)
class Reply:
    """`genres` is empty for "none of these"."""

    genres: tuple[str, ...]
    confidence: float


def read_reply(text: str, names: Sequence[str], several: bool) -> Reply | None:
    """Return a text's last whole answer; None if there is none, or it names no known genre."""
    # A thought that was cut off may hold a draft of an answer, which is no answer.
    text = text.rpartition("</think>")[2].partition("<think>")[0][-_SEARCHED_CHARACTERS:]
    for start in reversed([brace.start() for brace in re.finditer(r'\{\s*"', text)]):
        with suppress(ValueError, RecursionError):
            found = {k.lower(): v for k, v in json.JSONDecoder().raw_decode(text, start)[0].items()}
            said = found.get("genres", found.get("genre"))
            if isinstance(said, str | list):
                said = [said] if isinstance(said, str) else said
                known = {genre_key(name): name for name in names}
                genres = [
                    *dict.fromkeys(filter(None, (known.get(genre_key(str(g))) for g in said)))
                ]
                if said and not genres:
                    return None
                return Reply(tuple(genres if several else genres[:1]), _confidence(found))
    return None


def _confidence(found: dict[str, Any]) -> float:
    with suppress(ValueError):
        said = float(str(found.get("confidence")).rstrip("% "))
        if math.isfinite(said) and 0 <= said <= 100:
            return said / 100 if said > 1 else said
    return _UNSTATED_CONFIDENCE
