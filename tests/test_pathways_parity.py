"""Gene-set tests against R and against brute force."""

from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

import rare_omics as ro
from rare_omics.pathways._set_tests.asymptotic import chance_positive
from rare_omics.pathways._set_tests.combine import gamma_shape


@pytest.fixture(scope="module")
def leukaemia(reference):
    folder = reference / "pathways"
    x = pd.read_csv(folder / "all_expression.csv.gz", index_col=0).T
    samples = pd.read_csv(folder / "all_samples.csv", index_col=0)
    return x, samples, ro.io.read_gmt(folder / "go_bp_all.gmt.gz")


@pytest.fixture(scope="module")
def ranked(shared):
    folder = shared / "expected" / "pathways"
    ranks = pd.read_csv(folder / "ranks.csv.gz", index_col=0)
    return ranks, ro.io.read_gmt(folder / "go_bp_ranks.gmt.gz"), folder


def walk(statistic, members, power):
    """The running sum at the end of each run of ties, the slow way."""
    weight = np.abs(statistic) ** power * members
    weight = weight if weight.any() else members * 1.0
    steps = weight / weight.sum() - ~members / (~members).sum()
    return pd.Series(steps).groupby(-statistic).sum().cumsum().to_numpy()


def score(statistic, members, power=1):
    heights = walk(statistic, members, power)
    lead = heights.max() + heights.min()
    return 0 if abs(lead) < 1e-10 else heights.max() if lead > 0 else heights.min()


def test_ora_matches_r(ranked):
    ranks, sets, folder = ranked
    expected = pd.read_csv(folder / "ora.csv", index_col=0)
    hits = ranks.index[ranks.hit == 1]
    table = ro.pathways.ora(hits, sets, ranks.index, correlation=0).table
    assert_allclose(
        table[["overlap", "p", "q", "estimate"]],
        expected[["overlap", "p_greater", "p_bh", "odds_ratio_sample"]],
        rtol=1e-8,
    )
    both = ro.pathways.ora(hits, sets, ranks.index, alternative="two-sided")
    assert_allclose(both.table.p, expected.p_two_sided, rtol=1e-8)


def test_ora_is_fishers_test():
    row = ro.pathways.ora(range(10), {"s": range(5, 25)}, range(100)).table.iloc[0]
    odds, p = stats.fisher_exact([[5, 5], [15, 75]], "greater")
    assert_allclose([row.estimate, row.p], [odds, p])
    assert row.genes == tuple("56789")


def test_gsea_matches_fgsea(ranked):
    ranks, sets, folder = ranked
    expected = pd.read_csv(folder / "fgsea.csv.gz", index_col=0)
    table = ro.pathways.gsea(ranks.stat, sets).table.loc[expected.index]
    assert_allclose(table.es, expected.ES, atol=1e-8)
    assert list(table.leading_edge.map(";".join)) == list(expected.leading_edge)
    assert_allclose(table.nes, expected.NES, rtol=0.025)
    assert np.abs(np.log2(table.p / expected.p)).max() < 1.2
    equal = ro.pathways.gsea(ranks.stat, sets, power=0, population=20).table
    assert_allclose(equal.es[expected.index], expected.ES_unweighted, atol=1e-8)


@given(st.integers(0, 10**6), st.sampled_from([0, 1, 2]))
def test_scores_with_ties_match_a_plain_walk(seed, power):
    rng = np.random.default_rng(seed)
    statistic = rng.integers(-3, 4, 30).astype(float)
    members = rng.permutation(30) < rng.integers(2, 28)
    sets = {"s": np.flatnonzero(members)}
    result = ro.pathways.gsea(pd.Series(statistic), sets, power=power, population=20)
    assert result.table.es["s"] == pytest.approx(score(statistic, members, power))
    assert 0 < result.table.p["s"] <= 1


def test_gsea_p_matches_enumeration_with_ties():
    statistic = np.array([5, 3, 3, 2, 2, 2, 1, 0, 0, -1, -1, -2, -4.0])
    sets = dict(enumerate(combinations(range(13), 3)))
    null = np.array([score(statistic, np.isin(range(13), s)) for s in sets.values()])
    exact = [
        (null * np.sign(es) >= abs(es) - 1e-10).sum() / (null * es > 0).sum()
        if es
        else 1
        for es in null
    ]
    p = ro.pathways.gsea(pd.Series(statistic), sets, population=3000).table.p
    assert_allclose(p, exact, rtol=0.15)


@pytest.mark.parametrize(
    ("model", "options"),
    [
        ("default", {"correlation": 0.01}),
        ("estimated_correlation", {}),
        ("ranks", {"correlation": 0.01, "use_ranks": True}),
    ],
)
def test_camera_matches_limma(leukaemia, reference, model, options):
    x, samples, sets = leukaemia
    path = reference / "pathways" / "camera.csv.gz"
    expected = pd.read_csv(path, index_col=[0, 1]).loc[model]
    table = ro.pathways.camera(
        x, samples.bcrabl, sets, samples[["male"]], **options
    ).table
    columns = ["correlation", "p"]
    assert_allclose(table[columns], expected[columns], rtol=1e-8)
    assert list(table.direction) == list(expected.direction.str.lower())


