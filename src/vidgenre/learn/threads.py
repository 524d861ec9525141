"""Keeping small matrix products on one thread."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
_limit = ExitStack()
_holders = 0


@cache
def _blas() -> ThreadpoolController:
    """Find the loaded libraries once: that takes longer than scoring a video."""
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Use one BLAS thread: for tiny products, a second only spins on a core that extraction needs.

    The limit holds for the whole process, so never keep it while the caller's code runs. Where
    threads overlap, the last to leave lifts it.
    """
    global _holders
    with _lock:
        if not _holders:
            _limit.enter_context(_blas().limit(limits=1))
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _limit.close()
