"""Agreement with limma and edgeR, and with slow fits of one gene at a time."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import optimize, stats

import rare_omics as ro
from rare_omics.differential.count_model import adjusted_likelihood, fit_counts
from rare_omics.differential.linear import Model, fit_linear
from rare_omics.differential.moderation import moderate, moderated_tests


def read(folder, name):
    return pd.read_csv(next(folder.glob(f"{name}.csv*")), index_col=0)


@pytest.fixture(scope="module")
def arrays(reference):
    folder = reference / "differential"
    return folder, read(folder, "all_expression").T, read(folder, "all_samples")


@pytest.mark.parametrize(
    "name", ["full", "full_trend", "small", "small_robust", "small_missing"]
)
def test_limma(arrays, name):
    folder, x, samples = arrays
    expected = read(folder, "limma").loc[name].set_index("gene")
    sample, gene = np.indices(x.shape) + 1
    if "missing" in name:
        x = x.mask((gene + 3 * sample) % 17 == 0)
    table = ro.differential.limma(
        x if "full" in name else x[samples["in_small"] == 1],
        samples["bcrabl"],
        samples[["age", "male"]] if "full" in name else None,
        trend="trend" in name,
        robust="robust" in name,
    ).table.loc[expected.index]
    assert_allclose(table[["estimate", "statistic", "p", "q"]], expected, 1e-8, 1e-12)


def test_moderated_f(arrays):
    folder, x, samples = arrays
    design = samples[["bcrabl", "age", "male"]].to_numpy(float)
    fit = fit_linear(x.to_numpy(), Model(design, tested=3))
    tests = moderated_tests(fit, moderate(fit.variance, fit.df))
    ours = np.column_stack([tests.statistic, tests.p])[::5]
    assert_allclose(ours, read(folder, "limma_F"), 1e-8)


@pytest.fixture(scope="module", params=["accmirna", "pasilla"])
def study(request, reference):
    root = reference
    if request.param == "pasilla":
        root = request.getfixturevalue("shared") / "expected"

    def expected(name):
        return read(root / "differential", f"{request.param}_{name}")

    samples = expected("samples")
    return expected("counts").T, samples["group"], samples.iloc[:, 0], expected


def test_filter_and_normalisation(study):
    counts, groups, _, expected = study
    keep = ro.differential.expressed(counts, groups)
    assert keep.tolist() == expected("filter")["keep"].tolist()
    factors, kept = expected("norm_factors"), counts.loc[:, keep]
    sizes = ro.differential.library_sizes
    assert_allclose(sizes(counts)["factor"], factors["tmm_all"], 1e-8)
    for method in ("tmm", "upper_quartile", "rle"):
        theirs = factors[method.replace("_", "")]
        assert_allclose(sizes(kept, method)["factor"], theirs, 1e-8)
    logs = expected("logcpm_first100").T
    assert_allclose(ro.differential.log_cpm(kept)[logs.columns], logs, 1e-8)


def test_voom(study):
    *inputs, expected = study
    table = ro.differential.voom(*inputs).table.dropna()
    theirs = expected("voom")[["logFC", "t", "p"]]
    assert_allclose(table[["estimate", "statistic", "p"]], theirs, 1e-6, 1e-8)


@pytest.mark.parametrize(
    "test, columns",
    [
        ("ql", ["ql_logFC", "ql_p", "disp_trended"]),
        ("lrt", ["logFC", "p_lrt", "disp_tagwise"]),
    ],
)
def test_negative_binomial(study, test, columns):
    *inputs, expected = study
    table = ro.differential.negative_binomial(*inputs, test=test).table.dropna()
    change, p, dispersion = (expected("edger")[name] for name in columns)
    assert table["estimate"].corr(change) > 0.99999
    assert np.log(table["p"]).corr(np.log(p)) > 0.999
    assert (table["dispersion"] / dispersion - 1).abs().median() < 0.02


def test_count_model_at_a_fixed_dispersion(study):
    counts, groups, covariate, expected = study
    edger = expected("edger")
    table = ro.differential.negative_binomial(
        counts, groups, covariate, test="lrt", dispersion=0.1
    ).table.dropna()
    assert_allclose(table["statistic"] ** 2, edger["fixed_LR"], atol=1e-5)
    kept = counts[edger.index]
    sizes = ro.differential.library_sizes(kept)["effective"].to_numpy()
    y, model = kept.to_numpy(), Model(np.column_stack([covariate, groups]) * 1.0)
    fit = fit_counts(y, sizes, np.full(y.shape[1], 0.1), model)
    finite = fit.df == fit.df.max()
    change = fit.coefficients[-1] / np.log(2)
    # edgeR stops up to 1.4e-4 short; our fit solves the likelihood equations.
    assert_allclose(change[finite], edger["fixed_logFC"][finite], atol=2e-4)
    means = sizes[:, None] * np.exp(model.matrix @ fit.coefficients)
    assert_allclose(model.matrix.T @ ((y - means) / (1 + 0.1 * means)), 0, atol=1e-5)
    likelihood = adjusted_likelihood(y, sizes, model, np.array([0.1]))[0]
    assert_allclose(likelihood[finite], edger["fixed_apl"][finite], 1e-5)


@given(st.integers(0, 999), st.integers(1, 4), st.integers(1, 3))
def test_weighted_fit_with_strata_and_gaps_is_least_squares(seed, strata, columns):
    rng = np.random.default_rng(seed)
    codes, design = np.arange(24) % strata, rng.normal(50, 3, (24, columns))
    y, weights = rng.normal(size=(24, 3)), rng.lognormal(size=(24, 3))
    y[rng.random(y.shape) < 0.2] = np.nan
    fit = fit_linear(y, Model(design, codes), lambda run: weights[:, run])
    for gene in range(3):
        seen = ~np.isnan(y[:, gene])
        root = np.sqrt(weights[seen, gene])
        matrix = np.hstack([np.eye(strata)[codes], design])[seen] * root[:, None]
        slopes, squares, rank, _ = np.linalg.lstsq(matrix, y[seen, gene] * root)
        assert_allclose(fit.coefficients[-1, gene], slopes[-1], atol=1e-9)
        assert_allclose(fit.variance[gene], squares[0] / (seen.sum() - rank))
        assert_allclose(
            fit.covariance[0, 0, gene], np.linalg.inv(matrix.T @ matrix)[-1, -1], 1e-6
        )


@given(st.integers(0, 999), st.sampled_from([1e-3, 0.3, 10.0]))
def test_paired_count_fit_is_the_maximum_likelihood(seed, dispersion):
    rng = np.random.default_rng(seed)
    pairs, design = np.arange(10) // 2, np.arange(10.0)[:, None] % 2
    y, sizes = np.ceil(rng.lognormal(3, 2.5, 10)), rng.uniform(0.3, 3, 10)
    model = Model(design, pairs)
    fit = fit_counts(y[:, None], sizes, np.array([dispersion]), model)

    def misfit(coefficients):
        means = sizes * np.exp(model.matrix @ coefficients)
        return -stats.nbinom.logpmf(
            y, 1 / dispersion, 1 / (1 + dispersion * means)
        ).sum()

    ours = fit.coefficients[:, 0]
    assert not fit.failed[0]
    assert misfit(ours) <= optimize.minimize(misfit, ours + 0.1).fun + 1e-6


def test_weighted_f_compares_the_nested_fits():
    rng = np.random.default_rng(0)
    y, weights = rng.normal(size=(2, 12, 20))
    model = Model(rng.normal(size=(12, 3)), tested=2)
    full, null = (
        fit_linear(y, each, lambda run: np.exp(weights[:, run]))
        for each in (model, model.null())
    )
    moderated = moderate(full.variance, full.df)
    gain = null.variance * null.df - full.variance * full.df
    statistic = moderated_tests(full, moderated).statistic
    assert_allclose(statistic, gain / 2 / moderated.variance)
