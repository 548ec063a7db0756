"""Designs, error rates and awkward input, for all three tests."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import rare_omics as ro
from rare_omics.differential.moderation import moderate

IDS = [f"s{number:02}" for number in range(20)]
GROUPS = pd.Series(["a", "b"] * 10, IDS)
PAIRS = pd.Series(np.arange(20) // 2, IDS)


def simulate(genes=200, seed=0, fold=1):
    rng = np.random.default_rng(seed)
    means = rng.lognormal(4.5, 1.2, genes) * rng.lognormal(0, 0.2, (20, 1)) * fold
    shape = rng.lognormal(2, 0.4, genes)
    return pd.DataFrame(rng.poisson(rng.gamma(shape, means / shape)), IDS).add_prefix(
        "g"
    )


def limma_on_logs(counts, *args, **options):
    return ro.differential.limma(np.log2(counts + 1), *args, **options)


@pytest.fixture(
    params=[limma_on_logs, ro.differential.voom, ro.differential.negative_binomial]
)
def scan(request):
    return request.param


@pytest.mark.parametrize("design", ["plain", "paired", "batch", "three groups"])
def test_level_with_ten_a_group(scan, design):
    rng = np.random.default_rng(1)
    groups, fold, options = GROUPS, 1, {}
    if design == "paired":
        fold, options = rng.lognormal(0, 0.5, (10, 3000))[PAIRS], {"pairs": PAIRS}
    elif design == "batch":
        batch = (GROUPS == "a") ^ (PAIRS < 2)
        fold, options = rng.lognormal(0, 0.5, (2, 3000))[batch * 1], {"batch": batch}
    elif design == "three groups":
        groups = PAIRS % 3
    counts = simulate(3000, fold=fold)
    if scan is limma_on_logs:
        counts = 2 ** ro.differential.log_cpm(counts) - 1
    assert (
        0.03
        < (scan(counts, groups, **options).table["p"].dropna() < 0.05).mean()
        < 0.063
    )


def test_guard_holds_the_tail_on_real_tumours():
    mirna, rng = ro.datasets.acc().layers["mirna"], np.random.default_rng(5)
    p = pd.concat(
        ro.differential.negative_binomial(
            mirna.sample(60, random_state=rng), [0, 1] * 30
        ).table["p"]
        for _ in range(10)
    ).dropna()
    assert (p < 0.001).mean() < 0.003 and (p < 0.05).mean() < 0.06


def test_finds_changes_and_covers_them(scan):
    fold = np.ones((20, 1000))
    fold[1::2, :100] = np.tile([4, 0.25], 50)
    result = scan(simulate(1000, fold=fold), GROUPS)
    table, truth = result.table, np.log2(fold[1])
    assert (table["q"][:100] < 0.05).mean() > 0.9
    assert ((table["ci_low"] < truth) & (truth < table["ci_high"])).mean() > 0.9
    assert (table["statistic"] * truth)[:100].min() > 0
    assert "in b against a" in result.summary and "power" not in " ".join(result.notes)


def test_empty_scan_reports_the_effect_it_could_detect(scan):
    result = scan(simulate(seed=3), GROUPS)
    assert result.significant().empty and "80% power" in result.notes[-1]


def test_order_does_not_matter_and_input_is_unchanged(scan):
    counts = simulate()
    before = counts.copy()
    expected = scan(counts, GROUPS, pairs=PAIRS).table
    shuffled = counts.sample(frac=1, random_state=0).sample(
        frac=1, axis=1, random_state=0
    )
    table = scan(shuffled, GROUPS[::-1], pairs=PAIRS[::-1]).table
    assert_frame_equal(table.loc[expected.index], expected, atol=1e-6)
    assert_frame_equal(counts, before)


def test_pairs_and_batches_equal_their_indicator_columns(scan):
    counts, batch = simulate(), pd.Series(np.arange(20) % 3, IDS)
    absorbed = scan(counts, GROUPS, pairs=PAIRS, batch=batch).table
    spelt = pd.DataFrame({"pair": PAIRS, "batch": batch}).astype(str)
    assert_frame_equal(absorbed, scan(counts, GROUPS, spelt).table, atol=1e-3)


def test_contrasts_follow_from_the_group_differences(scan):
    counts, groups = simulate(), PAIRS % 3
    together = scan(counts, groups).table.dropna()
    first, second = together["estimate[1]"], together["estimate[2]"]
    for contrast, expected in (
        ((1, 2), first - second),
        ({2: 1, 0: -0.5, 1: -0.5}, second - first / 2),
    ):
        table = scan(counts, groups, contrast=contrast).table.dropna()
        assert_allclose(table["estimate"], expected, atol=1e-4)


def test_untidy_labels_give_the_clean_result(scan):
    counts, typed = simulate(), GROUPS.copy()
    typed.iloc[:3] = ["A", " b ", "a "]
    result = scan(counts, typed)
    assert_frame_equal(result.table, scan(counts, GROUPS).table)
    assert "as one label" in result.notes[0]
    typed.iloc[4] = " "
    assert any("no groups: s04" in note for note in scan(counts, typed).notes)


def test_category_order_sets_the_reference():
    groups = GROUPS.replace({"a": "a "}).astype(pd.CategoricalDtype(["c", "b", "a "]))
    assert limma_on_logs(simulate(), groups).question == "in a against b"


def test_degenerate_genes_are_flagged_and_the_scan_goes_on(scan):
    counts = simulate().astype(float)
    counts["g0"], counts["g1"] = 0, np.nan
    counts.loc[GROUPS == "a", "g2"] = np.nan
    counts["g3"] = np.where(GROUPS == "a", 0, 500)
    counts.loc["s07"] = np.nan
    result = scan(counts, GROUPS, robust=True)
    table = result.table
    assert table["p"].isna().equals(table["flag"] != "")
    assert table["p"][:3].isna().all() and table["p"]["g3"] < 1e-6
    assert table["ci_low"]["g3"] > 5
    assert 5 < table["estimate"]["g3"] < 20 and "s07" in result.notes[0]


def test_zero_variances_leave_the_prior_alone():
    variance = np.random.default_rng(0).f(4, 6, 500)
    padded = moderate(np.r_[variance, np.zeros(100)], np.full(600, 4.0))
    assert_allclose(
        padded.variance[:500], moderate(variance, np.full(500, 4.0)).variance
    )


@pytest.mark.parametrize("trend", [False, True])
def test_robust_prior_sets_outliers_apart(trend):
    rng = np.random.default_rng(0)
    df = rng.integers(3, 7, 3000).astype(float)
    variance = rng.f(df, 20)
    variance[:30] *= 300
    abundance = rng.normal(size=3000) if trend else None
    robust = moderate(variance, df, abundance, robust=True).prior_df
    assert np.median(robust[:30]) < 2 and 12 < np.median(robust) < 40
    assert moderate(variance, df, abundance).prior_df[0] < 10


def test_one_gene_gets_an_ordinary_t_test():
    from scipy.stats import ttest_ind

    x = np.log2(simulate(1) + 1)
    expected = ttest_ind(x[GROUPS == "a"], x[GROUPS == "b"]).pvalue
    assert_allclose(ro.differential.limma(x, GROUPS, trend=True).table["p"], expected)


@pytest.mark.parametrize("dtype", ["float32", "int32", "uint16", "Int64", "str"])
def test_storage_type_does_not_matter(dtype):
    counts = simulate()
    for scan in (ro.differential.voom, ro.differential.negative_binomial):
        expected = scan(counts, GROUPS).table
        assert_frame_equal(scan(counts.astype(dtype), GROUPS).table, expected)


@pytest.mark.parametrize(
    "options, message",
    [
        ({"batch": GROUPS}, "completely confounded with batch"),
        (
            {"covariates": (GROUPS == "a").rename("site")},
            "completely confounded with site",
        ),
        ({"groups": GROUPS[::2]}, "1 label"),
        ({"groups": pd.Series(IDS, IDS)}, "20 labels"),
        ({"reference": "c"}, "'c' is not known"),
        ({"formula": "age"}, "or else formula"),
        ({"groups": GROUPS[:2]}, "Add replicates"),
        ({"groups": "status"}, "one label per sample"),
        ({"groups": GROUPS.add_prefix("other")}, "share no IDs"),
        ({"contrast": ("a", "c")}, "'c' is not known"),
        ({"contrast": ("a", "a")}, "different groups"),
        ({"contrast": {"a": 1, "b": 1}}, "sum to zero"),
        ({"contrast": "b - a"}, "must name two groups"),
    ],
)
def test_bad_designs_are_refused(scan, options, message):
    with pytest.raises(ro.InputError, match=message):
        scan(simulate(), **{"groups": GROUPS} | options)


def test_values_on_the_wrong_scale_are_refused():
    counts = simulate()
    with pytest.raises(ro.InputError, match="does not look logged"):
        ro.differential.limma(counts, GROUPS)
    assert (
        ro.differential.limma(counts, GROUPS, check_scale=False)
        .table["p"]
        .notna()
        .all()
    )
    for wrong, message in (
        (np.log2(counts + 1), "look like log values"),
        (counts - 5, "negative counts"),
        (counts.mul(counts.index != "s03", axis=0), "no reads: s03"),
        (counts // 200, "no reads|enough reads"),
        (counts.T, "transposed"),
    ):
        with pytest.raises(ro.InputError, match=message):
            ro.differential.voom(wrong, GROUPS)


def test_sparse_counts_converge():
    rng = np.random.default_rng(0)
    counts = pd.DataFrame(np.floor(rng.lognormal(-1, 3, (20, 400))), IDS)
    age = pd.Series(rng.normal(60, 10, 20), IDS)
    for test in ("guarded", "lrt"):
        table = ro.differential.negative_binomial(
            counts, GROUPS, age, test=test, min_count=0
        ).table
        assert table["p"].between(0, 1).all() and np.isfinite(table["estimate"]).all()


@pytest.mark.parametrize("kind", ["volcano", "ma"])
@pytest.mark.parametrize("groups", [GROUPS, PAIRS % 3])
def test_plots_show_every_gene_and_keep_names_as_text(kind, groups):
    x = np.log2(simulate() + 1).rename(columns={"g0": r"$\oops$"})
    x.iloc[:, 0] += 5 * (groups == groups.iloc[0])
    ax = ro.differential.limma(x, groups).plot(kind=kind)
    ax.figure.canvas.draw()
    assert sum(len(points.get_offsets()) for points in ax.collections) == 200
    assert "oops" in ax.texts[0].get_text()


def test_guard_keeps_the_marker_of_a_small_group():
    counts, rare = simulate(), PAIRS < 2
    counts["g0"] = np.where(rare, 30 * counts["g0"], counts["g0"])
    assert ro.differential.negative_binomial(counts, rare).table["p"]["g0"] < 1e-5


def test_features_with_many_gaps_are_named_however_few():
    rng, groups = np.random.default_rng(0), pd.Series(np.arange(40) % 2)
    x = pd.DataFrame(rng.normal(22, 1, (40, 50))).add_prefix("protein")
    x["protein7"] -= 4 * groups
    x = x.mask(x < 19)
    notes = " ".join(ro.differential.limma(x, groups).notes)
    assert "missing in 1 feature: protein7" in notes
    detected = ro.differential.logistic_scan(x.notna(), groups).table
    assert list(detected.index[detected["q"] <= 0.05]) == ["protein7"]
