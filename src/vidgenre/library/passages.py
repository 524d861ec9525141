"""Finding words as they were said or written. Embeddings miss names, and most of a long talk."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from dataclasses import dataclass

from vidgenre.features import Features
from vidgenre.library.collection import storable
from vidgenre.library.database import Connection, column

# A passage's id is its embedding's serial, followed by this many bits.
BITS = 10
_PASSAGE_CHARACTERS = 300
_MOST_CHARACTERS = 1_000_000
_MOST_WORDS = 32
# A word in more passages than this tells too little to be worth the time.
_MOST_PASSAGES = 1000
# Letters and digits, with the accents and Indic vowel signs that `\w` leaves out.
WORD = re.compile(r"(?:[^\W_]|[\u0300-\u036f\u0900-\u0963\u0970-\u0e4e])+")


@dataclass(frozen=True, slots=True)
class Match:
    """A passage that has some of a query's words.

    Attributes:
        rarity: the sum of those words' inverse document frequencies.
        share: of the same sum over all the query's words.
    """

    passage: int
    rarity: float
    share: float


def store(connection: Connection, serial: int, text: Features, *, joined: bool = True) -> None:
    """Keep a source's text: its fields, or its cues, which may be `joined` into passages."""
    if not text.texts:
        return
    texts, times_s = text.texts, text.times_s or (None,) * len(text)
    total = min(sum(map(len, texts)), _MOST_CHARACTERS)
    length = max(_PASSAGE_CHARACTERS, 4 * total >> BITS)
    passages: list[tuple[str, float | None]] = []
    for cue, time_s in zip(texts, times_s, strict=True):
        for piece in re.findall(rf"\S.{{0,{length}}}(?!\S)|\S+", cue[:total], re.DOTALL):
            has_room = bool(passages) and len(passages[-1][0]) + len(piece) < length
            if joined and text.times_s and has_room:
                passages[-1] = f"{passages[-1][0]} {piece}", passages[-1][1]
            else:
                passages.append((piece, time_s))
    connection.executemany(
        "INSERT INTO passages (rowid, text, time_s) VALUES (?, ?, ?)",
        (
            ((serial << BITS) + place, storable(words), time_s)
            for place, (words, time_s) in enumerate(passages[: 1 << BITS])
        ),
    )


def tidy_up(connection: Connection) -> None:
    """Merge the index, which until then still holds the words of deleted passages."""
    connection.execute("INSERT INTO passages (passages) VALUES ('optimize')")


def matches(connection: Connection, query: str, videos: int) -> dict[int, Match]:
    """Return the best passage of each text that has a word of the query, by its serial."""
    rarities: dict[int, float] = defaultdict(float)
    total = 0.0
    for word in list(dict.fromkeys(WORD.findall(storable(query).casefold())))[:_MOST_WORDS]:
        statement = "SELECT rowid FROM passages WHERE passages MATCH ? LIMIT ?"
        found = column(connection, statement, f'"{word}"', _MOST_PASSAGES)
        if len(found) < _MOST_PASSAGES:
            holders = len({passage >> BITS for passage in found})
            rarity = math.log(1 + videos / max(holders, 1))
            total += rarity
            for passage in found:
                rarities[passage] += rarity
    # The best comes last, and of equals the earliest.
    ranked = sorted(rarities.items(), key=lambda pair: (pair[1], -pair[0]))
    return {passage >> BITS: Match(passage, own, own / total) for passage, own in ranked}


def passage(connection: Connection, match: Match) -> tuple[str, float | None]:
    """Return a passage's text and its time."""
    query = "SELECT text, time_s FROM passages WHERE rowid = ?"
    text, time_s = connection.execute(query, (match.passage,)).fetchone()
    return text, time_s
