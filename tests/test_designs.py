"""Slopes, formulas, repeated samples and the logistic scan."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import rare_omics as ro
from rare_omics.differential import limma, logistic_scan, negative_binomial, voom


@pytest.fixture(scope="module")
def samples(reference):
    table = pd.read_csv(reference / "clinical" / "samples.csv")
    return table.filter(like="G."), table.drop(columns=table.filter(like="G."))


def test_slopes_interactions_and_repeats_match_limma(samples, answers):
    x, sheet = samples
    consensus = {"pairs": sheet["patient"], "repeats": "consensus"}
    found = {
        "slope": limma(x, sheet["dose"], sheet["sex"]),
        "interaction": limma(x, covariates=sheet, formula="group * dose"),
        "repeated": limma(x, sheet["group"], sheet["dose"], **consensus),
    }
    for name, scan in found.items():
        for column in "estimate", "statistic", "p":
            assert_allclose(
                scan.table[column], answers["limma"][name][column], 1e-5, 1e-5
            )
    expected = answers["limma"]["repeated"]
    default = limma(x, sheet["group"], sheet["dose"], pairs=sheet["patient"])
    assert default.correlation == pytest.approx(expected["correlation"], rel=1e-5)
    assert_allclose(default.table["estimate"], expected["estimate"], atol=1e-5)


def test_the_logistic_scan_matches_brglm2(reference, answers):
    sheet = pd.read_csv(reference / "clinical" / "patients.csv")[:40]
    marker, (adjusted, rare, crossed) = sheet["marker"], answers["logistic"]
    for x, formula, expected in (
        (marker, "age + region", adjusted[1]),
        (marker > 3, "feature + age", rare[1]),
        (marker, "feature * arm", crossed[3]),
    ):
        row = logistic_scan(x, sheet["responded"], sheet, formula=formula).table.iloc[0]
        assert_allclose([row["estimate"], row["se"]], expected, atol=1e-5)


def regions(sizes, seed=0, genes=1500):
    """Counts whose genes differ in how alike a patient's samples are."""
    rng, patient = np.random.default_rng(seed), np.repeat(range(len(sizes)), sizes)
    rho = rng.beta(1.5, 1.5, genes)
    logs = rng.normal(0, rho**0.5, (len(sizes), genes))[patient]
    logs += rng.normal(0, (1 - rho) ** 0.5, logs.shape)
    counts = rng.poisson(rng.lognormal(5.5, 1, genes) * np.exp(logs / 2))
    return pd.DataFrame(counts), patient


def limma_on_logs(counts, *arguments, **options):
    return limma(ro.differential.log_cpm(counts), *arguments, **options)


@pytest.mark.parametrize("scan", [limma_on_logs, voom, negative_binomial])
def test_regions_of_tumours_hold_the_level_and_find_changes(scan):
    counts, patient = regions([4, 1, 3, 2, 5, 3, 2, 4, 1, 3, 2, 3, 4, 2])
    counts.iloc[patient % 2 == 1, :40] *= 5
    table = scan(counts, patient % 2, pairs=patient).table
    assert 0.025 < (table["p"][40:] < 0.05).mean() < 0.07
    assert (table["q"][:40] < 0.05).mean() > 0.9 and (table["q"][40:] < 0.05).sum() < 8


@pytest.mark.parametrize("options", [{}, {"trend": True}, {"robust": True}])
def test_the_scatter_within_patients_adds_power_to_that_of_their_means(options):
    rng, patient = np.random.default_rng(0), np.repeat(range(8), 2)
    x = rng.normal(size=(8, 3000))[patient] + rng.normal(size=(16, 3000))
    x[patient < 4, :300] += 3.5
    x = pd.DataFrame(x * rng.lognormal(-1, 0.7, 3000))
    means = limma(x.groupby(patient).mean(), np.arange(8) < 4, **options).table
    table = limma(x, patient < 4, pairs=patient, **options).table
    assert_allclose(table["estimate"], means["estimate"])
    assert 0.03 < (table["p"][300:] < 0.05).mean() < 0.06
    assert (table["q"][:300] < 0.05).sum() > 1.3 * (means["q"][:300] < 0.05).sum()


def test_one_sample_without_a_partner_changes_little():
    counts, patient = regions([2] * 10 + [1], genes=300)
    x, tissue = ro.differential.log_cpm(counts), np.arange(21) % 2
    whole = limma(x[:20], tissue[:20], pairs=patient[:20])
    partial = limma(x, tissue, pairs=patient)
    assert whole.correlation is None and 0.3 < partial.correlation < 0.7
    assert whole.table["statistic"].corr(partial.table["statistic"]) > 0.98


