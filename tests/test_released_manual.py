"""The commands and programs of the released manuals, word for word, on the real networks.

A program that follows one of them must keep working, so change these lines only together with an
upgrade step in the changelog. The manuals' cluster is in extraction/test_cluster.py.
"""

import csv
import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pytest
from support import jellyfin
from support.collections import run, write_manifest
from support.patterns import SLANTS, write_pictures, write_videos

import vidgenre
import vidgenre.advice
import vidgenre.export
import vidgenre.report
from benchmarks.service.harness import serving

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).parents[1] / "examples"
GENRES = """name,description
lectures,A teacher explains a subject; slides or a blackboard; a lecture hall
harbour,Ships and cranes in a port; loading cargo; ferries and fishing boats
"""


@pytest.fixture(scope="module")
def material(tmp_path_factory):
    """A folder with the files that the manual's lines name."""
    folder = tmp_path_factory.mktemp("material")
    for name in ("examples/videos", "videos", "Videos"):
        shutil.copytree(EXAMPLES / "videos", folder / name)
    for name in ("talk.mp4", "final.mp4"):
        shutil.copy(EXAMPLES / "videos/clip-2.mp4", folder / name)
    (folder / "genres.txt").write_text("news\nsport\ncooking\n")
    (folder / "genres.csv").write_text(GENRES + "".join(f"{name},\n" for name in SLANTS))
    write_videos(folder)
    write_videos(folder, first=15, name="test.csv")
    (folder / "archive").mkdir()
    for row in rows(folder / "labels.csv"):
        (genre := folder / "sorted" / row["genre"]).mkdir(parents=True, exist_ok=True)
        for place in (genre, folder / "archive"):
            shutil.copy(folder / row["video"], place)
    write_manifest(folder / "concepts.csv", write_pictures(folder))
    return folder


@pytest.fixture(autouse=True)
def _in_a_copy(material, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(material, tmp_path / "here"))


def shell(lines, **environment):
    """Run lines as typed, stop at the first that fails, and return what they printed."""
    programs = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    settings = {"env": os.environ | {"PATH": programs} | environment, "timeout": 900}
    done = subprocess.run(["sh", "-ex", "-c", lines], capture_output=True, text=True, **settings)
    assert done.returncode == 0, done.stderr
    return done.stdout


def call(lines):
    """Do as `shell` does for plain commands and pipes, without the seconds that a process costs."""
    for line in lines.strip().splitlines():
        printed = ""
        for command in line.split(" | "):
            done = run(*map(os.path.expanduser, shlex.split(command)[1:]), input=printed)
            assert done.returncode == 0, f"{command}\n{done.stderr}"
            printed = done.stdout
    return printed


