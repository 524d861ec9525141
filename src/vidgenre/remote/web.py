"""Requests to web servers.

fsspec's own client will not do: it reports a server that is away as a missing file, and takes a
whole file for the range that was asked.
"""

from __future__ import annotations

import hashlib
import ipaddress
import logging
import netrc
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from functools import cache
from typing import IO
from urllib.parse import unquote, urljoin, urlsplit

import urllib3
from urllib3 import BaseHTTPResponse as Response

from vidgenre.remote.address import AT_ONCE, Address, is_address
from vidgenre.remote.faults import PASSING_STATUSES, PassingError, RefusedError
from vidgenre.remote.state import MISSING, State, plain_tag

_MOST_REDIRECTS = 5
_MOST_UNSIZED_BYTES = 256 << 20
_CHUNK_BYTES = 1 << 20
_GONE = (404, 410)
_LEADS_AWAY = "a file that it names redirects to another server. Give its address on that server."
CHANGED = "it has changed on its server since it was listed. Sync, or run it again."

# Its log names every address that it fetches, signature and all.
logging.getLogger("urllib3.connectionpool").addFilter(lambda _: False)
logging.getLogger("urllib3.connection").addFilter(lambda _: False)


@cache
def _pool(process: int) -> urllib3.PoolManager:
    return urllib3.PoolManager(maxsize=AT_ONCE, retries=False, timeout=urllib3.Timeout(10, read=30))


def look_up(address: Address) -> State:
    """Return a file's state, without fetching it if the server allows."""
    with _request(address, "HEAD") as response:
        if response.status == 200 and response.headers.get("Content-Length", "").isdecimal():
            return _state(response)
    # An address that is signed for GET refuses HEAD, and some servers do not know it.
    with _request(address, "GET", "bytes=0-0") as response:
        if response.status in _GONE:
            return MISSING
        if response.status == 416:
            return _state(response)._replace(size=0)
        _check(response)
        if (state := _state(response)).size >= 0:
            return state
        size, content = 0, hashlib.sha256()
        for chunk in response.stream(_CHUNK_BYTES, decode_content=False):
            content.update(chunk)
            if (size := size + len(chunk)) > _MOST_UNSIZED_BYTES:
                raise RefusedError("it has no length, as a live stream has none. Give a file.")
        return State(size, content.hexdigest())


def fetch(address: Address, known: State, start: int, end: int) -> bytes | IO[bytes]:
    """Return some of a file's bytes; or all, in a temporary file, if the server has no ranges."""
    with _request(address, "GET", f"bytes={start}-{end - 1}") as response:
        if response.status in (*_GONE, 416):
            raise RefusedError(CHANGED)
        _check(response)
        now = _state(response)
        # The servers behind one name may each make up another ETag, unless it is a hash.
        is_other = known.names_content and now.names_content and known.tag != now.tag
        if is_other or now.size not in (known.size, -1):
            raise RefusedError(CHANGED)
        if response.status == 200:
            return _copied(response, known.size)
        if not response.headers.get("Content-Range", "").startswith(f"bytes {start}-"):
            raise RefusedError("the server sends other bytes than those asked for. Check it.")
        data = response.read(end - start, decode_content=False)
    if 0 < len(data) < end - start:  # A server may give less than it is asked for.
        rest = fetch(address, known, start + len(data), end)
        return data + rest if isinstance(rest, bytes) else rest
    if not data:
        raise PassingError("the connection was cut")
    return data


def read_page(address: Address, most_bytes: int) -> tuple[bytes, str]:
    """Return a file's start, and where redirects led. Its server may write it anew each time."""
    with _request(address, "GET") as response:
        if response.status in _GONE:
            raise FileNotFoundError
        _check(response)
        data = b""
        while len(data) < most_bytes and (more := response.read(most_bytes - len(data))):
            data += more
        return data, response.url or address.url


def _copied(response: Response, size: int) -> IO[bytes]:
    copy = tempfile.SpooledTemporaryFile(_CHUNK_BYTES)  # noqa: SIM115 (it lasts as the blocks do)
    while copy.tell() < size:
        if not (chunk := response.read(_CHUNK_BYTES, decode_content=False)):
            raise PassingError("the connection was cut")
        copy.write(chunk)
    return copy


