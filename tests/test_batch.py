"""Batch diagnosis and correction: parity with R, new samples, and awkward input."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import rare_omics as ro
from rare_omics.batch import shrinkage

IDS = [f"patient{number:02}" for number in range(30)]
BATCH = pd.Series(np.repeat(["a", "b", "c"], [12, 10, 8]), IDS)
SHEET = pd.DataFrame({"sex": ["f", "m"] * 15, "age": 40 + np.arange(30) * 7 % 31}, IDS)


def simulate(seed=0, effect=1, genes=100):
    rng = np.random.default_rng(seed)
    shifts = rng.normal(0, effect, (3, genes))[BATCH.factorize()[0]]
    return pd.DataFrame(rng.normal(7, 1, (30, genes)) + shifts, IDS).add_prefix("g")


def read(folder, name):
    return pd.read_csv(next(folder.glob(f"{name}.csv*")), index_col=0)


@pytest.fixture(scope="module")
def bladder(reference):
    folder = reference / "batch"
    return folder, read(folder, "expression").T, read(folder, "samples")


@pytest.mark.parametrize(
    "name, options, tolerance",
    [
        ("combat", {"covariates": None}, 1e-8),
        ("combat_covariates", {}, 1e-8),
        ("combat_ref2", {"reference": 2}, 1e-8),
        ("combat_mean_only_first60", {"mean_only": "sva"}, 1e-8),
        ("combat_nonparametric_first60", {"parametric": False}, 1e-5),
        ("combat_constant_gene_first60", {}, 1e-8),
        ("remove_batch_first60", {"covariates": None}, 1e-8),
        ("remove_batch_design_first60", {}, 1e-8),
    ],
)
def test_agrees_with_r(bladder, name, options, tolerance):
    folder, x, samples = bladder
    x = x.iloc[:, : 60 if "first60" in name else None].copy()
    if "constant" in name:
        x.loc[samples["batch"] == 3, x.columns[0]] = 5
    correct = ro.batch.combat if "combat" in name else ro.batch.remove
    ours = correct(x, samples["batch"], **{"covariates": samples["cancer"]} | options)
    expected = read(folder, name).T
    assert_allclose(ours[expected.columns], expected, rtol=0, atol=tolerance)


def test_components_agree_with_r(bladder):
    folder, x, samples = bladder
    diagnosis = ro.batch.diagnose(x, samples["batch"], samples["cancer"])
    expected = read(folder, "pca_scores")
    assert_allclose(diagnosis.scores[expected.columns].abs(), expected.abs(), atol=1e-8)
    assert_allclose(diagnosis.table["variance"], expected.var() / x.var().sum())
    assert diagnosis.p_value < 0.01 and diagnosis.crosstab.sum().sum() == 57
    assert len(diagnosis.plot().axes) == 3


def test_ruvg_agrees_with_r(reference):
    folder = reference / "differential"
    keep = read(folder, "accmirna_filter")["keep"] == 1
    counts = read(folder, "accmirna_counts")[keep].T
    controls = read(folder, "accmirna_ruvg_controls").index
    result = ro.batch.ruvg(counts, controls, k=2)
    assert_allclose(
        result.factors.abs(), read(folder, "accmirna_ruvg_W").abs(), atol=1e-8
    )
    expected = read(folder, "accmirna_ruvg_counts").T
    assert_allclose(result.corrected[expected.columns], expected, rtol=0)
    assert result.plot().get_xlabel() == "Factor"


def test_ruvg_leaves_out_a_factor_that_is_the_disease():
    x = simulate()
    x += np.outer(SHEET["sex"] == "m", np.random.default_rng(1).normal(0, 4, 100))
    result = ro.batch.ruvg(x, x.columns, 3, SHEET["sex"], logged=True)
    assert list(result.factors) == ["W2", "W3"] and "Left out W1" in result.notes[0]
    with pytest.raises(ro.InputError, match="differ between the groups"):
        ro.batch.ruvg(x, x.columns, 1, SHEET["sex"], logged=True)
    with pytest.raises(ro.InputError, match="controls must name"):
        ro.batch.ruvg(x, ["ACTB", "GAPDH"], logged=True)
    with pytest.raises(ro.InputError, match="k must be"):
        ro.batch.ruvg(x, x.columns[:3], 4, logged=True)


def test_diagnosis_holds_its_level_when_groups_follow_the_batches():
    groups = (BATCH == "a") ^ (np.arange(30) % 5 == 0)
    rng = np.random.default_rng(0)
    p = [
        ro.batch.diagnose(
            simulate(seed, 0, 20) + np.outer(groups, rng.normal(size=20)),
            BATCH,
            groups,
            permutations=39,
            random_state=seed,
        ).p_value
        for seed in range(150)
    ]
    assert np.mean(np.array(p) <= 0.05) < 0.09 and 0.44 < np.mean(p) < 0.58


def test_diagnosis_names_complete_confounding():
    for groups in (BATCH, BATCH == "a"):
        diagnosis = ro.batch.diagnose(simulate(), BATCH, groups)
        assert diagnosis.confounded and "completely confounded" in diagnosis.summary


@given(st.integers(0, 999), st.booleans())
def test_order_does_not_matter_and_is_kept(seed, parametric):
    x = simulate(seed)
    shuffled = x.sample(frac=1, random_state=seed).sample(
        frac=1, axis=1, random_state=0
    )
    before = shuffled.copy()
    ours = ro.batch.combat(shuffled, BATCH[::-1], SHEET, parametric=parametric)
    expected = ro.batch.combat(x, BATCH, SHEET, parametric=parametric)
    assert_frame_equal(ours, expected.loc[before.index, before.columns])
    assert_frame_equal(shuffled, before)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"mean_only": True},
        {"parametric": False},
        {"parametric": False, "mean_only": True},
    ],
)
def test_removes_batches_and_keeps_covariates(options):
    x = simulate(genes=400).add(2 * (SHEET["sex"] == "m"), axis=0)
    corrected = ro.batch.combat(x, BATCH, SHEET["sex"], **options)
    assert ro.batch.diagnose(corrected, BATCH, SHEET["sex"]).share < 0.01
    assert (
        abs(ro.differential.limma(corrected, SHEET["sex"]).table["estimate"].mean() - 2)
        < 0.05
    )


def test_a_selection_of_genes_serves_as_the_prior(monkeypatch):
    x = simulate(genes=1500)
    everything = ro.batch.combat(x, BATCH, parametric=False)
    monkeypatch.setattr(shrinkage, "MAX_DONORS", 500)
    assert (
        0
        < (ro.batch.combat(x, BATCH, parametric=False) - everything)
        .abs()
        .stack()
        .mean()
        < 0.03
    )


@pytest.mark.parametrize("correct", [ro.batch.combat, ro.batch.remove])
def test_gaps_stay_gaps_and_the_rest_is_corrected(correct):
    x = simulate(effect=3)
    x.loc[BATCH == "b", "g0"], x["g1"], x["g2"] = np.nan, np.nan, 4.0
    x.iloc[1:12, 3] = np.nan
    corrected = correct(x, BATCH, SHEET)
    assert corrected.isna().equals(x.isna()) and np.allclose(corrected["g2"], 4)
    assert abs(corrected["g0"].groupby(BATCH).mean().dropna().diff().iloc[1]) < 0.6
    assert "g1" in corrected.attrs["notes"][0]
    moved = correct(x, BATCH, reference="b")
    assert moved["g0"].equals(x["g0"]) and moved[BATCH == "b"].equals(x[BATCH == "b"])


@pytest.mark.parametrize("correct", [ro.batch.combat, ro.batch.remove])
@pytest.mark.parametrize(
    "options, message",
    [
        (
            {"covariates": (BATCH == "a").rename("tumour")},
            "completely confounded with tumour",
        ),
        ({"batch": BATCH.where(BATCH.index != IDS[0], "z")}, "one sample: z"),
        ({"batch": BATCH[1:]}, "batch is missing for 1 sample: patient00"),
        ({"covariates": SHEET[:-1]}, "covariates is missing for 1 sample: patient29"),
        ({"batch": ["a"] * 30}, "nothing to correct"),
        ({"batch": None}, "one label per sample"),
        ({"reference": "z"}, "reference='z' is not known"),
        ({"x": 2 ** simulate()}, "does not look logged"),
        ({"x": simulate().T}, "transposed"),
    ],
)
def test_bad_input_is_refused(correct, options, message):
    with pytest.raises(ro.InputError, match=message):
        correct(**{"x": simulate(), "batch": BATCH} | options)


def test_untidy_batch_labels_give_the_clean_result():
    x, typed = simulate(), BATCH.copy()
    typed.iloc[[0, 29]] = ["A", "c "]
    assert_frame_equal(ro.batch.combat(x, typed), ro.batch.combat(x, BATCH))


ESTIMATORS = {
    "combat": ro.batch.ComBat(BATCH, SHEET, reference="a"),
    "linear": ro.batch.LinearRemoval(BATCH, SHEET),
    "ruvg": ro.batch.RUVg(simulate().columns[:5], 2, logged=True),
}


@pytest.mark.parametrize("name", ESTIMATORS)
def test_saved_estimator_treats_one_sample_like_the_rest(name, tmp_path):
    x, estimator = simulate(), clone(ESTIMATORS[name])
    with pytest.raises(NotFittedError):
        estimator.transform(x)
    expected = estimator.fit_transform(x)
    estimator.save(tmp_path / "model")
    loaded = ro.batch.load(tmp_path / "model")
    labels = {} if name == "ruvg" else {"batch": BATCH, "covariates": SHEET}
    assert_frame_equal(
        loaded.transform(x.iloc[-1:, ::-1], **labels), expected.iloc[-1:, ::-1]
    )
    assert list(loaded.get_feature_names_out()) == list(x)
    assert b"patient" not in np.load(tmp_path / "model")["header"].item()
    with pytest.raises(ro.InputError, match="It lacks: g0"):
        loaded.transform(x.iloc[:, 1:], **labels)


@pytest.mark.parametrize("name", ESTIMATORS)
def test_files_of_format_1_still_open(name, reference):
    x, estimator = simulate(genes=8), clone(ESTIMATORS[name])
    loaded = ro.batch.load(reference / "batch" / f"{name}_format_1.npz")
    labels = {} if name == "ruvg" else {"batch": BATCH, "covariates": SHEET}
    assert_frame_equal(loaded.transform(x, **labels), estimator.fit_transform(x))


@pytest.mark.parametrize("name", ["combat", "linear"])
def test_a_new_batch_is_brought_to_the_standard(name):
    x, old = simulate(effect=3), BATCH != "c"
    estimator = clone(ESTIMATORS[name]).fit(x[old])
    corrected = estimator.transform(x)
    assert_frame_equal(corrected[old], estimator.transform(x[old]))
    assert ro.batch.diagnose(corrected, BATCH).share < 0.02
    with pytest.raises(ro.InputError, match="one sample: c"):
        estimator.transform(x[-1:])
    with pytest.raises(ro.InputError, match="new levels: x"):
        estimator.transform(x, covariates=SHEET.assign(sex="x"))
