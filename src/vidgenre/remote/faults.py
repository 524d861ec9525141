"""Trying again after a passing fault, and making sure that a lasting one is not overlooked."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from vidgenre.errors import MediaError

PAUSES_S: tuple[float, ...] = (0.1, 0.3, 1.0, 2.0)
PASSING_STATUSES = (408, 425, 429, 500, 502, 503, 504)
TRY_LATER = "Run it again once it is back."
_LONGEST_PAUSE_S = 30.0

Result = TypeVar("Result")

_thread = threading.local()
_away: set[str] = set()


class UnreachableError(MediaError):
    """A server does not give a file for now. That says nothing against the file.

    Attributes:
        may_pass: the server is away or busy, and has not refused.
    """

    may_pass = True


class RefusedError(Exception):
    """The server will not give the file until the user does something. It says what."""


class PassingError(Exception):
    """A request failed in a way that may pass. `wait_s` is the pause that the server asks for."""

    def __init__(self, cause: str, wait_s: float = 0.0, *, is_silent: bool = False) -> None:
        super().__init__(cause)
        self.wait_s, self.is_silent = wait_s, is_silent


def with_retries(name: str, server: str, request: Callable[[], Result]) -> Result:
    """Make a request about the file `name`, and repeat it after passing faults.

    A server that has stopped answering gets one try a file, so that thousands fail quickly.
    """
    noticed: list[UnreachableError] = getattr(_thread, "noticed", [])
    if noticed:
        raise noticed[0]
    pauses_s = [] if server in _away else list(PAUSES_S)
    while True:
        try:
            result = request()
        except RefusedError as error:
            problem, may_pass = str(error), False
        except PassingError as error:
            if not error.is_silent and server in _away:
                _away.discard(server)
                pauses_s = list(PAUSES_S)
            if pauses_s:
                time.sleep(min(max(pauses_s.pop(0), error.wait_s), _LONGEST_PAUSE_S))
                continue
            if error.is_silent:
                _away.add(server)
            problem = f"the server cannot be reached ({error}). {TRY_LATER}"
            may_pass = True
        else:
            _away.discard(server)
            return result
        noticed.append(fault := UnreachableError(f"{name}: {problem}"))
        fault.may_pass = may_pass
        raise fault


@contextmanager
def noticing_faults() -> Iterator[None]:
    """Raise a server's fault at the end of the block, whatever the block has made of it.

    A decoder takes a read that fails for the end of a damaged file, and would report that.
    """
    if hasattr(_thread, "noticed"):
        yield
        return
    _thread.noticed = noticed = list[UnreachableError]()
    try:
        yield
    except Exception:
        if not noticed:
            raise
    finally:
        del _thread.noticed
    if noticed:
        raise noticed[0]
