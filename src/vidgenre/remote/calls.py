"""Calls to a media server's API: tried again after a passing fault, and within its rate limit."""

from __future__ import annotations

import json
import math
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import TYPE_CHECKING, Any

from vidgenre.errors import SetupError
from vidgenre.remote.faults import PASSING_STATUSES

if TYPE_CHECKING:
    from urllib3 import BaseHTTPResponse as Response

RETRIES = 6
# The pause before a retry is this times 0, 2, 4, 8 and so on, unless the server asks for another.
BACKOFF_S = 0.25
_LONGEST_PAUSE_S = 60
# Left over for the next command, whose first calls cannot yet know what remains.
_SPARE_CALLS = 4


class ServerError(SetupError):
    """A call failed, even when tried again. `status` is that of HTTP, or 0 if nothing answered."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status

    @property
    def may_pass(self) -> bool:
        return self.status in (0, *PASSING_STATUSES)


class Calls:
    """Calls to one server. Credentials go to no other: no redirect or proxy is followed.

    Args:
        setting: what the user must correct if `url` is wrong, as in "Check --server."
    """

    def __init__(self, url: str, setting: str) -> None:
        import urllib3

        self.url, self._setting = url, setting
        self._pool = urllib3.PoolManager(retries=False, timeout=urllib3.Timeout(10, 120))
        self._turn = threading.Lock()
        self._calls_left, self._refill_s = math.inf, 0.0

    def close(self) -> None:
        self._pool.clear()

    def tries(self) -> Iterator[bool]:
        """Pause before each try but the first two, and yield whether it is the last."""
        for number in range(RETRIES + 1):
            time.sleep(BACKOFF_S * 2 ** (number - 1) if number > 1 else 0)
            yield number == RETRIES

    def make_room(self, calls: int) -> None:
        """Wait until the rate limit allows so many calls in a row."""
        with self._turn:
            if self._calls_left - calls < _SPARE_CALLS:
                time.sleep(min(max(self._refill_s - time.monotonic(), 0), _LONGEST_PAUSE_S))
                self._calls_left = math.inf

    def send(
        self,
        method: str,
        route: str,
        headers: Mapping[str, str],
        body: str | bytes | None = None,
        *,
        once: bool = False,
        own_limit: bool = False,
    ) -> Response:
        """Return the last reply, whatever its status. `own_limit` is for a route that has one.

        Raises:
            ServerError: nothing answered, or the server redirects.
        """
        from urllib3.exceptions import HTTPError, SSLError

        for is_last in [True] if once else self.tries():
            self.make_room(1)
            self._calls_left -= 1
            try:
                response = self._pool.request(
                    method, self.url + route, body=body, headers=headers, redirect=False
                )
            except HTTPError as error:
                if is_last or (isinstance(error, SSLError) and "CERTIFICATE" in str(error)):
                    problem = f"{self.url} cannot be reached ({error}). Check {self._setting}."
                    raise ServerError(problem) from error
                continue
            self._note_limit(response, own_limit)
            if response.status not in PASSING_STATUSES:
                break
        if elsewhere := response.get_redirect_location():
            problem = f"{self.url} redirects to {elsewhere}. Correct {self._setting}."
            raise ServerError(problem, response.status)
        return response

    def _note_limit(self, response: Response, own_limit: bool) -> None:
        wait, left, reset = (
            response.headers.get(name, "")
            for name in ("Retry-After", "X-RateLimit-Remaining", "X-RateLimit-Reset")
        )
        if wait.isdecimal() and response.status in PASSING_STATUSES:
            self._calls_left, self._refill_s = 0, time.monotonic() + int(wait)
        elif left.isdecimal() and reset.isdecimal() and not own_limit:
            self._calls_left = int(left)
            self._refill_s = time.monotonic() + int(reset) - server_time_s(response)


def server_time_s(response: Response) -> float:
    """Return the second of a reply by the server's clock, which may differ from ours."""
    with suppress(ValueError):
        return parsedate_to_datetime(response.headers.get("Date", "")).timestamp()
    return time.time()


def parsed(data: bytes) -> Any:
    """Return a reply's JSON; None if it is something else."""
    with suppress(ValueError, RecursionError):
        return json.loads(data)
    return None
