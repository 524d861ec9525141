"""A collection's facets: further libraries, each in a subfolder of its library's folder."""

from __future__ import annotations

import difflib
import os
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from vidgenre.errors import InputError

LABELS_FILE = "labels.sqlite"
_LONGEST_NAME = 40


@dataclass(frozen=True)
class Facet:
    """Where one of a collection's libraries is kept. The unnamed one, "", is in `root` itself.

    Attributes:
        is_default: the caller named no facet, so this one stands for them all.
    """

    root: Path
    name: str = ""
    is_default: bool = False

    @classmethod
    def named(cls, root: Path, typed: str | None) -> Facet:
        """With no name, it is the first that exists, so that nothing makes a library unasked."""
        if typed is None:
            return cls(root, next(iter(cls(root).existing()), ""), is_default=True)
        return cls(root, facet_name(typed))

    @property
    def folder(self) -> Path:
        return self.root / "facets" / self.name if self.name else self.root

    @property
    def option(self) -> str:
        """What to add to a command that means this library."""
        return f" --facet {self.name}" if self.name else ""

    def existing(self) -> list[str]:
        """Return the names of all the collection's libraries, the unnamed one first."""
        names = [""]
        with suppress(OSError):
            names += sorted(filter(_is_name, (x.name for x in (self.root / "facets").iterdir())))
        folders = {name: Facet(self.root, name).folder for name in names}
        return [name for name in names if os.path.exists(folders[name] / LABELS_FILE)]  # noqa: PTH110

    def unknown(self) -> InputError:
        """Word the error for a named facet that does not exist."""
        hint = did_you_mean(self.name, self.existing())
        return InputError(
            f"This collection has no facet {self.name!r}.{hint} To make it, give `vidgenre sync` "
            f"--facet {self.name} with --genres or --model."
        )


def called(facet: str) -> str:
    return f"the facet {facet!r}" if facet else "the unnamed library"


def did_you_mean(name: str, names: Iterable[str]) -> str:
    known = [*filter(None, names)]
    close = difflib.get_close_matches(name, known, 1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    return hint + (f" The facets are: {', '.join(known)}." if known else "")


def facet_name(typed: str) -> str:
    """Return a name in its one spelling. It is a folder's name too, so it must be no path."""
    name = _folded(typed)
    if name and not _is_name(name):
        raise InputError(
            f"{typed[:80]!r} cannot name a facet. Use one word, such as form or subject: up to "
            f"{_LONGEST_NAME} letters, digits, - and _."
        )
    return name


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip().casefold())


def _is_name(name: str) -> bool:
    is_word = all(one in "-_" or unicodedata.category(one)[0] in "LMN" for one in name)
    return is_word and name[:1].isalnum() and len(name) <= _LONGEST_NAME and name == _folded(name)
