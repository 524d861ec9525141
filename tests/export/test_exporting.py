import pytest
import typer
from typer.testing import CliRunner

from vidgenre.cli.export import export as command
from vidgenre.cli.terminal import plain
from vidgenre.errors import InputError, SetupError
from vidgenre.export import export

NFO = "<movie><title>A</title></movie>"
XMP = '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><!--kept--></rdf:RDF>'


def run(*arguments):
    app = typer.Typer()
    app.command()(command)
    return CliRunner().invoke(app, [str(argument) for argument in arguments])


@pytest.mark.parametrize("to", ["nfo", "xmp"])
def test_a_dry_run_tells_the_same_and_touches_nothing(videos, tmp_path, to):
    planned = videos.export(to, "sports", write=False)
    assert videos.snapshot() == {"a.mp4": b""}
    assert not (tmp_path / "state").exists()
    assert videos.export(to, "sports") == planned
    written = videos.snapshot()
    assert videos.undo(to, write=False).action == "delete"
    assert videos.snapshot() == written


def test_only_accepted_results_for_videos_are_exported(videos):
    (videos.folder / "stills").mkdir()
    results = videos.save(
        videos.record("ok.mp4", "news"),
        videos.record("partial.mp4", "news", status="partial"),
        videos.record("unsure.mp4", "news", decision="review"),
        videos.record("failed.mp4", "news", status="failed"),
        videos.record("song.mp3", "music"),
        videos.record("stills", "news"),
        videos.record("tvshow.mp4", "news"),
        videos.record("text", "news", path=None),
        videos.record("gone.mp4", "news", path=str(videos.folder / "moved.mp4")),
        videos.record("odd.mp4", "news", path="\ud800.mp4"),
    )
    actions = [change.action for change in export(results, "nfo", write=True, create=True)]
    assert actions == ["create"] * 2 + ["skipped"] * 5 + ["failed"] * 2
    assert {path.name for path in videos.folder.glob("*.nfo")} == {"ok.nfo", "partial.nfo"}


def test_undo_needs_no_video_and_survives_an_impossible_name(videos):
    videos.export("nfo", "sports")
    odd = videos.record("odd.mp4", path="\ud800.mp4")
    results = videos.save(odd, videos.record("a.mp4"))
    (videos.folder / "a.mp4").unlink()
    assert [c.action for c in export(results, "nfo", True, True)] == ["failed", "delete"]


@pytest.mark.parametrize("to", ["nfo", "xmp"])
def test_undo_follows_results_into_a_renamed_folder(videos, to):
    for name in ("other/a.mp4", "trip/a.mp4"):
        videos.export(to, "sports", video=name)
    (videos.folder / "trip").rename(videos.folder / "journey")
    assert [c.action for c in export(videos.results, to, True, True)] == ["delete"]
    assert [path.parent.name for path in videos.folder.rglob(f"*.{to}")] == ["other"]


def test_an_unsure_result_leaves_earlier_genres_but_undo_reaches_them(videos):
    videos.export("nfo", "sports")
    results = videos.save(videos.record("a.mp4", "news", decision="review"))
    assert export(results, "nfo", write=True)[0].action == "skipped"
    assert export(results, "nfo", write=True, undo=True)[0].action == "delete"


@pytest.mark.parametrize(
    ("video", "beside", "chosen"),
    [
        ("a.mp4", ["movie.nfo", "a-trailer.mp4"], ["movie.nfo"]),
        ("a.mp4", ["movie.nfo", "a.nfo"], ["a.nfo", "movie.nfo"]),
        ("a.mp4", ["movie.nfo", "b.mkv"], ["a.nfo"]),
        ("a-trailer.mp4", ["movie.nfo", "a.mp4", "a-trailer.nfo"], ["a-trailer.nfo"]),
        ("a.mp4", ["release.nfo", "a-trailer.mp4"], ["release.nfo"]),
        ("a.mp4", ["release.nfo", "b.mp4"], ["a.nfo"]),
        ("VIDEO_TS/VTS_01_1.VOB", ["movie.nfo"], ["movie.nfo"]),
        ("BDMV/STREAM/1.m2ts", ["BDMV/index.nfo"], ["index.nfo"]),
        ("CD1/a.avi", ["videos.nfo"], ["videos.nfo"]),
        ("videos - 720p.mp4", ["Movie.NFO", "videos - 1080p.mp4"], ["Movie.NFO"]),
        ("a-cd1.avi", ["a.nfo", "a-cd2.avi", "b.avi"], ["a.nfo"]),
        ("a part 2.mp4", ["a.nfo", "a.mp4"], ["a part 2.nfo"]),
        ("a.b.mp4", ["a.b.NFO"], ["a.b.NFO"]),
        ("a.mp4", ["a.xmp"], ["a.xmp"]),
        ("a.mp4", ["a.xmp", "a.mp4.xmp"], ["a.mp4.xmp"]),
        ("a.MP4", ["a.mp4.xmp"], ["a.mp4.xmp"]),
        ("a.mov", ["a.xmp", "a.HEIC"], ["a.mov.xmp"]),
    ],
)
def test_the_sidecar_in_use_is_the_one_that_changes(videos, video, beside, chosen):
    to = chosen[0][-3:].lower()
    for name in beside:
        videos.put(name, {"nfo": NFO, "xmp": XMP}.get(name[-3:].lower(), ""))
    results = videos.save(videos.record(video, "sports"))
    before = videos.snapshot()
    export(results, to, write=True, create=to == "nfo")
    changed = {name: data for name, data in videos.snapshot().items() if data != before.get(name)}
    assert sorted(changed) == chosen
    assert to == "nfo" or b"<!--kept-->" in changed[chosen[0]]
    assert {change.action for change in export(results, to, write=True)} == {"unchanged"}
    export(results, to, write=True, undo=True)
    assert videos.snapshot() == before


