"""The loaded model, and the bounded queues in front of it."""

from __future__ import annotations

import io
import threading
import wave
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from PIL import Image

from vidgenre.extraction import Extracted, ExtractionPool, Options
from vidgenre.extraction.extractors.extractor import Extractor, with_upstream
from vidgenre.extraction.extractors.recognition import Recognition
from vidgenre.model import Model, predict
from vidgenre.networks import Runtime
from vidgenre.records import SAMPLE_RATE_HZ, Video
from vidgenre.results import Prediction
from vidgenre.service.answers import refusal
from vidgenre.service.scratch import scratch_file

_MOST_TEXTS = 64


@dataclass(frozen=True)
class Tagged:
    """An upload's record, and the features that it was judged by."""

    record: Prediction
    extracted: Extracted


class Slots:
    """A limit on the requests in hand."""

    def __init__(self, count: int) -> None:
        self.taken, self._count, self._lock = 0, count, threading.Lock()

    @contextmanager
    def take(self) -> Iterator[None]:
        with self._lock:
            if self.taken == self._count:
                raise refusal(503, "The queue is full. Try again shortly.")
            self.taken += 1
        try:
            yield
        finally:
            with self._lock:
                self.taken -= 1


class Tagger:
    """Tags uploads. Nothing of them is cached.

    A video that arrives alone gets all the cores, as it would from `tag`; those that come
    meanwhile get a share each. Text has its own thread, and never waits for a video.
    """

    def __init__(self, options: Options, queue: int) -> None:
        self._model: Model | None = None
        self._device = options.device
        self._shared = ExtractionPool(None, options.device, options.time_limit_s)
        self._wide, self._text = (
            ExtractionPool(None, options.device, options.time_limit_s, most=1) for _ in range(2)
        )
        self._wide_lock = threading.Lock()
        self._video_threads = ThreadPoolExecutor(self._shared.count + 1, "vidgenre-video")
        self._text_thread = ThreadPoolExecutor(1, "vidgenre-text")
        self.video_slots, self.text_slots = Slots(queue), Slots(_MOST_TEXTS)

    @property
    def ready(self) -> bool:
        return self._model is not None

    @property
    def model(self) -> Model:
        """The model in use. Until there is one, asking for it refuses the request."""
        if self._model is None:
            raise refusal(503, "The service is starting. Try again shortly.")
        return self._model

    def use(self, model: Model) -> None:
        """Answer with this model from now on."""
        self._model = model

    def warm(self, model: Model) -> None:
        """Load and run the networks that a model needs, so that no request waits for them."""
        for name, content in _samples().items():
            with scratch_file(name) as (path, file):
                file.write(content)
                file.flush()
                self.submit(Video(name, path), model).result()
        self.submit(Video("text", title="A video"), model).result()
        for extractor in with_upstream(model.extractors):
            if isinstance(extractor, Recognition):  # It runs only on real speech.
                Runtime(self._device).transcriber(extractor.model)

    def submit(self, video: Video, model: Model, more: Sequence[Extractor] = ()) -> Future[Tagged]:
        """Queue a video or a text that has taken a slot. `more` are run beside the model's own."""
        job = partial(_tag, video=video, model=model, more=more)
        if video.path:
            return self._video_threads.submit(self._in_free_pool, job)
        return self._text_thread.submit(job, self._text)

    def close(self) -> None:
        for threads in (self._video_threads, self._text_thread):
            threads.shutdown(wait=False, cancel_futures=True)
        for pool in (self._wide, self._shared):
            pool.close()

    def _in_free_pool(self, job: Callable[[ExtractionPool], Tagged]) -> Tagged:
        if not self._wide_lock.acquire(blocking=False):
            return job(self._shared)
        try:
            return job(self._wide)
        finally:
            self._wide_lock.release()


def _tag(pool: ExtractionPool, video: Video, model: Model, more: Sequence[Extractor]) -> Tagged:
    one = pool.extract(video, model.extractors + more)
    # The client knows nothing of the server's temporary copies, so errors do not name them.
    names = {video.path: video.id, video.transcript: "transcript"}
    for path, name in (names | dict.fromkeys(video.metadata, "metadata")).items():
        if path and one.error:
            one = replace(one, error=one.error.replace(str(path), name))
    return Tagged(replace(predict(model, one), path=None), one)


def _samples() -> dict[str, bytes]:
    """Return a picture and a second of sound, both of noise."""
    random, picture, sound = np.random.default_rng(0), io.BytesIO(), io.BytesIO()
    Image.fromarray(random.integers(0, 256, (128, 128, 3), np.uint8)).save(picture, "PNG")
    with wave.open(sound, "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE_HZ, 0, "NONE", ""))
        file.writeframes(random.integers(-3000, 3000, SAMPLE_RATE_HZ, np.int16).tobytes())
    return {"noise.png": picture.getvalue(), "noise.wav": sound.getvalue()}
