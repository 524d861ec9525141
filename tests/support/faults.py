"""An extractor that needs no network and misbehaves on request, and commands held in mid-run."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil

from vidgenre import errors
from vidgenre.extraction import Options, extract_all
from vidgenre.extraction.extractors.extractor import Extractor, MediaExtractor, Reading
from vidgenre.extraction.extractors.uploader_text import UploaderText
from vidgenre.features import Features
from vidgenre.inputs import read_transcript
from vidgenre.records import FramePlan

TESTS = str(Path(__file__).parents[1])


@dataclass(frozen=True)
class MeanColour(MediaExtractor):
    """Notes each call in `diary`. `faults` maps a video's id to what goes wrong with it."""

    diary: Path
    faults: tuple = ()
    ballast: bytes = b""
    identity = "mean colour"

    def __setstate__(self, state):
        self.__dict__.update(state)
        self._note("arrived")

    def reading(self):
        return Reading(frames=FramePlan(2, 32))

    def extract(self, item):
        name = item.video.id
        again = name in self.calls()
        self._note(name, item.runtime.threads)
        match dict(self.faults).get(name):
            case "dies once" if again:
                pass
            case "dies" | "dies once":
                os.kill(os.getpid(), signal.SIGKILL)
            case "hangs":
                time.sleep(600)
            case str(kind):
                raise getattr(errors, kind, ZeroDivisionError)("a planted fault")
        return Features({"colours": np.mean(item.sample(self.reading()).frames, (1, 2))})

    def notes(self):
        """Return (video's id, process, threads) for each call."""
        lines = self.diary.read_text().splitlines() if self.diary.exists() else []
        return [(name, int(pid), int(threads)) for name, pid, threads in map(str.split, lines)]

    def calls(self):
        return [name for name, _, _ in self.notes()]

    def _note(self, name, threads=0):
        with self.diary.open("a") as file:
            file.write(f"{name} {os.getpid()} {threads}\n")


class RoundedColour(MeanColour):
    uses_number_format = True


@dataclass(frozen=True)
class Words(Extractor):
    """A video's title and transcript, cached under themselves as their embeddings are."""

    diary: Path
    identity = "words"

    def subject(self, item):
        cues = read_transcript(item.video.transcript)
        return "|".join([item.features(UploaderText()).notes["title"], *(cue.text for cue in cues)])

    def extract(self, item):
        MeanColour(self.diary)._note("words")
        return Features(texts=tuple(self.subject(item).split("|")))


def outcomes(videos, extractor, **options):
    """Return each video's id, status, error and features, in a form that can be compared."""
    return [
        (
            one.video.id,
            one.status,
            one.error,
            [f.arrays["colours"].tolist() for f in one.features.values()],
        )
        for one in extract_all(videos, [extractor], Options(**options))
    ]


def until(condition, limit_s=120):
    deadline = time.monotonic() + limit_s
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)


def alive(processes):
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            found += [process] if process.status() != psutil.STATUS_ZOMBIE else []
    return found


def site(folder, code):
    """Return an environment in which every Python process, however started, runs `code` first."""
    (folder / "site").mkdir(exist_ok=True)
    (folder / "site/sitecustomize.py").write_text(code)
    paths = filter(None, [str(folder / "site"), TESTS, os.environ.get("PYTHONPATH")])
    return {**os.environ, "PYTHONPATH": os.pathsep.join(paths)}


@contextmanager
def started(*arguments, **options):
    """Run Python as a shell runs a job, and leave none of its processes behind."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    command = [sys.executable, *map(str, arguments)]
    with psutil.Popen(command, start_new_session=True, **pipes | options) as process:
        try:
            yield process
        finally:
            with suppress(psutil.NoSuchProcess):
                for one in [*process.children(recursive=True), process]:
                    with suppress(psutil.NoSuchProcess):
                        one.kill()