def test_undo_finds_movie_nfo_after_another_film_joins_the_folder(videos):
    nfo = videos.put("movie.nfo", NFO)
    videos.export("nfo", "sports")
    videos.undo("nfo", video="b.mp4")
    assert "sports" in nfo.read_text()
    export(videos.save(videos.record("a.mp4")), "nfo", write=True, undo=True)
    assert nfo.read_text() == NFO


def test_videos_that_share_a_sidecar_pool_their_last_results(videos):
    results = videos.save(
        videos.record("a.mp4", "old"),
        videos.record("a.mkv", "news"),
        videos.record("a.mp4", "sports"),
    )
    assert [one.added for one in export(results, "nfo", True, create=True)] == [("sports", "news")]
    assert [change.action for change in export(results, "nfo", True)] == ["unchanged"]


@pytest.mark.parametrize(("to", "text"), [("nfo", NFO), ("xmp", XMP)])
def test_a_later_export_leaves_what_another_video_put_in_a_shared_sidecar(
    videos, move_machine, to, text
):
    sidecar = videos.put(f"a.{to}", text)
    videos.export(to, "sports")
    assert videos.export(to, "sports", video="a.mkv").action == "update"
    move_machine()
    change = videos.export(to, "news", video="a.mkv")
    assert (change.added, change.removed) == (("news",), ())
    assert videos.undo(to).removed == ("sports",)
    assert videos.export(to, "news", video="a.mkv").action == "unchanged"
    videos.undo(to, video="a.mkv")
    assert sidecar.read_text() == text


def test_the_genres_of_a_video_that_is_gone_leave_a_shared_sidecar(videos):
    videos.export("nfo", "sports")
    (videos.folder / "a.mp4").unlink()
    assert videos.export("nfo", "news", video="a.mkv").removed == ("sports",)


def test_a_note_of_format_1_is_understood(videos):
    old = (
        '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
        "<!-- Made by vidgenre. Kodi still looks up the other fields: [scrape url] -->\n"
        '<movie override="true">\n  <genre>sports</genre>\n'
        '  <vidgenre>{"genres": ["sports"]}</vidgenre>\n</movie>\n'
    )
    videos.put("a.nfo", old)
    assert videos.export("nfo", "sports").action == "unchanged"
    assert videos.export("nfo", "news").removed == ("sports",)
    assert videos.undo("nfo").action == "delete"


def test_the_command_says_what_to_do_where_a_server_may_hold_genres(videos):
    results = videos.save(videos.record("Film (1999).mkv", "news"))
    shown = run(results, "--to", "nfo", "--write")
    assert shown.exit_code == 0 and "Film (1999).nfo  (a film with a year" in shown.stdout
    assert "--to jellyfin" in shown.stderr and "--force" in shown.stderr
    assert "create" in run(results, "--to", "nfo", "--force").stdout


def test_links_and_permissions_stay(videos):
    real = videos.put("store/real.nfo", NFO)
    real.chmod(0o640)
    (videos.folder / "a.nfo").symlink_to(real)
    videos.export("nfo", "sports")
    assert "sports" in real.read_text()
    assert real.stat().st_mode & 0o777 == 0o640
    real.chmod(0o440)
    assert "read-only" in videos.export("nfo", "news").note
    assert "news" not in real.read_text()


def test_a_write_that_fails_loses_nothing(videos, monkeypatch):
    videos.put("a.nfo", NFO)

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    assert "No space" in videos.export("nfo", "sports").note
    assert videos.snapshot() == {"a.mp4": b"", "a.nfo": NFO.encode()}


def test_wrong_calls_are_refused_before_any_write(videos, tmp_path):
    with pytest.raises(InputError, match="nfo or xmp"):
        videos.export("json", "sports")
    (tmp_path / "state").write_text("in the way")
    with pytest.raises(SetupError, match="XDG_STATE_HOME"):
        videos.export("nfo", "sports")
    assert videos.snapshot() == {"a.mp4": b""}


def test_the_command_shows_then_writes_and_reports_failures(videos):
    results = videos.save(videos.record("[red]\x1b[2J.mp4", "[bold]news"))
    assert "without --create" in run(results, "--to", "nfo").stderr
    shown = run(results, "--to", "nfo", "--create")
    assert shown.exit_code == 0
    assert "[red]\\x1b[2J.nfo  +[bold]news" in shown.stdout
    assert "--write" in shown.stderr
    assert not list(videos.folder.glob("*.nfo"))
    videos.put("bad.nfo", "<movie>")
    videos.save(videos.record("bad.mp4", "news"), videos.record("a.mp4", "news"))
    written = run(results, "--to", "NFO", "--create", "--write")
    assert written.exit_code == 1
    assert "bad.nfo" in written.stderr
    assert (videos.folder / "a.nfo").exists()


def test_plain_spells_out_only_what_could_steer_a_terminal():
    assert plain("a\x1b[0m\r\n\x9b\u2066\udcff") == r"a\x1b[0m\r\n\x9b\u2066\udcff"
    assert plain("C:\\été [1] 体育 👩\u200d🔬") == "C:\\été [1] 体育 👩\u200d🔬"
