"""Risk models and their evaluation: behaviour, leaks and bad input."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

import rare_omics as ro
from rare_omics.risk.added_information import added_p
from rare_omics.risk.cross_validation import cross_validate, shuffle_omics
from rare_omics.risk.inputs import read_study
from rare_omics.risk.outcomes import deal_folds
from rare_omics.risk.scaling import prepare

MODELS = [
    ro.risk.Fusion(),
    ro.risk.Penalised(),
    ro.risk.Penalised(l1_ratio=0, layer_penalties={"rna": 2}),
    ro.risk.Stepwise(n_clinical=1, n_features=3),
    ro.risk.Components(n_features=5),
    ro.risk.Components(method="pls", n_features=5),
]
QUICK = {"repeats": 1}


def information_p(study, seed):
    everyone, rng = np.arange(len(study.ids)), np.random.default_rng(seed)
    return added_p(prepare(study, everyone, rng)[1], study.groups, seed)


def make(n=80, effect=1.5, seed=0, batch=None, **columns):
    """A programme of five genes sets the risk. A quarter lack the protein layer."""
    rng = np.random.default_rng(seed)
    ids, risk = [f"P{each:03}" for each in range(n)], rng.normal(size=n)
    rna = pd.DataFrame(rng.normal(size=(n, 40)), ids).add_prefix("g")
    rna.iloc[:, :5] += 1.5 * risk[:, None]
    rna.iloc[::2] += 3 * bool(batch)
    protein = pd.DataFrame(rng.normal(size=(n, 10)), ids).add_prefix("p")[n // 4 :]
    death, lost = rng.exponential(np.exp(-effect * risk)), rng.exponential(2, n)
    sheet = {
        "months": np.minimum(death, lost),
        "dead": 1 * (death < lost),
        "age": rng.normal(50, 10, n),
        "sex": rng.choice(["F", "M"], n),
        "plate": np.arange(n) % 2,
        "response": np.where(effect * risk + rng.logistic(size=n) / 2 > 0, "yes", "no"),
    }
    sheet = pd.DataFrame(sheet, ids).assign(**columns)
    layers = {"rna": rna, "protein": protein}
    return ro.Cohort(layers, None, sheet, "months", "dead", batch, time_unit="months")


@pytest.fixture(scope="module")
def result():
    return ro.risk.evaluate(make(120), repeats=2)


@pytest.mark.parametrize("outcome", [None, "response"])
@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_every_model_learns_and_is_saved_whole(model, outcome, tmp_path):
    model, new = (
        clone(model).fit(make(batch="plate"), outcome),
        make(seed=1, batch="plate"),
    )
    assert model.score(new, outcome) > 0.7
    omics = model.features_.query("layer != 'clinical'")
    assert omics.index[0] in [("rna", f"g{each}") for each in range(5)]
    model.save(tmp_path / "model")
    again = ro.risk.load(tmp_path / "model")
    assert again.get_params() == model.get_params()
    assert again.validate(new, outcome).table.equals(model.validate(new, outcome).table)


def test_format_1_opens(reference):
    model = ro.risk.load(reference / "risk/format_1.npz")
    assert model.trust_ > 0.5 and model.prior["rna"].idxmax() in (
        "g0",
        "g1",
        "g2",
        "g3",
        "g4",
    )
    assert model.score(make(seed=1, batch="plate")) > 0.75
    assert model.features_["frequency"].max() == 1


def test_a_real_gain_is_found_and_calibrated(result):
    names = [
        "clinical",
        "rna",
        "protein",
        "clinical + rna",
        "clinical + protein",
        "combined",
    ]
    assert list(result.table.index) == names and result.improves
    row = result.table.loc["combined"]
    assert 0.7 < row.calibration_slope < 1.5 and 0.85 < row.observed_expected < 1.15
    assert row.brier < result.table.brier["clinical"]
    assert result.features.frequency["rna"].iloc[0] == 1
    assert result.calibration().observed.is_monotonic_increasing
    assert len(result.predictions) == 120 and "<table" in result._repr_html_()


def test_curves_fall_and_stop_with_the_follow_up(result):
    curves = result.model.predict_survival(make(seed=1), [0, 0.5, 1, 1e6])
    assert (curves[0] == 1).all() and (curves[1] < curves[0.5]).all()
    assert curves[1e6].isna().all()


def test_order_and_workers_do_not_matter():
    cohort = make()
    wide = pd.concat(cohort.layers, axis=1)
    first = ro.risk.evaluate(wide, outcome=cohort.survival, repeats=2)
    second = ro.risk.evaluate(
        wide[::-1],
        outcome=cohort.survival.sample(frac=1, random_state=0),
        repeats=2,
        n_jobs=2,
    )
    pd.testing.assert_frame_equal(first.table, second.table)
    pd.testing.assert_frame_equal(first.predictions, second.predictions)


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_a_test_patient_cannot_move_another_test_patients_score(model):
    """Any step fitted outside the folds would pass the change on."""

    def scores(study):
        def learn(*data):
            return {"model": model.learn(*data)}

        run = cross_validate(study, learn, 3, 20, np.empty(0), np.random.default_rng(0))
        return run.scores[0], run.fold

    study = read_study(make(batch="plate"), None)
    before, fold = scores(study)
    layer = study.layers["rna"]
    values = layer.values.copy()
    values[layer.rows[7]] += 10
    study.layers["rna"] = layer._replace(values=values)
    moved = ~np.isclose(before, scores(study)[0], atol=1e-6)
    assert list(np.flatnonzero(moved & (fold == fold[7]))) == [7]


def test_noise_is_not_called_a_gain():
    results = [
        ro.risk.evaluate(make(60, 0, seed).subset(layers="rna"), **QUICK)
        for seed in range(20)
    ]
    assert sum(each.improves for each in results) <= 1
    assert (
        abs(np.mean([each.table.c_index["combined"] for each in results]) - 0.5) < 0.04
    )


def test_groups_keep_a_patients_samples_together():
    cohort = make(40, effect=0)
    twice = [
        pd.concat([each, each], ignore_index=True)
        for each in (cohort.layers["rna"], cohort.survival)
    ]
    c = [
        ro.risk.evaluate(
            twice[0], outcome=twice[1], groups=groups, repeats=2
        ).table.c_index["combined"]
        for groups in (None, np.arange(80) % 40)
    ]
    assert c[0] > c[1] + 0.1


@given(st.integers(0, 10_000), st.integers(3, 10))
def test_folds_share_out_the_events(seed, count):
    rng = np.random.default_rng(seed)
    event = 1.0 * (rng.random(60) < 0.4)
    assert np.ptp(np.bincount(deal_folds(event, np.arange(60), count, rng), event)) <= 1
    groups = rng.integers(0, 30, 60)
    assert (
        pd.Series(deal_folds(event, groups, count, rng)).groupby(groups).nunique() == 1
    ).all()


def test_permutations_test_the_whole_pipeline():
    options = {"permutations": 19, "folds": 3, "repeats": 1}
    assert (
        ro.risk.evaluate(make().subset(layers="rna"), "ridge", **options).p_value
        == 0.05
    )
    study = read_study(make(), None, groups=np.arange(80) // 2)
    rows = shuffle_omics(study, np.random.default_rng(0)).layers["rna"].rows
    assert sorted(rows) == list(range(80))
    assert (pd.Series(rows // 2).groupby(study.groups).nunique() == 1).all()


def test_trust_follows_the_worth_of_the_prior():
    prior = ro.risk.Fusion().fit(make(300, seed=5)).coef_
    assert ro.risk.Fusion(prior=prior).fit(make(40)).trust_ > 0.6
    assert ro.risk.Fusion(prior=-prior).fit(make(40)).trust_ == 0
    with pytest.raises(ro.InputError, match="none of the prior's"):
        ro.risk.Fusion(prior=prior.rename(str.upper)).fit(make(40))


def test_scikit_learn_can_tune_it_on_arrays():
    cohort = make()
    y = cohort.survival[["event", "time"]].to_records(index=False)
    search = GridSearchCV(ro.risk.Penalised(), {"penalty": [0.05, 50]}, cv=3)
    assert search.fit(cohort.layers["rna"].to_numpy(), y).best_params_ == {
        "penalty": 0.05
    }


@pytest.mark.parametrize(
    "leak",
    [
        lambda sheet: sheet.months.where(sheet.dead == 1),
        lambda sheet: (sheet.months * 30.4).round(1),
        lambda sheet: -np.log(sheet.months),
        lambda sheet: sheet.dead.map({0: "Alive", 1: "Dead"}),
        lambda sheet: sheet.dead == 0,
        lambda sheet: sheet.dead.map({1: "cancer"}),
    ],
)
def test_a_column_that_gives_away_the_outcome_is_named(leak):
    cohort = make(marker=leak)
    with pytest.raises(ro.InputError, match="give away the outcome: marker"):
        ro.risk.evaluate(cohort, clinical=["age", "marker"])
    assert "marker" not in " ".join(
        ro.risk.Fusion().fit(cohort).coef_["clinical"].index
    )


def test_the_default_clinical_variables():
    other = np.random.default_rng(9).normal(size=80)
    names = [
        "PFI.time",
        "progressionFree",
        "mRNA_cluster",
        "purity",
        "sample_id",
        "dose",
    ]
    cohort = make(
        batch="plate",
        note=[f"seen {each}" for each in other],
        **dict.fromkeys(names, other),
    )
    assert "Clinical variables: age, sex." in " ".join(
        ro.risk.Fusion().fit(cohort).notes_
    )


def test_typed_labels_and_numbers_give_the_same_model():
    typed = make(
        sex=lambda sheet: sheet.sex.where(sheet.age > 50, sheet.sex.str.lower() + " "),
        age=lambda sheet: sheet.age.map(repr),
    )
    assert np.allclose(*(ro.risk.Fusion().fit(each).coef_ for each in (typed, make())))


def test_awkward_cohorts_keep_every_patient():
    cohort = make(
        batch="plate",
        plate=["lone", None, *"ab" * 39],
        stage=["IV", None, *["I", "II"] * 39],
    )
    rna = cohort.layers["rna"]
    cohort = cohort.with_layer("rna", rna.mask(rna > 4).assign(flat=1.0, empty=np.nan))
    cohort = cohort.with_layer("few", rna[:2]).with_layer("mutation", 1 * (rna > 4.5))
    for model in ("fusion", "lasso", "stepwise", "sparse_pca", "sparse_pls"):
        result = ro.risk.evaluate(cohort, model, folds=3, **QUICK)
        assert result.predictions.notna().all().all() and len(result.predictions) == 80
        assert (
            np.isnan(result.table.c_index["few"])
            and result.table.c_index["combined"] > 0.65
        )


def test_an_ordered_outcome_keeps_its_order():
    cohort = make()
    labels = pd.Categorical(cohort.clinical.response, ["yes", "no"], ordered=True)
    chances = ro.risk.Fusion(clinical="age").fit(cohort, labels).predict_proba(cohort)
    assert list(chances) == ["yes", "no"]
    assert abs(chances["no"].mean() - (labels == "no").mean()) < 0.05


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"dead": [1] * 4 + [0] * 76}, {}, "Too few events: 4 among 80"),
        (
            {"response": ["CR"] + ["PD"] * 79},
            {"outcome": "response"},
            "Class 'CR' has only 1 patient",
        ),
        (
            {"response": ["CR", "SD"] + ["PD"] * 78},
            {"outcome": "response"},
            r"'SD' \(1 patient\)",
        ),
        ({"months": 1.0, "dead": 1}, {}, "Check the times"),
        ({}, {"clinical": ["grade"]}, "no column grade"),
        ({}, {"clinical": ["months"]}, "give away the outcome: months"),
        ({}, {"model": "forest"}, "forest"),
        ({}, {"model": ro.risk.Penalised(l1_ratio=2)}, "l1_ratio"),
        ({}, {"folds": 60}, "folds"),
        ({}, {"horizon": 1e6}, "horizon"),
        ({}, {"groups": "sex"}, "2 groups"),
    ],
)
def test_bad_input_is_named(columns, options, message):
    with pytest.raises(ro.InputError, match=message):
        ro.risk.evaluate(make(**columns), **QUICK, **options)


def test_new_patients_are_matched_by_name_and_checked(result):
    model, new = result.model, make(seed=1)
    rna, scores = new.layers["rna"], result.model.predict(new)
    assert np.allclose(model.predict(new.with_layer("rna", rna.iloc[:, ::-1])), scores)
    assert np.allclose(model.predict(new.subset(["P070"])), scores["P070"], atol=1e-5)
    with pytest.warns(UserWarning, match="lacks 1 feature"):
        model.predict(new.with_layer("rna", rna.drop(columns="g0")))
    with pytest.warns(UserWarning, match="no layer rna"):
        model.predict(new.subset(layers="protein"))
    for changed, message in (
        (new.with_layer("rna", rna.add_prefix("x")), "none of the model's features"),
        (new.with_layer("rna", 100 * rna), "same scale"),
        (make(age=18_000), "values of age"),
        (make(sex="X"), "new levels: X"),
    ):
        with pytest.raises(ro.InputError, match=message):
            model.predict(changed)


def test_added_information_is_found_where_a_gain_is_not():
    cohorts = (make(60, 0.85, seed).subset(layers="rna") for seed in range(10))
    results = [ro.risk.evaluate(each, **QUICK) for each in cohorts]
    found = sum(each.adds_information for each in results)
    assert found >= max(6, 2 + sum(each.improves for each in results))
    assert any("is uncertain" in each.verdict for each in results)


def test_omics_that_echo_a_clinical_variable_add_no_information():
    p = []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        x = pd.DataFrame(rng.normal(size=(70, 30))).add_prefix("g")
        x["stage"] = stage = rng.normal(size=70)
        x.iloc[:, :30] += 2 * stage[:, None]
        y = pd.DataFrame({"time": rng.exponential(np.exp(-stage)), "event": 1})
        p.append(information_p(read_study(x, y, ["stage"]), seed))
    assert np.mean(np.array(p) <= 0.05) <= 0.1 and 0.35 < np.mean(p) < 0.65


@pytest.mark.parametrize("features", ["distinct", "segments", "mutations"])
def test_a_screened_lasso_is_the_full_one(monkeypatch, features):
    rng = np.random.default_rng(0)
    causes = rng.normal(size=(80, 8))
    loadings = rng.normal(size=(8, 6000)) * (rng.random((8, 6000)) < 0.1)
    x = causes @ loadings + rng.normal(size=(80, 6000))
    time = rng.exponential(np.exp(-causes[:, 0] - causes[:, 1]))
    y = pd.DataFrame({"time": time, "event": 1})
    if features == "segments":
        x = x[:, :600].repeat(10, axis=1)
    if features == "mutations":  # with two classes, unlike genes share a gradient
        x, y = 1.0 * (x > 1.5), pd.Series(causes[:, 0] + causes[:, 1] > 0)
    screened = ro.risk.Penalised().fit(x, y).predict(x)
    monkeypatch.setattr("rare_omics.risk.training.WIDE", 10**6)
    full = ro.risk.Penalised().fit(x, y).predict(x)
    assert full.std() > 0.3 and np.allclose(screened, full, atol=0.02)


@pytest.mark.parametrize("kind", ["counts", "proportion", "continuous"])
def test_a_fold_is_prepared_as_combat_would_from_its_own_patients(kind):
    rng = np.random.default_rng(0)
    plate = pd.Series(np.arange(60) % 3, name="plate").astype(str)
    logs = rng.normal(size=(60, 40)) + rng.normal(size=(3, 40))[np.arange(60) % 3]
    values = {
        "counts": 1.0 * rng.poisson(20 * np.exp(logs)),
        "proportion": 1 / (1 + np.exp(-logs)),
        "continuous": logs,
    }[kind]
    values[rng.random(values.shape) < 0.05] = np.nan
    sheet = plate.to_frame().assign(time=np.arange(60, 0, -1), event=1)
    options = {"clinical": sheet, "time": "time", "event": "event", "batch": "plate"}
    cohort = ro.Cohort({"x": pd.DataFrame(values)}, {"x": kind}, **options)
    study = read_study(cohort, None)
    scales, training = prepare(study, np.arange(45), rng)

    own = cohort.subset(study.ids[:45])
    table = own.normalised("x").loc[study.ids[:45]]
    table = ro.batch.combat(table, own.clinical["plate"], mean_only=True)
    expected = (
        ((table - table.mean()) / table.std(ddof=0)).fillna(0).rename(columns=str)
    )
    assert np.allclose(training.x.T, expected[scales["x"].names], atol=1e-4)
    again = scales["x"].apply(study.layers["x"], np.arange(45))
    assert np.allclose(again, training.x, atol=1e-5)


def test_a_layer_is_judged_on_those_who_have_it():
    cohort = make(150, 2.5)
    half = cohort.with_layer("half", cohort.layers["rna"][::2].add_prefix("h") + 0.0)
    table = ro.risk.evaluate(half, **QUICK).table
    assert table.c_index["half"] > table.c_index["rna"] - 0.04


def test_mutations_get_no_credit_for_their_batch():
    p = []
    for seed in range(20):
        rng, site = np.random.default_rng(seed), np.arange(120) % 2
        calls = pd.DataFrame(1 * (rng.random((120, 40)) < 0.08 + 0.17 * site[:, None]))
        sheet = pd.DataFrame(
            {"time": rng.exponential(4.0**-site), "event": 1, "site": site}
        )
        cohort = ro.Cohort({"mutations": calls}, None, sheet, "time", "event", "site")
        p.append(information_p(read_study(cohort, None), seed))
    assert np.sum(np.array(p) <= 0.05) <= 3


@pytest.mark.parametrize("unit", [1e-30, 1e19])
def test_the_unit_of_a_feature_does_not_matter(unit):
    cohort = make()
    x, y = cohort.layers["rna"], cohort.survival
    scaled = x.assign(g0=x["g0"] * unit)
    plain, other = (ro.risk.Fusion().fit(e, y).predict(e) for e in (x, scaled))
    assert plain.std() > 0.3 and np.allclose(plain, other, atol=1e-3)
