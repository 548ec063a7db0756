import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import rare_omics as ro
from rare_omics.core.multiple_testing import fdr

PLANS = [
    {},
    {"design": "paired", "sides": 1},
    {"ratio": 0.4, "tests": 20_000},
    {"correction": "fdr", "affected": 0.1},
    {"design": "survival", "event_rate": 0.4, "ratio": 3},
    {"design": "survival", "event_rate": 1},
    {"design": "allelic", "frequency": 0.2},
    {"design": "meta", "studies": [1, 2, 0.5], "tests": 100, "tau2": 0.01},
    {"design": "meta", "studies": 5},
]


def rows(reference, name):
    return pd.read_csv(reference / "power" / f"{name}.csv").to_dict("records")


def t_plan(row):
    return {
        "design": "paired" if row["type"] == "paired" else "two_group",
        "sides": 2 if row["alternative"] == "two.sided" else 1,
    }


def test_t_tests_match_r(reference):
    for row in rows(reference, "t_power"):
        ours = ro.power.power(row["n"], row["d"], row["alpha"], **t_plan(row))
        assert ours == pytest.approx(row["power"], abs=1e-8)
    for row in rows(reference, "t_unequal"):
        ratio = row["n2"] / row["n1"]
        ours = ro.power.power(row["n1"], row["d"], row["alpha"], ratio=ratio)
        assert ours == pytest.approx(row["power"], abs=1e-8)
    for row in rows(reference, "t_sample_size"):
        n = ro.power.sample_size(row["d"], row["alpha"], row["power"], **t_plan(row))
        assert n == row["n"]
    for row in rows(reference, "t_detectable_effect"):
        ours = ro.power.detectable_effect(row["n"], row["alpha"], row["power"])
        assert ours == pytest.approx(row["d"], abs=1e-8)


def test_allelic_power_matches_r(reference):
    for row in rows(reference, "allelic_or"):
        plan = {"frequency": row["maf"], "ratio": row["controls"] / row["cases"]}
        plan["chi_square"] = True
        ours = ro.power.power(
            row["cases"], row["or"], row["alpha"], design="allelic", **plan
        )
        assert ours == pytest.approx(row["power_normal"], abs=1e-8)


@pytest.mark.parametrize(
    ("cases", "ratio", "frequency", "alpha"), [(70, 8, 0.02, 1e-6), (40, 1, 0.7, 0.01)]
)
def test_allelic_power_is_that_of_the_default_test(cases, ratio, frequency, alpha):
    plan = {"design": "allelic", "frequency": frequency, "ratio": ratio}
    effect = ro.power.detectable_effect(cases, alpha, 0.7, **plan)
    study = ro.genetics.simulate_study(
        cases,
        cases * ratio,
        2000,
        odds_ratios={f"v{number + 1}": effect for number in range(2000)},
        frequencies=(frequency, frequency),
    )
    found = ro.genetics.association(study).table.p <= alpha
    assert found.mean() == pytest.approx(0.7, abs=0.05)


@pytest.mark.parametrize("formula", ["schoenfeld", "freedman"])
def test_events_match_r(reference, formula):
    for row in rows(reference, "logrank_events"):
        settings = {"ratio": 1 / row["frac"] - 1, "formula": formula}
        ours = ro.power.events_needed(row["hr"], row["alpha"], row["power"], **settings)
        assert ours == pytest.approx(row[f"events_{formula}"], rel=1e-8)


def test_survival_power_matches_simulated_trials(reference):
    for row in rows(reference, "logrank_simulated"):
        plan = {"design": "survival", "event_rate": 0.5, "ratio": 1 / row["frac"] - 1}
        ours = ro.power.power(2 * row["events"] * row["frac"], row["hr"], **plan)
        assert ours == pytest.approx(row["power_simulated"], abs=0.015)


def test_fdr_power_matches_simulation():
    shifts = np.repeat([0.9 * np.sqrt(15), 0], [10_000, 90_000])
    t = stats.nct.rvs(58, shifts, random_state=0)
    found = fdr(2 * stats.t.sf(abs(t), 58))[:10_000] < 0.05
    ours = ro.power.power(30, 0.9, correction="fdr", affected=0.1)
    assert ours == pytest.approx(found.mean(), abs=0.02)


@given(st.sampled_from(PLANS), st.floats(0.3, 1.5), st.floats(0.5, 0.95))
def test_the_three_questions_agree(plan, size, target):
    effect = np.exp(size) if ro.power.Plan(**plan).multiplicative else size
    n = ro.power.sample_size(effect, power=target, **plan)
    assert ro.power.power(n, effect, **plan) >= target
    assert n == 2 or ro.power.power(n - 1, effect, **plan) < target
    assert ro.power.detectable_effect(n, power=target, **plan) <= effect


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"effect": 0}, "No sample size"),
        ({"effect": np.nan}, "effect must"),
        ({"effect": "0.5"}, "effect must"),
        ({"power": 80}, "power must"),
        ({"alpha": 0}, "alpha must"),
        ({"design": "survival"}, "event_rate"),
        ({"event_rate": 0.5}, "design='survival'"),
        ({"correction": "fdr"}, "affected"),
        ({"design": "meta", "studies": 1}, "studies must"),
        ({"design": "meta", "studies": 3, "tau2": 1}, "more studies"),
        ({"design": "allelic", "frequency": 0.1, "effect": -1}, "effect must"),
    ],
)
def test_bad_plans_are_refused(arguments, message):
    with pytest.raises(ro.InputError, match=message):
        ro.power.sample_size(**{"effect": 0.5} | arguments)


@pytest.mark.parametrize("df", [1, 2, 4, 58, np.inf])
def test_only_an_empty_scan_gets_a_note(df):
    se = np.full(20_000, 0.2)
    (note,) = ro.power.detectable_note(np.ones(20_000), se, "a change", df=df)
    assert "20,000 tests" in note
    assert 1 < ro.power.scan_detectable(se, df=df) < np.inf
    assert not ro.power.detectable_note([0.01, 1], se[:2], "a change")
    assert not ro.power.detectable_note([np.nan], [np.nan], "a change")


def test_the_published_variant_gives_the_textbook_formulas():
    survival = {"design": "survival", "event_rate": 0.5, "ratio": 4}
    n = ro.power.events_needed(3, ratio=4) / 0.5 / 5
    reached = ro.power.power(n, 3, variant="published", **survival)
    assert reached == pytest.approx(0.8, abs=1e-5)
    for plan, option in (
        ({"design": "allelic", "frequency": 0.05}, {"chi_square": True}),
        ({"design": "meta", "studies": 3, "tau2": 0.5}, {"knapp_hartung": False}),
    ):
        published = ro.power.power(20, 1.5, variant="published", **plan)
        assert published == ro.power.power(20, 1.5, **plan, **option)
        assert published > ro.power.power(20, 1.5, **plan)
    with pytest.raises(ro.InputError, match="variant='cohen'"):
        ro.power.power(20, 1, variant="cohen")
