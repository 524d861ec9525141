"""The feature cache: what is computed again and what is not, and its commands."""

import os
import shutil
import time
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.collections import run, run_process
from support.faults import MeanColour, outcomes
from support.media import cut_off, numbered, write_video

import vidgenre
from vidgenre.extraction import extract_all
from vidgenre.features import Features
from vidgenre.media import Decoder
from vidgenre.store.feature_cache import Cache, Usage
from vidgenre.store.files import digest

ENTRY = Features({"rows": np.arange(600.0).reshape(20, 30).T}, ("é",), (None,), {"a": [1]})


@pytest.fixture
def decodes(monkeypatch):
    counts, decode = Counter(), Decoder.decode

    def counted(self, path, *plans):
        counts[path.name] += 1
        return decode(self, path, *plans)

    monkeypatch.setattr(Decoder, "decode", counted)
    return counts


def stored(cache, name, unused_days=0):
    key = digest(name)
    cache.put(key, ENTRY)
    (path,) = cache.root.rglob(f"{key}*")
    os.utime(path, (0, time.time() - unused_days * 86_400))
    return key, path


def test_an_entry_comes_back_as_it_was(tmp_path):
    cache = Cache(tmp_path)
    found = cache.get(stored(cache, "a")[0])
    np.testing.assert_array_equal(found.arrays["rows"], ENTRY.arrays["rows"])
    assert (found.texts, found.times_s, found.notes) == (("é",), (None,), {"a": [1]})


@given(st.integers(0, 4800), st.booleans())
def test_an_entry_that_is_cut_or_changed_anywhere_is_a_miss(tmp_path, place, cut):
    cache = Cache(tmp_path)
    key, path = stored(cache, "a")
    data = path.read_bytes()
    path.write_bytes(data[:place] + (b"" if cut else bytes([data[place] ^ 1]) + data[place + 1 :]))
    assert cache.get(key) is None


def test_corrupt_entries_are_computed_again(videos, unbroken, tmp_path):
    colour, cache = MeanColour(tmp_path / "diary"), tmp_path / "cache"
    outcomes(videos, colour, cache=cache)
    for path in cache.rglob("*.features"):
        path.write_bytes(path.read_bytes()[:-9] + b"corrupted")
    for _ in range(2):
        assert outcomes(videos, colour, cache=cache) == unbroken
        assert len(colour.calls()) == 2 * len(videos)


def test_only_changed_content_is_decoded_again(videos, tiny, tmp_path, decodes):
    def tag(video):
        return vidgenre.tag(video, recipe=tiny, cache=tmp_path / "cache")[0]

    video = replace(videos[0], path=shutil.copy(videos[0].path, tmp_path / "a.mp4"), title="ruby")
    first = tag(video)
    assert decodes == {"a.mp4": 1}  # For its tags, frames, sound and speech together.

    video = replace(video, path=video.path.rename(tmp_path / "b.mp4"))
    assert tag(video).scores == first.scores
    assert tag(replace(video, title="ocean waves")).scores != first.scores
    assert decodes == {"a.mp4": 1}

    before = video.path.stat()
    video.path.write_bytes(videos[1].path.read_bytes())
    os.utime(video.path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert tag(video).scores != first.scores
    assert decodes == {"a.mp4": 1, "b.mp4": 1}


def test_each_number_format_has_entries_of_its_own(videos, tiny, tmp_path, decodes, monkeypatch):
    for number_format, expected in (("float32", 1), ("bfloat16", 2), ("float32", 2)):
        monkeypatch.setenv("VIDGENRE_DTYPE", number_format)
        vidgenre.tag(videos[:1], recipe=tiny, cache=tmp_path)
        assert decodes.total() == expected


def test_a_wrong_forecast_of_the_format_costs_no_decode(
    videos, tiny, tmp_path, decodes, monkeypatch
):
    vidgenre.tag(videos[:1], recipe=tiny, cache=tmp_path, device="cpu")
    monkeypatch.setattr("vidgenre.networks.runtime.likely_format", lambda device: "float16")
    vidgenre.tag(videos[:1], recipe=tiny, cache=tmp_path, device="cpu")
    assert decodes.total() == 1


@pytest.mark.parametrize("cluster", [[], ["--workers", "2"]])
def test_a_warm_run_needs_no_network_decoder_or_cluster(tag, warm, cluster):
    cache, expected = warm
    done = run_process(*tag, cache, *cluster, env={**os.environ, "PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.stdout == expected
    assert "numpy" in imported
    assert not imported & {"torch", "av", "distributed"}


def test_extract_leaves_nothing_for_tag_to_decode(videos, tiny, tmp_path, decodes):
    (tmp_path / "bad.mp4").write_text("not a video")
    paths = [video.path for video in videos[:2]]
    done = run("extract", *paths, tmp_path / "bad.mp4", "--recipe", tiny, "--cache", tmp_path / "c")
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.endswith("3 videos: 2 ok, 0 partial, 1 failed.\n")
    decodes.clear()
    assert [r.status for r in vidgenre.tag(paths, recipe=tiny, cache=tmp_path / "c")] == ["ok"] * 2
    assert not decodes


def test_pruning_goes_by_last_use(tmp_path):
    cache = Cache(tmp_path)
    used, old, older, oldest = (stored(cache, str(days), days)[0] for days in (40, 2, 3, 30))
    size = cache.usage().bytes // 4
    cache.get(used)
    assert cache.prune(unused_days=10) == Usage(1, size)
    assert cache.prune(keep_bytes=2.5 * size) == Usage(1, size)
    assert [key in cache for key in (used, old, older, oldest)] == [True, True, False, False]


def test_pruning_touches_only_our_own_files(tmp_path):
    folder = stored(Cache(tmp_path), "a")[1].parent
    abandoned, in_hand = (folder / f".{digest(name)}.tmp" for name in "bc")
    theirs = [tmp_path / "a.mp4", folder / "notes.features", folder / ".notes.tmp"]
    for path in (*theirs, abandoned):
        path.touch()
        os.utime(path, (0, 0))
    in_hand.touch()
    Cache(tmp_path).prune(keep_bytes=0)
    assert {path for path in tmp_path.rglob("*") if path.is_file()} == {*theirs, in_hand}


def test_the_cache_command_shows_and_prunes(tmp_path):
    for name in "abc":
        stored(Cache(tmp_path), name)
    assert run("cache", "--cache", tmp_path).stdout.startswith(f"{tmp_path}: 3 entries")
    for wrong in ([], ["--keep", "5"]):
        refused = run("cache", "prune", "--cache", tmp_path, *wrong)
        assert (refused.returncode, "--keep" in refused.stderr) == (2, True)
    pruned = run("cache", "prune", "--keep", "6 kB", env={**os.environ, "VIDGENRE_CACHE": tmp_path})
    assert pruned.stdout.startswith("Removed 2 entries")
    assert Cache(tmp_path).usage().entries == 1


def test_a_partial_file_is_read_again_once_its_missing_bytes_arrive(tmp_path, monkeypatch):
    # A download fills a file of the final size, and may change none of the fingerprint's blocks.
    monkeypatch.setattr("vidgenre.extraction.item.fingerprint", lambda path: "the same")
    path = write_video(tmp_path / "a.mkv", numbered(100))
    whole = path.read_bytes()
    options = vidgenre.Options(cache=tmp_path / "cache")

    def status():
        (found,) = extract_all(
            [vidgenre.Video("a", path)], [MeanColour(tmp_path / "diary")], options
        )
        return found.status

    cut_off(path)
    assert [status(), status()] == ["partial", "partial"]
    path.write_bytes(whole)
    assert status() == "ok"
