import re
from dataclasses import replace

import numpy as np
import pytest
from support.browser import PHONE, badly_wrapped, visiting
from support.collections import COLOURS, pictures, title
from support.media import write_video

import vidgenre
from vidgenre.evaluation.thresholds import threshold_table
from vidgenre.inputs import read_examples
from vidgenre.report import charts, write_evaluation_report

LONG_NAMES = ["news/events/politics", "documentary and science", "autos_and_vehicles"]
SCRIPT = '"><script>alert(1)</script>'


def page_of(tmp_path, examples, **settings):
    result = vidgenre.evaluate(examples, **settings)
    write_evaluation_report(tmp_path / "e.html", result, vidgenre.Options())
    return result, (tmp_path / "e.html").as_uri()


@pytest.mark.slow
def test_a_wrong_label_shows_in_every_part_as_text(browser, tmp_path, colours):
    examples = [
        replace(one, genres=(SCRIPT,)) if one.genres == ("green",) else one
        for one in read_examples(colours)
    ]
    video = replace(examples[0].video, id=f"id {SCRIPT}", title="tomato cherry <i>")
    video = replace(video, description="Ruby & poppy")
    examples[0] = vidgenre.Example(video, (SCRIPT,))
    examples.append(vidgenre.Example(vidgenre.Video("gone", tmp_path / "gone.mp4"), ("red",)))
    # On the real networks, since the stand-ins' random descriptions add mistakes of their own.
    result, url = page_of(tmp_path, examples)
    with visiting(browser, url, PHONE) as visit:
        page = visit.page
        assert page.locator(".tiles b").first.inner_text() == f"{result.map:.3f}"
        assert set(page.locator("#genres tbody th").all_inner_texts()) == {SCRIPT, "blue", "red"}
        assert set(page.locator("#channels tbody th").all_inner_texts()) >= set(result.channels)
        assert sum(map(int, page.locator(".matrix td[class]").all_inner_texts())) == 18
        assert page.locator(".matrix .wrong").get_attribute("title") == f"{SCRIPT} taken for red"
        assert page.locator("#reliability circle").count()
        assert page.locator("#precision polyline").get_attribute("points")
        assert page.inner_text("#mistakes h3") == video.title
        assert page.locator("#mistakes img").count() == 4
        suspect = page.locator("#suspects .card").first
        assert suspect.locator(".id").inner_text() == video.id
        assert suspect.locator(".text").inner_text() == video.description
        assert suspect.locator("img").count() == 4
        assert page.inner_text("#failed dt") == "gone"
        assert page.locator("script").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    assert not visit.problems
    assert [one for one in visit.requests if not one.startswith("data:")] == [url]


@pytest.mark.slow
def test_many_genres_of_text_alone(browser, tmp_path, tiny):
    examples = [
        vidgenre.Example(vidgenre.Video(str(n), title=f"word{n}"), (f"genre {n % 60}",))
        for n in range(180)
    ]
    _, url = page_of(tmp_path, examples, recipe=tiny, zero_shot=True)
    with visiting(browser, url) as visit:
        assert visit.page.locator("#genres tbody tr").count() == 60
        assert visit.page.locator(".matrix tbody tr").count() == 40
        assert visit.page.locator(".matrix thead th").last.inner_text() == "all others"
        assert visit.page.locator("#mistakes .absent").count() == 24
    assert not visit.problems


@pytest.mark.slow
def test_a_single_right_video(browser, tmp_path, colours, colour_model):
    new = write_video(tmp_path / "new.mp4", pictures("red", 99), fps=2)
    unseen = vidgenre.Example(vidgenre.Video("new", new, title=title("red", 0)), ("red",))
    _, url = page_of(tmp_path, [*read_examples(colours), unseen], model=colour_model)
    with visiting(browser, url) as visit:
        assert "Every top genre is right" in visit.page.inner_text("#mistakes")
        assert visit.page.inner_text(".note").endswith("because they trained the model: 18.")
        assert visit.page.locator("#genres tbody tr, .by-genre tbody tr").count() == 0
        assert "under 3 videos: 1." in visit.page.inner_text("#genres")
    assert not visit.problems


def test_confusion_with_several_labels():
    labels = np.array([[1, 1, 0], [1, 1, 0], [0, 0, 0]], bool)
    found = charts.confusion(labels, np.eye(3)[[1, 2, 0]], np.array([True, False, False]), "abc")
    assert found.counts == [[0, 0, 1, 0], [0, 1, 1, 0], [0, 0, 0, 0]]
    assert found.pairs == [("a", "c", 1), ("b", "c", 1)]


@pytest.mark.slow
def test_the_threshold_for_a_precision_gives_that_precision(browser, tmp_path, tiny):
    random = np.random.default_rng(0)
    names = dict(zip(COLOURS, LONG_NAMES, strict=True))
    examples = []
    for n, genre in enumerate(list(COLOURS) * 30):  # Some titles mix two genres' words.
        other = random.choice(list(COLOURS)) if n % 2 else genre
        words = [*title(genre, n).split()[:2], *title(other, n + 100).split()[:2]]
        examples.append(
            vidgenre.Example(vidgenre.Video(f"v{n}", title=" ".join(words)), (names[genre],))
        )
    result, url = page_of(tmp_path, examples, recipe=tiny)
    with visiting(browser, url, PHONE) as visit:
        page = visit.page
        shown = page.locator("#thresholds .pair tbody tr").all_inner_texts()
        assert [float(row.split()[0]) for row in shown] == [r.threshold for r in result.thresholds]
        assert page.locator("#by-threshold polyline").count() == 2
        assert page.locator(".plot .band").count() == 2
        low, _ = result.precision_interval
        assert f"{low:.0%} to " in page.inner_text("#share-right")
        assert all(" to " in row or "–" in row for row in shown)
        assert page.locator(".by-genre small").count() == page.locator(".by-genre b").count() > 0
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
        answer = page.locator("#targets li", has_text="90% right").inner_text()
        page.click("#thresholds summary")
        assert badly_wrapped(page, "bdi") == []
    threshold, videos = re.search(r"of ([\d.]+) accepts .*\((\d+) video", answer).groups()
    trial = result.trial
    taken = trial.confidence >= float(threshold)
    right = trial.collection.labels[np.arange(90), trial.probabilities.argmax(1)]
    [row] = threshold_table(trial, [float(threshold)])
    assert row.precision >= 0.9 > right.mean()
    assert round(row.accepted * 90) == int(videos) <= taken.sum()
