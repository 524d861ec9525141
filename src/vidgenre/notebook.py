"""Tables for a notebook, which shows what an object's `_repr_html_` returns."""

from __future__ import annotations

import html
from collections.abc import Iterable, Sequence
from itertools import islice

MOST_ROWS = 30
_LONGEST_CELL = 120
# Without these classes, Jupyter would set the text between two dollar signs as a formula.
_NO_FORMULAS = 'class="tex2jax_ignore mathjax_ignore"'


def paragraph(text: str) -> str:
    return f"<p {_NO_FORMULAS}>{_escaped(text)}</p>"


def table(headings: Sequence[str], rows: Iterable[Sequence[str]], total: int) -> str:
    """Return the first of `total` rows as HTML, and say how many are left out."""
    body = "".join(_row("td", row) for row in islice(rows, MOST_ROWS))
    more = paragraph(f"The first {MOST_ROWS} of {total:,} rows.") if total > MOST_ROWS else ""
    head = _row("th", headings)
    return f"<table {_NO_FORMULAS}><thead>{head}</thead><tbody>{body}</tbody></table>{more}"


def _row(tag: str, cells: Sequence[str]) -> str:
    texts = (_escaped(_shortened(cell)) for cell in cells)
    return f"""<tr>{"".join(f'<{tag} style="text-align:left">{x}</{tag}>' for x in texts)}</tr>"""


def _shortened(text: str) -> str:
    """Cut out the middle, since a path's end and a message's end say the most."""
    half = _LONGEST_CELL // 2
    return text if len(text) <= _LONGEST_CELL else f"{text[:half]}…{text[-half:]}"


def _escaped(text: str) -> str:
    return html.escape(text.encode("utf-8", "backslashreplace").decode())
