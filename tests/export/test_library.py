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
def test_a_dry_run_tells_the_same_and_touches_nothing(library, tmp_path, to):
    planned = library.export(to, "sports", write=False)
    assert library.snapshot() == {"a.mp4": b""}
    assert not (tmp_path / "state").exists()
    assert library.export(to, "sports") == planned
    written = library.snapshot()
    assert library.undo(to, write=False).action == "delete"
    assert library.snapshot() == written


def test_only_accepted_results_for_videos_are_exported(library):
    (library.folder / "stills").mkdir()
    results = library.save(
        library.record("ok.mp4", "news"),
        library.record("partial.mp4", "news", status="partial"),
        library.record("unsure.mp4", "news", decision="review"),
        library.record("failed.mp4", "news", status="failed"),
        library.record("song.mp3", "music"),
        library.record("stills", "news"),
        library.record("tvshow.mp4", "news"),
        library.record("text", "news", path=None),
        library.record("gone.mp4", "news", path=str(library.folder / "moved.mp4")),
        library.record("odd.mp4", "news", path="\ud800.mp4"),
    )
    actions = [change.action for change in export(results, "nfo", write=True)]
    assert actions == ["create"] * 2 + ["skipped"] * 5 + ["failed"] * 2
    assert {path.name for path in library.folder.glob("*.nfo")} == {"ok.nfo", "partial.nfo"}


def test_undo_needs_no_video_and_survives_an_impossible_name(library):
    library.export("nfo", "sports")
    odd = library.record("odd.mp4", path="\ud800.mp4")
    results = library.save(odd, library.record("a.mp4"))
    (library.folder / "a.mp4").unlink()
    assert [c.action for c in export(results, "nfo", True, True)] == ["failed", "delete"]


def test_an_unsure_result_leaves_earlier_genres_but_undo_reaches_them(library):
    library.export("nfo", "sports")
    results = library.save(library.record("a.mp4", "news", decision="review"))
    assert export(results, "nfo", write=True)[0].action == "skipped"
    assert export(results, "nfo", write=True, undo=True)[0].action == "delete"


@pytest.mark.parametrize(
    ("video", "beside", "chosen"),
    [
        ("a.mp4", ["movie.nfo", "a-trailer.mp4"], ["movie.nfo"]),
        ("a.mp4", ["movie.nfo", "a.nfo"], ["a.nfo", "movie.nfo"]),
        ("a.mp4", ["movie.nfo", "b.mkv"], ["a.nfo"]),
        ("a-trailer.mp4", ["movie.nfo", "a.mp4"], ["a-trailer.nfo"]),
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
def test_the_sidecar_in_use_is_the_one_that_changes(library, video, beside, chosen):
    to = chosen[0][-3:].lower()
    for name in beside:
        library.put(name, {"nfo": NFO, "xmp": XMP}.get(name[-3:].lower(), ""))
    results = library.save(library.record(video, "sports"))
    before = library.snapshot()
    export(results, to, write=True)
    changed = {name: data for name, data in library.snapshot().items() if data != before.get(name)}
    assert sorted(changed) == chosen
    assert to == "nfo" or b"<!--kept-->" in changed[chosen[0]]
    assert {change.action for change in export(results, to, write=True)} == {"unchanged"}
    export(results, to, write=True, undo=True)
    assert library.snapshot() == before


def test_undo_finds_movie_nfo_after_another_film_joins_the_folder(library):
    nfo = library.put("movie.nfo", NFO)
    library.export("nfo", "sports")
    library.undo("nfo", video="b.mp4")
    assert "sports" in nfo.read_text()
    export(library.save(library.record("a.mp4")), "nfo", write=True, undo=True)
    assert nfo.read_text() == NFO


def test_videos_that_share_a_sidecar_pool_their_last_results(library):
    results = library.save(
        library.record("a.mp4", "old"),
        library.record("a.mkv", "news"),
        library.record("a.mp4", "sports"),
    )
    assert [change.added for change in export(results, "nfo", True)] == [("sports", "news")]
    assert [change.action for change in export(results, "nfo", True)] == ["unchanged"]


def test_links_and_permissions_stay(library):
    real = library.put("store/real.nfo", NFO)
    real.chmod(0o640)
    (library.folder / "a.nfo").symlink_to(real)
    library.export("nfo", "sports")
    assert "sports" in real.read_text()
    assert real.stat().st_mode & 0o777 == 0o640
    real.chmod(0o440)
    assert "read-only" in library.export("nfo", "news").note
    assert "news" not in real.read_text()


def test_a_write_that_fails_loses_nothing(library, monkeypatch):
    library.put("a.nfo", NFO)

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    assert "No space" in library.export("nfo", "sports").note
    assert library.snapshot() == {"a.mp4": b"", "a.nfo": NFO.encode()}


def test_wrong_calls_are_refused_before_any_write(library, tmp_path):
    with pytest.raises(InputError, match="nfo or xmp"):
        library.export("json", "sports")
    (tmp_path / "state").write_text("in the way")
    with pytest.raises(SetupError, match="XDG_STATE_HOME"):
        library.export("nfo", "sports")
    assert library.snapshot() == {"a.mp4": b""}


def test_the_command_shows_then_writes_and_reports_failures(library):
    results = library.save(library.record("[red]\x1b[2J.mp4", "[bold]news"))
    shown = run(results, "--to", "nfo")
    assert shown.exit_code == 0
    assert "[red]\\x1b[2J.nfo  +[bold]news" in shown.stdout
    assert "--write" in shown.stderr
    assert not list(library.folder.glob("*.nfo"))
    library.put("bad.nfo", "<movie>")
    library.save(library.record("bad.mp4", "news"), library.record("a.mp4", "news"))
    written = run(results, "--to", "NFO", "--write")
    assert written.exit_code == 1
    assert "bad.nfo" in written.stderr
    assert (library.folder / "a.nfo").exists()


def test_plain_spells_out_only_what_could_steer_a_terminal():
    assert plain("a\x1b[0m\r\n\x9b\u2066\udcff") == r"a\x1b[0m\r\n\x9b\u2066\udcff"
    assert plain("C:\\été [1] 体育 👩\u200d🔬") == "C:\\été [1] 体育 👩\u200d🔬"
