import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from vidgenre.extraction.extractors.frame_choice import representative

COLOURS = [(200, 20, 20), (20, 200, 20), (20, 20, 200), (200, 200, 20), (20, 200, 200), (230,) * 3]


def shots(*colours):
    """Frames of the numbered colours, each with its own grain."""
    grain = np.random.default_rng(0).integers(-9, 10, (len(colours), 64, 64, 3))
    return list((np.array([COLOURS[c] for c in colours])[:, None, None] + grain).astype(np.uint8))


@given(st.lists(st.integers(0, 5), min_size=1, max_size=12))
def test_every_shot_is_seen_and_no_more_than_four_frames_need(colours):
    chosen = representative(shots(*colours), 0.8)
    assert chosen == sorted(set(chosen))
    assert {colours[index] for index in chosen} == set(colours)
    assert len(chosen) == max(len(set(colours)), min(4, len(colours)))


def test_where_a_colour_lies_matters():
    frame = np.concatenate(shots(0, 2))[::2]
    assert 7 in representative([*shots(1, 3, 4, 5, 5, 5), frame, frame[::-1]], 0.8)


def test_a_likeness_of_one_keeps_all_but_blank_and_repeated_frames():
    frames = shots(*[0] * 6)
    assert representative([np.zeros_like(frames[0]), *frames, frames[-1]], 1) == [1, 2, 3, 4, 5, 6]
