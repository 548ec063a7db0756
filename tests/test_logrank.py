import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rare_omics as ro


@pytest.fixture(scope="module")
def acc(reference):
    return pd.read_csv(reference / "logrank/clinical.csv", index_col=0)


def test_statistics_agree_with_survdiff(acc, reference):
    for row in (
        pd.read_csv(reference / "logrank/logrank.csv").query("rho == 0").itertuples()
    ):
        strata = acc.male if row.stratified_by_male else None
        test = ro.survival.logrank(
            acc[row.time_column], acc.event, acc[row.by], strata, method="chi_square"
        )
        assert test.statistic == pytest.approx(row.chisq, rel=1e-9)
        assert test.p_value == pytest.approx(row.p, rel=1e-8)
        assert list(test.table.expected) == pytest.approx(
            [float(each) for each in row.expected.split(";")]
        )


def test_curves_agree_with_survfit(acc, reference):
    ours = ro.survival.kaplan_meier(acc.days, acc.event, acc.subtype).table
    both = pd.read_csv(reference / "logrank/kaplan_meier.csv").merge(
        ours, on=["group", "time"]
    )
    both = both.dropna(subset="lower_loglog")
    assert len(both) > 50
    assert np.allclose(
        both[["at_risk", "estimate", "ci_low", "ci_high"]],
        both[["n_risk", "surv", "lower_loglog", "upper_loglog"]],
    )


def test_without_censoring_the_p_value_is_the_exact_permutation_one():
    # Of the 120 ways to pick 3 of 10, only the first three deaths are so extreme.
    test = ro.survival.logrank(
        np.arange(1, 11), np.ones(10), np.arange(10) < 3, permutations=40_000
    )
    assert test.p_value == pytest.approx(1 / 120, rel=0.15)
    assert test.p_chi_square < test.p_value / 10


def test_the_level_holds_with_a_small_group_and_unequal_follow_up():
    rng, small, rejected = np.random.default_rng(0), np.arange(40) < 5, 0
    for _ in range(300):
        death, last = rng.exponential(size=40), rng.uniform(0, np.where(small, 1, 3))
        test = ro.survival.logrank(
            np.minimum(death, last), death <= last, small, permutations=99
        )
        rejected += test.p_value <= 0.05
    assert 4 <= rejected <= 24


@given(st.integers(0, 1000))
def test_order_of_rows_and_unit_of_time_do_not_matter(acc, seed):
    plain = ro.survival.logrank(acc.days, acc.event, acc.male, permutations=99)
    time, event = acc.days.sample(frac=1, random_state=seed) / 7, acc.event.iloc[::-1]
    assert (
        ro.survival.logrank(time, event, acc.male, permutations=99).p_value
        == plain.p_value
    )


def test_workers_do_not_change_the_answer(acc):
    arguments = acc.days, acc.event, acc.male
    assert (
        ro.survival.logrank(*arguments, n_jobs=2).p_value
        == ro.survival.logrank(*arguments).p_value
    )


@pytest.mark.parametrize(
    ("time", "event", "groups", "message"),
    [
        ([1, 2, 3], [0, 0, 0], list("aab"), "no events"),
        ([1, 2, 3], [1, 0, 1], list("aaa"), "needs two groups"),
        ([1, 2, 3], [0, 1, 1], list("abb"), "two groups of one stratum"),
        (["soon", 2, 3], [1, 0, 1], list("aab"), "must hold numbers"),
        ([1, 2, 3], [1, 0, 7], list("aab"), "7"),
        ([1, 2], [1, 0, 1], list("aab"), "differ in length"),
        (range(50), [1] * 50, range(50), "cox_scan"),
    ],
)
def test_bad_input_names_its_cause(time, event, groups, message):
    with pytest.raises(ro.InputError, match=message):
        ro.survival.logrank(time, event, groups)


@given(st.lists(st.tuples(st.integers(0, 8), st.booleans()), min_size=2, max_size=12))
def test_curves_agree_with_lifelines(patients):
    from lifelines import KaplanMeierFitter

    time, event = (pd.Series(each) for each in zip(*patients, strict=True))
    ours = ro.survival.kaplan_meier(time, event)
    peer = KaplanMeierFitter().fit(time, event)
    expected = peer.survival_function_.join(peer.confidence_interval_).reset_index()
    expected.iloc[:, 3] = expected.iloc[:, 3].replace(0, np.nan).ffill().fillna(1)
    assert np.allclose(ours.table[["time", "estimate", "ci_low", "ci_high"]], expected)
    counts = peer.event_table[["at_risk", "observed", "censored"]]
    assert np.array_equal(ours.table[["at_risk", "events", "censored"]], counts)
    if not np.isclose(peer.survival_function_, 0.5).any():  # rounding decides theirs
        assert ours.medians["median"].item() == peer.median_survival_time_
