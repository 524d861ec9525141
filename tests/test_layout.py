import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import vidgenre


@pytest.mark.parametrize("name", vidgenre.__all__)
def test_no_package_hides_a_public_name(name):
    assert not (Path(vidgenre.__file__).parent / name).is_dir() or name[0].isupper()
    assert callable(getattr(vidgenre, name))


@pytest.mark.slow
def test_the_default_product_works_without_the_papers(colours, tiny, tmp_path, monkeypatch):
    without = shutil.ignore_patterns("papers", "descriptors")
    shutil.copytree(Path(vidgenre.__file__).parent, tmp_path / "vidgenre", ignore=without)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))

    def run(*words):
        return subprocess.run([sys.executable, *words], capture_output=True, text=True)

    assert "ModuleNotFoundError" in run("-c", "import vidgenre.papers").stderr
    model = tmp_path / "model"
    assert run("-m", "vidgenre", "train", colours, "--recipe", tiny, "-o", model).returncode == 0
    tagged = run("-m", "vidgenre", "tag", colours, "--model", model, "--format", "jsonl")
    assert json.loads(tagged.stdout.splitlines()[0])["genres"] == ["red"]