def rows(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_tagging_and_the_cache():
    printed = shell("""
        vidgenre extract videos/
        vidgenre tag videos/
        vidgenre tag videos/ --genres youtube
        vidgenre tag videos/ -o results.csv --report results.html
        vidgenre tag talk.mp4 --explain
        vidgenre tag examples/videos --report tags.html
        vidgenre tag videos/ --workers 4 -o results.csv
        vidgenre tag videos/ --genres genres.txt -o results.csv --report results.html
        vidgenre export results.csv --to nfo
        vidgenre cache
        vidgenre cache prune --keep 2GB
        vidgenre cache prune --unused-days 90
    """)
    assert "food and cooking" in printed
    assert [row["genres"] for row in rows("results.csv")][:3] == ["cooking", "sport", "news"]
    assert all("clip-4" in Path(page).read_text() for page in ("results.html", "tags.html"))


def test_export_and_its_undo():
    home = {"HOME": str(Path.cwd())}
    shell("vidgenre tag ~/Videos --format jsonl -o results.jsonl", **home)
    shell("vidgenre export results.jsonl --to nfo")
    changes = vidgenre.export.export("results.jsonl", "nfo", write=False, undo=False, create=True)
    assert not list(Path("Videos").glob("*.nfo"))
    shell("vidgenre export results.jsonl --to nfo --create --write")
    written = [change for change in changes if change.added]
    assert written
    assert all(change.added[0] in Path(change.sidecar).read_text() for change in written)
    shell("vidgenre export results.jsonl --to nfo --undo --write")
    assert not list(Path("Videos").glob("*.nfo"))


def test_training_and_evaluating():
    shell("""
        vidgenre train labels.csv -o model
        vidgenre train sorted/ -o model
        vidgenre train labels.csv -o model --precision 0.9
        vidgenre train labels.csv -o model --genres genres.csv --precision 0.9
        vidgenre tag videos/ --model model
        vidgenre evaluate labels.csv
        vidgenre evaluate labels.csv --zero-shot
        vidgenre evaluate labels.csv --report evaluation.html
        vidgenre evaluate test.csv --model model --report evaluation.html
    """)
    assert set(vidgenre.load("model").names) == {"lectures", "harbour", *SLANTS}
    assert "slanted" in Path("evaluation.html").read_text()


def test_rounds_of_labelling():
    truth = {row["video"]: row["genre"] for row in rows("labels.csv")}

    def fill_in(path):
        filled = [row | {"genre": truth[Path(row["video"]).name]} for row in rows(path)]
        write_manifest(Path(path), filled)

    shell("vidgenre suggest archive/ --count 50 -o round1.csv")
    Path("round1.csv").unlink()
    shell("vidgenre suggest archive/ -o round1.csv")
    write_manifest(Path("round1.csv"), rows("round1.csv")[:9])
    fill_in("round1.csv")
    shell("vidgenre suggest archive/ round1.csv --with-labelled -o round2.csv")
    fill_in("round2.csv")
    shell("vidgenre train round2.csv -o model")
    assert sum(vidgenre.load("model").examples) == len(truth)
    advice = vidgenre.advice.suggest("archive/", count=5)
    assert (len(advice.suggestions), len(advice.labelled), len(advice.failed)) == (5, 0, 0)


def test_the_python_example():
    for video in vidgenre.tag("videos/", genres=["news", "sport", "cooking"]):
        assert video.id and video.genres and video.decision and 0 < video.confidence <= 1

    done = vidgenre.train("labels.csv", "model", precision=0.9)
    assert done.evaluation.map > 0.9

    model = vidgenre.load("model")
    (result,) = vidgenre.tag(vidgenre.Video("new", title="Sourdough for beginners"), model=model)
    assert (set(result.scores), set(result.evidence.sources)) == (set(SLANTS), {"metadata"})

    vidgenre.report.write_tag_report(Path("tags.html"), [result], model, vidgenre.Options())
    vidgenre.report.write_evaluation_report(Path("cv.html"), done.evaluation, vidgenre.Options())
    assert all("slanted" in Path(page).read_text() for page in ("tags.html", "cv.html"))


def test_the_descriptors_example():
    from vidgenre import descriptors as d

    frames = list(np.random.default_rng(0).integers(0, 256, (20, 240, 320, 3), np.uint8))
    channel = "dense8-csift"
    sampler = d.DescriptorSampler()
    for frame in frames:
        sampler.add(d.describe_frame(frame, [channel])[channel])
    codebook = d.fit_codebook(sampler.sample(), dimensions=d.pca_dimensions(channel), name=channel)

    encoder = d.WordEncoder(codebook)
    assert encoder.histogram(d.describe_frame(frames[0], [channel])[channel]).shape == (4096,)


def test_the_recipe_files():
    Path("wide.toml").write_text("""
        extends = "default"
        frames.count = 16
        frames_alike = 1                    # embed every sampled frame
        channels.frames-concepts.on = false
        channels.frames-mean = { kind = "embedding", source = "frames", weight = 0.5 }
    """)
    Path("sharp.toml").write_text("""
        extends = "visapp2012"
        codebooks = { sigma_scale = 0.3, square_root = true }
    """)
    assert "frames-mean" in vidgenre.evaluate("labels.csv", recipe="wide.toml").channels
    assert vidgenre.evaluate("labels.csv", recipe="sharp.toml", use="dense8-sift").map > 0.9


def test_the_papers():
    Path("relations.txt").write_text("level excludes slanted\n")
    lines = (f"{quote(row['genre'])} 0 {quote(row['video'])} 1\n" for row in rows("test.csv"))
    Path("qrels.txt").write_text("".join(lines))
    shell("""
        vidgenre detectors train concepts.csv -o detectors/ --relations relations.txt
        vidgenre evaluate labels.csv --recipe visapp2012 --detectors detectors/
        vidgenre train labels.csv -o model/ --recipe mediaeval2011 --detectors detectors/
        vidgenre tag test.csv --model model/ --format trec -o run.txt
        vidgenre train labels.csv -o scenes/ --recipe visapp2012 --use dense8-sift
        vidgenre evaluate test.csv --model scenes/
        vidgenre evaluate labels.csv --recipe visapp2012 --use sound
    """)
    assert "1.000" in shell("vidgenre evaluate --run run.txt --qrels qrels.txt")


@pytest.mark.parametrize("arguments", ["--model my-model", "videos/ --genres genres.txt"])
def test_the_service(arguments, tmp_path):
    vidgenre.train("labels.csv", "my-model")
    # Serving a collection takes a token since, as the changelog says.
    token = {"VIDGENRE_TOKEN": "s3cret"} if "videos/" in arguments else {}
    with serving(tmp_path, *arguments.split(), env=token) as server:
        for text in ({"title": "Cup final"}, {"title": "Cup final", "tags": "football, goals"}):
            upload = () if "tags" in text else ("final.mp4", Path("final.mp4").read_bytes())
            answer = json.loads(server.tag(*upload, **text).body)
            assert (answer["status"], "frames" in answer["used"]) == ("ok", bool(upload))
        if token:
            answer = server.tag("final.mp4", Path("final.mp4").read_bytes(), keep="true").json
            feedback = {"answer": answer["answer"], "genres": ["sport"]}
            assert server.ask("POST", "/v1/feedback", feedback).status == 200
        else:
            subtitles = "1\n00:00:00,000 --> 00:00:02,000\nWhat a goal!\n"
            for transcript in ("What a goal!", subtitles):
                text = {"title": "Cup final", "transcript": transcript}
                assert "speech" in server.ask("POST", "/v1/tag", text).json["used"]
        for path in ("/v1/genres", "/v1/limits", "/v1/health", "/v1/ready", "/metrics"):
            assert server.ask("GET", path).status == 200


# What the second manual added.


@pytest.fixture
def _two_named_videos():
    for clip, name in (("clip-1", "a"), ("clip-3", "b")):
        Path(f"videos/{clip}.mp4").rename(f"videos/{name}.mp4")


@pytest.mark.usefixtures("_two_named_videos")
def test_the_library():
    call("""
        vidgenre sync videos/ --genres news,sport,cooking
        vidgenre list videos/ --decision review -o review.xlsx
        vidgenre label videos/ review.xlsx
        vidgenre export videos/ --to nfo --create --write
        vidgenre search videos/ "a dog on a beach"
        vidgenre sync videos/
        vidgenre sync videos/ --genres genres.csv --export nfo
    """)
    labels = zip(("a", "b", "clip-2", "clip-4"), ("harbour", "lectures") * 2, strict=True)
    write_manifest(
        Path("labels.csv"), [{"video": f"videos/{v}.mp4", "genre": g} for v, g in labels]
    )
    history = call("""
        vidgenre label videos/ labels.csv
        vidgenre label videos/ videos/a.mp4 --genre news
        vidgenre search videos/ "a wedding" --top 20 | vidgenre label videos/ - --genre weddings
        vidgenre label videos/ --history
    """)
    assert "label 4 as weddings" in history
    call("""
        vidgenre label videos/ --undo
        vidgenre train videos/ --library -o my-model
        vidgenre sync videos/ --model my-model
        vidgenre sync archive/
        vidgenre discover archive/ --report groups.html
    """)
    assert "<genre>news</genre>" in Path("videos/a.nfo").read_text()


@pytest.mark.usefixtures("_two_named_videos")
def test_the_library_in_python():
    with vidgenre.Library("videos/") as library:
        changes = library.sync(genres="genres.csv")
        library.label({"videos/a.mp4": ["news"], "videos/b.mp4": []}, who="Ann")
        (record,) = library.list(genre="news", by="person")
        hits = [(hit.id, hit.time_s) for hit in library.search("a dog on a beach", top=5)]
    assert (record.id, record.genres, bool(record.when)) == ("videos/a.mp4", ("news",), True)
    assert len(changes.added) == len(hits) == 4
    for name in ("watch", "counts", "similar", "discover", "undo", "rename_genre"):
        assert getattr(vidgenre.Library, name).__doc__


def test_exporting_a_library(monkeypatch):
    monkeypatch.setenv("HOME", str(Path.cwd()))
    monkeypatch.setenv("JELLYFIN_API_KEY", jellyfin.KEY)
    call("""
        vidgenre sync ~/Videos
        vidgenre export ~/Videos --to nfo
        vidgenre export ~/Videos --to nfo --create --write
    """)
    written = sorted(Path("Videos").glob("*.nfo"))
    call("vidgenre export ~/Videos --to nfo --undo --write")
    assert written
    assert not list(Path("Videos").glob("*.nfo"))
    with jellyfin.Server() as server:
        server.hold(*(jellyfin.item(n, f"/media/clip-{n}.mp4") for n in range(1, 5)))
        to = f"--to jellyfin --server {server.url} --map {Path.cwd()}/Videos=/media"
        printed = call(f"vidgenre export ~/Videos {to}")
        server.shutdown()
    assert written[0].stem in printed


def test_timelines():
    Path("recordings").mkdir()
    for name in ("evening.mp4", "recordings/monday.mp4"):
        shutil.copy("talk.mp4", name)
    Path("genres.csv").write_text(Path("genres.csv").read_text() + "advert,A commercial\n")
    call("""
        vidgenre train labels.csv -o model --unlabelled videos/
        vidgenre train labels.csv -o model --genres genres.csv --precision 0.9
        vidgenre tag videos/ --genres news,sport,cooking --effort quick
        vidgenre timeline evening.mp4 --genres genres.txt
        vidgenre timeline evening.mp4 --model model -o evening.vtt
        vidgenre timeline evening.mp4 -o evening.ffmetadata
        vidgenre timeline recordings/ --model model --skip advert --beside
    """)
    assert Path("evening.vtt").read_text().startswith("WEBVTT")
    assert "[CHAPTER]" in Path("evening.ffmetadata").read_text()
    (record,) = vidgenre.timeline("recordings/", model="model", shortest_s=30)
    (segment,) = record.segments
    assert record.id and segment.start_s < segment.end_s and segment.genres and segment.decision
