import threading
from contextlib import closing
from types import SimpleNamespace

from benchmarks.service.harness import until
from vidgenre.service.review.background_sync import BackgroundSync


def test_a_rescore_asked_for_during_an_idle_look_counts_as_busy(monkeypatch):
    monkeypatch.setattr("vidgenre.library.sync.sync", lambda *_, **__: None)
    looks, busy = [], []

    def follow_model():
        looks.append(1)
        if len(looks) == 2:  # The first look belongs to the opening sync.
            sync.rescore()

    library = SimpleNamespace(models=None, rescore=lambda stop: busy.append(sync.busy))
    with closing(
        sync := BackgroundSync(library, follow_model, lambda: None, lambda: None, threading.Lock())
    ):
        sync.start()
        until(lambda: busy and not sync.busy)
    assert busy == [True]
