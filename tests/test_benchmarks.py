"""The benchmarks' command line. Nothing is measured here."""

import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.parts import PARTS, run


def test_every_part_imports_and_shows_its_help(capsys):
    for group, parts in PARTS.items():
        for name, (_, summary) in parts.items():
            for words in ([group], [group, name]):
                with pytest.raises(SystemExit, match=r"^0$"):
                    run([*words, "--help"])
                assert summary in " ".join(capsys.readouterr().out.split())


def test_the_speed_script_runs_from_any_folder_and_takes_a_list(tmp_path):
    script = Path(__file__).parents[1] / "benchmarks" / "speed.py"
    command = [sys.executable, script, "DATA", "--rows", "texts", "sleep", "--rounds", "1"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert "'sleep' is not one of full-size, silent" in done.stderr
