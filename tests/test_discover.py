"""What `discover` adds to the shared behaviour of test_subtypes.py."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.metrics import adjusted_rand_score

import rare_omics as ro
from rare_omics.core.kmeans import adjusted_rand
from rare_omics.simulate import LAYERS, Layer
from rare_omics.subtypes import discover
from rare_omics.subtypes._grouping.profiles import RIDGE, leave_one_out
from rare_omics.subtypes._verdict import pipeline


def marked(*partitions, size=3.0, markers=25, features=400, seed=0):
    """One layer with smooth programmes, in which each group raises its own markers."""
    rng, n = np.random.default_rng(seed), len(partitions[0])
    loadings = rng.normal(size=(5, features)) * (rng.random((5, features)) < 0.2)
    values = rng.normal(rng.normal(size=(n, 5)) @ loadings)
    groups = np.hstack([pd.get_dummies(each) for each in partitions])
    values[:, : markers * groups.shape[1]] += size * groups.repeat(markers, axis=1)
    return pd.DataFrame(values, [f"P{each:03}" for each in range(n)]).add_prefix("g")


@pytest.fixture(scope="module")
def leukaemia():
    cohort = ro.datasets.leukaemia()
    return cohort, discover(cohort)


def test_leukaemias_are_told_apart_and_the_tree_shows_kmt2a(leukaemia):
    cohort, fit = leukaemia
    known = cohort.clinical["subtype"]
    assert fit.verdict == "supported" and fit.groups["clear"].all()
    assert ((fit.labels == 2) == (known == "T")).all()
    (node,) = (
        n for n, m in fit.tree.members.items() if m.equals(known == "KMT2A-AFF1")
    )
    assert "HOXA9" in fit.tree.table.loc[node, "markers"]
    assert fit.tree.table.loc[fit.tree.leaves, "patients"].sum() == 128
    assert not fit.confounders and "23 with known classes" in fit.summary


def test_alternatives_differ_from_the_labels_and_from_each_other(leukaemia):
    cohort, fit = leukaemia
    table = fit.alternatives.assign(labels=fit.labels)
    assert table.index.equals(cohort.patients) and table.shape[1] == 3
    pairs = [(a, b) for a in table for b in table if a < b]
    assert all(adjusted_rand_score(table[a], table[b]) < 0.75 for a, b in pairs)


def test_a_saved_model_places_patients_on_the_axes(leukaemia, tmp_path):
    cohort, fit = leukaemia
    fit.save(tmp_path / "model.npz")
    few = cohort.subset(cohort.patients[:7])
    placed = ro.load(tmp_path / "model.npz").place(few)
    assert np.allclose(placed, fit.latent.loc[few.patients], atol=0.02)
    assert len(fit.axes) >= 5 and fit.axes["reproducibility"].min() >= 0.7


def test_a_released_model_says_that_it_has_no_axes(reference):
    model = ro.load(reference / "subtypes" / "model_v1.npz")
    with pytest.raises(ro.InputError, match="without its axes"):
        model.place(ro.datasets.acc())


def test_a_second_division_is_among_the_alternatives():
    first, second = np.arange(64) % 2, np.arange(64) // 32
    fit = discover(ro.Cohort({"rna": marked(first, second)}), k=2)
    found = fit.alternatives.assign(labels=fit.labels)
    for truth in (first, second):
        assert max(adjusted_rand_score(truth, found[each]) for each in found) == 1


def test_a_group_of_six_stands_out():
    truth = np.repeat([0, 1, 2], [44, 30, 6])
    fit = discover(ro.Cohort({"rna": marked(truth)}))
    assert adjusted_rand_score(truth, fit.labels) == 1
    assert fit.groups.loc[3, "clear"] and fit.groups.loc[3, "patients"] == 6
    assert all(50 <= int(name[1:]) < 75 for name in fit.groups.markers[3].split(", "))


def test_subtypes_in_one_layer_of_several_are_candidates():
    layers = {"rna": Layer(drivers=50), "protein": Layer(drivers=0)}
    cohort, truth, _ = ro.simulate.cohort(n=60, k=2, layers=layers, effect=1.3)
    fit = discover(cohort)
    assert fit.verdict == "candidate" and adjusted_rand_score(truth, fit.labels) == 1
    assert "only one layer" in " ".join(fit.notes)
    assert discover(cohort, multi_omic=False).verdict == "supported"


def test_a_block_in_one_layer_neither_makes_nor_doubles_subtypes():
    layers = LAYERS | {"methylation": Layer("proportion", drivers=36, block=40)}
    fit = discover(ro.simulate.cohort(n=60, k=1, layers=layers).cohort)
    assert fit.k == 1 and fit.alternatives.empty and fit.tree is None
    cohort, truth, _ = ro.simulate.cohort(n=60, k=2, layers=layers, effect=1.2)
    assert adjusted_rand_score(truth, discover(cohort).labels) == 1


def test_a_gradient_that_saturates_is_not_supported():
    rng = np.random.default_rng(0)
    switch = expit(4 * (rng.normal(size=(100, 1)) - rng.uniform(-0.5, 0.5, 400)))
    table = marked(np.zeros(100), size=0) + switch * rng.normal(0, 2, 400)
    assert discover(ro.Cohort({"rna": table})).verdict != "supported"


def test_the_verdict_for_a_given_k_agrees_with_the_chosen_one():
    cohort = ro.Cohort({"rna": marked(np.arange(48) % 2)})
    chosen, given = discover(cohort), discover(cohort, 2)
    assert given.labels.equals(chosen.labels) and given.verdict == "supported"
    assert discover(cohort, 5).verdict == discover(cohort, 1).verdict == "partly"


@pytest.mark.parametrize(
    ("column", "values"),
    [("fixation", ["FFPE", "frozen"]), ("RIN", [4.0, 8.0]), ("xq_7", ["a", "b"])],
)
def test_a_column_that_explains_the_groups_is_named(column, values):
    truth, rng = np.arange(48) % 2, np.random.default_rng(1)
    table, sheet = marked(truth), pd.Series(np.array(values)[truth])
    sheet = sheet + rng.normal(size=48) if column == "RIN" else sheet
    clinical = pd.DataFrame({column: sheet, "plate": rng.choice(list("ABC"), 48)})
    fit = discover(
        ro.Cohort({"rna": table}, clinical=clinical.set_axis(table.index)), 2
    )
    assert fit.confounders == (column,) and column in fit.summary


@pytest.mark.parametrize("days", [1, 60])
def test_a_date_that_explains_the_groups_is_named(days):
    truth, rng = np.arange(48) % 2, np.random.default_rng(1)
    table = marked(truth)
    dates = pd.to_datetime(400 * truth + rng.integers(days, size=48), unit="D")
    clinical = pd.DataFrame(
        {"scan_date": dates.astype(str), "date_of_birth": dates}, table.index
    )
    fit = discover(ro.Cohort({"rna": table}, clinical=clinical), 2)
    assert fit.confounders == ("scan_date",)


def test_groups_that_follow_a_missing_layer_say_so():
    truth = np.arange(48) % 2
    layers = {
        "rna": marked(truth),
        "protein": marked(truth, size=0, seed=1)[truth == 1],
    }
    assert "lack the layer protein" in discover(ro.Cohort(layers), 2).summary


def test_patients_beyond_those_searched_are_assigned(monkeypatch):
    monkeypatch.setattr(pipeline, "MOST_SEARCHED", 45)
    truth = np.arange(90) % 3
    fit = discover(ro.Cohort({"rna": marked(truth)}))
    assert adjusted_rand_score(truth, fit.labels) == 1 and fit.stability.count() == 45


def test_a_realistic_simulation_is_solved():
    cohort, truth, _ = ro.simulate.cohort(
        shares=[7, 4, 1],
        spreads=[1, 1.3, 0.8],
        programmes=12,
        purity=0.7,
        effect=3,
        layers={"rna": Layer("continuous", 1000, 90, raised=True)},
    )
    assert adjusted_rand_score(truth, discover(cohort, 3).labels) > 0.9


@given(st.integers(0, 10**6), st.integers(1, 5), st.integers(1, 5))
def test_the_adjusted_rand_index_is_that_of_scikit_learn(seed, rows, columns):
    rng = np.random.default_rng(seed)
    partitions, reference = (
        rng.integers(rows, size=(3, 12)),
        rng.integers(columns, size=12),
    )
    theirs = [adjusted_rand_score(each, reference) for each in partitions]
    assert np.allclose(adjusted_rand(partitions, reference), theirs)


@given(st.integers(0, 10**6))
def test_leave_one_out_predictions_equal_a_refit_with_its_batches(seed):
    rng = np.random.default_rng(seed)
    design = np.eye(3)[np.arange(15) % 3]
    x, y, out = rng.normal(size=(15, 30)), rng.normal(size=15), rng.integers(15)
    x -= design @ np.linalg.lstsq(design, x)[0]
    both, kept = np.hstack([design, x]), np.arange(15) != out
    penalty = np.diag(np.repeat([0, RIDGE * (x**2).sum()], [3, 30]))
    slopes = np.linalg.solve(both[kept].T @ both[kept] + penalty, y[kept] @ both[kept])
    shortcut = y @ leave_one_out(x @ x.T, design)
    assert np.isclose(shortcut[out], both[out] @ slopes, atol=1e-4)


@pytest.mark.parametrize(
    ("name", "least"), [("srbct_khan", 0.95), ("leukaemia_armstrong", 0.85)]
)
def test_known_classes_of_real_tumours_are_found(shared, name, least):
    folder = shared / "data/panel" / name
    classes = pd.read_csv(folder / "labels.tsv", sep="\t", index_col=0)["label"]
    table = pd.read_parquet(folder / "expression.parquet").set_index("patient")
    fit = discover(ro.Cohort({"rna": table}, {"rna": "continuous"}))
    assert fit.verdict == "supported"
    assert adjusted_rand_score(classes, fit.labels[classes.index]) > least
