from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

import rare_omics as ro
from rare_omics.core.kmeans import largest_first
from rare_omics.subtypes import compare, icluster, snf
from rare_omics.subtypes._compare.method_list import METHODS
from rare_omics.subtypes._consensus.majority_vote import matched, vote
from rare_omics.subtypes._methods.run_method import run_method
from rare_omics.subtypes._verdict.partition import Partition, toss_up
from rare_omics.subtypes._verdict.pipeline import Settings

FUNCTIONS = {name: getattr(ro.subtypes, name) for name in METHODS} | {
    "maskmeans": partial(ro.subtypes.maskmeans.split, labels=None)
}
QUICK = {"methods": ["icluster", "snf", "intnmf"], "repeats": 1}


@pytest.fixture(scope="module")
def planted():
    return ro.simulate.cohort(n=60, effect=1.5, missing=0.2)


@pytest.fixture(scope="module")
def found(planted):
    words = planted.labels.map({1: "C1A", 2: "C1B", 3: "other"}).iloc[::-1][5:]
    return compare(planted.cohort, others={"published": words}, **QUICK)


@pytest.fixture(scope="module")
def smooth():
    cohort = ro.simulate.cohort(n=30, k=1, gradient="skewed").cohort
    return cohort, ro.subtypes.discover(cohort).p_value


def test_the_consensus_is_a_subtype_result(planted, found):
    fit = found.consensus
    assert found.k == 3 and fit.verdict == "supported"
    assert adjusted_rand_score(planted.labels, fit.labels) > 0.9
    assert (fit.predict(planted.cohort) == fit.labels).mean() > 0.9
    assert fit.probabilities.idxmax(axis=1).eq(fit.labels).all()


def test_agreement_is_over_the_patients_that_both_label(found):
    both = found.labels[["snf", "rna alone"]].dropna()
    assert len(both) < 60
    expected = adjusted_rand_score(both["snf"], both["rna alone"])
    assert found.agreement.loc["snf", "rna alone"] == pytest.approx(expected)
    assert found.labels["published"].isna().sum() == 5
    assert found.agreement.loc["published", "icluster"] > 0.9


def test_disputed_patients_are_those_with_two_labels(found):
    differ = found.labels[found.table.index].nunique(axis=1) > 1
    assert set(found.disputed.index) == set(differ.index[differ])


def test_the_outcome_plays_no_part(planted, found):
    blind = ro.Cohort(planted.cohort.layers, planted.cohort.kinds)
    pd.testing.assert_frame_equal(compare(blind, **QUICK, n_jobs=2).table, found.table)


def test_a_stable_method_with_false_groups_ranks_last(planted):
    def by_id(task):
        ids = task.views.patients
        labels = largest_first(np.array([int(id[1:]) % 3 for id in ids]))
        return Partition(labels, np.eye(3)[labels], "")

    def own(cohort, k, covariates, **settings):
        return run_method(by_id, cohort, k, covariates, Settings(**settings))

    methods = {"by ID": own, "icluster": icluster, "snf": snf}
    table = compare(planted.cohort, 3, methods=methods, repeats=1).table
    assert table.index[-1] == "by ID"
    assert table.loc["by ID", ["verdict", "stability"]].tolist() == ["partly", 1]


def test_a_gradient_is_no_subtype_however_well_methods_agree():
    found = compare(ro.simulate.cohort(n=50, k=1, gradient="skewed").cohort, **QUICK)
    assert found.k == 1 and found.consensus.best_split.k == 2
    assert set(found.table["verdict"]) == {"unsupported"}
    assert found.summary.startswith("No evidence")


def test_the_smallest_cohort_has_no_stability():
    found = compare(ro.simulate.cohort(n=15, k=2, effect=3).cohort, 2, repeats=2)
    assert found.table["stability"].isna().all()
    assert "Stability was not measured" in " ".join(found.notes)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"methods": "snf"}, "two or more"),
        ({"methods": ["snf", "mofa"]}, "mofa"),
        ({"methods": {"a": 1, "b": 2}}, "functions"),
        ({"k": 1}, "k of 2"),
    ],
)
def test_bad_requests(planted, arguments, message):
    with pytest.raises(ro.InputError, match=message):
        compare(planted.cohort, **arguments)


