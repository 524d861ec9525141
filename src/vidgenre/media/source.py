"""Media as bytes: opening it safely, listing stills, and naming its content."""

from __future__ import annotations

import io
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from vidgenre.errors import MediaError
from vidgenre.media import hls
from vidgenre.remote import Address, Location, noticing_faults
from vidgenre.store.files import digest
from vidgenre.store.playlists import is_playlist, read_stream

_STILL_SUFFIX = re.compile(r"\.(jpe?g|jpe|jfif|png|webp|bmp|tiff?|gif|avif|p[bgpn]m|jp2)", re.I)
_BLOCKS = 64
_BLOCK_BYTES = 16 * 1024
_WHOLE_BYTES = 4 * 1024 * 1024


def refusal(path: Location, problem: str) -> MediaError:
    """Return the error for `path`; `problem` gives the cause and then the remedy."""
    return MediaError(f"{path}: {problem}")


def past_the_end(path: Location, start_s: float, duration_s: float) -> MediaError:
    """Return the error for a part that the file does not reach."""
    problem = f"the part starts at {start_s:g} s, but the file ends at {duration_s:.1f} s"
    return refusal(path, f"{problem}. Correct start_s and end_s.")


@contextmanager
def naming_disk_errors(path: Location) -> Iterator[None]:
    """Turn the operating system's errors into ones that name the file and the remedy."""
    try:
        with noticing_faults():
            yield
    except (FileNotFoundError, NotADirectoryError):
        raise refusal(path, "there is no such file. Check the path.") from None
    except OSError as error:
        cause = error.strerror or error
        raise refusal(path, f"cannot be read ({cause}). Check its permissions and disk.") from error


def open_regular(path: Location) -> io.RawIOBase:
    """Open an ordinary file.

    A pipe or a device is refused unopened, as reading may never end.
    """
    if isinstance(path, Address):
        return path.open()
    if "\0" in str(path):
        raise FileNotFoundError(path)
    if not stat.S_ISREG(path.stat().st_mode):
        raise refusal(path, "this is a pipe, socket or device. Save its content to a file first.")
    return io.FileIO(path)


def list_stills(folder: Path) -> list[Path]:
    """Return a folder's images in natural order (2 before 10), less hidden ones."""
    with os.scandir(folder) as entries:
        names = [entry.name for entry in entries if _is_still(entry)]
    if not names:
        raise refusal(folder, "this folder holds no images. Name a video or a folder of stills.")
    return [folder / name for name in sorted(names, key=_natural_key)]


def _is_still(entry: os.DirEntry[str]) -> bool:
    suffix = Path(entry.name).suffix
    return (
        not entry.name.startswith(".") and bool(_STILL_SUFFIX.fullmatch(suffix)) and entry.is_file()
    )


def _natural_key(name: str) -> tuple[list[int | str], str]:
    parts = re.split(r"(\d+)", Path(name).stem.casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)], name


def fingerprint(path: Location) -> str:
    """Name the content of a file or a folder of stills, whatever its name and dates.

    A file over 4 MiB is known by its size and 64 blocks spread from its first byte to its last.
    A remote one is known by what its server says of it, and is not fetched.

    Raises:
        MediaError: it is missing or cannot be read.
    """
    with naming_disk_errors(path):
        if isinstance(path, Address):
            return _fingerprint_remote(path)
        if path.is_dir():
            return digest("stills", *map(_fingerprint_still, list_stills(path)))
        return _fingerprint_hls(path) if hls.is_hls(path) else _fingerprint_file(open_regular(path))


def _fingerprint_hls(playlist: Path) -> str:
    stream = read_stream(playlist)
    names = [_fingerprint_file(hls.Joined(one.pieces())) for one in (stream, stream.sound) if one]
    return digest(*names) if stream.sound else names[0]


def _fingerprint_remote(address: Address) -> str:
    state = address.status()
    # The playlists of different videos may be the same text.
    if state.names_content and not is_playlist(address.name):
        return digest("remote", state.tag, str(state.size))
    return digest("remote", str(address), *map(str, state))


def _fingerprint_still(path: Path) -> str:
    try:
        return _fingerprint_file(open_regular(path))
    except PermissionError:  # The folder still decodes, as a damaged one.
        return "unreadable"


def _fingerprint_file(file: io.RawIOBase) -> str:
    with file:
        size = file.seek(0, os.SEEK_END)
        if size <= _WHOLE_BYTES:
            file.seek(0)
            return digest(file.readall())
        blocks = []
        for block in range(_BLOCKS):
            file.seek(block * (size - _BLOCK_BYTES) // (_BLOCKS - 1))
            blocks.append(file.read(_BLOCK_BYTES))
        return digest(str(size), *blocks)
