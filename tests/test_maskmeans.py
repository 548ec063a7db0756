import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.metrics import adjusted_rand_score

import rare_omics as ro
from rare_omics.subtypes._results.result import FOUND
from rare_omics.subtypes.maskmeans import aggregate, merge_tree, split, split_tree

COHORT, TRUTH, _ = ro.simulate.cohort(n=90, missing=0.2, random_state=2)
COARSE = TRUTH.map({1: "A", 2: "B", 3: "B"})


def read(path, **options):
    return pd.read_csv(path, sep="\t", **options)


@pytest.fixture(scope="module")
def example(reference):
    data = read(reference / "maskmeans/input.tsv.gz", index_col=0)
    cohort = ro.Cohort({f"view{v}": data.filter(like=f"view{v}") for v in range(1, 7)})
    steps = read(reference / "maskmeans/steps.tsv.gz", index_col="K")
    return cohort, data, dict(iter(steps.groupby("case")))


@pytest.mark.parametrize(
    ("mode", "gamma", "slope_k"),
    [("hard", 1, 8), ("hard", 2, 8), ("hard", 5, 8), ("fuzzy", 2, 9)],
)
def test_merging_matches_r(example, reference, mode, gamma, slope_k):
    cohort, data, steps = example
    case = f"aggregation_{mode}_gamma{gamma}"
    start = data["init15"] if mode == "hard" else data.filter(like="fuzzy15")
    tree = merge_tree(cohort, start, gamma)
    assert tree.slope_k == slope_k and list(tree.table.index) == list(steps[case].index)
    for columns in ("criterion", "height", "^weight"):
        ours, theirs = (
            each.filter(regex=columns) for each in (tree.table, steps[case])
        )
        assert_allclose(ours, theirs, rtol=1e-9)
    cuts = read(reference / "maskmeans/labels.tsv.gz").set_axis(data.index)
    for k in range(2, 15):
        assert (
            adjusted_rand_score(cuts[f"{case}_K{k}"], tree.labels[k][data.index]) == 1
        )


@pytest.mark.parametrize("mode", ["hard", "fuzzy"])
@pytest.mark.parametrize("weights", ["global", "per_cluster"])
def test_splitting_is_no_worse_than_r(example, mode, weights):
    cohort, data, steps = example
    theirs = steps[f"splitting_{mode}_{weights.replace('_', '')}"]["criterion"]
    start = data["init3"] if mode == "hard" else data.filter(like="fuzzy3")
    tree = split_tree(cohort, start, max_k=theirs.index.max(), weights=weights)
    ratio = tree.table["criterion"] / theirs
    # R stops a fuzzy split after 20 rounds, just short of its optimum.
    assert abs(ratio[3] - 1) < 1e-9
    assert ratio.max() < 1 + (1e-9 if mode == "hard" else 1e-6)
    assert tree.slope_k == (8 if mode == "hard" else None)


def test_breast_cancer_matches_r(shared):
    folder, expected = shared / "data/brca_multiview", shared / "expected/maskmeans"
    views = ("expression", "methylation", "mirna")
    layers = {v: read(folder / f"{v}.tsv.gz", index_col=0).T for v in views}
    cohort = ro.Cohort(layers, dict.fromkeys(views, "continuous"))
    labels = read(folder / "labels.tsv", index_col=0)["pam50"]
    merged = aggregate(cohort, labels, k=3)
    halved = split(cohort, labels, k=10, weights="per_cluster")
    for fit, case in (
        (merged, "aggregation_hard"),
        (halved, "splitting_hard_percluster"),
    ):
        theirs = read(expected / f"brca_{case}/steps.tsv")["criterion"]
        assert_allclose(fit.table["criterion"], theirs, rtol=1e-9)
        assert len(fit.labels) == 348


def test_default_call_keeps_the_reference_criterion(example):
    cohort, data, steps = example
    theirs = steps["aggregation_hard_gamma2"]["criterion"]
    fit = aggregate(cohort, data["init15"])
    assert_allclose(fit.table["criterion"], theirs, rtol=1e-9)


def test_result_is_a_full_fit(tmp_path):
    fit = split(COHORT, COARSE.iloc[3:])
    assert isinstance(fit, ro.subtypes.Subtypes) and fit.verdict in FOUND
    assert fit.k == 3 and adjusted_rand_score(TRUTH, fit.labels) > 0.85
    assert list(fit.origins) == ["A", "B", "B"] and "maskmeans" in fit.methods
    assert any("P01, P02, P03" in note.replace("P00", "P0") for note in fit.notes)
    fit.save(tmp_path / "model.npz")
    again = ro.subtypes.load(tmp_path / "model.npz").predict(COHORT)
    assert (again == fit.labels).mean() > 0.9
    ro.report(COHORT, fit).save(tmp_path / "report.html")
    assert aggregate(COHORT, fit, k=2).origins.size == 2


def test_noise_has_no_subtypes():
    cohort = ro.simulate.cohort(n=60, k=1, gradient="gaussian").cohort
    arbitrary = pd.Series(np.arange(60) % 4, cohort.patients)
    for method in (aggregate, split):
        fit = method(cohort, arbitrary)
        assert fit.k == 1 and fit.best_split.verdict == "unsupported"
        assert len(fit.table) >= 3 and "No evidence" in repr(fit)


