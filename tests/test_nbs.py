import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.optimize import nnls
from sklearn.metrics import adjusted_rand_score

import rare_omics as ro
from rare_omics.subtypes import nbs, simulate_mutations
from rare_omics.subtypes._nbs.factorisation import nonnegative_weights
from rare_omics.subtypes._nbs.graph import read_graph
from rare_omics.subtypes._nbs.permutation_test import trade, weigh_evidence
from rare_omics.subtypes._nbs.survival import survival_by_k

QUICK = {"rounds": 10, "controls": False}
seeds = st.integers(0, 10**6)


@pytest.fixture(scope="module")
def edges():
    """Six modules of 50 genes."""
    rng = np.random.default_rng(0)
    first = rng.integers(300, size=1500)
    near = first // 50 * 50 + rng.integers(50, size=1500)
    second = np.where(rng.random(1500) < 0.9, near, rng.permutation(first))
    return pd.DataFrame({"a": first, "b": second}).map("G{}".format)


@pytest.fixture(scope="module")
def planted(edges):
    return simulate_mutations(
        edges, 45, pathway_size=40, driver_frequency=0.6, burden=15
    )


@pytest.fixture(scope="module")
def fit(planted, edges):
    return nbs(planted.mutations, edges, rounds=10)


def test_planted_subtypes_are_counted_and_found(fit, planted):
    assert (fit.k, fit.verdict) == (3, "supported")
    assert adjusted_rand_score(planted.labels, fit.labels) > 0.9
    assert fit.details.table.notna().all(axis=None) and len(fit.details.table) == 3
    assert np.allclose(fit.probabilities.sum(axis=1), 1)


def test_too_many_groups_are_not_called_subtypes(planted, edges):
    assert nbs(planted.mutations, edges, k=5, **QUICK).verdict == "partly"


def test_passengers_give_one_group(edges):
    table = simulate_mutations(
        edges, 40, driver_frequency=0, burden=12, burden_spread=1
    )[0]
    table = table[table.any(axis=1)]
    quiet = nbs(table, edges, **QUICK)
    assert quiet.k == 1 and quiet.best_split.verdict == "unsupported"
    assert (quiet.predict(table) == 1).all()


def test_the_test_for_subtypes_is_rarely_wrong(edges):
    graph, p = read_graph(edges, []), []
    for seed in range(10):
        table = simulate_mutations(
            graph,
            30,
            driver_frequency=0,
            burden=15,
            burden_spread=0.8,
            random_state=seed,
        )[0].to_numpy("f4")
        table = sparse.csr_array(table[table.any(axis=1)])
        p.append(weigh_evidence(table, graph.adjacency, seed).p_values[0])
    assert sum(each <= 0.05 for each in p) <= 1 and np.median(p) > 0.2


def test_order_spelling_form_and_workers_change_nothing(fit, planted, edges):
    calls = planted.mutations.rename(columns=str.lower).stack()
    calls = (
        calls[calls == 1].rename_axis(["patient", "gene"]).index.to_frame(index=False)
    )
    calls = pd.concat([calls, calls.head(5)]).sample(frac=1, random_state=0)
    untidy = pd.concat([edges, edges.set_axis(["b", "a"], axis=1)]).iloc[::-1] + " "
    before = untidy.copy()
    again = nbs(calls, untidy, n_jobs=2, **QUICK)
    pd.testing.assert_frame_equal(again.table, fit.table, check_names=False)
    assert again.p_value == fit.p_value and untidy.equals(before)


