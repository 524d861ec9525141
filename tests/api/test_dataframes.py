import sys
from pathlib import Path

import numpy as np
import pytest
from support.collections import run

import vidgenre
from vidgenre import InputError

pd, pl, pq = map(pytest.importorskip, ("pandas", "polars", "pyarrow.parquet"))

CSV = (
    "Video ID,File,Rubrik,title,description,tags,uploader,shelf\n"
    "9,1.mp4,green|red,Fern,,a|b,sam,3\n"
    "2,0.mp4,red,,Long,,,\n"
    ",,,Only words,,c,sam,\n"
)
CELLS = {
    "Video ID": [9, 2, None],
    "File": ["1.mp4", "0.mp4", None],
    "Rubrik": [["green", "red"], ["red"], None],
    "title": ["Fern", None, "Only words"],
    "description": [None, "Long", None],
    "tags": [["a", "b"], [], ["c", None]],
    "uploader": ["sam", None, "sam"],
    "shelf": [3.0, float("nan"), None],
}
FRAMES = {
    "pandas": lambda: pd.DataFrame(CELLS),
    "nullable": lambda: pd.DataFrame(CELLS).convert_dtypes(),
    "index": lambda: pd.DataFrame(CELLS).set_index("Video ID"),
    "index and column": lambda: pd.DataFrame(CELLS).set_index("Video ID", drop=False),
    "objects": lambda: pd.DataFrame(CELLS).assign(
        File=[Path("1.mp4"), Path("0.mp4"), pd.NA],
        Rubrik=[np.array(["green", "red"]), {"red"}, np.nan],
        description=[pd.NaT, "Long", np.float32("nan")],
        uploader=pd.Categorical(CELLS["uploader"]),
    ),
    "polars": lambda: pl.DataFrame(CELLS).cast({"uploader": pl.Categorical}),
    "lazy": lambda: pl.LazyFrame(CELLS),
}


@pytest.fixture
def here(colours, tmp_path, monkeypatch):
    for file in colours.parent.iterdir():
        (tmp_path / file.name).write_bytes(file.read_bytes())
    monkeypatch.chdir(tmp_path)


def read(source):
    return vidgenre.find_examples(source, {"genre": "Rubrik"})


@pytest.mark.parametrize("kind", FRAMES)
def test_a_frame_reads_as_its_manifest_does(kind, here):
    Path("same.csv").write_text(CSV)
    assert read(FRAMES[kind]()) == read("same.csv")
    assert [one.video.id for one in read([FRAMES[kind]()])] == ["9", "2", "3"]


def test_parquet_reads_as_csv_does(here):
    Path("same.csv").write_text(CSV)
    pl.DataFrame(CELLS).write_parquet("polars.parquet")
    pd.DataFrame(CELLS, index=[7, 1, 4]).to_parquet("pandas.parquet")
    assert read("polars.parquet") == read("pandas.parquet") == read("same.csv")
    pd.DataFrame({"title": ["a", "b"]}, pd.RangeIndex(5, 7, name="id")).to_parquet("range.parquet")
    assert [one.id for one in vidgenre.find_videos("range.parquet")] == ["5", "6"]


def test_wrong_frames_and_files_name_the_cause(here, monkeypatch):
    with pytest.raises(InputError, match=r"DataFrame has no column named .*columns="):
        vidgenre.tag(pd.DataFrame({"x": [1]}))
    with pytest.raises(InputError, match="DataFrame has no rows"):
        vidgenre.tag(pl.DataFrame({"video": []}))
    with pytest.raises(InputError, match=r"position 1, column 'video'.*current folder"):
        vidgenre.train(pd.DataFrame({"video": ["0.mp4", "gone.mp4"], "genre": ["a", "b"]}))
    with pytest.raises(InputError, match="An input is nan"):
        vidgenre.tag(pd.Series(["0.mp4", np.nan]))

    pd.DataFrame({"title": pd.Categorical(["x" * 300_000] * 4)}).to_parquet("whole.parquet")
    Path("cut.parquet").write_bytes(Path("whole.parquet").read_bytes()[:-20])
    with pytest.raises(InputError, match=r"cut\.parquet is not a readable Parquet"):
        vidgenre.find_videos("cut.parquet")
    pl.DataFrame({"title": ["x" * 300_000] * 8}).write_parquet("repeated.parquet")
    monkeypatch.setattr("vidgenre.inputs.dataframes.MAX_TABLE_MB", 1)
    with pytest.raises(InputError, match="unpacks to more than"):
        vidgenre.find_videos("repeated.parquet")

    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    for words in (["whole.parquet"], ["0.mp4", "-o", "new.parquet"]):
        done = run("tag", *words)
        assert done.returncode == 2 and ".[parquet]" in done.stderr


