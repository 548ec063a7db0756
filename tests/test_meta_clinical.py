"""Borrowing, Mantel-Haenszel pooling and meta-regression."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import special, stats

import rare_omics as ro
from rare_omics.meta import borrow, borrow_effects, mantel_haenszel, regress

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture(scope="module")
def trials(reference):
    return pd.read_csv(reference / "clinical" / "trials.csv")


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [("OR", "odds ratio"), ("RR", "risk ratio"), ("RD", "risk difference")],
)
def test_mantel_haenszel_matches_metafor(trials, answers, theirs, ours):
    counts = (trials[name] for name in ("events1", "n1", "events2", "n2"))
    row = mantel_haenszel(*counts, ours).table.iloc[0]
    expected, tests = (answers["mantel_haenszel"][name] for name in (theirs, "OR"))
    assert_allclose(
        row[["estimate", "se"]], [expected["estimate"], expected["se"]], 1e-8
    )
    df = (trials["events1"] + trials["events2"] > 0).sum() - 1
    chances = special.chdtrc([1, df], [tests["cmh"], tests["tarone"]])
    assert_allclose(row[["cmh_p", "heterogeneity_p"]], chances, 1e-7)


def test_a_group_without_events_has_a_ratio_of_zero_and_a_finite_limit():
    found = mantel_haenszel([0, 0, 0], [20, 30, 9], [4, 5, 0], [22, 25, 7])
    row, other = (
        found.table.iloc[0],
        mantel_haenszel([4, 5, 0], [22, 25, 7], 0, [20, 30, 9]),
    )
    assert row["odds_ratio"] == 0 < row["odds_ratio_high"] < 1 and row["statistic"] < -2
    assert other.table["odds_ratio_low"].item() == pytest.approx(
        1 / row["odds_ratio_high"]
    )
    assert row["p"] == pytest.approx(
        stats.hypergeom.pmf(0, 42, 20, 4) * stats.hypergeom.pmf(0, 55, 30, 5) / 2
    )
    assert "say nothing" in found.notes[0]
    found.plot().figure.canvas.draw()


def test_meta_regression_matches_metafor(trials, answers):
    methods = {"REML": "reml", "DL": "dl", "PM": "pm", "FE": "fixed"}
    tests = {"knha": "knapp_hartung", "adhoc": "modified_knapp_hartung", "z": "z"}
    for expected in answers["regression"]:
        method, test = expected["how"]
        inputs = trials["effect"], trials["se"] ** 2, trials[["year", "setting"]]
        fit = regress(*inputs, method=methods[method], test=tests[test])
        assert_allclose(
            fit.table[["estimate", "se", "p", "ci_low"]], expected["table"], 1e-6
        )
        ours = fit.tau2, fit.terms["p"]["setting"], fit.residual_p, 100 * fit.i2
        assert_allclose(
            ours, [expected[e] for e in ("tau2", "setting", "residual", "i2")], 1e-6
        )
    fit.plot(term="setting").figure.canvas.draw()


def test_borrowing_beats_separate_and_pooled_estimates():
    rng, errors = np.random.default_rng(0), []
    for _ in range(80):
        n, truth = rng.integers(4, 25, 8), special.expit(rng.normal(-0.8, 0.5, 8))
        table = borrow(r := rng.binomial(n, truth), n).table
        inside = ((table["ci_low"] < truth) & (truth < table["ci_high"])).mean()
        estimates = table["estimate"], r / n, r.sum() / n.sum()
        errors.append([*(np.mean((e - truth) ** 2) for e in estimates), inside])
    borrowed, separate, pooled, covered = np.mean(errors, axis=0)
    assert borrowed < 0.85 * min(separate, pooled) and covered > 0.93


def test_one_histology_may_differ():
    responders, patients = [1, 2, 1, 0, 2, 1, 14], [20] * 7
    table = borrow(responders, patients).table
    assert table["different"][6] > 0.5 > table["different"][:6].max()
    assert table["estimate"][6] > 0.62 and table["estimate"][:6].max() < 0.1


@given(st.lists(st.tuples(st.integers(0, 60), st.floats(0, 1)), min_size=2, max_size=6))
def test_borrowed_rates_are_coherent_for_any_counts(groups):
    n = np.array([size for size, _ in groups]) + np.eye(len(groups), dtype=int)[0]
    r = np.round(n * [rate for _, rate in groups])
    found = borrow(r, n, threshold=0.3)
    table = found.table
    assert (table["ci_low"] < table["ci_high"]).all() and table["estimate"].between(
        0, 1
    ).all()
    assert found.exceeds(table["ci_low"][0])[0] == pytest.approx(0.975, abs=1e-3)
    assert_allclose(
        borrow(n - r, n).table["estimate"], 1 - table["estimate"], atol=1e-9
    )


def test_borrowed_effects_follow_their_unit_and_the_closed_form():
    y, se = np.array([0.1, 0.9, -0.3, 0.5]), np.array([0.2, 0.5, 0.3, 0.4])
    table, other = (
        borrow_effects(y, se).table,
        borrow_effects(7 + 100 * y, 100 * se).table,
    )
    assert_allclose(
        other[["estimate", "ci_low"]], 7 + 100 * table[["estimate", "ci_low"]]
    )
    # With no group apart, the mean given tau is linear, and only tau needs integrating.
    tau = np.linspace(0, 3, 3001)[:, None] + 0.0005
    w = 1 / (se**2 + tau**2)
    mean = (w @ y / w.sum(axis=1))[:, None]
    weights = np.sqrt(w.prod(axis=1) / w.sum(axis=1)) * stats.norm.pdf(
        tau[:, 0], 0, 0.5
    )
    weights *= np.exp(-(w * (y - mean) ** 2).sum(axis=1) / 2)
    expected = weights @ (y - se**2 * w * (y - mean)) / weights.sum()
    found = borrow_effects(y, se, different=0, scale=0.5).table["estimate"]
    assert_allclose(found, expected, atol=1e-4)


def test_a_simulated_trial_is_analysed_as_borrow_would():
    patients, rates = [3, 2], np.array([0.2, 0.7])
    plan = ro.meta.basket_trial(patients, rates, 0.2, cutoff=0.8, trials=20_000)
    exact = sum(
        stats.binom.pmf(r, patients, rates).prod()
        * (borrow(r, patients).exceeds(0.2) > 0.8)
        for r in np.ndindex(4, 3)
    )
    assert_allclose(plan.table.loc["planned", "called"], exact, atol=0.015)
    assert plan.familywise["planned"] == plan.table["called"]["planned", 0]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: borrow([5, 1], [4, 9]), "responders is above patients for 0"),
        (lambda: borrow([0.2, 0.5], [10, 9]), "whole numbers"),
        (lambda: borrow({"a": 1, "b": None}, {"a": 5, "b": 6}), "missing for b"),
        (lambda: borrow({"a": 1, "b": 2}, {"a": 5, "c": 6}), "different"),
        (lambda: borrow([1, 2], [5, 6], threshold=30), "below 1"),
        (lambda: borrow_effects([1, 2], [0.5, 0]), "above 0"),
        (lambda: mantel_haenszel([0, 0], 5, 0, 5), "No study"),
        (lambda: regress([1, 2, 4], 1, {"year": [5, 5, 5]}), "year is constant"),
        (lambda: regress([1, 2, 4], 1, {"a": [1, 2, 4], "b": [3, 1, 2]}), "too few"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(ro.InputError, match=message):
        call()


def test_mantel_haenszel_does_not_double_a_tail_that_has_no_opposite():
    # Three of four events in a fifth of the patients; none there would be no surprise.
    chances = stats.hypergeom.pmf([3, 4], 50, 10, 4)
    p = mantel_haenszel([3, 0], 10, [1, 0], 40).table["p"].item()
    assert p == pytest.approx(chances @ [0.5, 1])


def test_mantel_haenszel_p_is_the_mid_p_of_outcomes_as_extreme():
    chances = stats.hypergeom.pmf(np.arange(17), 400, 80, 16)
    mid = np.minimum(chances.cumsum(), chances[::-1].cumsum()[::-1]) - chances / 2
    for seen in 0, 1, 6, 7:
        p = mantel_haenszel([seen, 0], 80, [16 - seen, 0], 320).table["p"].item()
        assert p == pytest.approx(chances[mid < mid[seen]].sum() + chances[seen] / 2)


def test_an_added_half_that_reverses_an_odds_ratio_is_named():
    with pytest.warns(ro.InputWarning, match="reversed the odds ratio of study 1\\."):
        ro.meta.log_odds_ratio([2, 0, 0], [8, 8, 40], [1, 1, 1], 40)
