"""Subtitles on a tape's clock are moved to the file's, and no others are."""

import pytest

from vidgenre.extraction.extractors.timecodes import miss_the_file, on_file_clock
from vidgenre.records import Cue, FileClock

HOUR = 3600


def cues(starts):
    return [Cue("words", start_s, start_s + 2) for start_s in starts]


@pytest.mark.parametrize(
    ("starts", "clock", "expected"),
    [
        ([36_005, 36_020], FileClock(60), [5, 20]),
        ([3605, 3620], FileClock(60), [5, 20]),
        ([0, 36_005, 36_020], FileClock(60), [5, 20]),  # a label at zero
        ([35_990, 36_005, 36_020], FileClock(60), [5, 20]),  # and one in the leader
        ([36_005, 36_020], FileClock(60, 35_970), [35, 50]),  # the file has bars before it
        ([51_790, 51_800], FileClock(60, 51_780), [10, 20]),  # the time of day
        ([51_790, 51_845], FileClock(60), [0, 55]),
        ([3605, 3700, 7000, 9000], FileClock(2 * HOUR), [5, 100, 3400, 5400]),
        ([3605, 3700, 7000], FileClock(2 * HOUR, HOUR), [5, 100, 3400]),
    ],
)
def test_a_timecode_is_taken_off(starts, clock, expected):
    assert on_file_clock(cues(starts), clock) == cues(expected)


@pytest.mark.parametrize(
    ("starts", "clock"),
    [
        ([5, 20], FileClock(60, 36_000)),
        ([15, 40], FileClock(60, 10)),
        ([3605, 3700, 7000], FileClock(2 * HOUR)),  # nobody speaks in the first hour
        ([5, 100, 700, 3601, 3602, 3603, 3604], FileClock(60)),  # the video is cut short
        ([5, 3605], FileClock(2 * HOUR)),
        ([36_005], None),
    ],
)
def test_times_that_suit_the_file_are_kept(starts, clock):
    assert on_file_clock(cues(starts), clock) == cues(starts)
    assert not miss_the_file(cues(starts), clock)
