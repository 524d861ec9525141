"""The formats of the sidecars that describe a video, as rows of one table."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from vidgenre.inputs.formats import blip, enigma2, nfo, pbcore, takeout, vdr, xmp, yt_dlp
from vidgenre.inputs.formats.entry import Entry
from vidgenre.remote import Location


@dataclass(frozen=True, slots=True)
class Format:
    """How one kind of sidecar is named, told from other files, and read.

    Attributes:
        recognises: tells it by the ASCII of a file's start.
        endings: what follows the video's name in a file that can be nothing else.
        shared: endings that other files have too, so that the start must tell.
        pairs: given a folder's file names, yields a video's name with its sidecar's, where the one
            is not just the other with an ending.
    """

    read: Callable[[Location], Entry]
    recognises: Callable[[str], bool] = lambda start: False
    endings: tuple[str, ...] = ()
    shared: tuple[str, ...] = ()
    pairs: Callable[[Sequence[str]], Iterable[tuple[str, str]]] = lambda names: ()

    def has_name(self, name: str) -> bool:
        """Whether a file's name alone says that it has this format."""
        return name.lower().endswith(self.endings)


# In order of trust.
FORMATS = (
    Format(yt_dlp.read, yt_dlp.recognises, (".info.json",)),
    Format(blip.read, blip.recognises, shared=(".xml",)),
    Format(nfo.read, nfo.recognises, (".nfo",), (".xml",)),
    Format(pbcore.read, pbcore.recognises, (".pbcore", ".pbcore.xml", "_pbcore.xml"), (".xml",)),
    Format(xmp.read, xmp.recognises, (".xmp",)),
    Format(takeout.read, takeout.recognises, (takeout.ENDING,), (".json",), takeout.pairs),
    Format(enigma2.read_event, endings=(".eit",)),
    Format(enigma2.read_meta, enigma2.recognises_meta, (".ts.meta",), (".meta",)),
    Format(vdr.read, vdr.recognises, pairs=vdr.pairs),
)
