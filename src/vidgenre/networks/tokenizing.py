"""A model's `tokenizer.json`, read alike by the `tokenizers` library before and from 1.0."""

from __future__ import annotations

from typing import Any

import tokenizers

from vidgenre.networks.hub import Checkpoint


def encodable(text: str) -> str:
    """Replace the lone surrogates that a file name may hold, which tokenizers refuse."""
    return text.encode("utf-8", "replace").decode()


class Tokenizer:
    """Turns text into token ids, and back. It is made from a checkpoint, or from JSON."""

    def __init__(self, source: Checkpoint | str) -> None:
        library: Any
        if isinstance(source, str):
            library = tokenizers.Tokenizer.from_str(source)
        else:
            library = tokenizers.Tokenizer.from_file(str(source.file("tokenizer.json")))
        if hasattr(library, "compile"):
            library.padding = library.truncation = None
            library = library.compile()
        else:
            library.no_padding()
            library.no_truncation()
        self._library, self.decode, self.spelling = library, library.decode, library.id_to_token
        # The special tokens that go around a text.
        whole, bare = library.encode("a").ids, self._bare("a")
        start = whole.index(bare[0])
        self._before, self._after = whole[:start], whole[start + len(bare) :]

    def encode(self, text: str, max_tokens: int) -> list[int]:
        """Return the start of a text, with the special tokens, in at most `max_tokens` ids."""
        room = max_tokens - len(self._before) - len(self._after)
        return [*self._before, *self._bare(encodable(text))[:room], *self._after]

    def _bare(self, text: str) -> list[int]:
        return list(self._library.encode(text, add_special_tokens=False).ids)
