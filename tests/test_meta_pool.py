import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import special

import rare_omics as ro
from rare_omics.core.multiple_testing import fdr
from rare_omics.meta import pool
from rare_omics.meta.heterogeneity import Studies, reml

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

METHODS = {"FE": "fixed", "DL": "dl", "REML": "reml", "PM": "pm"}
TESTS = {"z": "z", "knha": "knapp_hartung"}
COLUMNS = {
    "estimate": "estimate",
    "se": "se",
    "p": "p",
    "ci_low": "ci_lb",
    "ci_high": "ci_ub",
    "tau2": "tau2",
    "cochran_q": "Q",
    "cochran_p": "Q_p",
}


def wide(path):
    """Sets of unequal length become features with gaps."""
    long = pd.read_csv(path).rename(columns={"gene": "set"})
    return [long.pivot(index="study", columns="set", values=v) for v in ("yi", "vi")]


def check_fits(folder, prefix=""):
    y, v = wide(folder / f"{prefix}studies.csv")
    fits = pd.read_csv(next(folder.glob(f"{prefix}fits.csv*")), index_col=0)
    for (method, test), expected in fits.groupby(["method", "test"]):
        table = pool(y, v, METHODS[method], TESTS[test]).table.loc[expected.index]
        same = (expected.index != "identical") | (test == "z")
        if method == "REML":  # metafor stops at the lower peak of two
            assert_allclose(table.tau2, expected.tau2_reml_global, 1e-7, 1e-8)
            same &= ~expected.index.str.contains("two_maxima")
        table, expected = table[same], expected[same]
        more = {} if method == "FE" else {"pi_low": "pi_lb", "pi_high": "pi_ub"}
        for ours, theirs in (COLUMNS | more).items():
            assert_allclose(table[ours], expected[theirs], 1e-8, 1e-8, err_msg=ours)
        assert_allclose(table.i2, expected.I2 / 100, atol=1e-8)


@pytest.mark.parametrize("prefix", ["", "genewise_"])
def test_fits_match_metafor(reference, prefix):
    check_fits(reference / "meta", prefix)


def test_published_sets_match_metafor(shared):
    folder = shared / "expected" / "meta"
    check_fits(folder)
    y, v = wide(folder / "studies.csv")
    limits = pd.read_csv(folder / "tau2_qprofile_ci.csv", index_col=0)
    table = pool(y, v, "dl").table.loc[limits.index]
    ours = table[["tau2_low", "tau2_high", "i2_low", "i2_high"]] * [1, 1, 100, 100]
    assert_allclose(ours, limits, 1e-7, 1e-8)
    left = pd.read_csv(folder / "leave_one_out.csv").query("set == 'bcg'")
    assert len(left)
    for method, expected in left.groupby("method"):
        table = pool(y, v, METHODS[method]).leave_one_out("bcg")
        for ours, theirs in COLUMNS.items():
            assert_allclose(table[ours], expected[theirs], 1e-7, 1e-8)


def test_effect_sizes_match_metafor(shared):
    def check(name, convert):
        rows = pd.read_csv(shared / "expected" / "meta" / f"effect_{name}.csv")
        y, v = (each["effect"] for each in convert(rows))
        defined = y.notna()
        assert defined.mean() > 0.8
        assert_allclose(y[defined], rows.yi[defined], 1e-10, 1e-12)
        assert_allclose(v[defined], rows.vi[defined], 1e-10)

    meta = ro.meta
    check(
        "hedges_g", lambda t: meta.hedges_g(t.m1i, t.sd1i, t.n1i, t.m2i, t.sd2i, t.n2i)
    )
    check("log_or", lambda t: meta.log_odds_ratio(t.ai, t.ai + t.bi, t.ci, t.ci + t.di))
    check("fisher_z", lambda t: meta.fisher_z(t.ri, t.ni))