def _state(response: Response) -> State:
    headers, modified_s = response.headers, 0
    size = headers.get("Content-Length", "")
    if response.status == 206:
        size = headers.get("Content-Range", "").rpartition("/")[2]
    with suppress(ValueError):
        modified_s = int(parsedate_to_datetime(headers.get("Last-Modified", "")).timestamp())
    return State(int(size) if size.isdecimal() else -1, plain_tag(headers.get("ETag")), modified_s)


def _check(response: Response) -> None:
    if response.status in (401, 403):
        raise RefusedError(
            f"the server refuses it (HTTP {response.status}). Sign the address anew, or put the "
            "server's login in ~/.netrc."
        )
    if response.status not in (200, 206):
        raise RefusedError(f"the server answers with HTTP {response.status}. Check the address.")


@contextmanager
def _request(address: Address, method: str, span: str = "") -> Iterator[Response]:
    """Follow redirects, and give each server its own credentials alone."""
    target = address
    try:
        for _ in range(_MOST_REDIRECTS + 1):
            headers = {"User-Agent": "vidgenre"} | ({"Range": span} if span else {})
            headers |= _credentials(address if target.origin == address.origin else target)
            url = re.sub(r"(?<=://)[^/?]*@", "", target.url, count=1)
            response = _pool(os.getpid()).request(
                method, url, headers=headers, redirect=False, preload_content=False
            )
            try:
                if response.status in PASSING_STATUSES:
                    wait = response.headers.get("Retry-After", "")
                    raise PassingError(f"HTTP {response.status}", int(wait.isdecimal() and wait))
                if not (elsewhere := response.get_redirect_location()):
                    response.url = target.url
                    yield response
                    return
                target = _redirected(target, elsewhere)
                if address.linked_from and target.origin != address.origin:
                    raise RefusedError(_LEADS_AWAY)
            finally:
                if response.length_remaining is not None and response.length_remaining < 65536:
                    response.drain_conn()  # The connection can then be used again.
                else:
                    response.close()
                response.release_conn()
    except urllib3.exceptions.SSLError as error:
        if "CERTIFICATE" not in str(error):
            raise PassingError("the secure connection failed") from None
        raise RefusedError(
            "the server's certificate is not trusted. Name its authority in SSL_CERT_FILE."
        ) from None
    except (urllib3.exceptions.LocationValueError, ValueError):
        raise RefusedError("this is no valid address. Correct it.") from None
    except urllib3.exceptions.HTTPError as error:
        # The library's own words would hold the signed address.
        is_silent = isinstance(error, urllib3.exceptions.TimeoutError)
        cause = "it does not answer" if is_silent else "the connection was cut"
        raise PassingError(cause, is_silent=is_silent) from None
    raise RefusedError("the server redirects in a circle. Check the address.")


def _redirected(source: Address, location: str) -> Address:
    url = urljoin(source.url, location)
    if not may_follow(url):
        raise RefusedError("the server redirects to an address that is not followed. Check it.")
    return Address(url)


def may_follow(url: str) -> bool:
    """Tell whether to fetch an address that a server, and not the user, has named."""
    return is_address(url) and not Address(url).is_s3 and not _is_link_local(url)


def _is_link_local(url: str) -> bool:
    """A cloud's machines have their own credentials at such an address."""
    try:
        return ipaddress.ip_address(urlsplit(url).hostname or "").is_link_local
    except ValueError:
        return False


def _credentials(address: Address) -> dict[str, str]:
    if address.authorization:
        return {"Authorization": address.authorization}
    parts, login = urlsplit(address.url), None
    if parts.username:
        login = f"{unquote(parts.username)}:{unquote(parts.password or '')}"
    else:
        with suppress(OSError, netrc.NetrcParseError):
            # The entry "default" would give one password to any server that a manifest names.
            entry = netrc.netrc(os.environ.get("NETRC")).hosts.get(parts.hostname or "")
            login = entry and f"{entry[0]}:{entry[2]}"
    if not login:
        return {}
    return {
        "Authorization": urllib3.make_headers(basic_auth=login.encode().decode("latin-1"))[
            "authorization"
        ]
    }
