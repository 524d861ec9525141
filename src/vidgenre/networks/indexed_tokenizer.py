"""A large tokenizer that is kept as an index on disk, and loaded only as far as a text needs.

Byte-pair encoding joins neighbouring pieces, so only tokens that occur in a text can play a part.
A tokenizer of just those gives the same ids, and spares SigLIP's a second and 300 MB.
"""

from __future__ import annotations

import json
import sqlite3
from collections import defaultdict
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from vidgenre.networks.derived import derived_path, file_key, keep
from vidgenre.networks.hub import Checkpoint
from vidgenre.networks.tokenizing import Tokenizer, encodable

_SPACE = "▁"
_NORMALIZER = {"type": "Replace", "pattern": {"String": " "}, "content": _SPACE}
_TABLES = """
    CREATE TABLE settings (json TEXT);
    CREATE TABLE tokens (token BLOB PRIMARY KEY, id INTEGER, merges TEXT) WITHOUT ROWID;
"""


class IndexedTokenizer:
    """Encodes as `Tokenizer` does. It loads the whole one if no index suits, or can be kept."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        source = checkpoint.file("tokenizer.json")
        self._path = derived_path(file_key(source), "sqlite")
        if not (settings := self._read_settings()):
            keep(self._path, lambda: _index(json.loads(source.read_bytes())))
            settings = self._read_settings()
        self._settings = json.loads(settings or "null")
        self._whole = None if self._settings else Tokenizer(checkpoint)
        self._checkpoint = checkpoint

    def encode(self, text: str, max_tokens: int) -> list[int]:
        """Return the start of a text, with the special tokens, in at most `max_tokens` ids."""
        if not self._whole:
            try:
                return self._narrowed(text).encode(text, max_tokens)
            except sqlite3.Error:  # Somebody has emptied the cache meanwhile.
                self._whole = Tokenizer(self._checkpoint)
        return self._whole.encode(text, max_tokens)

    def _read_settings(self) -> str:
        with suppress(sqlite3.Error), _opened(self._path) as index:
            return str(index.execute("SELECT json FROM settings").fetchone()[0])
        return ""

    def _narrowed(self, text: str) -> Tokenizer:
        # `Tokenizer` tries itself out on an "a".
        text = encodable(text).replace(" ", _SPACE) + "a"
        vocabulary, merges = dict(self._settings["model"]["vocab"]), set()
        query = "SELECT * FROM tokens WHERE token >= ? ORDER BY token LIMIT 1"
        with _opened(self._path) as index:
            for start in range(len(text)):
                for end in range(start + 1, len(text) + 1):
                    spelled = (piece := text[start:end]).encode()
                    row = index.execute(query, (spelled,)).fetchone()
                    if not row or not row[0].startswith(spelled):
                        break
                    if row[0] == spelled:
                        vocabulary[piece] = row[1]
                        merges |= {
                            (rank, piece[:at], piece[at:]) for rank, at in json.loads(row[2])
                        }
        model = {"vocab": vocabulary, "merges": [pair for _, *pair in sorted(merges)]}
        return Tokenizer(json.dumps(self._settings | {"model": self._settings["model"] | model}))


def _opened(path: Path) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro&immutable=1", uri=True))


def _index(settings: dict[str, Any]) -> bytes:
    """Return a database of the tokens, each with the rank and the seam of the merges that make it.

    Its settings are null for a tokenizer of another kind.
    """
    with closing(sqlite3.connect(":memory:")) as index:
        index.executescript(_TABLES)
        if suits := _suits(settings):
            model, made = settings["model"], defaultdict(list)
            for rank, (left, right) in enumerate(model["merges"]):
                made[left + right].append([rank, len(left)])
            tokens = sorted(model["vocab"].items())
            rows = ((token.encode(), id, str(made.get(token, []))) for token, id in tokens)
            index.executemany("INSERT INTO tokens VALUES (?, ?, ?)", rows)
            # These can be given for a text that does not spell them.
            always = {model["unk_token"], *(one["content"] for one in settings["added_tokens"])}
            always |= {f"<0x{byte:02X}>" for byte in range(256)}
            model |= {"vocab": {token: id for token, id in tokens if token in always}, "merges": []}
        index.execute("INSERT INTO settings VALUES (?)", (json.dumps(settings if suits else None),))
        index.commit()
        return index.serialize()


def _suits(settings: dict[str, Any]) -> bool:
    """Tell whether the tokens are spelled just as in the text, but for its spaces."""
    model = settings["model"]
    return (
        model.get("type") == "BPE"
        and not (model.get("continuing_subword_prefix") or model.get("end_of_word_suffix"))
        and settings["normalizer"] == _NORMALIZER
        and (settings["pre_tokenizer"] or {"type": "Split"})["type"] == "Split"
        and all(isinstance(pair, list) and "<0x" not in "".join(pair) for pair in model["merges"])
        and all(one["content"] in model["vocab"] for one in settings["added_tokens"])
    )
