import base64
import io
import re
import subprocess
import sys

import matplotlib.pyplot as plt
import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rare_omics as ro
from rare_omics.core.source import value_code
from rare_omics.simulate import Layer

HOSTILE = "=1+1'\")<img src=x>$a^$\\"


@pytest.fixture(scope="module")
def study():
    """A small cohort whose first gene, patient and layer have awkward names."""
    plans = {name: Layer("continuous", 40, 15) for name in "ab"}
    cohort, truth, _ = ro.simulate.cohort(48, 2, layers=plans, effect=2, missing=0.1)
    ids = {cohort.patients[0]: HOSTILE}
    genes = [HOSTILE, "MARCH1", *(f"G{each}" for each in range(38))]
    a, b = (t.set_axis(genes, axis=1).rename(index=ids) for t in cohort.layers.values())
    clinical = cohort.clinical.assign(site=["x", "y"] * 24).rename(index=ids)
    cohort = ro.Cohort(
        {HOSTILE: a, "b": b}, clinical=clinical, time=cohort.time, event=cohort.event
    )
    return cohort, truth.rename(index=ids)


def check(explorer, **inputs):
    """The view has no error, its text is inert, and its code gives its table."""
    assert explorer.table is not None, explorer.summary
    for tab in (2, 3, 1, 0):
        explorer.tabs.selected_index = tab
        html = explorer.tabs.children[tab].value + explorer._banner.value
        assert "<img src=x>" not in html and "ro-error" not in html
    assert not plt.get_fignums()
    # The figures have just been drawn by these very calls; the power test reruns them.
    lines = explorer.code.splitlines()
    exec("\n".join(each for each in lines if not inputs or ".plot" not in each), inputs)
    pd.testing.assert_frame_equal(pd.DataFrame(inputs["table"]), explorer.table)
    plt.close("all")


@pytest.mark.parametrize("design", ["paired", "survival", "meta"])
def test_power(design):
    explorer = ro.explore.power().set(design=design, tests=100, correction="fdr")
    check(explorer)
    assert f"design={design!r}" in explorer.code and "affected=0.1" in explorer.code


def test_an_error_is_a_message_and_clears_the_view():
    explorer = ro.explore.power()
    explorer.controls["alpha"].value = 7
    assert "alpha" in explorer.summary and explorer.table is None
    assert not any(pane.value for pane in explorer.tabs.children)
    explorer.controls["alpha"].value = 0.05
    assert "26" in explorer.summary and "<img" in explorer.tabs.children[0].value
    with pytest.raises(ro.InputError, match="design"):
        explorer.set(design="nope")


def test_subtypes_keep_the_verdict_and_count_the_tries(study):
    cohort, _ = study
    explorer = ro.explore.subtypes(cohort, covariates=["site"])
    verdict = "Verdict on all layers: The data support 2 subtypes"
    explorer.tabs.selected_index = 2
    for _, method in explorer.controls["method"].options:
        explorer.set(method=method, k=3)
        assert explorer.summary.startswith(verdict) and "not tested" in explorer.summary
        assert explorer.table["subtype"].nunique() == 3
    assert re.search("the [2-9] groupings that you have tried", explorer.summary)
    check(explorer.set(layers=[HOSTILE], table="drivers"), cohort=cohort)
    assert "2 sets of layers" in explorer.summary
    explorer.set(layers=[])
    assert explorer.summary.startswith(verdict) and "Tick" in explorer.summary


def test_a_view_is_worked_out_once(monkeypatch):
    explorer = ro.explore.power().set(d=0.5).set(d=0.6)
    monkeypatch.setattr(ro.power, "curves", None)
    monkeypatch.setattr(plt, "subplots", None)
    assert "64" in explorer.set(d=0.5).summary
    assert "<img" in explorer.tabs.children[0].value


def test_tree(study):
    cohort, truth = study
    labels = truth.astype(str) + np.resize([HOSTILE, HOSTILE, "b", "b"], 48)
    explorer = ro.explore.tree(cohort, labels)
    explorer.tabs.selected_index = 2
    explorer.set(route="merge", k=2, test=True)
    assert "This cut: The data support 2" in explorer.summary
    explorer.set(test=False, route="split", weights="per_cluster", k=7)
    check(explorer, cohort=cohort, labels=labels)
    assert "nothing to merge" in explorer.set(start=False, route="merge").summary


def test_gene_and_its_download(study):
    cohort, truth = study
    explorer = ro.explore.gene(cohort, truth)
    explorer.controls["gene"].search.value = "=1+"
    check(explorer, cohort=cohort, labels=truth)
    name = f"b: {HOSTILE}"
    assert (
        explorer.table[name].dropna().equals(cohort.layers["b"][HOSTILE].rename(name))
    )
    link = re.search(r'sheet;base64,([^"]*)', explorer.tabs.children[1].value)
    sheet = openpyxl.load_workbook(io.BytesIO(base64.b64decode(link[1]))).active
    assert (sheet["A2"].value, sheet["A2"].data_type) == (HOSTILE, "s")
    with pytest.raises(ro.InputError, match="Did you mean MARCH1"):
        ro.explore.gene_index(cohort).profile("marhc1")


def test_gene_in_layers_of_calls_and_words():
    rng, ids = np.random.default_rng(0), range(30)
    layers = {
        "mutation": pd.DataFrame({7157: rng.integers(2, size=30)}, ids),
        "state": pd.DataFrame({"7157": rng.choice(["gain", "loss", None], 30)}, ids),
    }
    cohort = ro.Cohort(layers)
    check(ro.explore.gene(cohort), cohort=cohort)


def test_forest(study):
    result = ro.meta.scan(study[0], "b", by="site")
    explorer = ro.explore.forest(result).set(feature=HOSTILE, table="leave_one_out")
    check(explorer, result=result)
    assert "40 features tested" in explorer.summary


def test_pathways(study):
    genes = list(study[0].layers["b"])
    scored = ro.pathways.padma(study[0], {HOSTILE: genes[:9], "rest": genes[9:]})
    explorer = ro.explore.pathways(scored)
    check(explorer.set(patient=HOSTILE, pathway=HOSTILE, gene=HOSTILE), data=scored)


def test_reference():
    tumors = ro.reference.tissue_medians().tumors.loc[["KICH"]]
    explorer = ro.explore.reference(tumors).set(strategy="top_n", n=3, table="normals")
    check(explorer, tumors=tumors)
    assert explorer.table["chosen"].sum() == 3


@given(st.text(HOSTILE + "\n\r\u2028é") | st.integers())
def test_any_name_is_quoted_on_one_line(name):
    assert eval(value_code(name)) == name and len(value_code(name).splitlines()) == 1


def test_widgets_load_only_when_used():
    program = (
        "import sys; sys.modules['ipywidgets'] = None; import rare_omics as ro\n"
        "ro.explore.gene_index; print('fine'); ro.explore.power()"
    )
    run = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True
    )
    assert run.stdout == "fine\n" and "[notebook]" in run.stderr
