import sys
from pathlib import Path

import pytest
from support.collections import COLOURS, pictures, title, write_manifest
from support.media import write_video

# The benchmarks' server, client and load are the tests' too.
sys.path.append(str(Path(__file__).parents[2] / "benchmarks"))

from service_harness import serving, until

# The stand-in networks have no ears.
QUICK = ("--use", "frames,metadata")
SPOKEN = ("--use", "frames,speech,metadata")


@pytest.fixture(scope="package")
def server(tmp_path_factory, colour_model):
    """A service with no collection, no token and small limits."""
    folder = tmp_path_factory.mktemp("service")
    limits = ("--max-upload", 1, "--queue", 4, "--upload-timeout", 4, "--time-limit", 4)
    arguments = ("--model", colour_model, "--cache", folder / "cache", *QUICK, *limits)
    with serving(folder, *arguments) as running:
        yield running
        assert "Traceback" not in running.log.read_text()


@pytest.fixture(scope="package")
def reviewer(tmp_path_factory, colours, tiny):
    """A service with a token, reviewing a few awkward rows. Tests may label them."""
    folder = tmp_path_factory.mktemp("reviewer")
    write_video(folder / "plays.webm", pictures("red", 50), fps=2)
    (folder / "notes.mp4").write_text("not a video")
    rows = [{"video": colours.parent / f"{seed}.mp4"} for seed in range(6)]
    rows += [{"video": "plays.webm", "title": "<img src=x onerror=alert(1)> tomato"}]
    rows += [{"video": "notes.mp4"}, {"title": "ocean wave", "description": "<b>denim</b>"}]
    (folder / "genres.txt").write_text("\n".join(COLOURS))
    arguments = ("--genres", folder / "genres.txt", "--recipe", tiny, "--state", folder / "state")
    manifest = write_manifest(folder / "rows.csv", rows)
    with serving(
        folder, manifest, *arguments, *SPOKEN, env={"VIDGENRE_TOKEN": "s3cret"}
    ) as running:
        until(lambda: running.ask("GET", "/v1/review/videos").json["total"] == 8)
        yield running
        assert "Traceback" not in running.log.read_text()


@pytest.fixture
def clip(colours):
    """The bytes of a small red video."""
    return (colours.parent / "0.mp4").read_bytes()


@pytest.fixture
def unlabelled(tmp_path, colours):
    """A manifest of the 18 videos of `colours`, whose ids begin with their true genres."""
    rows = [
        {"id": f"{genre}-{n}", "video": colours.parent / f"{n}.mp4", "title": title(genre, n)}
        for n, genre in enumerate(list(COLOURS) * 6)
    ]
    (tmp_path / "genres.txt").write_text("\n".join(COLOURS))
    return write_manifest(tmp_path / "videos.csv", rows)