def test_regions_beside_a_normal_sample_count_once():
    counts, patient = regions([1] * 16, genes=200)
    x = ro.differential.log_cpm(counts)
    once = limma(x, patient % 2, pairs=patient // 2).table
    rows = np.repeat(patient, [1, 3] * 8)
    thrice = limma(x.loc[rows].reset_index(drop=True), rows % 2, pairs=rows // 2).table
    assert_frame_equal(thrice, once)


def test_a_cohort_finds_its_repeated_patients_and_allows_for_gaps():
    counts, patient = regions([2, 3] * 6, genes=100)
    x = ro.differential.log_cpm(counts).mask(
        np.random.default_rng(0).random(counts.shape) < 0.1
    )
    x = x.rename("S{:02}".format)
    sheet = pd.DataFrame({"patient_id": patient, "responded": patient < 6}, x.index)
    cohort = ro.Cohort({"protein": x}, {"protein": "continuous"}, sheet)
    expected = limma(x, sheet["responded"], pairs=sheet["patient_id"]).table
    assert_allclose(limma(cohort, "responded").table["p"], expected["p"])
    assert expected["p"].notna().all()


@pytest.mark.parametrize("scan", [limma_on_logs, voom, negative_binomial])
def test_a_measurement_gets_a_signed_slope(scan):
    rng, size = (
        np.random.default_rng(1),
        pd.Series(np.tile(range(2, 12), 3), name="size"),
    )
    slopes = np.r_[0.3, -0.3, np.zeros(98)]
    counts = pd.DataFrame(rng.poisson(500 * 2 ** np.outer(size - 6, slopes)))
    found = scan(counts, size)
    assert_allclose(found.table["estimate"][:2], slopes[:2], atol=0.02)
    assert found.table["statistic"][1] < -10 and "with size" in found.summary
    assert_frame_equal(found.table, scan(counts, covariates=size, formula="size").table)


def test_a_formula_is_the_same_model_as_groups_and_covariates(samples):
    x, sheet = samples
    sheet = sheet.rename(columns={"group": "tumour type (WHO)"})
    expected = limma(x, sheet["tumour type (WHO)"], sheet[["dose"]], reference="b")
    found = limma(
        x, "tumour type (WHO) + dose", sheet, term="tumour type (WHO)", reference="b"
    )
    assert_frame_equal(found.table, expected.table)
    assert found.reference == "b" and "in a against b" in found.summary
    assert_allclose(
        limma(x, sheet.iloc[:, 1], sheet[["dose"]]).table["estimate"],
        -found.table["estimate"],
    )


@given(st.integers(0, 1000))
def test_gaps_in_a_logistic_scan_equal_dropping_the_patients(seed):
    rng = np.random.default_rng(seed)
    x = pd.DataFrame(
        {"level": rng.normal(size=30), "mutated": 1.0 * (rng.random(30) < 0.2)}
    )
    x, age = x.mask(rng.random(x.shape) < 0.15), pd.Series(rng.normal(size=30))
    responded = pd.Series(rng.permutation(30) < 12)
    together = logistic_scan(x, responded, age).table[
        ["estimate", "ci_low", "n", "events"]
    ]
    for name in x:
        alone = logistic_scan(x[name].dropna(), responded, age).table
        assert_allclose(together.loc[[name]], alone[together.columns], atol=2e-3)


def test_response_labels_and_their_errors():
    rng = np.random.default_rng(0)
    x, best = (
        pd.DataFrame(rng.normal(size=(24, 3))),
        np.resize(["CR", "PR", "SD", "PD"], 24),
    )
    named = logistic_scan(x, best, response=["cr", "PR"])
    assert_frame_equal(named.table, logistic_scan(x, np.isin(best, ["CR", "PR"])).table)
    assert "CR or PR against PD or SD" in named.summary
    for options, message in (
        ({}, "Name the labels"),
        ({"response": "MR"}, "'MR' is not known"),
        (
            {"response": "CR", "covariates": rng.normal(size=(24, 7))},
            "for 6 responders",
        ),
        ({"response": "CR", "batch": best}, "predict the outcome perfectly"),
    ):
        with pytest.raises(ro.InputError, match=message):
            logistic_scan(x, best, **options)


def test_one_patient_in_each_group_is_refused():
    counts, patient = regions([3, 3], genes=50)
    with pytest.raises(ro.InputError, match="too few patients"):
        limma_on_logs(counts, patient, pairs=patient)
