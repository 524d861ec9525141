import ast
import json
from pathlib import Path

import pytest

from vidgenre import Prediction, Results, Segment, Timeline

NOTEBOOK = Path(__file__).parents[2] / "examples" / "errors.ipynb"
SCRIPT = "<script>alert(1)</script>\udce9"


def code_cells():
    return [
        cell for cell in json.loads(NOTEBOOK.read_text())["cells"] if cell["cell_type"] == "code"
    ]


def test_tables_keep_text_as_text_and_cut_long_lists():
    one = Prediction(SCRIPT, None, "partial", (SCRIPT,), title=SCRIPT * 1000, error=SCRIPT)
    along = Timeline(SCRIPT, None, "ok", segments=(Segment(0, 5, (SCRIPT,)),) * 40)
    for shown, total in ((Results([one] * 2000)[:1000], "1,000"), (along, "40")):
        page = shown._repr_html_()
        assert "<script" not in page and "&lt;script" in page
        assert page.count("<tr>") == 31 and f"30 of {total} rows" in page
        assert len(page.encode()) < 30_000


def test_the_example_is_stored_without_outputs():
    assert {(len(cell["outputs"]), cell["execution_count"]) for cell in code_cells()} == {(0, None)}


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*non-interactive")
def test_the_example_runs_and_plots_every_video(tiny, monkeypatch):
    pytest.importorskip("pandas")
    monkeypatch.setenv("MPLBACKEND", "agg")
    monkeypatch.chdir(NOTEBOOK.parent)
    names = {}
    for cell in code_cells():
        *steps, last = ast.parse("".join(cell["source"])).body
        exec(ast.unparse(steps), names)
        if "parameters" in cell["metadata"].get("tags", ()):
            names["recipe"] = tiny
        elif (shown := eval(ast.unparse(last), names)) is not None:
            assert "<table" in shown._repr_html_()
    names["figure"].canvas.draw()
    plotted, evaluation = names["left"].images[0].get_array(), names["evaluation"]
    assert plotted.sum() == len(names["labelled"])
    assert plotted.trace() / plotted.sum() == pytest.approx(evaluation.accuracy)
