import re

import pytest
import typer
from support.collections import run

from vidgenre import cli
from vidgenre.cli.terminal import plain_lines


def test_help_lists_every_command_once_with_the_papers_last():
    text = run("--help").stdout.partition("Everyday commands:")[2]
    listed = re.findall(r"^  (\w+)  +\w", text, re.MULTILINE)
    assert sorted(listed) == sorted(typer.main.get_command(cli.app).commands)
    assert listed[0] == "tag" and "The papers:\n  detectors" in text


def test_everyday_options_come_before_the_papers():
    everyday, papers = run("evaluate", "--help").stdout.split("Recipes and the papers:")
    assert re.findall(r"^  (--\w+)", papers, re.MULTILINE) == [
        "--qrels",
        "--run",
        "--recipe",
        "--detectors",
    ]
    assert everyday.index("\n  --genres") < everyday.index("\n  --workers")


@pytest.mark.parametrize(
    ("table", "shown"),
    [
        ("video,genre\na.mp4,x\nb.mp4,y\n", "\n  t.csv, row 3"),
        ('title,"My\nheading"\na,b\n', "'My heading'"),
    ],
)
def test_an_error_never_spells_a_line_break(table, shown, tmp_path):
    (tmp_path / "t.csv").write_text(table)
    said = run("train", "t.csv", "-o", "model", cwd=tmp_path).stderr
    assert shown in said and "\\n" not in said


def test_a_windows_path_keeps_its_backslashes():
    message = r"A file's path is C:\new, and the model's is 'D:\\news'."
    assert plain_lines(message) == message


@pytest.mark.parametrize("command", [("export", "--to"), ("sync", "--export")])
def test_an_address_is_refused_as_a_catalogue_and_not_repeated(command, colours, tmp_path):
    address = "https://127.0.0.1:9/records.xml?X-Amz-Signature=secret"
    done = run(command[0], colours, command[1], "pbcore", "-o", address, cwd=tmp_path)
    assert done.returncode == 2 and "cannot be an address" in done.stderr
    assert "secret" not in done.stderr + done.stdout
