"""Kill processes that sync and label, or fill their disk, and check the library after each.

    python interruptions.py MANIFEST STATE KILLS

Each child is a fork, so none spends its short life on imports.
"""

import itertools
import os
import random
import resource
import signal
import sqlite3
import sys
import threading
import time
from contextlib import closing
from pathlib import Path

from vidgenre import SetupError
from vidgenre.library import Library

MANIFEST, STATE, KILLS = Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3])
HEADER, *ROWS = MANIFEST.read_text().splitlines()


def keep_syncing(chance):
    with Library(MANIFEST, STATE) as library:
        while True:
            draft = MANIFEST.with_suffix(".tmp")
            draft.write_text("\n".join([HEADER, *chance.sample(ROWS, len(ROWS) - 3)]))
            draft.replace(MANIFEST)
            library.sync(threshold=chance.random())


def keep_labelling(pipe, name, chance):
    """Write a line to the pipe for each label that was acknowledged."""
    with Library(MANIFEST, STATE) as library:
        for count in itertools.count():
            video, genre = chance.choice(ROWS).split(",")[0], chance.choice(["red", "blue"])
            action = library.label({video: [genre]}, who=f"{name}-{count}")
            os.write(pipe, f"{action.number} {action.who} {video} {genre}\n".encode())


def interrupt(name, room=None):
    """Return the labels that a child acknowledged before it was killed or ran out of room."""
    chance, (ours, theirs) = random.Random(name), os.pipe()
    if not (child := os.fork()):
        try:
            if room:
                resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
            else:
                threading.Thread(target=keep_syncing, args=(random.Random(name),)).start()
            keep_labelling(theirs, name, chance)
        except SetupError:
            os._exit(3)
        finally:
            os._exit(1)
    os.close(theirs)
    with os.fdopen(ours) as pipe:
        lines = [pipe.readline()]
        if not room:
            time.sleep(chance.uniform(0, 0.3))
            os.kill(child, signal.SIGKILL)
        lines += pipe.readlines()
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == (3 if room else -signal.SIGKILL)
    return [line.split() for line in lines]


def check(labels):
    with Library(MANIFEST, STATE) as library:
        actions = {one.number: one for one in library.history(limit=10**9)}
        for number, who, video, genre in labels:
            record = library.get(video)
            assert (actions[int(number)].who, actions[int(number)].videos) == (
                who,
                (record.number,),
            )
            assert record.version > int(number) or (record.by, record.genres) == (
                "person",
                (genre,),
            )
        assert library.count() == len(library.list())
    with closing(sqlite3.connect(STATE / "labels.sqlite")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    return len(labels)


with Library(MANIFEST, STATE) as first:
    first.sync()
kept = sum(check(interrupt(f"kill{n}")) for n in range(KILLS))
os.write(2, b"The disk fills.\n")
sys.stdout.write(f"{kept} {check(interrupt('full', room=900_000))}")