def test_a_patient_without_a_usable_layer_is_kept_and_named(planted):
    layers = {
        **planted.cohort.layers,
        "rare": pd.DataFrame({"x": [0.5, 1.5]}, ["stray", "P01"]),
    }
    found = compare(ro.Cohort(layers), 3, **QUICK)
    assert "stray" in found.labels.index and "stray" in " ".join(found.notes)


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.integers(0, 10_000), st.integers(2, 5))
def test_votes_ignore_how_each_method_numbers_its_groups(seed, k):
    rng = np.random.default_rng(seed)
    truth = largest_first(rng.permutation(np.arange(40) % k))
    partitions = np.array([rng.permutation(k)[truth] for _ in range(4)])
    partitions[0, 0] = (partitions[0, 0] + 1) % k
    labels, votes = vote(partitions, k)
    assert (labels == truth).all() and votes[0, truth[0]] == 0.75
    assert (
        matched(pd.Series(partitions[1] + 1), pd.Series(truth + 1)) == truth + 1
    ).all()
    chances = toss_up(rng.dirichlet(np.ones(k), 40), truth)
    assert (chances.argmax(axis=1) == truth).all() and np.allclose(
        chances.sum(axis=1), 1
    )


@pytest.mark.parametrize("name", METHODS)
def test_every_method_has_the_p_value_of_discover(name, smooth):
    cohort, p_value = smooth
    fit = FUNCTIONS[name](cohort)
    assert fit.k == 1 and fit.p_value == p_value
    assert fit.best_split.verdict == "unsupported"


@pytest.mark.parametrize("name", METHODS)
def test_layers_that_only_an_unusable_one_links_are_refused(planted, name):
    rna = planted.cohort.layers["rna"]
    layers = {"a": rna[:30], "b": rna[30:], "constant": rna.iloc[:, :3] * 0 + 0.5}
    with pytest.raises(ro.InputError, match="No patient links a with b"):
        FUNCTIONS[name](ro.Cohort(layers), k=2)


def test_a_comparison_at_max_k_says_that_there_may_be_more(planted):
    found = compare(planted.cohort, max_k=2, methods=["icluster", "snf"], repeats=0)
    assert found.consensus.at_limit and "There may be more" in " ".join(found.notes)


@pytest.mark.parametrize(("complete", "seed"), [(80, 0), (50, 3)])
def test_patients_who_lack_the_telling_layers_are_no_subtype(complete, seed):
    layer = partial(ro.simulate.Layer, "continuous", 200, 30)
    plans = {"a": layer(), "b": layer(), "c": layer(merged=(2, 3))}
    whole, truth, _ = ro.simulate.cohort(
        120, effect=1.6, layers=plans, random_state=seed
    )
    layers = {name: whole.layers[name][:complete] for name in "ab"}
    cohort = ro.Cohort({**whole.layers, **layers})
    labels = truth.mask((np.arange(120) >= complete) & (truth > 1), 4).to_frame()
    fit = ro.subtypes.coca(cohort, 4, labels=labels, test=True)
    assert fit.labels[:complete].nunique() == 3 and fit.verdict == "partly"


def test_coca_matches_labels_as_the_cohort_matches_layers(planted):
    own = pd.DataFrame({"a": planted.labels, "b": planted.labels})
    fit = ro.subtypes.coca(planted.cohort, 3, labels=own.rename(index=str.lower))
    assert adjusted_rand_score(planted.labels, fit.labels) == 1


@pytest.mark.parametrize("name", ["coca", "maskmeans"])
def test_a_search_that_ends_at_max_k_says_so(planted, name):
    fit = FUNCTIONS[name](planted.cohort, max_k=2)
    assert fit.at_limit and "There may be more" in " ".join(fit.notes)
