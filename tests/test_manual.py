"""The manual stays short, current and free of dead links, and its tutorial works."""

import csv
import os
import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest
from support.collections import run, write_manifest

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = sorted(DOCS.rglob("*.md"))
BEFORE_THE_REFERENCE = [DOCS / "tutorial.md", DOCS / "how-it-works.md", *DOCS.glob("guides/*.md")]


def text(path):
    return path.read_text(encoding="utf-8")


@pytest.mark.parametrize(("pages", "limit"), [(PAGES, 16_000), (BEFORE_THE_REFERENCE, 5_000)])
def test_the_manual_is_short(pages, limit):
    assert sum(len(text(page).split()) for page in pages) <= limit


def test_the_generated_reference_is_current():
    for path, wanted in runpy.run_path(ROOT / "scripts/write_reference.py")["pages"]().items():
        assert text(path) == wanted, "Run: python scripts/write_reference.py"


def anchors(page):
    headings = re.findall(r"^#+ (.+)", text(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, *ROOT.glob("*.md")], ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text(page)):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def test_the_readme_lists_every_page():
    readme = text(ROOT / "README.md")
    assert [page for page in PAGES if f"({page.relative_to(ROOT).as_posix()})" not in readme] == []


def test_every_page_that_the_code_names_exists():
    folders = ("src/vidgenre", "deploy", "benchmarks", "scripts", "examples")
    files = (path for folder in folders for path in (ROOT / folder).rglob("*"))
    named = {
        (path.name, page.decode())
        for path in files
        if path.is_file() and path.suffix != ".pyc"
        for page in re.findall(rb"\bdocs/[\w/-]+\.md", path.read_bytes())
    }
    assert named
    assert [(name, page) for name, page in named if not (ROOT / page).is_file()] == []


def tutorial_steps():
    """Yield each command of the tutorial, with the lines that it is shown to print."""
    for block in re.findall(r"```console\n(.*?)```", text(DOCS / "tutorial.md"), re.DOTALL):
        for step in block.split("$ ")[1:]:
            command, *shown = step.splitlines()
            yield shlex.split(command), shown


def pattern(line):
    """Match a shown line, where `...` is any text. Counts of the model's answers may differ."""
    exact = re.escape(line).replace(re.escape("..."), ".*")
    may_differ = re.search(r"accepted|tagged|^\d+ videos\.$", line)
    return re.sub(r"\d+", r"\\d+", exact) if may_differ else exact


def rows(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))


def fill_in(path):
    """Type into a table of `suggest` or `audit` what the tutorial's reader would."""
    truth = {row["title"]: row["genre"] for row in rows(Path("titles.csv"))}
    truth |= {"clip-1": "cooking", "clip-2": "sport", "clip-3": "news", "clip-4": "gaming"}
    table = rows(path)
    column, guess = ("genre", "guess") if "guess" in table[0] else ("genres", "suggested")
    for row in table:
        genre = truth.get(row["id"]) or truth[row["title"]]
        row[column] = "ok" if genre == row[guess] else genre
    write_manifest(path, table)


@pytest.mark.slow
def test_the_tutorial_prints_what_it_shows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for (program, *words), shown in tutorial_steps():
        if program == "cp":
            shutil.copytree(ROOT / words[-2], words[-1])
        elif program == "cd":
            os.chdir(*words)
        else:
            assert program == "vidgenre"
            if words[0] == "label":
                fill_in(Path(words[-1]))
            done = run(*words)
            assert done.returncode == 0, done.stderr
            printed = (done.stdout + done.stderr).splitlines()
            for line in shown:
                assert any(re.fullmatch(pattern(line), one) for one in printed), (line, printed)

    # The 8 labels and the 20 audited answers are people's, and the model accepts some more.
    assert 28 < len(rows(Path("catalogue.csv"))) <= 52
    assert "95%" in text(Path("statement.html"))
    assert "<genre>cooking</genre>" in text(Path("videos/clip-1.nfo"))
