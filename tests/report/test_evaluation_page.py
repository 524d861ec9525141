from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.browser import PHONE, visiting

import vidgenre
from vidgenre.inputs import read_examples
from vidgenre.report import charts, write_evaluation_report

SCRIPT = '"><script>alert(1)</script>'


def page_of(tmp_path, examples, **settings):
    result = vidgenre.evaluate(examples, **settings)
    write_evaluation_report(tmp_path / "e.html", result, vidgenre.Options())
    return result, (tmp_path / "e.html").as_uri()


def test_a_wrong_label_shows_in_every_part_as_text(browser, tmp_path, colours, tiny):
    examples = [
        replace(one, genres=(SCRIPT,)) if one.genres == ("green",) else one
        for one in read_examples(colours)
    ]
    video = replace(examples[0].video, id=f"id {SCRIPT}", title=f"tomato cherry {SCRIPT}")
    examples[0] = vidgenre.Example(video, (SCRIPT,))
    examples.append(vidgenre.Example(vidgenre.Video("gone", tmp_path / "gone.mp4"), ("red",)))
    result, url = page_of(tmp_path, examples, recipe=tiny)
    with visiting(browser, url, PHONE) as visit:
        page = visit.page
        assert page.locator(".tiles b").first.inner_text() == f"{result.map:.3f}"
        assert set(page.locator("#genres tbody th").all_inner_texts()) == {SCRIPT, "blue", "red"}
        assert set(page.locator("#channels tbody th").all_inner_texts()) >= set(result.channels)
        assert sum(map(int, page.locator(".matrix td[class]").all_inner_texts())) == 18
        assert page.locator(".matrix .wrong").get_attribute("title") == f"{SCRIPT} taken for red"
        assert page.locator("#reliability circle").count()
        assert page.locator("#precision polyline").get_attribute("points")
        assert SCRIPT in page.inner_text("#mistakes h3")
        assert page.locator("#mistakes img").count() == 4
        assert page.locator("#suspects tbody th").first.inner_text() == video.id
        assert page.inner_text("#failed dt") == "gone"
        assert page.locator("script").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    assert not visit.problems
    assert [one for one in visit.requests if not one.startswith("data:")] == [url]


def test_many_genres_of_text_alone(browser, tmp_path, tiny):
    examples = [
        vidgenre.Example(vidgenre.Video(str(n), title=f"word{n}"), (f"genre {n % 60}",))
        for n in range(120)
    ]
    _, url = page_of(tmp_path, examples, recipe=tiny, zero_shot=True)
    with visiting(browser, url) as visit:
        assert visit.page.locator("#genres tbody tr").count() == 60
        assert visit.page.locator(".matrix tbody tr").count() == 40
        assert visit.page.locator(".matrix thead th").last.inner_text() == "all others"
        assert visit.page.locator("#mistakes .absent").count() == 24
    assert not visit.problems


def test_a_single_right_video(browser, tmp_path, colours, colour_model):
    _, url = page_of(tmp_path, read_examples(colours)[:1], model=colour_model)
    with visiting(browser, url) as visit:
        assert "Every top genre is right" in visit.page.inner_text("#mistakes")
    assert not visit.problems


def test_confusion_with_several_labels():
    labels = np.array([[1, 1, 0], [1, 1, 0], [0, 0, 0]], bool)
    found = charts.confusion(labels, np.eye(3)[[1, 2, 0]], "abc")
    assert found.counts == [[0, 0, 1, 0], [0, 1, 1, 0], [0, 0, 0, 0]]
    assert found.pairs == [("a", "c", 1), ("b", "c", 1)]


@given(st.lists(st.tuples(st.integers(0, 5), st.booleans()), min_size=1))
def test_each_point_of_the_curve_is_some_threshold(videos):
    confidence, right = map(np.array, zip(*videos, strict=True))
    taken = [confidence >= threshold for threshold in np.unique(confidence)[::-1]]
    expected = np.array([(rows.mean(), right[rows].mean()) for rows in taken])
    assert np.array(charts.precision_curve(confidence, right)) == pytest.approx(expected)
