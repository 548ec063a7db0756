import base64
import io
import re
import subprocess
import sys
from contextlib import redirect_stdout

import matplotlib.pyplot as plt
import nbclient
import nbformat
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


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def check(explorer):
    """The view has no error, its text is inert, and its code gives the same view."""
    assert explorer.table is not None, explorer.summary
    for tab in (2, 3, 1, 0):
        explorer.tabs.selected_index = tab
        html = explorer.tabs.children[tab].value + explorer._banner.value
        assert "<img src=x>" not in html and "ro-error" not in html
    assert not plt.get_fignums()
    figures = explorer.tabs.children[0].value.count("<img")
    *definition, last = explorer.code.splitlines()
    # The user has a variable under every name that the code uses.
    names = set(re.findall(r"(\w+) = ", explorer.code)) | {"ro", "table"}
    variables = dict.fromkeys(names, "mine")
    exec("\n".join(definition), variables)
    with redirect_stdout(io.StringIO()) as printed:
        table = eval(last, variables)
    pd.testing.assert_frame_equal(pd.DataFrame(table), explorer.table)
    assert all(variables[name] == "mine" for name in names)
    said = printed.getvalue().splitlines()
    assert explorer.summary.startswith(said[0])
    assert explorer.title == "Power" or " ".join(said) == explorer.summary
    assert len(plt.get_fignums()) == figures > 0
    plt.close("all")


@pytest.mark.parametrize("design", ["paired", "survival", "meta"])
def test_power(design):
    explorer = ro.explore.power().set(design=design, tests=100, correction="fdr")
    check(explorer)
    assert f"design={design!r}" in explorer.code and "affected=0.1" in explorer.code


def test_power_gives_both_sizes_and_a_table_that_agrees():
    explorer = ro.explore.power().set(d=0.5, alpha=1e-5)
    enough = explorer.table.query("power >= 0.8")
    assert enough["n"].min() == 227 and "227" in explorer.summary
    n = ro.power.sample_size(0.5, 1e-5, ratio=2)
    assert (
        f"{n} (and {2 * n} in group 2, {3 * n} in all)" in explorer.set(ratio=2).summary
    )


def test_an_error_is_a_message_and_clears_the_view():
    explorer = ro.explore.power()
    explorer.controls["alpha"].value = 7
    assert '"Significance level" must' in explorer.summary and explorer.table is None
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
    check(explorer.set(layers=[HOSTILE], table="drivers"))
    assert "2 sets of layers" in explorer.summary
    explorer.set(layers=[])
    assert explorer.summary.startswith(verdict) and "Tick" in explorer.summary


def test_subtypes_show_their_tree_and_axes(study):
    explorer = ro.explore.subtypes(study[0]).set(show="tree")
    check(explorer)
    fit = ro.subtypes.discover(study[0])
    pd.testing.assert_frame_equal(explorer.table, fit.tree.table)
    check(explorer.set(show="axes"))
    assert set(explorer.table.index) == set(fit.axes.index)


def test_candidate_groups_are_not_called_subtypes():
    explorer = ro.explore.subtypes(ro.datasets.acc())
    assert "candidate groups" in explorer.summary
    assert "ro-good" not in explorer._banner.value


def test_nbs_is_offered_for_mutations(study):
    assert (
        "nbs"
        not in dict(ro.explore.subtypes(study[0]).controls["method"].options).values()
    )
    genes = ro.datasets.network().iloc[:, 0].unique()[:60]
    calls = np.random.default_rng(0).random((48, 60)) < 0.1
    table = pd.DataFrame(calls.astype(int), study[0].patients, genes)
    explorer = ro.explore.subtypes(study[0].with_layer("mutations", table))
    explorer.tabs.selected_index = 3
    assert "NBS needs mutations" in explorer.set(layers=["b"], method="nbs").summary
    explorer.set(layers=["mutations"], method="discover")
    assert not re.search(r"\b0 patients", explorer.summary)
    check(explorer.set(method="nbs", k=2))
    assert "ro.subtypes.nbs(" in explorer.code


def test_the_words_and_figure_of_a_tree_follow_its_cut():
    acc = ro.datasets.acc()
    explorer = ro.explore.tree(acc).set(start="COC", route="merge")
    for k in (2, 3):
        sizes = explorer.set(k=k).table["group"].value_counts().sort_index()
        assert re.findall(r"has (\d+)", explorer.summary) == list(map(str, sizes))
    tree = ro.subtypes.maskmeans.merge_tree(acc, "COC")
    names = [each.get_text() for each in tree.plot().get_yticklabels()]
    assert any(name.startswith("COC3, n = 24 + ") for name in names)
    # Patients without a label once lay a thousand times further out than the rest.
    assert all(np.ptp(ax.get_xlim()) < 200 for ax in tree.plot_layers(3).axes)


def test_a_view_is_worked_out_once(monkeypatch):
    explorer = ro.explore.power().set(d=0.5).set(d=0.6)
    monkeypatch.setattr(ro.power, "curves", None)
    monkeypatch.setattr(plt, "figure", None)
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
    check(explorer)
    assert "nothing to merge" in explorer.set(start=False, route="merge").summary


