import pytest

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
def test_results_mean_the_same_however_they_were_saved(library, content):
    video = library.put("-a.mp4")
    changes = export(library.put("results.txt", content), "nfo")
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
def test_bad_results_are_refused_before_any_write(library, content, cause):
    library.put("-a.mp4")
    with pytest.raises(InputError, match=cause):
        export(library.put("results.csv", content), "nfo", write=True)
    assert not list(library.folder.glob("*.nfo"))
