import json

import pytest
from support.collections import run
from support.faults import MeanColour, outcomes

from vidgenre.records import Video


@pytest.fixture(scope="session")
def videos(colours):
    return [Video(str(number), colours.parent / f"{number}.mp4") for number in range(8)]


@pytest.fixture(scope="session")
def unbroken(videos, tmp_path_factory):
    """What one process makes of `videos` when nothing goes wrong."""
    folder = tmp_path_factory.mktemp("unbroken")
    found = outcomes(videos, MeanColour(folder / "diary"), cache=folder)
    assert [status for _, status, _, _ in found] == ["ok"] * len(videos)
    return found


@pytest.fixture(scope="session")
def tag(colours, tiny):
    """The arguments of a command that tags the collection, less its cache."""
    return ["tag", colours, "--recipe", tiny, "--format", "jsonl", "--cache"]


@pytest.fixture(scope="session")
def warm(tag, tmp_path_factory):
    """A full cache, and the output of the unbroken command that filled it."""
    cache = tmp_path_factory.mktemp("warm")
    done = run(*tag, cache)
    assert [json.loads(line)["status"] for line in done.stdout.splitlines()] == ["ok"] * 18
    return cache, done.stdout