def test_the_functions_take_a_frame_and_keep_its_order(here, colour_model, tiny):
    frame = pd.read_csv("labels.csv")[::-1].assign(description=np.nan)
    results = vidgenre.tag(frame, model=colour_model)
    assert isinstance(results, list)
    table = pd.DataFrame(results)
    assert table["id"].tolist() == frame["video"].tolist()
    assert table["genres"].str[0].tolist() == frame["genre"].tolist()
    [along] = vidgenre.timeline(frame[:1], model=colour_model)
    assert along.status == "ok" and "0:00:02" in along._repr_html_()

    model = vidgenre.train(frame[:9], recipe=tiny, validate=False).model
    evaluation = vidgenre.evaluate(pl.scan_csv("labels.csv"), model=model)
    assert (evaluation.videos, evaluation.left_out) == (9, 9)
    assert pd.DataFrame(evaluation.answers())["right"].mean() == evaluation.accuracy
    assert f"{evaluation.map:.3f}" in evaluation._repr_html_()


def test_only_the_edited_rows_of_a_frame_become_labels(here, colour_model):
    pd.read_csv("labels.csv")[["video", "title"]][:4].to_parquet("videos.parquet")
    with vidgenre.Library("videos.parquet") as library:
        library.sync(model=colour_model, learning=False)
        assert "<table" in library.list()._repr_html_()
        first, second = pd.DataFrame(library.list()), pd.DataFrame(library.list())
        assert library.label(first) is None
        assert (
            library.label(pd.DataFrame(vidgenre.tag("videos.parquet", model=colour_model))) is None
        )

        first.loc[0, "genres"] = "blue"
        assert len(library.label(first).videos) == 1
        assert library.label(second) is None  # Another frame's old row takes nothing back.
        assert [one.genres for one in library.list(labelled=True)] == [("blue",)]
        first.at[0, "genres"] = ("red",)
        library.label(first)
        assert not library.list(labelled=True)

        library.label(pl.DataFrame({"video": ["1.mp4"], "genre": [["red", "blue"]]}))
        assert set(library.get("1.mp4").genres) == {"red", "blue"}

    assert run("list", "videos.parquet", "-o", "list.parquet").returncode == 0
    edited = pd.read_parquet("list.parquet")
    edited.at[2, "genres"] = ["green"]
    edited.to_parquet("list.parquet")
    assert run("list", "videos.parquet", "-o", "list.parquet").returncode == 2
    assert "Saved: 1 label" in run("label", "videos.parquet", "list.parquet").stderr


def test_parquet_results_are_typed_and_can_be_exported(here, colour_model):
    Path("bad.mp4").write_text("no video")
    words = ("0.mp4", "bad.mp4", "--model", colour_model, "--threshold", 0, "-o")
    for _ in range(2):  # The second run replaces the first one's file.
        assert run("tag", *words, "out.parquet").returncode == 1
    table = pq.read_table("out.parquet")
    good, bad = table.to_pylist()
    assert good["genres"] == ["red"] and good["score:red"] == good["confidence"] > 0.33
    assert (bad["status"], bad["genres"], bad["confidence"]) == ("failed", [], None)
    assert table.schema.field("genre_ids").type == table.schema.field("genres").type
    assert run("export", "out.parquet", "--to", "xmp", "--write").returncode == 0
    assert "red" in next(Path().glob("0.*xmp")).read_text()

    assert run("timeline", *words, "along.parquet").returncode == 1
    assert pq.read_table("along.parquet")["start_s"].to_pylist() == [0.0, None]
    pd.read_csv("labels.csv").to_parquet("mine.parquet")
    assert "would be overwritten" in run("tag", *words, "mine.parquet").stderr


def test_embeddings_can_be_written_as_parquet(here, tiny):
    for _ in range(2):
        done = run(
            "extract", "0.mp4", "--recipe", tiny, "--use", "frames,speech", "-o", "e.parquet"
        )
        assert done.returncode == 0
    [row] = pq.read_table("e.parquet").to_pylist()
    assert row["id"] == "0.mp4" and np.isnan(row["speech"]).all()
    assert row["frames"] == vidgenre.embed("0.mp4", recipe=tiny, use="frames")["frames"][0].tolist()
