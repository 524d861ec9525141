"""The form of an address that may be shown and stored."""

from __future__ import annotations

import re
from urllib.parse import unquote_plus, urlsplit, urlunsplit

_SECRET = re.compile(
    r"sig|token|key|secret|auth|hmac|hash|md5|policy|credential|pass|jwt|hdnt|^x-(amz|goog)-"
    r"|expir|^(s|e|k|h|exp|ts|s[tepvri]|spr|sk\w+)$",
    re.IGNORECASE,
)
_NAMING = re.compile(
    r"v|(video|media|asset|clip|file|item|version|caption)?[_-]?(id|uuid|name|path)"
    r"|video|clip|file|version|lang|language",
    re.IGNORECASE,
)
_FILE = re.compile(r"[\w/ .,()-]+\.(mp[34]|m4[av]|mov|mkv|webm|mxf|m3u8|srt|vtt)", re.IGNORECASE)
_LONG_VALUE = 20
# An address that was taken for a path has lost a slash.
_ADDRESS_IN_TEXT = re.compile(r"https?:/[^\s\"'<>]+", re.IGNORECASE)


def unsigned(url: str) -> str:
    """Return a web address without its password and signature.

    Of its query, every part goes that is named as a secret is, or that is long and names no file.
    Times go too, so that signing it again does not make it another address.
    """
    try:
        parts = urlsplit(url)
    except ValueError:
        return re.sub(r"(?<=//)[^/]*@|\?.*", "", url)
    query = "&".join(pair for pair in parts.query.split("&") if not _is_secret(pair))
    return urlunsplit((parts.scheme, parts.netloc.rpartition("@")[2], parts.path, query, ""))


def _is_secret(pair: str) -> bool:
    name, _, value = pair.partition("=")
    # In object storage, and in the servers before it, a file's name is called its key.
    if _FILE.fullmatch(unquote_plus(value)) and not _SECRET.search(
        name.lower().removesuffix("key")
    ):
        return False
    is_odd = len(value or name) >= _LONG_VALUE or re.fullmatch(r"[12]\d{9}(\d{3})?", value)
    return not _NAMING.fullmatch(name) and bool(_SECRET.search(name) or is_odd)


def without_signatures(text: str) -> str:
    """Return a message or a cell in which every web address is `unsigned`."""

    def shown(found: re.Match[str]) -> str:
        url, mark, fragment = found[0].partition("#")
        url = re.sub("://?", "://", url, count=1)
        return unsigned(url) + mark + fragment if "?" in url or "@" in url else found[0]

    return _ADDRESS_IN_TEXT.sub(shown, text) if ":/" in text else text
