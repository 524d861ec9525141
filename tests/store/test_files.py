import stat
from pathlib import Path

import pytest

from vidgenre.features import Features
from vidgenre.store import files
from vidgenre.store.feature_cache import Cache


def test_a_rename_that_is_refused_for_a_moment_is_tried_again(tmp_path, monkeypatch):
    refusals, rename = [PermissionError(), PermissionError()], Path.replace

    def busy(draft, path):
        if refusals:
            raise refusals.pop()
        return rename(draft, path)

    monkeypatch.setattr(files, "_RENAME_WAITS_S", (0, 0, 0))
    monkeypatch.setattr(Path, "replace", busy)
    files.write_whole(tmp_path / "a", b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"new"]


@pytest.mark.parametrize("existing", [False, True])
def test_the_default_cache_is_private(tmp_path, monkeypatch, existing):
    monkeypatch.delenv("VIDGENRE_CACHE")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    if existing:
        (tmp_path / "vidgenre").mkdir(0o755)
    cache = Cache.of_videos()
    cache.put("0" * 32, Features(texts=("a transcript",)))
    assert cache.root.parent == tmp_path / "vidgenre"
    assert stat.S_IMODE(cache.root.parent.stat().st_mode) == 0o700
