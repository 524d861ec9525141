"""A fingerprint follows content, not names or dates."""

import os
import shutil
import subprocess
import sys

import pytest

from vidgenre.media import fingerprint


@pytest.mark.parametrize("size", [1000, 6_000_000])
def test_files(tmp_path, size):
    path, data = tmp_path / "a.mp4", bytes(size)
    path.write_bytes(data)
    copy = shutil.copy(path, tmp_path / "b.avi")
    os.utime(copy, (0, 0))
    known = {fingerprint(path)}
    assert fingerprint(copy) in known
    patch = b"x" * (size // 50)
    middle = data[: size // 2] + patch + data[size // 2 + len(patch) :]
    for changed in (b"x" + data[1:], data[:-1] + b"x", data + b"\0", middle):
        path.write_bytes(changed)
        known.add(fingerprint(path))
    assert len(known) == 5


def test_folders_count_their_stills_and_their_order(tmp_path):
    (tmp_path / "1.jpg").write_text("one")
    (tmp_path / "2.jpg").write_text("two")
    known = fingerprint(tmp_path)
    (tmp_path / ".DS_Store").write_text("junk")
    (tmp_path / "2.jpg").rename(tmp_path / "10.jpg")
    assert fingerprint(tmp_path) == known
    (tmp_path / "1.jpg").rename(tmp_path / "11.jpg")
    assert fingerprint(tmp_path) != known


def test_no_decoder_is_imported():
    script = (
        "import sys, pathlib, vidgenre.media as m; m.fingerprint(pathlib.Path(m.__file__)); "
        "print({'av', 'numpy', 'PIL'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
