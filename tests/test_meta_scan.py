import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import rare_omics as ro
from rare_omics.meta import scan

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def cohort(seed, n=20, features=60, binary=False, effect=0, **settings):
    rng = np.random.default_rng(seed)
    group = np.arange(n) % 2
    x = rng.normal(effect * group[:, None], size=(n, features))
    clinical = {
        "time": rng.exponential(size=n),
        "event": (rng.random(n) < 0.7).astype(int),
        "arm": np.where(group, "treated", "control"),
        "age": rng.normal(60, 10, n),
        "site": np.where(np.arange(n) < n / 2, "north", "south"),
    }
    return ro.Cohort(
        {"x": pd.DataFrame((x > 1.3).astype(int) if binary else x)},
        clinical=pd.DataFrame(clinical),
        time="time",
        event="event",
        **settings,
    )


def test_sarcoma_histologies_match_r(shared):
    def read(name):
        return pd.read_csv(shared / f"data/sarc/{name}.tsv.gz", sep="\t", index_col=0)

    clinical, expected = read("clinical"), read("expected_cox_by_histology")
    sarcoma = ro.Cohort(
        {"protein": read("protein_rppa")}, clinical=clinical, time="OS.time", event="OS"
    )
    sarcoma = sarcoma.subset(sarcoma.clinical.in_review_fig3)
    result = scan(sarcoma, by="histology")
    table = result.table.loc[expected.index]
    assert round(table.i2["SETD2"], 3) == 0.867 and table.i2.idxmax() == "SETD2"
    for ours, theirs in [("fixed_estimate", "loghr_fixed"), ("i2", "I2")]:
        assert_allclose(table[ours], expected[theirs], atol=1e-5)
    assert_allclose(
        result.effects.loc["MFS", table.index], expected.loghr_MFS, atol=1e-5
    )


@pytest.mark.parametrize("outcome", [None, "arm", "age"])
@pytest.mark.parametrize("binary", [False, True])
def test_level_holds_with_three_studies_of_twenty(outcome, binary):
    cohorts = [cohort(seed, features=3000, binary=binary) for seed in range(3)]
    result = scan(cohorts, outcome=outcome)
    assert result.table.p.count() > 2900
    assert (result.table.p < 0.05).mean() < 0.06
    assert not (result.table.q < 0.05).any() and "80% power" in result.notes[-1]


@pytest.mark.parametrize("binary", [False, True])
def test_the_contrast_sets_the_sign(binary):
    cohorts = [
        cohort(seed, 80, binary=binary, effect=1, batch="site") for seed in (0, 1)
    ]
    result = scan(cohorts, outcome="arm")
    flipped = scan(cohorts, outcome="arm", contrast=("control", "treated"))
    assert result.table.estimate.mean() == pytest.approx(1.7 if binary else 1, rel=0.15)
    assert_allclose(flipped.table.estimate, -result.table.estimate, atol=1e-6)
    assert len(result.effects) == 2
    assert "treated against control" in result.methods


@pytest.mark.parametrize("outcome", [None, "arm", "age"])
def test_units_gaps_and_gene_order_may_differ_between_cohorts(outcome):
    first, second = cohort(0, 30), cohort(1, 30, batch="site")
    x = second.layers["x"].copy()
    x[3], x.loc[:2, 4] = 1.0, np.nan
    second = second.with_layer("x", x)
    other = second.with_layer("x", 100 * x.iloc[::-1, ::-1], "continuous")
    settings = {"outcome": outcome, "covariates": [] if outcome == "age" else "age"}
    plain = scan([first, second], **settings).table
    assert_allclose(scan([first, other], **settings).table.p, plain.p, atol=1e-5)
    assert plain.studies[[3, 4]].tolist() == [1, 2]


def test_small_studies_and_unlabelled_patients_are_named():
    whole = cohort(0, 43)
    site = ["North"] * 19 + ["north "] + ["south"] * 20 + ["tiny"] * 2 + [None]
    clinical = whole.clinical.assign(site=site)
    whole = ro.Cohort(whole.layers, clinical=clinical, time="time", event="event")
    result = scan(whole, by="site")
    assert list(result.effects.index) == ["North", "south"]
    for words in "Left out tiny (2 patients)", "no site label: 42":
        assert any(words in note for note in result.notes)


def test_bad_input_is_refused():
    one, two = cohort(0), cohort(1)
    for cohorts, settings, message in [
        (one, {}, "several cohorts"),
        (one.layers, {}, "must be a Cohort"),
        ([one, one], {}, "share patients"),
        ([one, two], {"layer": "rna"}, "Use one of"),
        ([one, two], {"outcome": "grade"}, "clinical column"),
        ([one, two], {"outcome": "arm", "contrast": ("treated", "x")}, "control"),
        (one, {"by": "arm", "outcome": "arm"}, "in each group"),
        (one, {"by": "age"}, "Fewer than two"),
    ]:
        with pytest.raises(ro.InputError, match=message):
            scan(cohorts, **settings)


@pytest.mark.parametrize("outcome", [None, "event"])
def test_ratios_of_rare_mutations_are_centred_and_cover(outcome):
    rng, cohorts = np.random.default_rng(4), []
    for _ in range(5):
        x = pd.DataFrame(1 * (rng.random((50, 300)) < 0.04))
        sheet = pd.DataFrame(
            {"time": rng.exponential(size=50), "event": np.arange(50) < 12}
        )
        cohorts.append(ro.Cohort({"x": x}, clinical=sheet, time="time", event="event"))
    result = scan(cohorts, outcome=outcome)
    table = result.table
    assert abs(table.estimate.median()) < 0.15 and (table.ci_low > 0).mean() < 0.05
    assert (table.estimate * table.statistic).min() >= 0
    without = scan(cohorts[1:], outcome=outcome).table.estimate
    gene = result.effects.count().idxmax()
    assert result.leave_one_out(gene).estimate.iloc[0] == pytest.approx(without[gene])