def test_effect_sizes_match_studies_by_name():
    r = pd.DataFrame({"A": [0.1, 0.5], "B": [0.2, np.nan]}, index=["x", "y"])
    z, v = ro.meta.fisher_z(r, pd.Series({"y": 23, "x": 13}))
    assert v.loc["x"].tolist() == [0.1, 0.1] and v.loc["y", "A"] == 0.05
    assert pool(z, v).table.studies.tolist() == [2, 1]
    g, _ = ro.meta.hedges_g([1, 1], [1, 0], 2, 0, [1, 0], 2)
    assert_allclose(g["effect"], [np.pi**-0.5, np.nan])
    for refused in (
        lambda: ro.meta.fisher_z([1, 0.2], 10),
        lambda: ro.meta.log_odds_ratio([11, 2], 10, 1, 10),
        lambda: ro.meta.log_hazard_ratio([0.1, 0.2], [-0.3, 0.1], [0.5, 0.3]),
    ):
        with pytest.raises(ro.InputError, match="study 0"):
            refused()


def test_reml_beats_every_point_of_a_fine_grid():
    rng = np.random.default_rng(0)
    v = np.exp(rng.normal(-2, 2.5, (5, 3000)))
    studies = Studies(rng.standard_t(3, v.shape) * np.sqrt(v + 0.02), v)
    tau2 = reml(studies)
    best = studies.loglik(tau2, studies.fit(tau2))
    for other in np.r_[0, np.geomspace(1e-5, 1e4, 400)]:
        assert (studies.loglik(other, studies.fit(other)) <= best + 1e-9).all()


@given(
    st.integers(0, 1000),
    st.sampled_from(["auto", "reml", "pm", "dl"]),
    st.sampled_from([1e-6, -1, 1e6]),
)
def test_order_units_and_gaps(seed, method, unit):
    rng = np.random.default_rng(seed)
    v = pd.DataFrame(rng.uniform(0.01, 1, (4, 90)))
    y = (rng.normal(size=v.shape) * (v + 0.2) ** 0.5).mask(rng.random(v.shape) < 0.3)
    plain = pool(y, v, method).table
    other = pool(y * unit, v.iloc[::-1, ::-1] * unit**2, method).table
    assert_allclose(other.estimate / unit, plain.estimate, atol=1e-4)
    assert_allclose(other.p, plain.p, atol=1e-4)
    assert (plain.studies == y.count()).all()
    tested = plain[plain.studies > 1]
    assert ((tested.p < 0.05) == (tested.ci_low * tested.ci_high > 0)).all()
    assert (tested.pi_low <= tested.ci_low + 1e-9).all()
    assert tested.i2.between(0, 1).all()


@pytest.mark.parametrize("tau2", [0, 0.1, 0.5])
@pytest.mark.parametrize("test", [None, "modified_knapp_hartung"])
def test_level_holds_with_three_studies(tau2, test):
    v = np.repeat([[0.05], [0.1], [0.2]], 6000, axis=1)
    y = np.random.default_rng(0).normal(scale=np.sqrt(v + tau2))
    assert (pool(y, v, test=test).table.p < 0.05).mean() < 0.06


@pytest.mark.parametrize("studies", [2, 3, 4])
def test_a_scan_finds_more_than_any_one_study(studies):
    real, v = np.arange(5000) < 500, np.full((studies, 5000), 2 / 30)
    y = np.random.default_rng(studies).normal(real, np.sqrt(v + 0.05 * real))
    found = pool(y, v).table.q < 0.05
    alone = [fdr(2 * special.ndtr(-abs(z)))[real] < 0.05 for z in y / np.sqrt(v)]
    assert found[real].sum() > np.sum(alone, axis=1).max()
    assert found[~real].sum() < 0.07 * found.sum()


def test_identical_effects_keep_a_real_interval():
    row = pool([0.3, 0.3, 0.3], [0.1, 0.1, 0.1]).table.iloc[0]
    assert row.se == pytest.approx(row.fixed_se) and row.p > 0.1 and row.i2 == 0


