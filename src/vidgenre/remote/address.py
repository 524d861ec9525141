"""A remote file's address, with the methods of `Path` that reading needs."""

from __future__ import annotations

import errno
import io
import re
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from importlib import import_module
from pathlib import Path, PurePosixPath
from typing import Any, TypeVar
from urllib.parse import quote, unquote, urljoin

from vidgenre.remote.faults import UnreachableError, with_retries
from vidgenre.remote.signatures import unsigned
from vidgenre.remote.state import MISSING, State

AT_ONCE = 16
"""How many small requests are made together."""

_ORIGIN = re.compile(r"(https?|s3)://([^/?#]*)", re.IGNORECASE)

Given = TypeVar("Given")
Result = TypeVar("Result")
Tree = Mapping[str, Mapping[str, State | None]]
"""By a folder's address, its files' states and None for each subfolder, by their names."""


class _Text(str):
    """An address as records show it. Until it is copied, `locate` can give the address back."""

    address: Address

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str.__str__(self),)


class Address:
    """An `http://`, `https://` or `s3://` address. As text, it has no password or signature.

    Attributes:
        url: as it was given. Never show or store it.
        state: what the server has said of the file, if it was asked.
        authorization: a header for this address's own server.
        renew: gives the address with its signature, which a library does not keep.
        linked_from: the file whose link this is. Messages name that, since a link may hold any
            secret, and its server may not redirect this to another.
    """

    linked_from: Address | None = None

    def __init__(
        self,
        url: str,
        state: State | None = None,
        authorization: str = "",
        renew: Callable[[], Address | None] | None = None,
        tree: Tree | None = None,
    ) -> None:
        found = _ORIGIN.match(url)
        assert found, "Not an address."
        self.scheme, rest = found[1].lower(), url[found.end() :]
        self.origin = f"{self.scheme}://{found[2].rpartition('@')[2].lower()}"
        self.is_s3 = self.scheme == "s3"
        # An S3 key is literal: it has no query, and nothing in it is escaped.
        rest = rest.rstrip("/") if self.is_s3 else rest.partition("#")[0]
        self._start = f"{self.scheme}://{found[2]}"
        self._path = rest if self.is_s3 else rest.partition("?")[0].rstrip("/")
        self.url = self._start + rest
        self.state, self.authorization, self.renew, self._tree = state, authorization, renew, tree

    def __str__(self) -> str:
        return self._shown

    def __repr__(self) -> str:
        return f"Address({self._shown!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Address) and self.url == other.url

    def __lt__(self, other: object) -> bool:
        return str(self) < str(other)

    def __hash__(self) -> int:
        return hash(self.url)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process gets all that it needs to read the file, and no listing."""
        signed = self.signed()
        return Address, (signed.url, self.state, signed.authorization)

    @cached_property
    def _shown(self) -> str:
        text = _Text(self.origin + self._path if self.is_s3 else unsigned(self.url))
        text.address = self
        return text

    @property
    def is_signed(self) -> bool:
        """Whether reading takes a secret that the text of the address lacks."""
        return bool(self.authorization or self.renew) or self.url.lower() != str(self).lower()

    def signed(self) -> Address:
        return (self.renew and self.renew()) or self

    # Names

    @property
    def parts(self) -> tuple[str, ...]:
        names = self._path.split("/")[1:]
        return self.origin, *(names if self.is_s3 else map(unquote, names))

    @property
    def name(self) -> str:
        return self.parts[-1] if self._path else ""

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix

    @property
    def stem(self) -> str:
        return self.name.removesuffix(self.suffix)

    @property
    def parent(self) -> Address:
        return self._beside(self._path.rpartition("/")[0])

    def __truediv__(self, names: object) -> Address:
        below = str(names).strip("/")
        if below in ("", "."):
            return self
        return self._beside(f"{self._path}/{below if self.is_s3 else quote(below)}")

    def _beside(self, path: str) -> Address:
        folder, _, name = path.rpartition("/")
        listed = self._tree.get(self.origin + folder) if self._tree else None
        state = None if listed is None else listed.get(name) or MISSING
        return Address(self._start + path, state, self.authorization, tree=self._tree)

    def follow(self, link: str) -> Address | None:
        """Return where a link in this file leads; None if that is on another server."""
        try:
            found = self._key_of(link) if self.is_s3 else self._url_of(link)
        except ValueError:
            return None
        if found:
            found.linked_from = self.linked_from or self
        return found

    def _key_of(self, link: str) -> Address | None:
        if "://" in link or link.startswith("//"):
            return None
        key = urljoin(f"http://bucket{quote(self._path)}", link.partition("?")[0])
        return self._beside(unquote(key.removeprefix("http://bucket")))

    def _url_of(self, link: str) -> Address | None:
        signed = self.signed()
        url = urljoin(signed.url, link)
        found = Address(url, None, signed.authorization) if is_address(url) else None
        return found if found and found.origin == self.origin else None

    def absolute(self) -> Address:
        return self

    def resolve(self) -> Address:
        return self

    def is_absolute(self) -> bool:
        return True

    # The server

    def ask(self, request: str, *values: Any) -> Any:
        """Call a function of the module `web` or `s3` on this address."""
        call = getattr(import_module(f"vidgenre.remote.{'s3' if self.is_s3 else 'web'}"), request)
        name = str(self.linked_from or self)
        return with_retries(name, self.origin, lambda: call(self.signed(), *values))

    def with_state(self, state: State | None) -> Address:
        found = Address(self.url, state, self.authorization, self.renew, self._tree)
        found.linked_from = self.linked_from
        return found

    def looked_up(self) -> Address:
        """Return the address with a `state`, which may be `MISSING` or have a problem."""
        try:
            return self if self.state else self.with_state(self.ask("look_up"))
        except UnreachableError as error:
            return self.with_state(State(problem=str(error)))

    def status(self) -> State:
        """Return the state of a file that is there.

        Raises:
            FileNotFoundError, UnreachableError
        """
        state: State = self.state or self.ask("look_up")
        if state.problem:
            raise UnreachableError(state.problem)
        if state == MISSING:
            raise FileNotFoundError(errno.ENOENT, "there is no such file", str(self))
        return state

    def is_file(self) -> bool:
        try:
            return bool(self.status())
        except FileNotFoundError:
            return False

    exists = is_file

    def is_dir(self) -> bool:
        """Only a folder that has been `listed` counts, so that this asks no server."""
        return bool(self._tree and self._tree.get(str(self)))

    def listed(self, *, recursive: bool) -> Address:
        """Return a folder's address, which then knows what the folder holds."""
        if not self.is_s3 or (self._tree and str(self) in self._tree):
            return self
        return Address(self.url, tree=self.ask("list_tree", recursive))

    def entries(self) -> Mapping[str, State | None]:
        """Return what a `listed` folder holds. A web server lists nothing."""
        return (self._tree or {}).get(str(self), {})

    def open(self, mode: str = "rb") -> io.RawIOBase:
        from vidgenre.remote.ranges import RemoteFile

        assert mode == "rb"
        return RemoteFile(self.with_state(self.status()))

    def read_bytes(self) -> bytes:
        with self.open() as file:
            return file.readall()

    def read_page(self, most_bytes: int) -> tuple[bytes, Address]:
        """Return the start of a file that has links, and the address that they are relative to."""
        if self.is_s3:
            with self.open() as file:
                return file.read(min(most_bytes, file.seek(0, 2) - file.seek(0))) or b"", self
        data, url = self.ask("read_page", most_bytes)
        base = Address(url)
        base.authorization = self.signed().authorization if base.origin == self.origin else ""
        base.linked_from = self.linked_from or self
        return data, base


Location = Path | Address
"""Where a file is."""


def is_address(text: object) -> bool:
    return isinstance(text, Address) or (isinstance(text, str) and bool(_ORIGIN.match(text)))


def locate(given: str | Location) -> Location:
    """Return the path or the address that a text spells."""
    if isinstance(given, _Text):
        return given.address
    if not isinstance(given, str):
        return given
    return Address(given) if is_address(given) else Path(given)


def size_of(file: Location) -> int:
    """Return a file's size in bytes."""
    return file.status().size if isinstance(file, Address) else file.stat().st_size


def look_up_all(addresses: Iterable[Address]) -> dict[Address, Address]:
    """Return each address with its state. Several requests are under way at once."""
    found = {one: one for one in addresses}
    unknown = [one for one in found.values() if not one.state]
    return found | dict(zip(unknown, together(Address.looked_up, unknown), strict=True))


def together(ask: Callable[[Given], Result], given: Iterable[Given]) -> list[Result]:
    """Call a function that waits for a server on several values at once."""
    pool = ThreadPoolExecutor(AT_ONCE, thread_name_prefix="vidgenre-remote")
    try:
        return list(pool.map(ask, given))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
