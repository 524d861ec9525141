import os
import subprocess
import sys
from pathlib import Path

import pytest
from support.collections import COLOURS, title, write_manifest

from vidgenre.library import Library


@pytest.mark.skipif(not hasattr(os, "fork"), reason="the children are forks")
@pytest.mark.parametrize("kills", [5, pytest.param(200, marks=pytest.mark.slow)])
@pytest.mark.slow
def test_kills_and_a_full_disk_lose_no_acknowledged_label(tmp_path, colour_model, kills):
    rows = [
        {"id": f"v{n}", "title": title(genre, n), "uploader": f"u{n % 5}"}
        for n, genre in enumerate(list(COLOURS) * 10)
    ]
    manifest, state = write_manifest(tmp_path / "all.csv", rows), tmp_path / "state"
    with Library(manifest, state) as library:
        library.sync(model=colour_model)
    script = Path(__file__).with_name("interruptions.py")
    done = subprocess.run(
        [sys.executable, script, manifest, state, str(kills)], capture_output=True, text=True
    )
    while_killed, _, while_full = done.stderr.partition("The disk fills.\n")
    assert (done.returncode, while_killed) == (0, ""), done.stderr
    # The disk may fill up just after a label is saved, while its series is updated.
    assert all("wait for the next sync" in line for line in while_full.splitlines())
    before_kills, before_full_disk = map(int, done.stdout.split())
    assert before_kills >= kills and before_full_disk >= 1