@pytest.mark.parametrize(
    ("model", "outcome", "covariates"),
    [
        ("linear", "age", None),
        ("linear_covariates", "age", ["male", "bcrabl"]),
        ("logistic", "bcrabl", None),
        ("logistic_covariates", "bcrabl", ["age", "male"]),
    ],
)
def test_global_test_matches_r(leukaemia, shared, model, outcome, covariates):
    x, samples, sets = leukaemia
    path = shared / "expected" / "pathways" / "globaltest_all.csv"
    expected = pd.read_csv(path, index_col=[0, 1]).loc[model]
    arguments = x, samples[outcome], sets, covariates and samples[covariates]
    table = ro.pathways.global_test(*arguments, p_value="asymptotic").table
    # For one set, R's p of 0.983 is itself 1.9e-8 from Imhof's integral.
    assert_allclose(table.p, expected.p, rtol=1e-8, atol=1e-8)
    if model != "logistic_covariates":
        assert_allclose(table.statistic, expected.statistic, rtol=1e-8)
    shuffled = ro.pathways.global_test(*arguments, permutations=999).table
    assert np.abs(shuffled.p - expected.p).max() < 0.12


@pytest.mark.parametrize(
    ("model", "time", "covariates"),
    [
        ("cox", "days", None),
        ("cox_ties", "quarters", None),
        ("cox_covariates", "days", ["age", "male"]),
    ],
)
def test_global_test_of_survival_matches_r(shared, model, time, covariates):
    folder = shared / "expected"
    x = pd.read_csv(folder / "survival" / "expression.csv.gz", index_col=0).T
    clinical = pd.read_csv(folder / "survival" / "clinical.csv", index_col=0)
    sets = ro.io.read_gmt(folder / "pathways" / "go_bp_acc.gmt.gz")
    path = folder / "pathways" / "globaltest_acc_cox.csv"
    expected = pd.read_csv(path, index_col=[0, 1]).loc[model]
    survival = clinical.rename(columns={time: "time"})[["time", "event"]]
    table = ro.pathways.global_test(
        x, survival, sets, covariates and clinical[covariates], p_value="asymptotic"
    ).table
    assert_allclose(table.p, expected.p, rtol=0, atol=1e-8)


@given(st.integers(1, 1000), st.integers(2, 1000), st.floats(0.05, 30))
def test_quadratic_form_tail_is_the_f_distribution(top, bottom, ratio):
    weights = np.repeat([1 / top, -ratio / bottom], [top, bottom])
    p = chance_positive(weights[None])[0]
    assert_allclose(p, stats.f.sf(ratio, top, bottom), rtol=1e-8, atol=1e-250)


def assert_matches_plain_permutation(run, statistic, classes):
    """The mean p of 40 seeds, to 3.5 standard errors of the Monte Carlo difference."""
    orders = np.random.default_rng(1).permuted(np.tile(classes, (40_000, 1)), axis=1)
    plain = np.mean(statistic(np.eye(3)[orders]) >= statistic(np.eye(3)[classes]))
    ours = np.array([run(random_state=seed).table.p["s"] for seed in range(40)])
    bound = 3.5 * np.sqrt(ours.var(ddof=1) / 40 + plain * (1 - plain) / len(orders))
    assert abs(ours.mean() - plain) < bound < 0.15 * plain


def test_multi_class_global_test_matches_plain_permutation():
    rng = np.random.default_rng(0)
    classes = np.repeat([0, 1, 2], [6, 9, 12])
    x = rng.normal(size=(27, 6)) + 0.1 * (classes == 1)[:, None]

    def statistic(members):
        return ((members.mT @ (x - x.mean(axis=0))) ** 2).sum(axis=(-2, -1))

    run = partial(ro.pathways.analyse, pd.DataFrame(x), classes, {"s": range(6)})
    assert_matches_plain_permutation(run, statistic, classes)


def test_pooled_statistics_come_from_plain_gene_tests():
    x = pd.DataFrame(np.random.default_rng(0).normal(size=(24, 8)))
    classes, sets = np.repeat(list("abc"), 8), {"s": range(8)}
    p = stats.f_oneway(x[:8], x[8:16], x[16:]).pvalue
    fisher = ro.pathways.combine_p(x, classes, sets, method="fisher").table.iloc[0]
    assert fisher.statistic == pytest.approx(-2 * np.log(p).sum())

    def statistic(members):
        centred = (x - x.mean()).to_numpy()
        between = ((members.mT @ centred) ** 2).sum(axis=-2) / 8
        within = (centred**2).sum(axis=0) - between
        # With two degrees of freedom, the F test's p is a power of this share.
        return -21 * np.log(within / (within + between)).sum(axis=-1)

    assert statistic(np.eye(3).repeat(8, axis=0)) == pytest.approx(fisher.statistic)
    run = partial(ro.pathways.combine_p, x, classes, sets, method="fisher")
    assert_matches_plain_permutation(run, statistic, np.arange(24) // 8)
    gamma = ro.pathways.combine_p(x, classes, sets).table.statistic["s"]
    assert gamma == pytest.approx(2 * stats.gamma.isf(p, gamma_shape(0.15)).sum())
    assert gamma_shape(np.exp(-1)) == pytest.approx(1)


def test_sample_gsea_ranks_by_t(leukaemia):
    x, samples, sets = leukaemia
    result = ro.pathways.gsea_samples(x, samples.bcrabl, sets, permutations=19)
    t = stats.ttest_ind(x[samples.bcrabl == 1], x[samples.bcrabl == 0]).statistic
    assert_allclose(result.ranks[x.columns], t, atol=1e-8)
    for name in list(sets)[:5]:
        assert result.table.es[name] == pytest.approx(
            score(t, x.columns.isin(sets[name]))
        )


def test_ssgsea_is_the_area_under_the_walk():
    x = pd.DataFrame(np.random.default_rng(0).normal(size=(4, 50)))
    x.iloc[1, ::7] = np.nan
    scores = ro.pathways.ssgsea(x, {"s": range(12)}).scores["s"]
    for patient, values in x.iterrows():
        ranks = values.dropna().rank()
        area = walk(ranks.to_numpy(), ranks.index < 12, 0.25).sum()
        assert scores[patient] == pytest.approx(area)
