import os

import pytest
from support.collections import pictures
from support.media import write_video

import vidgenre
from vidgenre.errors import InputError
from vidgenre.export import export

CSV = """\
id,path,status,genres,confidence,decision,used,error,score:música,score:+18,score:status
'-a.mp4,'-a.mp4,ok,'+18|música,0.9,accept,frames|sound,,0.9,0.8,0.1
b.mp4,b.mp4,ok,música,0.4,review,frames,,0.4,0.3,0.3
c.mp4,c.mp4,failed,,,review,,"no picture, no sound",,,
"""
JSONL = """\
{"path": "-a.mp4", "status": "ok", "genres": ["+18", "música"], "decision": "accept", "scores": {}}
{"path": "b.mp4", "status": "ok", "genres": ["música"], "decision": "review"}
{"path": "c.mp4", "status": "failed", "genres": [], "decision": null, "error": "no picture"}
"""


@pytest.mark.parametrize(
    "content",
    [
        CSV.encode(),
        CSV.replace(",", ";")
        .replace("accept", "Accept ")
        .replace("\n", "\r\n")
        .encode("utf-8-sig"),
        ("#TYPE System.Management.Automation.PSCustomObject\n" + CSV).encode("utf-16"),
        JSONL.encode(),
        JSONL.replace("\n", "\r\n").encode("utf-16"),
    ],
    ids=["csv", "spreadsheet", "powershell csv", "jsonl", "powershell jsonl"],
)
def test_results_mean_the_same_however_they_were_saved(videos, content):
    video = videos.put("-a.mp4")
    changes = export(videos.put("results.txt", content), "nfo", create=True)
    assert [change.action for change in changes] == ["create", "skipped", "skipped"]
    assert (changes[0].video, changes[0].added) == (video, ("+18", "música"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("video,genre\n-a.mp4,news\n", "'status' or 'decision'"),
        (CSV.replace("0.4,review", "0.4,maybe"), "'maybe' is not known"),
        (JSONL[:-30], "line"),
        ("", "results.csv"),
    ],
)
def test_bad_results_are_refused_before_any_write(videos, content, cause):
    videos.put("-a.mp4")
    with pytest.raises(InputError, match=cause):
        export(videos.put("results.csv", content), "nfo", write=True, create=True)
    assert not list(videos.folder.glob("*.nfo"))


def test_a_typed_list_is_split_but_a_models_genre_is_not(videos):
    videos.put("a.mp4")
    head = "path,status,decision,genres,score:a,score:b,score:a & b\n"
    for cell, added in {"a; b": ("a", "b"), "a & b": ("a & b",)}.items():
        results = videos.put("results.csv", f"{head}a.mp4,ok,accept,{cell},0,0,0\n")
        assert export(results, "nfo", create=True)[0].added == added


def test_the_parts_of_a_file_pool_their_genres(videos):
    parts = [videos.record("a.mp4", genre, id=f"a.mp4#t={n}") for n, genre in enumerate("xy")]
    assert export(videos.save(*parts), "nfo", create=True)[0].added == ("x", "y")


def test_a_name_that_is_not_utf8_is_found_from_csv(videos):
    video = videos.put(os.fsdecode(b"caf\xe9.mp4"))
    row = f"path,status,decision,genres\n{video},ok,accept,música\n"
    results = videos.put("results.csv", row.encode("utf-8", "backslashreplace"))
    assert export(results, "nfo", write=True, create=True)[0].sidecar == video.with_suffix(".nfo")
    assert export(results, "nfo", write=True, undo=True)[0].action == "delete"


def test_a_librarys_corrections_replace_what_was_exported(videos, tmp_path, colour_model):
    for seed, name in enumerate(("1.mp4", "2.mp4")):
        write_video(videos.folder / name, pictures("red", seed))
    state = tmp_path / "library"

    def exported(**options):
        changes = export(videos.folder, "nfo", write=True, state=state, **options)
        return [(c.sidecar.name, c.added, c.removed) for c in changes if c.added or c.removed]

    with pytest.raises(InputError, match="vidgenre sync"):
        exported()
    with vidgenre.Library(videos.folder, state) as library:
        library.sync(model=colour_model, threshold=0.01)
        assert exported() == []
        assert exported(create=True) == [("1.nfo", ("red",), ()), ("2.nfo", ("red",), ())]
        library.label({videos.folder / "1.mp4": ["blue"], videos.folder / "2.mp4": []})
        assert exported() == [("1.nfo", ("blue",), ("red",)), ("2.nfo", (), ("red",))]
        (videos.folder / "1.mp4").rename(videos.folder / "3.mp4")
        library.sync()
        assert exported() == [("3.nfo", ("blue",), ()), ("1.nfo", (), ("blue",))]
        assert [change.action for change in export(library, "nfo")] == ["unchanged"] * 2
        library.label({videos.folder / "3.mp4": None})
        library.sync(threshold=1.0)
        assert exported() == [("3.nfo", (), ("blue",))]
    assert sorted(videos.snapshot()) == ["2.mp4", "3.mp4"]
