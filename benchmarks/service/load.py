"""Twenty clients on loopback, with broken, oversized and abandoned uploads among them."""

from __future__ import annotations

import random
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path

from benchmarks.arguments import ServeOptions
from benchmarks.measuring import (
    resident_mb,
)
from benchmarks.service.harness import FORM, Server, form, serving, until

CLIENTS = 20
# What each kind of request may get, besides 503. A client that leaves gets nothing: 0.
EXPECTED = {
    "good": {200},
    "text": {200},
    "cut": {200, 422},
    "broken": {422},
    "malformed": {400},
    "oversized": {413},
    "oversized, in chunks": {413},
    "abandoned": {0},
    "impatient": {0},
}


@dataclass(frozen=True)
class Round:
    """How often each kind of request got each status, and each health check's seconds."""

    answers: Counter[tuple[str, int]]
    health_s: list[float]

    @property
    def unexpected(self) -> list[tuple[str, int]]:
        return [(kind, s) for kind, s in self.answers if s not in EXPECTED[kind] | {503}]


def one_round(server: Server, clip: bytes, limit_mb: float, seed: int) -> Round:
    """Let each client send one request of each kind, in an order of its own."""
    whole, large = form("clip.mp4", clip), form("large.mp4", bytes(int((limit_mb + 2) * 2**20)))
    bodies = {
        "good": whole,
        "text": form(title="Highlights of the cup final"),
        "cut": form("cut.mp4", clip[: len(clip) // 2]),
        "broken": form("broken.mp4", random.Random(seed).randbytes(50_000)),
        "malformed": whole[:-30],
        "oversized": large,
    }

    def send(kind: str) -> int:
        if kind in ("abandoned", "impatient"):
            server.begin_upload(whole, len(whole) // (2 if kind == "abandoned" else 1)).close()
            return 0
        return server.ask("POST", "/v1/tag", bodies.get(kind) or iter([large]), FORM).status

    def client(number: int) -> list[tuple[str, int]]:
        kinds = random.Random(seed * CLIENTS + number).sample(list(EXPECTED), len(EXPECTED))
        return [(kind, send(kind)) for kind in kinds]

    health_s = []
    with ThreadPoolExecutor(CLIENTS) as pool:
        clients = [pool.submit(client, number) for number in range(CLIENTS)]
        while True:
            start = time.perf_counter()
            if (status := server.ask("GET", "/v1/health").status) != 200:
                raise RuntimeError(f"The health check got {status}.")
            health_s.append(time.perf_counter() - start)
            if not wait(clients, timeout=0.1).not_done:
                break
    until(lambda: not server.leftovers())
    return Round(Counter(answer for one in clients for answer in one.result()), health_s)


def load(video: Path, serve: ServeOptions = None, rounds: int = 5) -> None:
    """Prints each round's answers, the slowest health check, and the memory of the server with its
    decoders, as a ratio to that after the first round.
    """
    clip = video.read_bytes()
    limit_mb, first_mb = len(clip) // 2**20 + 1, 0.0
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(Path(folder), "--max-upload", limit_mb, *serve or ()) as server,
    ):
        for number in range(1, rounds + 1):
            done, now_mb = (
                one_round(server, clip, limit_mb, number),
                resident_mb(server.process.pid),
            )
            first_mb = first_mb or now_mb
            statuses = Counter(status or "left" for _, status in done.answers.elements())
            print(
                f"round {number}: {now_mb:.0f} MB ({now_mb / first_mb:.2f}x), slowest health check "
                f"{max(done.health_s) * 1000:.0f} ms, {len(server.leftovers())} files left, "
                f"answers {dict(statuses)}, unexpected {done.unexpected}",
                flush=True,
            )
