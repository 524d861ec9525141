"""What a real Kodi shows after an export. Run it with VIDGENRE_TEST_KODI=1."""

import os

import pytest
from support import kodi

from vidgenre.export import export

FIELDS = "<title>{}</title><plot>Q&A at sea</plot><director>Ann</director><rating>7.5</rating>"
NFOS = {
    "films/Film (1999)/movie.nfo": f"<movie>{FIELDS.format('Film')}<genre>Drama</genre></movie>",
    "films/Other/release.nfo": f"<movie>{FIELDS.format('Other')}<genre>Drama</genre></movie>",
    "films/Early/movie.nfo": f"<movie>{FIELDS.format('Early')}</movie>",
    "shows/Show/tvshow.nfo": "<tvshow><title>Show</title><genre>Drama</genre></tvshow>",
    "shows/Show/Season 1/S01E02.nfo": f"<episodedetails>{FIELDS.format('Two')}"
    "<season>1</season><episode>2</episode></episodedetails>",
}


@pytest.mark.skipif(not os.environ.get("VIDGENRE_TEST_KODI"), reason="starts Kodi; opt in")
def test_kodi_shows_the_genres_and_keeps_the_other_fields(videos, tmp_path):
    for name, text in NFOS.items():
        videos.put(name, text)
    results = videos.save(
        videos.record("films/Home/At the beach.mp4", "travel & sea"),
        videos.record("films/Talk/Name [dQw4w9WgXcQ].mp4", "science", title="Name: a talk"),
        videos.record("films/Early/early one.mkv", "art"),
        videos.record("films/Film (1999)/Film (1999).mkv", "news/events"),
        videos.record("films/Other/other.mkv", "music"),
        videos.record("shows/Show/Season 1/S01E02.mkv", "cooking"),
    )
    assert [c.action for c in export(results, "nfo", True)] == ["skipped"] * 2 + ["update"] * 5
    made = export(results, "nfo", True, create=True)
    assert [c.action for c in made] == ["create"] * 2 + ["unchanged"] * 5
    new = videos.save(videos.record("shows/Show/Season 1/S01E03.mkv", "cooking"))
    export(new, "nfo", write=True, force=True)

    shown = kodi.scan(tmp_path / "home", videos.folder / "films", videos.folder / "shows")
    assert {name: (one["title"], one["genre"]) for name, one in shown.items()} == {
        "At the beach.mp4": ("At the beach", ["travel & sea"]),
        "Name [dQw4w9WgXcQ].mp4": ("Name: a talk", ["science"]),
        "early one.mkv": ("Early", ["art"]),
        "Film (1999).mkv": ("Film", ["Drama", "news\u2215events"]),
        "other.mkv": ("Other", ["Drama", "music"]),
        "S01E02.mkv": ("Two", ["Drama", "cooking"]),
        "S01E03.mkv": ("S01E03", ["Drama", "cooking"]),
    }
    for name in ("Film (1999).mkv", "other.mkv", "early one.mkv", "S01E02.mkv"):
        assert [shown[name][field] for field in kodi.FIELDS[3:]] == ["Q&A at sea", ["Ann"], 7.5]
