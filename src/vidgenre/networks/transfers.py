"""What the hub's client leaves undone: waiting out a busy hub, and removing half-fetched files."""

from __future__ import annotations

import logging
import re
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from vidgenre.store.files import cleaning_up, locked

log = logging.getLogger(__name__)

Answer = TypeVar("Answer")

_BUSY = (408, 429, 500, 502, 503, 504)
_WAITS_S = (1, 2, 4, 8, 16)
# The hub counts requests over five minutes.
_LONGEST_WAIT_S = 300


def status_of(error: BaseException) -> int | None:
    """Return the HTTP status behind an error of the hub's client, if there is one."""
    return getattr(getattr(error, "response", None), "status_code", None)


def with_retries(ask: Callable[[], Answer]) -> Answer:
    """Ask again while the hub says that it is busy. With no network, fail at once."""
    from huggingface_hub.errors import HfHubHTTPError

    for usual_s in _WAITS_S:
        try:
            return ask()
        except HfHubHTTPError as error:
            if (status := status_of(error)) not in _BUSY:
                raise
            wait_s = _wait_s(error.response.headers, usual_s)
            log.warning("The model hub is busy (%s). Trying again in %s s.", status, wait_s)
            time.sleep(wait_s)
    return ask()


def _wait_s(headers: Mapping[str, str], usual_s: int) -> int:
    asked = re.fullmatch(r"(\d+)", headers.get("Retry-After", ""))
    asked = asked or re.search(r"\br=0;\s*t=(\d+)", headers.get("RateLimit", ""))
    return min(int(asked[1]), _LONGEST_WAIT_S) if asked else usual_s


@contextmanager
def leaving_no_part(name: str, etag: str) -> Iterator[None]:
    """Download one file of a model within this block, and no unfinished copy of it stays.

    The client writes to a new name each time and never resumes. It removes that file as its call
    unwinds, which a thread's does not after Ctrl-C, nor a killed process's.
    """
    from filelock import FileLock
    from huggingface_hub import constants

    cache, folder = Path(constants.HF_HUB_CACHE), "--".join(("models", *name.split("/")))
    locks, blobs = cache / ".locks" / folder, cache / folder / "blobs"

    def remove_parts() -> None:
        for path in blobs.glob("*.incomplete"):
            if path.name.startswith(f"{etag}."):
                with suppress(OSError):
                    path.unlink()

    locks.mkdir(parents=True, exist_ok=True)
    # Our own lock keeps other runs out to the end, so that the part which we remove is never
    # theirs. The client's lock lets another program finish first.
    with locked(locks / f"{etag}.vidgenre.lock"):
        with FileLock(locks / f"{etag}.lock"):
            remove_parts()
        with cleaning_up(remove_parts):
            yield