def test_every_awkward_patient_and_gene_is_labelled_or_listed(planted, edges, tmp_path):
    table = planted.mutations.astype(float).assign(OUTSIDE=0.0)
    for name in ("none", "outside", "few", "hyper"):
        table.loc[name] = 0.0
    table.loc["outside", "OUTSIDE"] = table.loc["few", planted.pathways[1][:3]] = 1
    table.loc["hyper", table.columns[:250]] = 1
    table.loc["P01", "G7"] = np.nan
    extra = pd.DataFrame({"a": ["X1", "LOOP", None], "b": ["X2", "LOOP", "G1"]})
    clinical = pd.DataFrame({"age": 50.0}, [*table.index, "unsequenced"])
    cohort = ro.Cohort({"somatic": table}, clinical=clinical)
    found = nbs(cohort, pd.concat([edges, extra]), k=3, **QUICK)
    assert found.labels.index.equals(cohort.patients)
    assert found.table.notna().all(axis=None)
    assert (
        found.labels["few"]
        == found.labels[planted.labels.index[planted.labels == 1]].mode()[0]
    )
    notes = "\n".join(found.notes)
    for expected in (
        "for a label: none, outside.",
        "the others formed: .*few",
        "hypermutated.*: hyper.",
        "every patient: G7.",
        "no edge.*LOOP",
        "2 pieces",
    ):
        assert pd.Series([notes]).str.contains(expected).all(), expected
    with pytest.warns(ro.InputWarning):
        assert found.predict(cohort).index.equals(cohort.patients)
    ro.report(cohort, found).save(tmp_path / "report.html")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda x, e: (x.T, e), "Patients belong in rows"),
        (lambda x, e: (x.rename(columns=lambda g: g[1:]), e), "Entrez"),
        (lambda x, e: (x.head(9), e), "needs 15 patients"),
        (lambda x, e: (x * 0, e), "needs 15 patients"),
        (lambda x, e: (x * 0.3, e), "binary|0"),
        (lambda x, e: (x, e[["a"]]), "row per edge"),
        (lambda x, e: (x, e.head(0)), "no edge"),
        (lambda x, e: (x, pd.DataFrame(np.eye(4))), "matrix"),
        (lambda x, e: (x, e, 0), "k must be"),
        (lambda x, e: (x, e, 3, 0), "rounds must be"),
    ],
)
def test_bad_input_is_explained(planted, edges, change, message):
    with pytest.raises(ro.InputError, match=message):
        nbs(*change(planted.mutations, edges))


@pytest.mark.parametrize(
    "table", [np.ones((16, 6)), np.eye(16, 6) + np.eye(16, 6, -6) + np.eye(16, 6, -12)]
)
def test_degenerate_cohorts_give_one_group(table):
    chain = pd.DataFrame({"a": list("ABCDE"), "b": list("BCDEF")})
    found = nbs(pd.DataFrame(table, columns=list("ABCDEF")), chain, rounds=10)
    assert found.k == 1 and found.best_split.table.notna().all(axis=None)


def test_new_patients_are_assigned_alone_or_together(fit, planted, tmp_path):
    fit.save(tmp_path / "model.npz")
    model = ro.subtypes.load(tmp_path / "model.npz")
    together = model.probabilities(planted.mutations)
    assert (together.idxmax(axis=1) == fit.labels).mean() > 0.9
    one = planted.mutations.iloc[[3]]
    assert np.allclose(model.probabilities(one.loc[:, one.any()]), together.iloc[[3]])


def test_a_model_of_format_1_still_opens(reference):
    folder = reference / "nbs"
    found = ro.subtypes.load(folder / "model_v1.npz").probabilities(
        folder / "model_v1_calls.csv"
    )
    expected = pd.read_csv(folder / "model_v1_probabilities.csv", index_col=0)
    assert np.allclose(found, expected, atol=1e-4)


def test_the_bundled_network_comes_with_its_neighbours():
    string = read_graph(None, [])
    for graph in (string, string.shuffled()):
        name = f"neighbours-{graph.digest}.npz"
        assert (ro.datasets.BUNDLED / "network" / name).is_file()


