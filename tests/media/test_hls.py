import re
from contextlib import closing

import numpy as np
import pytest
from support.media import number_of, numbered, solid, tone, write_video

from vidgenre.errors import MediaError
from vidgenre.inputs import read_videos
from vidgenre.library.collection import file_state
from vidgenre.media import decode, fingerprint
from vidgenre.media.sequential import Scanner
from vidgenre.media.stretch import StretchPlan
from vidgenre.records import FramePlan, SoundPlan
from vidgenre.service.scratch import scratch_file

PLANS = FramePlan(4, 64), SoundPlan(2, 1.0)
FMP4 = {"hls_segment_type": "fmp4"}
LAYOUTS = {
    "ts": {},
    "fmp4": FMP4,
    "ts ranges": {"hls_flags": "single_file"},
    "fmp4 ranges": {**FMP4, "hls_flags": "single_file"},
}
HEAD = "#EXTM3U\n#EXT-X-TARGETDURATION:2\n"


def write_hls(path, frames, sound=None, **muxing):
    path.parent.mkdir(parents=True, exist_ok=True)
    muxing = {"hls_time": "2", "hls_playlist_type": "vod", **muxing}
    return write_video(path, frames, sound=sound, format="hls", muxing=muxing)


def listed(folder):
    return [example.video.path for example in read_videos([folder])]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_folder_of_segments_is_one_whole_video(tmp_path, layout):
    path = write_hls(tmp_path / "a/index.m3u8", numbered(80), tone(8), **LAYOUTS[layout])
    assert listed(tmp_path) == [path]
    sample = decode(path, *PLANS)
    assert [number_of(frame) for frame in sample.frames] == pytest.approx([10, 30, 50, 70], abs=2)
    assert (len(sample.windows), sample.damage) == (2, "")
    assert sample.duration_s == pytest.approx(8, abs=0.3)


@pytest.mark.parametrize("layout", ["ts", "fmp4 ranges"])
def test_renditions_with_separate_sound(tmp_path, layout):
    write_hls(tmp_path / "low/v.m3u8", solid(20, 40), **LAYOUTS[layout])
    write_hls(tmp_path / "mid/v.m3u8", solid(200, 40), **LAYOUTS[layout])
    write_hls(tmp_path / "sound.m3u8", None, tone(4), **LAYOUTS[layout])
    sizes = {"low": "256x144", "absent": "640x360", "mid": "854x480"}
    (path := tmp_path / "master.m3u8").write_text(
        '#EXTM3U\n#EXT-X-MEDIA:TYPE=AUDIO,GROUP-ID="a",NAME="en",URI="sound.m3u8"\n'
        + "".join(
            f'#EXT-X-STREAM-INF:BANDWIDTH=9,RESOLUTION={size},AUDIO="a"\n{name}/v.m3u8\n'
            for name, size in sizes.items()
        )
    )
    assert listed(tmp_path) == [path]
    sample = decode(path, *PLANS)
    assert (sample.frames[0].mean() > 150, len(sample.windows), sample.damage) == (True, 2, "")
    with closing(Scanner(path)) as scanner:
        assert abs(scanner.read(StretchPlan(1, 3, sound=True)).sound).max() > 0.2


def test_equal_playlists_of_other_videos_differ(tmp_path):
    a, b = (write_hls(tmp_path / f"{n}/index.m3u8", solid(n, 40)) for n in (20, 200))
    assert a.read_text() == b.read_text()
    assert fingerprint(a) != fingerprint(b)


def test_a_missing_segment_is_damage(tmp_path):
    path = write_hls(tmp_path / "index.m3u8", numbered(80))
    (tmp_path / "index3.ts").unlink()
    assert "segments are missing" in decode(path, *PLANS).damage


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("#EXTINF:2,\nown.ts\n", "live"),
        ('#EXT-X-KEY:METHOD=AES-128,URI="k"\n#EXTINF:2,\nown.ts\n#EXT-X-ENDLIST', "encrypted"),
        ("#EXTINF:2,\ngone.ts\n#EXT-X-ENDLIST", "missing"),
        ("#EXTINF:2,\n#EXT-X-BYTERANGE:9@-1\nown.ts\n#EXT-X-ENDLIST", "byte range"),
        *(
            (f"#EXTINF:2,\n{uri}\n#EXT-X-ENDLIST", "outside its folder")
            for uri in (
                "../other.ts",
                "%2e%2e/other.ts",
                "TOP/other.ts",
                "file://TOP/other.ts",
                "link.ts",
            )
        ),
    ],
)
def test_what_is_not_followed_is_named(tmp_path, lines, cause):
    (folder := tmp_path / "a").mkdir()
    other = write_video(tmp_path / "other.ts", solid(99, 10))
    (folder / "own.ts").write_bytes(other.read_bytes())
    (folder / "link.ts").symlink_to(other)
    (path := folder / "index.m3u8").write_text(HEAD + lines.replace("TOP", str(tmp_path)))
    assert {path, other} <= set(listed(tmp_path))
    with pytest.raises(MediaError, match=f"index.m3u8: .*{cause}"):
        decode(path, *PLANS)


def test_an_uploaded_playlist_does_not_reach_its_neighbours(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    text = write_hls(tmp_path / "index.m3u8", solid(99, 20)).read_bytes()
    with scratch_file("a.M3U8") as (path, file):
        file.write(text)
        file.flush()
        with pytest.raises(MediaError, match="not followed"):
            decode(path, *PLANS)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.strm", b"plugin://video/1\n", "link to a stream"),
        ("a.img", bytes(32769) + b"CD001", "disc image"),
    ],
    ids=["strm", "disc"],
)
def test_links_and_disc_images_are_named(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(MediaError, match=cause):
        decode(tmp_path / name, *PLANS)


@pytest.mark.parametrize("layout", ["ts", "fmp4"])
def test_a_clock_that_starts_again_follows_the_playlist(tmp_path, layout):
    lines = []
    for name, level, size in (("a", 40, 64), ("b", 200, 96)):
        frames = [np.full((size, size, 3), level, np.uint8)] * 60
        text = write_hls(tmp_path / name / "v.m3u8", frames, tone(6), **LAYOUTS[layout]).read_text()
        own = re.findall(r"#EXT-X-MAP.*|#EXTINF.*\n.*", text)
        lines += [re.sub(r'(\n|URI=")', rf"\1{name}/", one) for one in own]
        lines.append("#EXT-X-DISCONTINUITY")
    (path := tmp_path / "index.m3u8").write_text(HEAD + "\n".join([*lines[:-1], "#EXT-X-ENDLIST"]))
    sample = decode(path, *PLANS)
    assert [frame.mean() for frame in sample.frames] == pytest.approx([40, 40, 200, 200], abs=5)
    assert (sample.duration_s, sample.damage) == (pytest.approx(12, abs=0.3), "")
    assert all(abs(window).max() > 0.2 for window in sample.windows)


def test_a_changed_segment_changes_the_state_that_a_library_keeps(tmp_path):
    path = write_hls(tmp_path / "index.m3u8", solid(20, 40))
    before = file_state(path)
    (tmp_path / "index1.ts").unlink()
    assert file_state(path) != before
