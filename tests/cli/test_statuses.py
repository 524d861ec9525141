"""A script must be able to tell unreadable videos from a failed export and from a crash."""

import shutil
import sys

import pytest
from support.collections import run

import vidgenre
from vidgenre import cli


def test_sync_tells_a_failed_export_from_a_failed_video(colours, colour_model, tmp_path):
    (videos := tmp_path / "videos").mkdir()
    shutil.copy(colours.parent / "0.mp4", videos)
    (videos / "bad.mp4").write_text("not a video")
    sync = ("sync", videos, "--state", tmp_path / "state", "--model", colour_model)
    assert run(*sync, "--threshold", 0).returncode == 1
    (videos / "0.mp4.xmp").write_text("<not xmp")
    assert run(*sync, "--export", "xmp").returncode == 3


@pytest.mark.parametrize("error", [ZeroDivisionError, EOFError])
def test_a_crash_has_a_status_of_its_own(error, monkeypatch, capsys):
    def crash(*_):
        raise error

    monkeypatch.setattr(vidgenre, "Library", crash)
    monkeypatch.setattr(cli, "show_log", lambda: None)
    monkeypatch.setattr(sys, "argv", ["vidgenre", "sync", "videos"])
    with pytest.raises(SystemExit) as stop:
        cli.main()
    assert stop.value.code == 70
    assert error.__name__ in capsys.readouterr().err