def test_spelling_and_order_of_labels_do_not_matter():
    expected = merge_tree(COHORT, TRUTH).table["criterion"]
    clinical = ro.Cohort(COHORT.layers, clinical=TRUTH.to_frame("type"))
    spellings = [
        TRUTH - 1,
        TRUTH * 10.0,
        TRUTH.astype("category").cat.add_categories(9),
        TRUTH.map({1: "x ", 2: 7, 3: "$y$"}).iloc[::-1].rename(index=str.lower),
        pd.get_dummies(TRUTH),
        pd.concat([TRUTH, pd.Series({"stranger": 4})]).to_frame(),
        "type",
        TRUTH.map({1: "LumA", 2: "LumB", 3: "x"}).mask(
            TRUTH.index < "P005", TRUTH.map({1: "luma", 2: "LUMB ", 3: "x"})
        ),
    ]
    for labels in spellings:
        assert_allclose(merge_tree(clinical, labels).table["criterion"], expected)


def test_declared_batch_is_not_split_off():
    cohort, truth, _ = ro.simulate.cohort(n=90, k=2, batches=2, nuisance=0)
    continuous = cohort.with_layer(
        "methylation", np.log(cohort.layers["methylation"]), "continuous"
    )
    labels = split_tree(continuous, None, max_k=2).labels[2]
    assert adjusted_rand_score(truth, labels) > 0.8


def test_even_fuzzy_splits_are_pointed_out():
    tree = split_tree(COHORT, COARSE, max_k=3, fuzzy=True)
    assert any("delta=1.1" in note for note in tree.notes)
    assert tree.confident(3)[COARSE == "B"].isna().all()


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        (TRUTH.to_numpy(), {}, "indexed by patient"),
        (TRUTH.reset_index(drop=True), {}, "share no IDs"),
        (TRUTH + np.linspace(0, 0.5, 90), {}, "different values"),
        (TRUTH * np.nan, {}, "Only 0"),
        (pd.get_dummies(TRUTH) * 3, {}, "sum to 1"),
        (TRUTH * 0, {}, "nothing to merge"),
        ("nope", {}, "not known"),
        (COHORT.event, {}, "outcome"),
        (TRUTH, {"gamma": 0.5}, "gamma"),
        (TRUTH, {"weights": "per_cluster"}, "For merging"),
        (TRUTH, {"k": 4}, "In this tree"),
    ],
)
def test_bad_requests(labels, options, message):
    with pytest.raises(ro.InputError, match=message):
        aggregate(COHORT, labels, **options)


@given(
    seed=st.integers(0, 1000),
    gamma=st.sampled_from([1, 1.5, 2]),
    weights=st.sampled_from(["global", "per_cluster", "equal"]),
    fuzzy=st.booleans(),
    gaps=st.booleans(),
)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_trees_on_awkward_data(seed, gamma, weights, fuzzy, gaps):
    rng, ids = np.random.default_rng(seed), [f"p{each:02}" for each in range(24)]
    a, b = (pd.DataFrame(rng.normal(size=(24, p)), ids) for p in (1, 6))
    b.iloc[1], a.iloc[1] = b.iloc[0], a.iloc[0]
    labels = pd.Series([0] * 12 + [1] * 11 + [2], ids)
    if gaps:
        a, b = a.iloc[:12], b.mask(rng.random(b.shape) < 0.05).assign(flat=1.0)
        labels = labels.drop("p05")
    cohort = ro.Cohort({"a": a, "b": b})
    tree = split_tree(cohort, labels, gamma, max_k=7, weights=weights, fuzzy=fuzzy)
    assert_allclose(tree.weights.sum(axis=1), 1)
    for k in tree.levels:
        shares = tree.memberships(k)
        assert_allclose(shares.sum(axis=1), 1)
        home = shares.T.groupby(tree.origins(k)).sum().T.loc[labels.index]
        assert_allclose(home, pd.get_dummies(labels).astype(float), atol=1e-12)
    if not gaps:
        assert (np.diff(tree.table["criterion"]) < 0).all()
        # The definition, feature by feature.
        shares, total = tree.memberships(7).to_numpy() ** (2 if fuzzy else 1), 0
        for name, table in cohort.layers.items():
            x = ((table - table.mean()) / table.std() / table.shape[1]).to_numpy()
            for share, weight in zip(shares.T, tree.weights[name][7], strict=True):
                centre = share @ x / share.sum()
                total += weight**gamma * share @ ((x - centre) ** 2).sum(axis=1)
        assert_allclose(tree.table["criterion"][7], total)
    merged = merge_tree(cohort, labels, gamma, weights="equal" if fuzzy else "global")
    assert np.isfinite(merged.table[["criterion", "height"]]).all(axis=None)


def test_every_figure_draws(example):
    cohort, data, _ = example
    tree = split_tree(cohort, "$" + data["init3"].astype(str) + "_^$", max_k=6)
    figures = [
        tree.plot_layers(5),
        *(each.figure for each in (tree.plot(), tree.plot_weights(5))),
    ]
    for figure in figures:
        figure.canvas.draw()
    assert len(figures[0].axes) == 6 and len(figures[1].axes[0].get_yticks()) == 6