def test_zero_variances_and_gaps_are_noted_and_drawn():
    y = pd.DataFrame({"$a$": [0.1, 0.2, 9], "b": [0.4, None, None], "c": np.nan})
    result = pool(y, pd.DataFrame({"$a$": [0.1, 0.1, 0], "b": 0.1, "c": 0.1}))
    assert result.table.studies.tolist() == [2, 1, 0]
    assert result.table.estimate["$a$"] == pytest.approx(0.15)
    for words in "variance of 0", "in one study only", "in no study", "80% power":
        assert any(words in note for note in result.notes)
    for feature in "$a$", "b":
        result.plot(feature).figure.canvas.draw()
    assert result.leave_one_out("$a$").estimate.tolist() == pytest.approx([0.2, 0.1])


@pytest.mark.parametrize(
    ("effects", "variances", "message"),
    [
        ([0.1], [0.1], "one per study"),
        ([0.1, 0.2], [0.1, -0.1], "negative"),
        ([0.1, 0.2], [0.1, 0.1, 0.1], "shape"),
        ([0.1, np.inf], [0.1, 0.1], "infinite"),
        ({"a": 1, "b": 2}, {"a": 1, "c": 2}, "different studies"),
        (np.ones((5000, 3)), np.ones((5000, 3)), "transpose"),
        ([[1, np.nan], [np.nan, 1]], np.ones((2, 2)), "Name the features alike"),
    ],
)
def test_bad_input_is_refused(effects, variances, message):
    with pytest.raises(ro.InputError, match=message):
        pool(effects, variances)


@pytest.mark.parametrize("studies", [2, 3])
def test_discoveries_grow_smoothly_with_the_panel(studies):
    v = np.full((studies, 64), 0.1)
    y = np.random.default_rng(studies).normal(1.3 * (np.arange(64) % 2 == 0), v**0.5)
    for size in 12, 30, 49, 50, 64:
        ours, textbook = (
            (pool(y[:, :size], v[:, :size], method).table.q[::2] < 0.05).sum()
            for method in ("auto", "reml")
        )
        assert ours >= 0.9 * textbook > 0


def test_one_feature_gets_about_the_knapp_hartung_test():
    y, v = [0.9, 2.4, -0.3, 1.6], [0.05] * 4
    ours, textbook = (pool(y, v, test=e).table.iloc[0] for e in (None, "knapp_hartung"))
    assert_allclose(
        ours[["p", "ci_low", "ci_high"]], textbook[["p", "ci_low", "ci_high"]], 0.02
    )


@pytest.mark.parametrize(
    ("studies", "features", "effect"), [(3, 30, 0.75), (2, 400, 1)]
)
def test_the_planner_promises_what_pool_delivers(studies, features, effect):
    rng, n, found = np.random.default_rng(0), 25, []
    for _ in range(1200 // features):
        y = rng.normal(
            effect, (2 / n + effect**2 / (4 * n)) ** 0.5, (studies, features)
        )
        found.append(pool(y, 2 / n + y**2 / (4 * n)).table.p < 0.05 / features)
    planned = ro.power.power(n, effect, design="meta", studies=studies, tests=features)
    assert 0.3 < planned < 0.9 and abs(planned - np.mean(found)) < 0.07


def test_a_ratio_has_its_own_limits_and_an_empty_study_its_reason():
    effects = ro.meta.log_odds_ratio([6, 0, 3], [20, 9, 15], [2, 0, 1], [21, 8, 14])
    result = pool(*effects, measure="odds ratio", ratio=True)
    logs = result.table[["estimate", "ci_low", "ci_high"]]
    assert_allclose(result.table.filter(like="odds_ratio"), np.exp(logs))
    assert "no events: 1" in result.notes[0]


def test_the_published_variant_is_dersimonian_and_laird():
    y, v = [0.0, 1.0, 2.0], [0.25] * 3
    row = pool(y, v, variant="published").table.iloc[0]
    assert_allclose(
        row[["tau2", "se", "p"]], [0.75, 3**-0.5, 2 * special.ndtr(-(3**0.5))]
    )
    assert pool(y, v, "fixed", variant="published").table["tau2"].item() == 0
    with pytest.raises(ro.InputError, match="variant='textbook'"):
        pool(y, v, variant="textbook")
