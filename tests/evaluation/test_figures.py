"""What is printed has an interval, rests on enough videos, and says what it is of."""

import json
import re

import numpy as np
import pytest
from scipy.stats import binomtest
from support.collections import COLOURS, run, title, write_manifest

import vidgenre
from vidgenre.evaluation.shares import grouped_interval, share_interval


def manifest(tmp_path, genres, **columns):
    """Every seventh title is of another colour than its label."""
    rows = [
        {"title": title(genre if n % 7 else "green", n), "genre": genre, **columns}
        for n, genre in enumerate(genres)
    ]
    return write_manifest(tmp_path / "labels.csv", rows)


def test_lone_videos_get_the_exact_interval():
    given, right = np.arange(50) < 40, np.arange(50) >= 3
    expected = binomtest(37, 40).proportion_ci()
    assert share_interval(given, right, np.arange(50)) == pytest.approx(tuple(expected))
    assert share_interval(given & False, right, np.arange(50)) is None


def test_more_videos_of_the_same_uploaders_do_not_narrow_it():
    expected = binomtest(10, 10).proportion_ci()
    assert grouped_interval(1, np.arange(10).repeat(30)) == pytest.approx(tuple(expected))


@pytest.mark.parametrize("truth", [0.7, 0.9, 0.97])
def test_it_holds_the_truth_where_uploaders_of_any_size_fail_whole(truth):
    random, held = np.random.default_rng(0), []
    for _ in range(400):
        groups = np.arange(60).repeat(random.zipf(1.8, 60).clip(max=100))
        low, high = grouped_interval((random.random(60) < truth)[groups].mean(), groups)
        held.append(low <= truth <= high)
    assert np.mean(held) >= 0.95


def test_a_single_uploader_gets_intervals_about_that_one(tmp_path, tiny):
    result = vidgenre.evaluate(manifest(tmp_path, list(COLOURS) * 8, uploader="me"), recipe=tiny)
    expected = binomtest(round(24 * result.accuracy), 24).proportion_ci()
    assert result.accuracy_interval == pytest.approx(tuple(expected))
    assert result.map_interval[0] < result.map_interval[1]


def test_every_printed_precision_has_its_interval(tmp_path, tiny):
    labels = manifest(tmp_path, list(COLOURS) * 12)
    settings = ("--recipe", tiny, "--use", "metadata-words", "--threshold", 0.5)
    result = json.loads(run("evaluate", labels, *settings, "--format", "json").stdout)
    accepted, precision = result["accepted_videos"], result["precision"]
    low, high = binomtest(round(precision * accepted), accepted).proportion_ci()
    assert result["precision_interval"] == pytest.approx([low, high])
    assert result["thresholds"][2]["precision_interval"] == pytest.approx([low, high])
    cells = f"{precision:.1%} {low:.1%} to {high:.1%}"
    trained = run("train", labels, *settings, "-o", tmp_path / "model").stdout
    printed = run("evaluate", labels, *settings).stdout
    for text in (trained, printed):
        assert f"precision {cells} the {accepted} accepted" in " ".join(text.split())
    assert f"0.50 {result['accepted']:.1%} {cells}" in " ".join(printed.split())
    by_genre = re.findall(r"% / (\S+)( \(\d+-\d+\))?", printed)
    counts = [
        row["genres"][genre]["accepted"]
        for genre in result["genres"]
        for row in result["thresholds"]
        if row["threshold"] in (0.5, 0.6, 0.7, 0.8, 0.9)
    ]
    assert [(share != "-", bool(ends)) for share, ends in by_genre] == [
        (n > 2,) * 2 for n in counts
    ]


def test_a_genre_of_two_videos_counts_in_map_but_is_not_shown(tmp_path, tiny):
    labels = manifest(tmp_path, ["green"] * 6 + ["blue"] * 3 + ["red"] * 2)
    result = vidgenre.evaluate(labels, recipe=tiny)
    assert (result.rare_genres, list(result.shown_genres)) == (("red",), ["blue", "green"])
    assert result.map == pytest.approx(sum(result.genres.values()) / 3)
    printed = run("evaluate", labels, "--recipe", tiny).stdout
    assert re.findall("^(red|blue) ", printed, re.MULTILINE) == ["blue", "blue"]
    assert "under 3 videos: 1." in printed


def test_a_run_shows_no_genre_of_two_videos(tmp_path):
    pairs = [("news", "a"), ("news", "b"), ("news", "c"), ("art", "d"), ("art", "e")]
    (tmp_path / "run").write_text("".join(f"{genre} Q0 {id} 1 1 x\n" for genre, id in pairs))
    (tmp_path / "qrels").write_text("".join(f"{genre} 0 {id} 1\n" for genre, id in pairs))
    printed = run("evaluate", "--run", "run", "--qrels", "qrels", cwd=tmp_path).stdout
    assert re.findall("^(news|art) ", printed, re.MULTILINE) == ["news"]
    assert "over 2 genres" in printed
    assert "under 3 videos: 1." in printed


@pytest.mark.parametrize("how", [(), ("--zero-shot",)])
@pytest.mark.parametrize("decision", ["accept", "keep"])
def test_corrected_results_are_not_taken_for_an_audit(tmp_path, tiny, how, decision):
    labels = manifest(tmp_path, list(COLOURS) * 3, decision=decision)
    above_the_figures = run("evaluate", labels, "--recipe", tiny, *how).stdout.split("Overall")[0]
    assert ("vidgenre audit" in above_the_figures) == (decision == "accept")
    assert ("New models were trained on these labels" in above_the_figures) == (not how)
