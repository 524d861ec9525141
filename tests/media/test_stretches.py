"""Reading a file through, a stretch at a time."""

import numpy as np
import pytest
from support.media import number_of, numbered, tone, write_video

from vidgenre.media.sequential import Scanner
from vidgenre.media.stretch import StretchPlan
from vidgenre.records import FramePlan

SMALL = FramePlan(1, 64)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".ts", ".avi", ".webm", ".flv", ".mpg"])
def test_stretches_come_in_any_order_with_no_gap(tmp_path, suffix):
    rate = 48_000
    path = write_video(tmp_path / f"a{suffix}", numbered(300), 25, tone(12, rate=rate), rate=rate)
    scanner = Scanner(path)
    for start_s in (0, 3, 9, 6, 0):
        times_s = (start_s + 0.2, start_s + 2.9)
        found = scanner.read(StretchPlan(start_s, start_s + 3, times_s, (SMALL,), True, True))
        numbers = [number_of(found.frames[time_s, SMALL]) for time_s in times_s]
        assert numbers == pytest.approx(25 * np.array(times_s), abs=6)
        assert 20 <= len(found.signals["times_s"]) <= 25
        assert len(found.sound) == 48_000
        assert found.signals["levels_db"][0 if start_s else 1 : -1].min() >= -14
        assert not found.damage
    scanner.close()
