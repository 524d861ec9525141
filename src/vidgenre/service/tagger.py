"""The loaded model, and the bounded queues in front of it."""

from __future__ import annotations

import io
import threading
import wave
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace

import numpy as np
from PIL import Image

from vidgenre.extraction import Lanes, Options
from vidgenre.extraction.extractors.extractor import Extractor
from vidgenre.extraction.extractors.recognition import Recognition
from vidgenre.model import Model, predict
from vidgenre.networks import Runtime
from vidgenre.records import SAMPLE_RATE_HZ, Video
from vidgenre.results import Prediction
from vidgenre.service.answers import refusal
from vidgenre.service.scratch import scratch_file

_MOST_TEXTS = 64


class Tagger:
    """Tags uploads. Nothing of them is cached.

    A video that arrives alone gets all the cores, as it would from `tag`; those that come
    meanwhile get a share each. Text has its own lane, and never waits for a video.
    """

    def __init__(self, options: Options, queue: int) -> None:
        self._model: Model | None = None
        self._device = options.device
        self._shared = Lanes(None, options.device, options.time_limit_s)
        self._wide, self._text = (
            Lanes(None, options.device, options.time_limit_s, most=1) for _ in range(2)
        )
        self._wide_turn = threading.Lock()
        self._video_threads = ThreadPoolExecutor(self._shared.count + 1, "vidgenre-video")
        self._text_thread = ThreadPoolExecutor(1, "vidgenre-text")
        self._video_places = threading.BoundedSemaphore(queue)
        self._text_places = threading.BoundedSemaphore(_MOST_TEXTS)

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
                self._video_threads.submit(self._tag_file, Video(name, path), model).result()
        self._text_thread.submit(_tag, self._text, Video("text", title="A video"), model).result()
        for extractor in _with_upstream(model.extractors):
            if isinstance(extractor, Recognition):  # It runs only on real speech.
                Runtime(self._device).transcriber(extractor.model)

    def place_for_video(self) -> AbstractContextManager[None]:
        return _place(self._video_places)

    def place_for_text(self) -> AbstractContextManager[None]:
        return _place(self._text_places)

    def submit(self, video: Video, model: Model) -> Future[Prediction]:
        """Queue a video or a text that has a place."""
        if video.path:
            return self._video_threads.submit(self._tag_file, video, model)
        return self._text_thread.submit(_tag, self._text, video, model)

    def close(self) -> None:
        for threads in (self._video_threads, self._text_thread):
            threads.shutdown(wait=False, cancel_futures=True)
        for lanes in (self._wide, self._shared):
            lanes.close()

    def _tag_file(self, video: Video, model: Model) -> Prediction:
        if not self._wide_turn.acquire(blocking=False):
            return _tag(self._shared, video, model)
        try:
            return _tag(self._wide, video, model)
        finally:
            self._wide_turn.release()


def _tag(lanes: Lanes, video: Video, model: Model) -> Prediction:
    one = lanes.extract(video, model.extractors)
    # Where the server keeps its copy is nothing to the client.
    error = one.error and one.error.replace(str(video.path), video.id)
    return replace(predict(model, replace(one, error=error)), path=None)


@contextmanager
def _place(places: threading.BoundedSemaphore) -> Iterator[None]:
    if not places.acquire(blocking=False):
        raise refusal(503, "The queue is full. Try again shortly.")
    try:
        yield
    finally:
        places.release()


def _with_upstream(extractors: Iterable[Extractor]) -> Iterator[Extractor]:
    for extractor in extractors:
        yield extractor
        yield from _with_upstream(extractor.upstream())


def _samples() -> dict[str, bytes]:
    """Return a picture and a second of sound, both of noise."""
    random, picture, sound = np.random.default_rng(0), io.BytesIO(), io.BytesIO()
    Image.fromarray(random.integers(0, 256, (128, 128, 3), np.uint8)).save(picture, "PNG")
    with wave.open(sound, "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE_HZ, 0, "NONE", ""))
        file.writeframes(random.integers(-3000, 3000, SAMPLE_RATE_HZ, np.int16).tobytes())
    return {"noise.png": picture.getvalue(), "noise.wav": sound.getvalue()}
