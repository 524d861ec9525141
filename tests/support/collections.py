"""Small labelled collections in which each genre has its own colour and its own words."""

import csv
import logging
import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack, chdir
from unittest import mock

import numpy as np
from support.media import write_video

from vidgenre import cli

COLOURS = {"red": (220, 40, 40), "green": (40, 200, 60), "blue": (50, 60, 230)}
WORDS = {
    "red": ["tomato", "cherry", "brick", "ruby", "poppy"],
    "green": ["meadow", "lettuce", "fern", "clover", "moss"],
    "blue": ["ocean", "sapphire", "denim", "azure", "wave"],
}


def pictures(genre, seed, count=4):
    """Return frames of a genre's colour with blocks of noise, different for every seed."""
    noise = np.random.default_rng(seed).integers(-30, 30, (count, 6, 8, 3))
    blocks = np.clip(noise + COLOURS[genre], 0, 255).astype(np.uint8)
    return list(blocks.repeat(8, axis=1).repeat(8, axis=2))


def title(genre, seed):
    return " ".join([*np.random.default_rng(seed).choice(WORDS[genre], 3), f"no{seed}"])


def write_manifest(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(key for row in rows for key in row)))
        writer.writeheader()
        writer.writerows(rows)
    return path


def write_collection(folder, each=6):
    """Write `each` videos a genre with a manifest, and return the manifest's path."""
    folder.mkdir(parents=True, exist_ok=True)
    rows = []
    for seed, genre in enumerate(list(COLOURS) * each):
        write_video(folder / f"{seed}.mp4", pictures(genre, seed), fps=2)
        rows.append({"video": f"{seed}.mp4", "title": title(genre, seed), "genre": genre})
    return write_manifest(folder / "labels.csv", rows)


def run(*arguments, input="", cwd=None, env=None):
    """Run the command in this process, and return what `run_process` would.

    Descriptors 1 and 2 are captured too, so what a decoder or a C library prints is seen. An
    exception that the command does not handle is raised here.
    """
    command = ["vidgenre", *map(str, arguments)]
    logger = logging.getLogger("vidgenre")
    with ExitStack() as stack:
        enter = stack.enter_context
        stdin, stdout, stderr = (enter(_stream()) for _ in range(3))
        stdin.write(input)
        stdin.seek(0)
        for number, file in ((1, stdout), (2, stderr)):
            earlier = os.dup(number)
            stack.callback(os.close, earlier)
            stack.callback(os.dup2, earlier, number)
            os.dup2(file.fileno(), number)
        enter(mock.patch.multiple(sys, argv=command, stdin=stdin, stdout=stdout, stderr=stderr))
        variables = {name: os.fspath(value) for name, value in (env or {}).items()}
        enter(mock.patch.dict(os.environ, variables, clear=env is not None))
        enter(chdir(cwd or os.curdir))
        enter(mock.patch.object(logger, "handlers", []))
        stack.callback(logger.setLevel, logger.level)
        try:
            cli.main()
            status = 0
        except SystemExit as stop:
            if stop.code == cli.CRASHED:
                raise stop.__cause__ from None
            status = stop.code or 0
        return subprocess.CompletedProcess(command, status, _written(stdout), _written(stderr))


def _stream():
    return tempfile.TemporaryFile("a+", buffering=1, encoding="utf-8", errors="backslashreplace")


def _written(file):
    file.flush()
    with open(file.fileno(), encoding="utf-8", closefd=False) as reader:
        reader.seek(0)
        return reader.read()


def run_process(*arguments, **options):
    """Run the command in a process of its own, which costs seconds, and return it when finished.

    For limits, signals, what gets imported, and variables that libraries read on import.
    """
    command = [sys.executable, "-m", "vidgenre", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300, **options)
