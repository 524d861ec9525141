"""Making other people's text harmless on a terminal."""

from __future__ import annotations

import re

# C0 and C1 controls, line and paragraph separators, bidirectional controls, lone surrogates.
_UNSAFE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)
# A value as `repr` quotes it, and the escapes in one.
_QUOTED = re.compile(r"""(?<!\w)(['"])(?:\\.|(?!\1)[^\\\n])*+\1""")
_ESCAPE = re.compile(r"((?:\\[rn])+)|\\.")


def plain_lines(message: str) -> str:
    r"""Do as `plain` does for a message, in which a line break is never spelled `\n`.

    Further lines are indented, so that other people's text cannot pass for a message of its own.
    Within a quoted value, such as a heading of two lines, a break becomes a space.
    """

    def on_one_line(quoted: re.Match[str]) -> str:
        return _ESCAPE.sub(lambda escape: " " if escape[1] else escape[0], quoted[0])

    return "\n  ".join(map(plain, re.split(r"\r?\n", _QUOTED.sub(on_one_line, message))))


def plain(text: str) -> str:
    r"""Return `text` on one line, with whatever could steer a terminal spelled out, as `\x1b`.

    Square brackets are kept, so give the result to Rich as `Text`, never as markup.
    """
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)
