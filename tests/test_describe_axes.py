import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter
from scipy import stats

import rare_omics as ro


@pytest.fixture(scope="module")
def planted():
    """One gradient, which raises 40 genes, a mutation, age and the hazard."""
    rng, n = np.random.default_rng(0), 100
    ids, truth = [f"P{each:03}" for each in range(n)], rng.normal(size=n)
    rna = rng.normal(8, 1, (n, 300)) + np.outer(truth, np.arange(300) < 40)
    rna = pd.DataFrame(rna, ids).add_prefix("g")
    mutations = pd.DataFrame(rng.random((n, 8)) < 0.2, ids).add_prefix("m")
    mutations["driver"] = truth + rng.normal(0, 0.5, n) > 0.5
    sheet = {
        "age": 60 + 8 * truth + rng.normal(0, 8, n),
        "sex": rng.choice(["female", "male"], n),
        "months": rng.exponential(30 * np.exp(-truth)),
        "dead": rng.random(n) < 0.7,
    }
    layers = {"rna": rna, "mutations": mutations.astype(int)}
    cohort = ro.Cohort(
        layers, clinical=pd.DataFrame(sheet, ids), time="months", event="dead"
    )
    fit = ro.subtypes.discover(cohort)
    sets = {name: list(rna)[at : at + 30] for name, at in (("in", 0), ("out", 200))}
    return cohort, fit, ro.subtypes.describe_axes(cohort, fit, sets=sets)


def test_a_planted_gradient_gets_its_biology(planted):
    _, fit, found = planted
    assert fit.k == 1 and list(found.table.index) == ["Factor 1"]
    row = found.table.iloc[0]
    sign = "+" if row["high"] else "-"
    assert {int(each[1:]) for each in found.features["feature"][:30]} < set(range(40))
    assert (row["gene sets"].split(", ")[0], row["clinical"]) == (f"in ({sign})", "age")
    assert row["alterations"] == f"driver ({sign})"
    assert f"{'high' if sign == '+' else 'low'} on Factor 1" in found.summary


def test_the_numbers_agree_with_scipy_and_lifelines(planted):
    cohort, _, found = planted
    score, best = found.scores["Factor 1"], found.features.iloc[0]
    r = stats.pearsonr(score, cohort.layers["rna"][best["feature"]]).statistic
    assert best["correlation"] == pytest.approx(r, abs=1e-5)
    p = found.clinical.set_index("variable")["p"]
    assert p["age"] == pytest.approx(stats.spearmanr(score, cohort.clinical.age).pvalue)
    sexes = (each for _, each in score.rank().groupby(cohort.clinical.sex))
    assert p["sex"] == pytest.approx(stats.f_oneway(*sexes).pvalue)
    cox = CoxPHFitter().fit(cohort.survival.join(score), "time", "event")
    ratio = found.survival["hazard_ratio"].item()
    assert ratio == pytest.approx(cox.hazard_ratios_.item(), rel=1e-3)


def test_an_axis_that_a_plate_explains_says_so(planted):
    cohort, fit, found = planted
    plate = pd.qcut(found.scores["Factor 1"], 3, ["A", "B", "C"]).astype(str)
    plated = ro.Cohort(cohort.layers, clinical=plate.to_frame("plate"))
    assert found.table["follows"].item() == ""
    assert ro.subtypes.describe_axes(plated, fit).table["follows"].item() == "plate"


def test_noise_has_no_axes():
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 200)))
    cohort = ro.Cohort({"x": noise})
    with pytest.raises(ro.InputError, match="No axis is reproducible"):
        ro.subtypes.describe_axes(cohort, ro.subtypes.discover(cohort))


def test_two_deaths_say_nothing_about_survival(planted):
    cohort, fit, _ = planted
    sheet = cohort.clinical.assign(months=np.arange(100) + 1, dead=np.arange(100) < 2)
    few = ro.Cohort(cohort.layers, clinical=sheet, time="months", event="dead")
    assert "2 events, survival cannot" in ro.subtypes.describe_axes(few, fit).summary
