"""What a server says of a file, which stands in for its content."""

from __future__ import annotations

import re
from typing import NamedTuple


class State(NamedTuple):
    """A file's size, ETag and date. With a `problem`, the server did not tell them."""

    size: int = 0
    tag: str = ""
    modified_s: int = 0
    problem: str = ""

    @property
    def names_content(self) -> bool:
        """Whether the ETag is a hash, as in S3. Web servers make theirs of the size and date."""
        return bool(re.fullmatch(r"[0-9a-f]{32,}(-\d+)?", self.tag))


MISSING = State(-1)


def plain_tag(etag: str | None) -> str:
    return (etag or "").removeprefix("W/").strip('"')
