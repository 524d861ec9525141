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


@dataclass(frozen=True)
class Completion:
    """What a server's response holds.

    Attributes:
        is_of_cut_request: the server seems to have dropped part of the request, with no error.
    """

    text: str
    is_of_cut_request: bool = False


def read_completion(body: str) -> Completion | None:
    """Read the body of a response; None if it is not of OpenAI's chat protocol."""
    try:
        response = json.loads(body)
        return Completion(_written(response["choices"][0]), _is_of_cut_request(response))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None


def _written(choice: dict[str, Any]) -> str:
    message, ending = choice["message"], choice.get("finish_reason")
    content = message.get("content") or ""
    if isinstance(content, list):
        content = "".join(part.get("text", "") for part in content)
    text = str(content)
    if ending in ("length", "content_filter"):
        # Many templates open the thought themselves, so a cut one has no tag. Only a reply that
        # begins with its answer, and then runs on, is more than a draft.
        return text if re.match(r"\s*(```\w*\s*)?\{", text.rpartition("</think>")[2]) else ""
    if ending == "stop" and not text.strip():
        # A schema keeps a model from closing its thought, and the answer is then filed as one.
        return str(message.get("reasoning_content") or message.get("reasoning") or "")
    return text


def _is_of_cut_request(response: dict[str, Any]) -> bool:
    """Ollama cuts a long request to its context or to half, plus a few tokens that it keeps."""
    if response.get("system_fingerprint") != "fp_ollama":
        return False
    tokens = (response.get("usage") or {}).get("prompt_tokens") or 0
    return any(0 <= tokens - 2**power < 4 for power in range(10, 16))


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
