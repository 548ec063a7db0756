"""What a user sees in a real, fresh kernel. The notebook runner draws differently."""

import nbclient
import nbformat
import pytest
from website.sources import NOTEBOOKS

PAGES = [NOTEBOOKS / "index.ipynb", *sorted(NOTEBOOKS.glob("workshop/*.ipynb"))]


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)
    monkeypatch.chdir(tmp_path)
    return lambda notebook: nbclient.execute(notebook, kernel_name="python3")


def figures(notebook):
    return [
        sum("image/png" in output.get("data", {}) for output in cell.outputs)
        for cell in notebook.cells
        if cell.cell_type == "code"
    ]


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.parent.name + path.stem)
def test_a_page_draws_the_figures_that_the_site_shows(path, run):
    stored = figures(notebook := nbformat.read(path, 4))
    assert figures(run(notebook)) == stored


@pytest.mark.parametrize(
    ("first", "drawn"),
    [("ro.power.curves([0.5]).plot();", 1), ("ro.explore.power()", 0)],
)
def test_our_first_figure_leaves_later_ones_showing(first, drawn, run):
    cells = [
        "import rare_omics as ro",
        first,
        "ro.power.curves([0.8]).plot();",
        "import matplotlib.pyplot as plt\nplt.plot([1, 2]);",
    ]
    notebook = nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, cells)])
    assert figures(run(notebook)) == [0, drawn, 1, 1]
