"""The review page's lists on a large library, as a ratio to their times on a small one."""

from __future__ import annotations

import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from typing import Any
from urllib.parse import urlencode

from benchmarks.arguments import Rounds, ServeOptions
from benchmarks.service.harness import Server, serving, until


class Visitor:
    """Asks as the page does, and keeps each kind of request's times."""

    def __init__(self, server: Server) -> None:
        self.times_s: dict[str, list[float]] = defaultdict(list)
        self._server, self._actions = server, list[int]()

    def ask(self, kind: str, path: str, body: Any = None, method: str = "", **query: Any) -> Any:
        where = f"/v1/review{path}?{urlencode({'who': 'benchmark', **query})}"
        start_s = time.perf_counter()
        reply = self._server.ask(method or ("POST" if body else "GET"), where, body)
        self.times_s[kind].append(time.perf_counter() - start_s)
        if reply.status != 200:
            raise RuntimeError(f"{where} got {reply.status}: {reply.body!r}")
        return reply.json

    def wait(self) -> None:
        until(lambda: not self._server.ask("GET", "/v1/review").json["updating"])

    def one_round(self) -> None:
        queue = self.ask("queue", "/videos")["videos"]
        card = next(one for one in queue if one["proposed"])
        decision = {"video": card["number"], "genres": card["proposed"]}
        self._actions.append(self.ask("label", "/actions", {"decisions": [decision]})["action"])
        self.wait()
        told = self.ask("overview, with counts by genre", "")
        genre = max(told["genres"], key=lambda one: one["accepted"] + one["review"])["name"]
        for view in ("surest", "all", "labelled", "skipped", "suspect", "unreadable"):
            self.ask(view, "/videos", view=view)
        lists = {
            "all, last page": {"offset": told["read"] - 36},
            "by genre": {"genre": genre},
            "by genre and decision": {"genre": genre, "decision": "review"},
            "by name": {"name": card["name"]},
            "by meaning": {"meaning": "a person is cooking in a kitchen"},
            "more like this": {"like": card["number"]},
        }
        for kind, query in lists.items():
            self.ask(kind, "/videos", view="all", **query)
        self.ask("one video, with evidence", f"/videos/{card['number']}")

    def undo(self) -> None:
        for action in reversed(self._actions):
            self.ask("undo", f"/actions/{action}", method="DELETE")


def show(kind: str, visitors: list[Visitor]) -> None:
    small_ms, large_ms = (1000 * median(visitor.times_s[kind]) for visitor in visitors)
    print(f"{kind:32}{small_ms:7.1f} ms{large_ms:8.1f} ms{large_ms / small_ms:6.1f}x", flush=True)


def lists(
    small: Path,
    large: Path,
    serve: ServeOptions = None,
    states: tuple[Path, Path] | None = None,
    rounds: Rounds = 15,
) -> None:
    """SMALL and LARGE are collections whose libraries are synced, in SMALL.state and LARGE.state
    unless --states names them. Both are served at once, and their requests alternate. Each round
    begins with a new label, so that nothing is answered from a cache. The labels are undone at
    the end.
    """
    states = states or (Path(f"{small}.state"), Path(f"{large}.state"))
    with ExitStack() as stack:
        visitors = []
        for collection, state in zip((small, large), states, strict=True):
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            server = stack.enter_context(
                serving(folder, collection, "--state", state, *serve or ())
            )
            visitors.append(Visitor(server))
            stack.callback(visitors[-1].undo)
        for visitor in visitors:
            visitor.wait()
        for _ in range(rounds):
            for visitor in visitors:
                visitor.one_round()
        for kind in visitors[0].times_s:
            show(kind, visitors)
        for visitor in visitors:
            visitor.ask("discover, once", "/groups")
        show("discover, once", visitors)
