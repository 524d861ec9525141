"""The request log and the Prometheus metrics. Neither holds anything that a client wrote."""

from __future__ import annotations

import logging
import queue
import re
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from http import HTTPMethod

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from starlette.routing import compile_path
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from vidgenre.results import Prediction
from vidgenre.service.tagger import Tagger

log = logging.getLogger(__name__)

# Probes and open pages ask for these all day, so they are logged only when they fail.
_ROUTINE = re.compile(r"/metrics|/page/.*|/v1/(health|ready|review(/videos(/.*/frames)?)?)")
_BUCKETS_S = (0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300)
_MOST_WAITING_LINES = 10_000


class Monitor:
    """Counts, times and logs requests, each under its route's pattern and never its path."""

    def __init__(self, tagger: Tagger) -> None:
        self._tagger = tagger
        registry = self._registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._requests = Counter(
            "vidgenre_requests", "Requests.", ["method", "route", "status"], registry=registry
        )
        self._seconds = Histogram(
            "vidgenre_request_seconds",
            "The time from a request's start to its answer's end.",
            ["route"],
            buckets=_BUCKETS_S,
            registry=registry,
        )
        self._answers = Counter(
            "vidgenre_answers", "Tagged uploads.", ["status", "decision"], registry=registry
        )
        self._groups: list[tuple[Gauge, Callable[[], Mapping[str, int]]]] = []
        ready = Gauge("vidgenre_ready", "1 once the networks are loaded.", registry=registry)
        ready.set_function(lambda: tagger.ready)
        self.add_gauge(
            "vidgenre_in_hand",
            "Uploads that are arriving, waiting or being tagged.",
            lambda: {"video": tagger.video_slots.taken, "text": tagger.text_slots.taken},
        )
        # A thread writes the log, so that a reader who falls behind cannot stall the service.
        self._lines: queue.Queue[str] = queue.Queue(_MOST_WAITING_LINES)
        threading.Thread(target=self._write_log, daemon=True).start()

    def add_gauge(self, name: str, meaning: str, read: Callable[[], Mapping[str, int]]) -> None:
        """Report the numbers that `read` gives, with their keys as the label `kind`."""
        self._groups.append((Gauge(name, meaning, ["kind"], registry=self._registry), read))

    def count_answer(self, record: Prediction) -> None:
        self._answers.labels(record.status, record.decision).inc()

    def exposition(self) -> bytes:
        for gauge, read in self._groups if self._tagger.ready else ():
            for kind, value in read().items():
                gauge.labels(kind).set(value)
        return generate_latest(self._registry)

    def watching(self, app: ASGIApp, routes: Iterable[str]) -> ASGIApp:
        """Wrap an application whose routes have these patterns."""
        patterns = {route: compile_path(route)[0] for route in (*routes, "/", "/page/{name}")}

        async def serve(scope: Scope, receive: Receive, send: Send) -> None:
            start_s, status = time.perf_counter(), 500

            async def send_tracked(message: Message) -> None:
                nonlocal status
                status = message.get("status", status)
                await send(message)

            try:
                await app(scope, receive, send_tracked)
            finally:
                route = next((r for r, p in patterns.items() if p.match(scope["path"])), "other")
                method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "OTHER"
                self._record(method, route, status, time.perf_counter() - start_s)

        return serve

    def _record(self, method: str, route: str, status: int, seconds: float) -> None:
        self._requests.labels(method, route, status).inc()
        self._seconds.labels(route).observe(seconds)
        if status >= 400 or not _ROUTINE.fullmatch(route):
            now = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"
            with suppress(queue.Full):
                self._lines.put_nowait(f"{now} {method} {route} {status} {seconds * 1000:.0f} ms")

    def _write_log(self) -> None:
        while True:
            log.info("%s", self._lines.get())
