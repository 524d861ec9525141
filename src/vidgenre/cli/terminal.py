"""Making other people's text harmless on a terminal."""

from __future__ import annotations

import re

# C0 and C1 controls, line and paragraph separators, bidirectional controls, lone surrogates.
_UNSAFE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)


def plain(text: str) -> str:
    r"""Return `text` on one line, with whatever could steer a terminal spelled out, as `\x1b`.

    Square brackets are kept, so give the result to Rich as `Text`, never as markup.
    """
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)
