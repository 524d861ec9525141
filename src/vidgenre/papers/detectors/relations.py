"""Relations between concepts, and the labels that follow from them."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from vidgenre.errors import InputError
from vidgenre.inputs.names import genre_key
from vidgenre.inputs.text import MAX_SIDECAR_MB, content_lines, read_text, tidy

_VERB = re.compile(r'[\s,;]"?(implies|excludes)"?[\s,;]', re.IGNORECASE)


class Relations:
    """Lines of "A implies B" and "A excludes B". Concepts are known by their `genre_key`."""

    def __init__(self, path: Path | None) -> None:
        self.names: dict[str, str] = {}
        self._implies: dict[str, set[str]] = defaultdict(set)
        self._implied_by: dict[str, set[str]] = defaultdict(set)
        self._excludes: dict[str, set[str]] = defaultdict(set)
        if path is not None:
            self._read(path)

    def _read(self, path: Path) -> None:
        exclusions = []
        for number, line in content_lines(read_text(path, MAX_SIDECAR_MB)):
            parts = [tidy(part).strip(' ,;"') for part in _VERB.split(line)]
            if len(parts) != 3 or not all(parts):
                raise InputError(
                    f"{path}, line {number}: {line[:80]!r} is not a relation. "
                    "Write 'A implies B' or 'A excludes B', and start a comment with '# '."
                )
            if parts[1].lower() == "implies":
                self.add_implication(parts[0], parts[2])
            else:
                a, b = self._key(parts[0]), self._key(parts[2])
                self._excludes[a].add(b)
                self._excludes[b].add(a)
                exclusions.append((number, a, b))
        for number, a, b in exclusions:
            if b in _reach([a], self._implies) or a in _reach([b], self._implies):
                raise InputError(
                    f"{path}, line {number}: {self.names[a]!r} and {self.names[b]!r} exclude "
                    "each other, yet one implies the other. Remove one of the relations."
                )

    def _key(self, name: str) -> str:
        self.names.setdefault(key := genre_key(name), name)
        return key

    def add_implication(self, concept: str, implied: str) -> None:
        a, b = self._key(concept), self._key(implied)
        self._implies[a].add(b)
        self._implied_by[b].add(a)

    def implied_by(self, concepts: Iterable[str]) -> list[str]:
        """Return the names of the further concepts that follow from these."""
        keys = set(map(genre_key, concepts))
        return [self.names[key] for key in sorted(_reach(keys, self._implies) - keys)]

    def spread(self, present: set[str], absent: set[str]) -> tuple[set[str], set[str]]:
        """Return all that is present and all that is absent. They overlap in a contradiction."""
        present = _reach(present, self._implies)
        excluded = {other for concept in present for other in self._excludes.get(concept, ())}
        return present, _reach(absent | excluded, self._implied_by)


def _reach(start: Iterable[str], edges: dict[str, set[str]]) -> set[str]:
    reached = set(start)
    pending = list(reached)
    while pending:
        new = edges.get(pending.pop(), set()) - reached
        reached |= new
        pending += new
    return reached
