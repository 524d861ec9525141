"""The signed addresses of a collection's videos, which are held in memory and never stored."""

from __future__ import annotations

import threading
from collections.abc import Callable
from contextlib import suppress

from vidgenre.errors import VidgenreError
from vidgenre.inputs.looking_up import addresses_of
from vidgenre.records import Video
from vidgenre.remote import Address


class Signatures:
    """Each sync notes them. A process that has not synced reads the collection once for them.

    Attributes:
        read_again: reads the collection, and passes its videos to `note`.
    """

    def __init__(self) -> None:
        self.read_again: Callable[[], object] | None = None
        self._known: dict[tuple[str, str], Address] = {}
        self._turn = threading.Lock()

    def note(self, id: str, video: Video) -> None:
        for address in addresses_of(video):
            if address.is_signed:
                self._known[id, str(address)] = address

    def find(self, id: str, unsigned: str) -> Address | None:
        with self._turn:
            if (id, unsigned) not in self._known and (read := self.read_again):
                self.read_again = None
                with suppress(VidgenreError):  # The server will then refuse, and that is reported.
                    read()
        found = self._known.get((id, unsigned))
        return found and found.signed()