def test_the_search_over_k_is_allowed_for():
    rng, p = np.random.default_rng(0), []
    groups = pd.DataFrame({k: np.arange(24) * k // 24 for k in (2, 3, 4)})
    for seed in range(40):
        time, event = (
            pd.Series(rng.exponential(size=24)),
            pd.Series(rng.random(24) < 0.6),
        )
        p.append(
            survival_by_k(time, event, groups, groups, seed).table["p_adjusted"].min()
        )
    assert np.mean(np.array(p) <= 0.05) <= 0.125 and 0.35 < np.mean(p) < 0.65


@given(seeds, st.integers(1, 8))
def test_weights_are_exact(seed, k):
    rng = np.random.default_rng(seed)
    basis, rows = rng.random((20, k)), rng.normal(0.3, size=(6, 20))
    guess = rng.integers(2**k, size=(6, 1))
    products = (rows @ basis)[:, :, None].copy()
    found = nonnegative_weights((basis.T @ basis)[None], products, guess)
    assert np.allclose(found[:, :, 0], [nnls(basis, row)[0] for row in rows], atol=1e-6)


@given(seeds)
def test_trades_keep_both_margins(seed):
    rng = np.random.default_rng(seed)
    before = sparse.csr_array((rng.random((9, 30)) < 0.4) * 1)
    after = before.copy()
    trade(after.indptr, after.indices, rng.permutation(9), rng.random(after.nnz), 30)
    assert after.toarray().max() == 1 and (after.toarray() != before.toarray()).any()
    assert np.array_equal(after.sum(axis=0), before.sum(axis=0))


def test_declared_batches_are_no_subtypes_and_hide_none(planted, edges):
    def verdict(centre):
        clinical = pd.DataFrame({"centre": centre}, planted.mutations.index)
        cohort = ro.Cohort({"calls": planted.mutations}, None, clinical, batch="centre")
        return nbs(cohort, edges, **QUICK).verdict

    assert verdict(planted.labels) == "unsupported"
    assert verdict(np.arange(45) % 2) == "supported"


def test_a_batch_with_artefacts_does_not_take_over_the_groups(planted, edges):
    table, centre = planted.mutations.copy(), np.arange(45) % 2
    table.loc[centre == 1, table.columns[::15]] = 1
    clinical = pd.DataFrame({"centre": centre}, table.index)
    cohort = ro.Cohort({"calls": table}, None, clinical, batch="centre")
    scores = [
        adjusted_rand_score(planted.labels, nbs(each, edges, 3, **QUICK).labels)
        for each in (table, cohort)
    ]
    assert scores[0] < 0.6 and scores[1] > 0.85


@pytest.mark.parametrize("kind", ["process", "exclusive"])
def test_other_patterns_are_no_network_subtypes(edges, kind):
    graph, found = read_graph(edges, []), []
    for seed in range(4, 8):
        first, other = (
            simulate_mutations(
                graph, 90, driver_frequency=0, burden=60, random_state=each
            ).mutations.to_numpy("f4")
            for each in (seed, seed + 50)
        )
        if kind == "process":
            first[:40] = other[:40]
        else:
            first[:, [seed, 200 + seed]] = np.eye(2)[np.arange(90) % 2]
        found.append(weigh_evidence(sparse.csr_array(first), graph.adjacency, seed))
    assert sum(each.p_any <= 0.05 for each in found) >= 3
    assert sum(each.count(0.05) > 1 for each in found) <= 1


def test_the_published_rounds_find_the_same_subtypes(fit, planted, edges):
    slow = nbs(planted.mutations, edges, 3, variant="published", **QUICK)
    assert adjusted_rand_score(fit.labels, slow.labels) > 0.8
    assert "at least 11 mutations" in slow.methods and "249" in slow.methods
    few = slow.details.patients.query("burden < 11")
    assert len(few) and not few["shaped"].any()


def test_strong_subtypes_in_many_patients_gain_no_tiny_groups(edges):
    table = simulate_mutations(
        edges, 500, pathway_size=40, driver_frequency=0.6, burden=15
    ).mutations
    fit = nbs(table, edges, **QUICK)
    assert (fit.k, fit.verdict, fit.at_limit) == (3, "supported", False)
    assert "some groups were tiny, so 3 was tried" in " ".join(fit.notes)
    assert nbs(table, edges, k=6, **QUICK).verdict == "partly"
