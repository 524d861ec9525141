"""Decoding a long file's stretches in several processes, since one cannot keep the networks fed."""

from __future__ import annotations

from collections import deque
from collections.abc import Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from itertools import cycle

from vidgenre.media import Decoder
from vidgenre.media.stretch import Stretch, StretchPlan
from vidgenre.networks import usable_cores
from vidgenre.remote import Location, is_address

_MOST_DECODERS = 4
# Another process pays for its start only if it gets so many seconds to decode.
_LEAST_WORK_S = 200


def decoded(
    path: Location, plans: Sequence[StretchPlan], decoder: Decoder, time_limit_s: float
) -> Generator[Stretch]:
    """Yield the stretches in order. Each decoder works at most one stretch ahead of the reader."""
    spare = usable_cores() // 2  # The networks need the other cores meanwhile.
    work_s = sum(plan.end_s - plan.start_s for plan in plans)
    count = max(1, min(spare + 1, _MOST_DECODERS, int(work_s / _LEAST_WORK_S)))
    if is_address(path):  # Each decoder would fetch some of the same bytes.
        count = 1
    with ExitStack() as stack:
        pool = ThreadPoolExecutor(count, thread_name_prefix="vidgenre-decoding")
        stack.callback(pool.shutdown, wait=False, cancel_futures=True)
        others = [stack.enter_context(Decoder(time_limit_s)) for _ in range(count - 1)]
        ahead: deque[Future[Stretch]] = deque()
        for plan, own in zip(plans, cycle([decoder, *others])):
            ready = [ahead.popleft().result()] if len(ahead) == count else []
            threaded = replace(plan, threads=max(1, spare // count))
            ahead.append(pool.submit(own.stretch, path, threaded))
            yield from ready
        while ahead:
            yield ahead.popleft().result()
