"""Detectors saved in format version 1 must open and work in every later release.

`stored/v1` is the fixture `detectors` as it was first released. Never write it again.
"""

from pathlib import Path

import vidgenre


def test_version_1_still_tells_the_genres(striped, small):
    stored = Path(__file__).with_name("stored") / "v1"
    result = vidgenre.evaluate(
        striped, recipe=small["visapp2012"], detectors=stored, use="detectors"
    )
    assert len(result.channels) == 6
    assert result.map > 0.9