def test_gene_and_its_download(study):
    cohort, truth = study
    explorer = ro.explore.gene(cohort, truth)
    explorer.controls["gene"].search.value = HOSTILE.upper()
    check(explorer)
    name = f"b: {HOSTILE}"
    assert (
        explorer.table[name].dropna().equals(cohort.layers["b"][HOSTILE].rename(name))
    )
    link = re.search(r'sheet;base64,([^"]*)', explorer.tabs.children[1].value)
    sheet = openpyxl.load_workbook(io.BytesIO(base64.b64decode(link[1]))).active
    assert (sheet["A2"].value, sheet["A2"].data_type) == (HOSTILE, "s")
    with pytest.raises(ro.InputError, match="Did you mean MARCH1"):
        ro.explore.gene_index(cohort).profile("marhc1")


def test_a_search_for_an_absent_gene_shows_no_other():
    explorer = ro.explore.gene(ro.datasets.acc())
    search = explorer.controls["gene"].search
    for gene in ("PRKAR1A", "MEN1", "PRKAA"):  # PRKAA1 and MET are there
        for end in range(2, len(gene) + 1):
            search.value = gene[:end]
        assert explorer.summary.startswith(f"{gene} is not in this cohort.")
        assert explorer.table is None and not explorer.tabs.children[0].value
    explorer.controls["gene"].matches.value = "PRKAA1"
    assert explorer.summary.startswith("PRKAA1 is in")
    search.value = "FRAP1"  # the old symbol of MTOR
    assert "rna: MTOR" in explorer.table


def test_the_code_of_bundled_data_copies_nothing(tmp_path):
    acc = ro.datasets.acc()
    assert "cohort = ro.datasets.acc()" in ro.explore.gene(acc).code
    assert not list(tmp_path.iterdir())
    part = ro.explore.gene(acc.subset(acc.patients[:30])).set(by="sex")
    check(part)
    assert len(part.table) == 30


def test_gene_in_layers_of_calls_and_words():
    rng, ids = np.random.default_rng(0), range(30)
    layers = {
        "mutation": pd.DataFrame({7157: rng.integers(2, size=30)}, ids),
        "state": pd.DataFrame({"7157": rng.choice(["gain", "loss", None], 30)}, ids),
    }
    cohort = ro.Cohort(layers)
    check(ro.explore.gene(cohort))


def test_forest(study):
    result = ro.meta.scan(study[0], "b", by="site")
    explorer = ro.explore.forest(result).set(feature=HOSTILE, table="leave_one_out")
    check(explorer)
    assert "40 features tested" in explorer.summary
    # The title's variance is the one behind the weights.
    studies = explorer.set(table="by_study").table
    tau2 = float(result.plot(HOSTILE).get_title("left").split("τ² = ")[1])
    weights = 1 / (studies["se"] ** 2 + tau2)
    assert np.allclose(studies["weight"], weights / weights.sum(), atol=0.01)
    assert np.allclose(studies["hazard_ratio"], np.exp(studies["estimate"]))
    explorer.controls["feature"].search.value = "G99"
    assert explorer.summary == "G99 is not in this analysis."


def test_pathways(study):
    genes = list(study[0].layers["b"])
    scored = ro.pathways.padma(study[0], {HOSTILE: genes[:9], "rest": genes[9:]})
    explorer = ro.explore.pathways(scored)
    check(explorer.set(patient=HOSTILE, pathway=HOSTILE, gene=HOSTILE))


def test_reference():
    tumors = ro.reference.tissue_medians().tumors.loc[["KICH"]]
    explorer = ro.explore.reference(tumors).set(strategy="top_n", n=3, table="normals")
    check(explorer)
    assert explorer.table["chosen"].sum() == 3


def test_the_reference_figure_puts_the_closest_tissue_closest():
    normals = ro.reference.tissue_medians().normals
    found = ro.reference.select(ro.datasets.acc().layers["rna"], normals, normals.index)
    assert found.embedding.loc["normals", "x"].idxmax() == found.site == "adrenal_gland"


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


def test_the_code_of_every_explorer_runs_in_a_fresh_kernel(study):
    cohort, truth = study
    part = cohort.subset(cohort.patients[:40])
    sets = {"first": list(part.layers["b"])[:9]}
    explorers = {
        "power": ro.explore.power(),
        "subtypes": ro.explore.subtypes(part, covariates=part.clinical[["site"]]),
        "tree": ro.explore.tree(part, truth),
        "gene": ro.explore.gene(part, ro.subtypes.icluster(part, k=2)),
        "forest": ro.explore.forest(ro.meta.scan(part, "b", by="site")),
        "pathways": ro.explore.pathways(ro.pathways.padma(part, sets)),
        "reference": ro.explore.reference(ro.datasets.acc().layers["rna"]),
    }
    assert set(explorers) == set(ro.explore.__all__) - {"Explorer", "gene_index"}
    cells = [
        "%matplotlib inline\nro = cohort = table = fit = labels = result = 'mine'",
        *(each.code for each in explorers.values()),
        "assert ro == cohort == table == fit == labels == result == 'mine'",
    ]
    notebook = nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, cells)])
    nbclient.NotebookClient(notebook, kernel_name="python3", timeout=600).execute()
    for explorer, cell in zip(explorers.values(), notebook.cells[1:-1], strict=True):
        printed = "".join(e.text for e in cell.outputs if e.get("name") == "stdout")
        assert explorer.summary.startswith(printed.splitlines()[0])
        shown = [each.get("data", {}) for each in cell.outputs]
        figures = explorer.tabs.children[0].value.count("<img")
        assert sum("image/png" in each for each in shown) == figures > 0
        (table,) = (e.data for e in cell.outputs if e.output_type == "execute_result")
        assert str(explorer.table.index[-1]) in table["text/plain"]
