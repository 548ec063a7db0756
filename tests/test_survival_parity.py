"""Survival regression, curves and competing risks against R."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import rare_omics as ro
from rare_omics.survival import cox


@pytest.fixture(scope="module")
def sheet(reference):
    return pd.read_csv(reference / "clinical" / "patients.csv")


MODELS = {
    "plain": ("age + arm + histology", {}),
    "breslow": ("age + log2(marker)", {"ties": "breslow"}),
    "interaction": ("age * arm + histology * arm", {"firth": False}),
    "nested": ("arm + arm:age", {}),
    "strata": ("Surv(time, event) ~ age + arm + strata(region, histology)", {}),
    "entry": ("age + histology", {"entry": "entry", "strata": "region"}),
    "cluster": ("age + arm + cluster(family)", {"entry": "entry", "firth": False}),
    "onset": ("age + grafted", {"onset": {"grafted": "graft"}}),
    "landmark": ("age + grafted", {"onset": {"grafted": "graft"}, "landmark": 6}),
}


@pytest.mark.parametrize("name", MODELS)
def test_cox_matches_coxph_and_cox_zph(sheet, answers, name):
    (formula, options), expected = MODELS[name], answers["cox"][name]
    fit = cox(sheet, formula, **options)
    for column in "estimate", "se", "p":
        assert_allclose(fit.table[column], expected[column], rtol=1e-6)
    assert fit.log_likelihood == pytest.approx(expected["loglik"], rel=1e-8)
    if "zph" in expected:
        assert_allclose(fit.proportional_hazards["p"], expected["zph"], rtol=1e-6)
    if name in ("plain", "breslow", "nested"):
        assert_allclose(fit.residuals.abs().mean(), expected["schoenfeld"], rtol=1e-6)
    if name == "plain":
        assert_allclose(fit.terms["statistic"], answers["terms"], rtol=1e-6)
        assert fit.concordance == pytest.approx(expected["concordance"], rel=1e-6)


FIRST = {
    "time": [1, 1, 6, 6, 8, 9],
    "event": [1, 0, 1, 1, 0, 1],
    "x": [1, 1, 1, 0, 0, 0],
}
SECOND = {
    "entry": [1, 2, 5, 2, 1, 7, 3, 4, 8, 8],
    "time": [2, 3, 6, 7, 8, 9, 9, 9, 14, 17],
    "event": [1] * 7 + [0] * 3,
    "x": [1, 0, 0, 1, 0, 1, 1, 1, 0, 0],
}


@pytest.mark.parametrize(
    ("case", "ties", "estimate", "likelihood"),
    [
        (FIRST, "breslow", 1.475285, lambda r: r**2 / (3 * r + 3) / (r + 3) ** 2),
        (
            FIRST,
            "efron",
            1.676857,
            lambda r: r**2 / (3 * r + 3) / (r + 3) / (r / 2 + 2.5),
        ),
        (SECOND, "breslow", -0.0845261, lambda r: 1 / (3 * r + 2)),
        (SECOND, "efron", -0.0211052, lambda r: 1 / (2 * r + 2)),
    ],
)
def test_cases_worked_by_hand(case, ties, estimate, likelihood):
    """Therneau and Grambsch (2000), Modeling Survival Data, appendix E."""

    def loglik(beta):
        r = np.exp(beta)
        rest = r**4 / ((r + 1) * (r + 2) * (3 * r + 2) ** 2 * (3 * r + 1) ** 2)
        return np.log(likelihood(r) * (rest if case is SECOND else 1))

    fit = cox(pd.DataFrame(case), "x", entry=case.get("entry"), firth=False, ties=ties)
    beta, se = fit.table.loc["x", ["estimate", "se"]]
    curvature = np.diff(loglik(beta + np.array([-1e-4, 0, 1e-4])), 2).item() / 1e-8
    assert beta == pytest.approx(estimate, abs=1e-6)
    assert fit.log_likelihood == pytest.approx(loglik(beta))
    assert se == pytest.approx((-curvature) ** -0.5, rel=1e-5)


def test_interaction_scans_match_coxph(sheet, answers):
    def scan(formula, test):
        arguments = sheet[["marker"]], sheet["time"], sheet["event"], sheet
        return ro.survival.cox_scan(*arguments, formula=formula, test=test).table.iloc[
            0
        ]

    one, expected = scan("feature * arm + age", "wald"), answers["scan"]
    assert_allclose(
        [one["estimate"], one["se"]], [expected["estimate"], expected["se"]], 1e-5
    )
    several = scan("feature * histology", "likelihood_ratio")
    assert several["statistic"] == pytest.approx(expected["several"], rel=1e-6)


def limits(table):
    """R gives NA for what is not reached, and for a lower limit that it lacks."""
    return table[["median", "ci_low", "ci_high"]].replace([np.inf, 0], np.nan)


def test_curves_match_survfit(sheet, answers):
    inputs, expected = (
        (sheet["time"], sheet["event"], sheet["histology"]),
        answers["curves"],
    )
    curves, logs = (
        ro.survival.kaplan_meier(*inputs, interval=e) for e in ("log-log", "log")
    )
    assert_allclose(curves.at([5, 12.5, 30]), expected["at"], rtol=1e-6)
    assert_allclose(limits(curves.medians), expected["medians"])
    assert_allclose(limits(logs.medians), expected["log_medians"])
    assert_allclose(curves.follow_up[:3], expected["follow_up"])
    means = ro.survival.rmst(*inputs, 40).table
    assert_allclose(means[["estimate", "se"]], expected["rmst"], rtol=1e-7)


def test_medians_of_tiny_groups_match_survfit(answers):
    for case in answers["medians"]:
        found = limits(ro.survival.kaplan_meier(case["time"], case["event"]).medians)
        assert_allclose(
            found.iloc[0], np.array(case["median"], float), err_msg=str(case)
        )


def test_the_cut_point_matches_maxstat(sheet, answers):
    untied = sheet["time"] + (sheet.index + 1) / 1000
    inputs = untied, sheet["event"], sheet["age"]
    found, expected = (
        ro.survival.cutpoint(*inputs, permutations=99),
        answers["cutpoint"],
    )
    assert found.cutpoint == expected["value"]
    assert found.search.abs().max() == pytest.approx(expected["statistic"], rel=1e-6)


def check_competing(table, formula, strata, times, expected):
    inputs = table["time"], table["cause"], table["group"]
    found = ro.survival.cumulative_incidence(*inputs, permutations=19)
    stratified = ro.survival.cumulative_incidence(*inputs, strata, method="chi_square")
    textbook = found.tests[["statistic", "p_chi_square"]]
    assert_allclose(textbook, expected["tests"], rtol=1e-6)
    assert_allclose(
        stratified.tests[["statistic", "p"]], expected["stratified"], rtol=1e-6
    )
    assert_allclose(found.at(times)["estimate"], np.ravel(expected["estimate"]), 1e-6)
    assert_allclose(found.at(times)["se"] ** 2, np.ravel(expected["variance"]), 1e-6)
    for cause, theirs in zip(found.tests.index, expected["coefficients"], strict=True):
        fit = ro.survival.fine_gray(table, formula, of=cause)
        assert_allclose(fit.table[["estimate", "se"]], theirs, rtol=1e-6)


def test_competing_risks_match_cmprsk(sheet, answers):
    table = sheet.assign(group=sheet["histology"])
    check_competing(
        table, "age + arm", sheet["region"], [5, 12.5, 30], answers["competing"]
    )


def test_competing_risks_match_cmprsk_on_real_patients(shared, answers):
    table = pd.read_csv(shared / "data/bundle/mgus/mgus2.tsv.gz", sep="\t")
    table = table.assign(
        time=table["months"], cause=table["first_event"], group=table["sex"]
    )
    check_competing(
        table, "age + sex", table["age"] > 70, [60, 120, 240], answers["mgus"]
    )


def test_restricted_means_are_compared_within_batches():
    rng, site, found = np.random.default_rng(0), np.arange(60) % 2, []
    for _ in range(60):
        death, end = rng.exponential(np.where(site, 8, 40)), rng.uniform(20, 90, 60)
        sheet = pd.DataFrame({"time": np.minimum(death, end), "event": death < end})
        sheet = sheet.assign(site=site, group=site ^ (rng.random(60) < 0.2))
        given = sheet.time, sheet.event, sheet.group, 30
        both = (ro.survival.rmst(*given, strata=each) for each in (sheet.site, None))
        found.append([each.differences.p.iloc[0] <= 0.05 for each in both])
    within, pooled = np.mean(found, axis=0)
    assert within <= 0.1 and pooled > 0.5

    # Without censoring it is a linear model of the time lived.
    design = np.column_stack([sheet.group, site, np.ones(60)])
    slope = np.linalg.lstsq(design, np.minimum(death, 30))[0][0]
    sheet = sheet.assign(time=death, event=1)
    cohort = ro.Cohort({"x": sheet[["time"]]}, None, sheet, "time", "event", "site")
    differences = ro.survival.rmst(cohort, "group", horizon=30).differences
    assert differences.estimate.iloc[0] == pytest.approx(slope)
