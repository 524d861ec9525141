"""A work is known again after a re-encode, and no other is taken for it."""

from unittest import mock

import numpy as np
import pytest
from PIL import Image
from support.collections import pictures
from support.media import RATE_HZ, cut_off, solid, tone, write_sound, write_video

from vidgenre.extraction.extractors.appearance import Appearance, same_work
from vidgenre.extraction.extractors.extractor import MediaExtractor
from vidgenre.extraction.item import extract_one
from vidgenre.features import Features
from vidgenre.media import Decoder
from vidgenre.networks import Runtime
from vidgenre.records import FramePlan, Video
from vidgenre.store.feature_cache import Cache, from_bytes, to_bytes

APPEARANCE = Appearance(FramePlan(8, 224, square=True, slack=0.5))


@pytest.fixture(scope="module")
def decoder():
    with Decoder(60) as one:
        yield one


@pytest.fixture
def same(decoder):
    def compare(old, new, **part):
        found = extract_one(Video("a", old, **part), [APPEARANCE], None, decoder, Runtime("cpu", 1))
        stored = to_bytes(found.features[APPEARANCE])
        assert len(stored) < 1400
        return same_work(from_bytes(stored), Video("a", new, **part), decoder)

    return compare


def film(seed, count=40):
    return pictures("red", seed, count)


def notes(seed):
    return np.concatenate(
        [tone(0.5, hz) for hz in np.random.default_rng(seed).uniform(200, 2000, 10)]
    )


def test_a_re_encode_with_other_key_frames_size_and_rate_is_the_same_work(same, tmp_path):
    old = write_video(tmp_path / "old.mp4", film(0), fps=5, gop=7)
    larger = [frame.repeat(2, 0).repeat(2, 1) for frame in film(0) for _ in range(3)]
    assert same(old, write_video(tmp_path / "new.avi", larger, fps=15, gop=50))
    assert same(old, write_video(tmp_path / "new.mkv", film(0), fps=5, tags={"title": "New"}))


def test_added_bars_change_nothing(same, tmp_path):
    boxed = [np.pad(frame, ((16, 16), (0, 0), (0, 0))) for frame in film(0)]
    assert same(write_video(tmp_path / "a.mp4", film(0)), write_video(tmp_path / "b.mp4", boxed))


@pytest.mark.parametrize(
    ("genre", "seed", "fps", "expected"),
    [("red", 0, 2, True), ("red", 3, 2, False), ("green", 0, 2, False), ("red", 0, 3, False)],
)
def test_other_pictures_colours_or_length_are_another_work(
    same, tmp_path, genre, seed, fps, expected
):
    one = write_video(tmp_path / "a.mp4", pictures("red", 0), fps=2)
    other = write_video(tmp_path / "b.mkv", pictures(genre, seed), fps=fps)
    assert same(one, other) == same(other, one) == expected


def test_a_part_is_judged_by_itself(same, tmp_path):
    old = write_video(tmp_path / "a.mp4", film(0))
    new = write_video(tmp_path / "b.mp4", film(1)[:20] + film(0)[20:])
    assert same(old, new, start_s=2)
    assert not same(old, new, end_s=2)
    assert not same(old, new)


def test_only_an_unfinished_file_may_grow(same, tmp_path):
    whole = write_video(tmp_path / "whole.mkv", film(0, 100))
    cut = write_video(tmp_path / "cut.mkv", film(0, 100))
    cut_off(cut)
    assert same(cut, whole)
    assert not same(whole, cut)
    assert not same(cut, write_video(tmp_path / "other.mkv", film(1, 100)))
    assert not same(write_video(tmp_path / "short.mkv", film(0)), whole)
    assert same(*(write_video(tmp_path / f"{count}.ts", film(0, count)) for count in (40, 100)))


def test_sounds(same, tmp_path):
    old = write_sound(tmp_path / "old.wav", notes(0))
    assert same(old, write_sound(tmp_path / "new.mp3", notes(0)))
    assert not same(old, write_sound(tmp_path / "other.wav", notes(1)))
    assert not same(*(write_sound(tmp_path / f"{hz}.wav", tone(2, hz)) for hz in (440, 660)))
    silent = write_sound(tmp_path / "silent.wav", np.zeros(5 * RATE_HZ))
    assert not same(old, silent)
    assert not same(silent, old)


def test_under_a_motionless_picture_the_sound_decides(same, tmp_path):
    def write(name, seed):
        return write_video(tmp_path / name, solid((200, 90, 40), 10), 2, notes(seed))

    assert same(write("a.mp4", 0), write("b.mkv", 0))
    assert not same(write("a.mp4", 0), write("c.mp4", 1))


def test_stills_and_folders_of_them(same, tmp_path):
    for name, seed, suffix in (("old", 0, "png"), ("new", 0, "jpg"), ("other", 3, "png")):
        (tmp_path / name).mkdir()
        for place, frame in enumerate(film(seed, 12)):
            Image.fromarray(frame).save(tmp_path / name / f"{place}.{suffix}")
    assert same(tmp_path / "old", tmp_path / "new")
    assert not same(tmp_path / "old", tmp_path / "other")
    assert same(tmp_path / "old/0.png", tmp_path / "new/0.jpg")
    assert not same(tmp_path / "old/0.png", tmp_path / "other/0.png")
    assert not same(tmp_path / "old/0.png", write_video(tmp_path / "a.mp4", film(0, 1)))


def test_what_cannot_be_decoded_is_another_work(same, decoder, tmp_path):
    old = write_video(tmp_path / "a.mp4", film(0))
    (tmp_path / "junk.mp4").write_bytes(b"junk" * 100)
    assert not same(old, tmp_path / "junk.mp4")
    assert not same(old, tmp_path / "absent.mp4")
    assert not same(old, None)
    assert not same_work(Features(), Video("a", old), decoder)


def test_another_take_of_a_fixed_camera_is_another_work(same, tmp_path):
    def take(name, seed):
        room = np.random.default_rng(0).integers(40, 220, (6, 8, 1)).repeat(8, 0).repeat(8, 1)
        frames = [room.repeat(3, 2).astype(np.uint8) for _ in range(8)]
        for frame, left in zip(frames, np.random.default_rng(seed).permutation(8) * 8, strict=True):
            frame[20:28, left : left + 6] += 35
        return write_video(tmp_path / name, frames, fps=2)

    assert same(take("a.mp4", 1), take("b.avi", 1))
    assert not same(take("a.mp4", 1), take("c.mp4", 2))


class OtherReader(MediaExtractor):
    def reading(self):
        return APPEARANCE.reading()

    def extract(self, item):
        return Features()


@pytest.mark.parametrize("together", [True, False])
def test_it_costs_no_decode_beside_or_after_another_reader_of_frames(decoder, tmp_path, together):
    video, runtime = Video("a", write_video(tmp_path / "a.mp4", film(0))), Runtime("cpu", 1)
    cache, counting = Cache(tmp_path / "cache"), mock.Mock(wraps=decoder)
    if not together:
        extract_one(video, [OtherReader()], cache, counting, runtime)
    found = extract_one(video, [OtherReader(), APPEARANCE], cache, counting, runtime)
    assert counting.decode.call_count == 1
    alone = extract_one(video, [APPEARANCE], None, decoder, runtime)
    assert to_bytes(found.features[APPEARANCE]) == to_bytes(alone.features[APPEARANCE])
