import ast
import json
import sys

import nbformat
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rare_omics import cli, workshop
from rare_omics.workshop import check

LESSONS = [path for path in workshop.lessons() if path.stem != "instructors"]
METHODS = """power meta_analysis pathways nbs icluster intnmf isubgen
reference_selection padma maskmeans""".split()
WORDS = {"hint": "A hint.", "lesson": "A lesson."}


def code_cells(path, solved):
    cells = workshop.handout(path.read_text("utf-8"), solved)["cells"]
    return [cell["source"] for cell in cells if cell["cell_type"] == "code"]


def marking(code, names):
    """Run a check cell, and return what it passes to `check`."""
    seen = []
    exec(code, names | {"check": lambda *args, **more: seen.append((args, more))})
    (((answer, expected), options),) = seen
    return answer, expected, options


@pytest.mark.parametrize("path", LESSONS, ids=lambda path: path.stem)
def test_a_lesson_runs_unsolved_and_marks_its_exercises(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blank, worked = code_cells(path, False), code_cells(path, True)
    names, exercises = {}, 0
    for number, code in enumerate(blank):
        exec(code, names)
        if not code.startswith("# Check"):
            continue
        exercises += 1
        answer, expected, options = marking(code, names)
        assert check(answer, expected, **options).text.startswith("Not answered")
        # On a copy, so that the rest of the lesson runs without the solution.
        solved = dict(names)
        exec(worked[number - 1], solved)
        answer, expected, options = marking(code, solved)
        assert check(answer, expected, **options).correct, (answer, code)
        for mistake, advice in options.get("mistakes", {}).items():
            assert check(mistake, expected, **options).text == f"Not quite. {advice}"
        for wrong in (12345.6, "no idea", ["TP53"], None, pd.DataFrame({"a": [1]})):
            assert not check(wrong, expected, **options).correct
    assert exercises == sum(code.startswith("# Solution") for code in worked)
    assert exercises >= (1 if path.stem == "index" else 3)


def test_answers_count_in_any_usual_form():
    for answer in (3, 3.0, np.int64(3), np.float32(3.01), np.array(3)):
        assert check(answer, 3, tolerance=0.01, **WORDS).correct
    for answer in (["b", "A"], {"a", "b"}, pd.Index(["a", "b"]), np.array(["b", "a"])):
        assert check(answer, ["a", "b"], **WORDS).correct
    assert check(" B ", "b", **WORDS).correct


def test_feedback_says_what_is_wrong():
    assert "percentage" in check(15, 0.15, **WORDS).text
    assert "one number, and yours is a Series" in check(pd.Series([3]), 3, **WORDS).text
    assert (
        "1 of the 2 names, and 1 too many"
        in check(["a", "c"], ["a", "b"], **WORDS).text
    )
    assert "&lt;b&gt;" in check(..., 1, hint="<b>", lesson="")._repr_html_()


@given(st.recursive(st.none() | st.floats() | st.text() | st.integers(), st.lists))
def test_no_answer_crashes_a_check(answer):
    for expected in (0.123456, "the word", ["the", "names"]):
        assert check(answer, expected, **WORDS).text.startswith("Not quite")


def test_copies_are_valid_and_hold_no_solution(tmp_path):
    assert cli.main(["workshop", str(tmp_path / "my course"), "--copy-only"]) == 0
    assert len(LESSONS) == 7
    for path in LESSONS:
        blank, worked = (
            nbformat.read(tmp_path / "my course" / place / path.name, 4)
            for place in ("", "solutions")
        )
        nbformat.validate(blank)
        nbformat.validate(worked)
        assert any(cell.get("outputs") for cell in worked.cells)
        for ours, theirs in zip(blank.cells, worked.cells, strict=True):
            assert not ours.get("outputs") and "#|" not in ours.source
            if theirs.source.startswith("# Solution"):
                (only,) = ast.parse(ours.source).body
                assert only.value.value in (..., "...")
            if ours.source.startswith("# Check"):
                assert ours.metadata.jupyter.source_hidden


def test_the_tracks_reach_all_ten_methods_and_no_link_is_broken(tmp_path):
    workshop.copy_lessons(tmp_path)
    methods = sorted(tmp_path.glob("method_*.ipynb"))
    assert [path.stem.removeprefix("method_") for path in methods] == sorted(METHODS)
    for path in tmp_path.rglob("*.ipynb"):
        nbformat.validate(notebook := nbformat.read(path, 4))
        for cell in notebook.cells:
            assert "#|" not in cell.source and "## Source" not in cell.source
            if cell.cell_type == "markdown":
                links = workshop.LINK.findall(cell.source)
                assert all((path.parent / target).exists() for _, target in links)


def test_a_learners_work_is_never_overwritten(tmp_path, capsys):
    written, _ = workshop.copy_lessons(tmp_path)
    gone, *edited = written
    gone.unlink()
    for path in edited:
        path.write_text("my work")
    workshop.start(tmp_path, copy_only=True)
    assert "Copied 1 notebook " in capsys.readouterr().out
    assert json.loads(gone.read_text())["cells"]
    assert {path.read_text() for path in edited} == {"my work"}


def test_a_file_in_place_of_the_folder(tmp_path, capsys):
    (tmp_path / "notes").write_text("mine")
    assert cli.main(["workshop", str(tmp_path / "notes")]) == 2
    assert "notes" in capsys.readouterr().err


def test_without_jupyterlab_the_command_says_what_to_install(
    tmp_path, capsys, monkeypatch
):
    monkeypatch.setitem(sys.modules, "jupyterlab", None)
    assert cli.main(["workshop", str(tmp_path)]) == 2
    assert "[notebook]" in capsys.readouterr().err
    assert (tmp_path / "index.ipynb").exists()


def test_jupyterlab_opens_on_the_first_page(tmp_path, monkeypatch):
    labapp = pytest.importorskip("jupyterlab.labapp")
    calls = []
    monkeypatch.setattr(labapp, "main", calls.extend)
    assert cli.main(["workshop", str(tmp_path)]) == 0
    assert f"--ServerApp.root_dir={tmp_path.resolve()}" in calls
    assert calls[1].endswith("/index.ipynb")
