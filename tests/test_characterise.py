import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rare_omics as ro
from rare_omics.core.export import table_bytes
from rare_omics.simulate import Layer
from rare_omics.subtypes._characterise.agreement import adjusted_rand


@pytest.fixture(scope="module")
def study():
    """Two cohorts of 70 with the same three subtypes, which are named in words."""
    layers = {"rna": Layer(features=300, drivers=90), "mirna": Layer("counts", 100)}
    everyone, truth, _ = ro.simulate.cohort(140, 3, layers=layers, effect=1.2)
    ours, theirs = (everyone.subset(everyone.patients[half::2]) for half in (0, 1))
    return ours, theirs, truth.map({1: "basal", 2: "mixed", 3: "stem"})


def right(labels, truth):
    sure = labels.dropna().astype(object)
    return (sure == truth[sure.index]).mean()


@given(
    st.lists(st.text(st.characters(min_codepoint=32, max_codepoint=900), min_size=1))
)
def test_any_name_stays_text_in_a_workbook(names):
    from openpyxl import load_workbook

    table = pd.DataFrame({"name": [*names, "=A1", "{=A1}", "MARCH1", "0012"]})
    cells = load_workbook(io.BytesIO(table_bytes(table))).active["A"][1:]
    assert [(cell.value, cell.data_type) for cell in cells] == [
        (name, "s") for name in table["name"]
    ]


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 2)), min_size=13))
def test_adjusted_rand_matches_scikit_learn(pairs):
    from sklearn.metrics import adjusted_rand_score

    first, second = np.array([(0, 0), (1, 1), *pairs]).T
    ours = adjusted_rand(pd.crosstab(first, second).to_numpy())
    assert ours == pytest.approx(adjusted_rand_score(first, second))


def test_transfer_ignores_units_order_and_missing_genes(study):
    ours, theirs, truth = study
    learnt, new = ro.subtypes.transfer(ours, truth), theirs.layers["rna"].iloc[:, ::2]
    shifted = learnt.assign(3 * new + 7)
    bent = np.tanh(new / 9).iloc[::-1, ::-1].rename(columns=str.upper)
    pd.testing.assert_frame_equal(
        shifted.probabilities, learnt.assign(bent).probabilities
    )
    assert shifted.labels.count() > 55 and right(shifted.labels, truth) > 0.97


def test_the_same_platform_needs_no_mix_of_subtypes(study):
    ours, theirs, truth = study
    for layer in ("rna", "mirna"):
        learnt, new = ro.subtypes.transfer(ours, truth, layer), theirs.layers[layer]
        stem = new[truth[new.index] == "stem"]
        assert (learnt.predict(stem) == "stem").mean() > 0.7
        assert learnt.predict(stem.head(1)).iloc[0] == learnt.predict(stem).iloc[0]
    stranger = ro.subtypes.transfer(ours, truth).assign(theirs.layers["rna"][:2] + 40)
    assert list(stranger.table["reason"]) == ["unlike any subtype"] * 2


def test_selection_is_inside_the_folds():
    rng = np.random.default_rng(0)
    noise, labels = pd.DataFrame(rng.normal(size=(40, 3000))), pd.Series([0, 1] * 20)
    learnt = ro.subtypes.transfer(noise, labels, folds=4, permutations=19)
    assert learnt.accuracy < 0.65 and learnt.p_value > 0.05
    assert learnt.predictions["subtype"].isna().all()


def test_saved_classifiers_open(study, reference, tmp_path):
    ours, theirs, truth = study
    learnt = ro.subtypes.transfer(ours, truth, "mirna")
    learnt.save(tmp_path / "new.npz")
    again = ro.subtypes.load_classifier(tmp_path / "new.npz").assign(theirs)
    pd.testing.assert_frame_equal(again.table, learnt.assign(theirs).table)
    frozen = ro.subtypes.load_classifier(reference / "subtypes" / "classifier_v1.npz")
    acc = ro.datasets.acc()
    assert (
        right(frozen.predict(acc)[acc.clinical.C1A_C1B.notna()], acc.clinical.C1A_C1B)
        > 0.9
    )


def test_prognosis_matches_lifelines():
    from lifelines import CoxPHFitter

    from rare_omics.survival.fitting import bartlett_factor

    cohort, labels, _ = ro.simulate.cohort(300, 3, layers={"x": Layer(features=2)})
    fit = ro.subtypes.prognosis(cohort, labels, ["age"])
    plain = cohort.clinical[["months", "dead", "age"]]
    groups = pd.get_dummies(labels).drop(columns=fit.reference)
    small, full = (
        CoxPHFitter().fit(each, "months", "dead")
        for each in (plain, plain.join(groups))
    )
    factor = bartlett_factor(plain["dead"].sum(), 300, 1.5)
    gain = 2 * (full.log_likelihood_ - small.log_likelihood_)
    assert fit.statistic * factor == pytest.approx(gain, abs=1e-3)
    assert np.allclose(fit.table.estimate[groups.columns], full.params_[1:], atol=0.02)


def test_prognosis_copes_with_a_group_without_events(study):
    ours, _, truth = study
    sheet = ours.clinical.assign(copy=truth, status=ours.clinical.dead)
    sheet.loc[truth[ours.patients] == "basal", ["dead", "status"]] = 0
    cohort = ro.Cohort(ours.layers, clinical=sheet, time="months", event="dead")
    fit = ro.subtypes.prognosis(cohort, truth)
    assert fit.covariates == ("age", "sex") and fit.p_value < 0.01
    assert np.isfinite(fit.table.loc["basal", ["estimate", "ci_low", "ci_high"]]).all()
    with pytest.raises(ro.InputError, match="determine some of the groups"):
        ro.subtypes.prognosis(cohort, truth, ["copy"])
    with pytest.raises(ro.InputError, match="outcome cannot be a covariate"):
        ro.subtypes.prognosis(cohort, truth, ["dead"])


def test_validation_uses_the_layers_that_patients_have(study):
    ours, theirs, truth = study
    patchy = theirs.with_layer("rna", theirs.layers["rna"][10:] * 2 + 5)
    found = ro.subtypes.validate(ours, truth, patchy, draws=99)
    assert found.verdict == "reproduced" and right(found.labels, truth) > 0.95
    assert found.table["nearest"].notna().all()
    two = theirs.subset(truth[theirs.patients] != "stem", "rna")
    found = ro.subtypes.validate(ours, truth, two, draws=99)
    assert found.verdict == "reproduced" and "patients there: stem" in found.summary
    with pytest.raises(ro.InputError, match="also in the first cohort"):
        ro.subtypes.validate(ours, truth, ours)
    with pytest.raises(ro.InputError, match="shares no feature"):
        ro.subtypes.validate(ours, truth, theirs.layers["rna"].add_prefix("x"))


def test_validation_pairs_layers_by_assay_and_names_those_left_over(study):
    ours, theirs, truth = study
    renamed = {f"{name}_2": table for name, table in theirs.layers.items()}
    renamed["protein"] = theirs.layers["rna"].iloc[:, :20].add_prefix("p") ** 3
    found = ro.subtypes.validate(ours, truth, ro.Cohort(renamed), draws=99)
    assert list(found.by_layer.index) == ["rna_2", "mirna_2"]
    assert any("not used: protein" in note for note in found.notes)


def test_a_gradient_along_the_same_genes_does_not_reproduce(study):
    ours, _, truth = study
    means, verdicts = ours.layers["rna"].groupby(truth).mean(), []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        line = np.outer(rng.normal(0, 0.6, 50), means.iloc[0] - means.iloc[1])
        table = pd.DataFrame(rng.normal(line), columns=means.columns)
        verdicts.append(ro.subtypes.validate(ours, truth, table, draws=99).verdict)
    assert verdicts.count("gradient") >= 9


def test_a_real_subtype_does_not_vouch_for_a_cut_gradient():
    rng = np.random.default_rng(2)
    place, apart = rng.normal(size=240), rng.random(240) < 0.3
    x = pd.DataFrame(rng.normal(np.c_[place, 2 * apart] @ rng.normal(size=(2, 80))))
    labels = pd.Series(np.where(apart, "own", np.where(place > 0, "high", "low")))
    found = ro.subtypes.validate(ro.Cohort({"rna": x[:80]}), labels, x[80:], draws=99)
    assert found.verdict == "partly" and "each other: high vs low." in found.summary


def test_random_labels_of_real_tumours_do_not_reproduce():
    rna = ro.datasets.leukaemia().layers["rna"].iloc[:, ::20]
    summaries = []
    for seed in range(8):
        coin = np.random.default_rng(seed).integers(2 + seed % 2, size=64)
        ours, labels = ro.Cohort({"rna": rna[::2]}), pd.Series(coin, rna.index[::2])
        summaries.append(
            ro.subtypes.validate(ours, labels, rna[1::2], draws=19).summary
        )
    assert sum("did not reproduce" in s and "active" not in s for s in summaries) >= 7


def test_validation_names_a_technical_column_that_the_groups_follow(study):
    ours, theirs, truth = study
    sheet = truth[theirs.patients].eq("stem").map({True: "FFPE", False: "frozen"})
    fixed = ro.Cohort(theirs.layers, clinical=sheet.to_frame("preservation"))
    plain, followed = (
        ro.subtypes.validate(ours, truth, each, draws=99) for each in (theirs, fixed)
    )
    assert plain.confounders == () and "Caution" not in plain.summary
    assert followed.confounders == ("preservation",)
    assert "follow preservation" in followed.summary


def test_a_few_patients_from_another_platform_are_told_why_they_have_no_subtype(study):
    ours, theirs, truth = study
    rna = theirs.layers["rna"][:5]
    other = rna + np.random.default_rng(0).normal(0, 4, rna.shape[1])
    assigned = ro.subtypes.transfer(ours, truth, "rna").assign(other)
    assert assigned.summary == (
        "Assigned 0 of 5 patients. Unassigned: 5 unlike any subtype."
    )
    assert any("platforms or units need 10" in note for note in assigned.notes)


def test_external_batches_do_not_pass_for_the_subtypes(study):
    ours, _, truth = study
    means, rng = ours.layers["rna"].groupby(truth).mean(), np.random.default_rng(0)
    plate = pd.DataFrame({"plate": np.arange(60) % 3})
    table = pd.DataFrame(rng.normal(means.iloc[plate.plate]), columns=means.columns)
    plated = ro.Cohort({"rna": table}, clinical=plate, batch="plate")
    assert ro.subtypes.validate(ours, truth, plated, draws=99).verdict != "reproduced"


@pytest.mark.parametrize("foreign", [1, 35, 70])
def test_another_tissue_gets_no_subtype_alone_mixed_or_as_a_cohort(
    study, foreign, tmp_path
):
    ours, theirs, truth = study
    new, rng = theirs.layers["rna"].copy(), np.random.default_rng(foreign)
    tissue = rng.normal(0, 5, 300) * (rng.random(300) < 0.2)
    new.iloc[:foreign] = rng.normal(tissue + new.mean(), size=(foreign, 300))
    ro.subtypes.transfer(ours, truth).save(tmp_path / "classifier.npz")
    ro.subtypes.icluster(ours.subset(layers="rna"), 3).save(tmp_path / "fit.npz")
    assigned = ro.load(tmp_path / "classifier.npz").assign(new)
    model, cohort = ro.load(tmp_path / "fit.npz"), ro.Cohort({"rna": new})
    with pytest.warns(ro.InputWarning, match="given no subtype"):
        answers = [
            model.probabilities(cohort),
            model.place(cohort),
            model.predict(cohort),
        ]
    for answer in map(pd.DataFrame, [*answers, assigned.probabilities]):
        assert answer[:foreign].isna().all(axis=None)
        assert answer[foreign:].isna().any(axis=1).sum() <= 2
    assert (assigned.table["reason"][:foreign] == "unlike any subtype").all()


def test_a_foreign_sample_stands_out_on_another_platform_too(study):
    ours, theirs, truth = study
    new = theirs.layers["rna"].copy()
    new.iloc[0] += np.random.default_rng(0).normal(0, 3, 300)
    reasons = ro.subtypes.transfer(ours, truth).assign(5 * new - 9).table["reason"]
    assert reasons.iloc[0] == "unlike any subtype" and (reasons == "").sum() > 60


def test_only_fair_differences_get_p_values(study):
    ours, theirs, truth = study
    fit = ro.subtypes.icluster(ours.subset(layers="rna"), 3)
    described = ro.subtypes.characterise(ours, fit)
    assert "p" not in described["markers: rna"].table
    assert (described["markers: mirna"].table["q"] < 0.05).sum() > 20
    sets = {"set": ro.subtypes.markers(ours, truth).table["feature"][:25]}
    tested = ro.subtypes.characterise(ours, truth, sets=sets, external=theirs)
    assert (tested["markers: rna"].table["q"] < 0.05).sum() > 80
    assert tested["pathways"].table.set_index("subtype")["q"]["basal"] < 0.05


def test_labels_as_people_type_them(study):
    ours, _, truth = study
    clean = truth[ours.patients][5:]
    messy = truth[ours.patients].copy()
    messy[:5], messy[5:9] = (
        ["", "NA", None, "unknown", np.nan],
        " " + messy[5:9].str.upper(),
    )
    first, second = (
        ro.subtypes.characterise(ours, each, []) for each in (clean, messy[::-1])
    )
    pd.testing.assert_frame_equal(first.table, second.table)
    assert any("5 patients with no label" in note for note in second.notes)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"labels": "age"}, "needs 1 to 20 groups"),
        ({"labels": "stage"}, "is not known"),
        ({"labels": [1, 2] * 35}, "Series indexed by"),
        ({"labels": pd.Series([1, 2] * 35)}, "share no IDs"),
        ({"covariates": ["stage"]}, "is not known"),
        ({"published": "stage"}, "is not known"),
        ({"built_from": ["dna"]}, "is not known"),
        ({"sets": {"a": ["TP53"]}}, "No gene of the sets"),
    ],
)
def test_mistakes_in_arguments_are_not_skipped(study, options, message):
    with pytest.raises(ro.InputError, match=message):
        ro.subtypes.characterise(study[0], **{"labels": study[2]} | options)


def test_default_covariates_do_not_depend_on_the_order_of_columns():
    rng = np.random.default_rng(0)
    cohort, labels, _ = ro.simulate.cohort(n=30, k=2)
    extra = pd.DataFrame(rng.normal(size=(30, 9)), cohort.patients, list("abcdefghi"))
    chosen = [
        ro.subtypes.prognosis(
            ro.Cohort(
                cohort.layers, None, cohort.survival.join(each), "time", "event"
            ).with_roles(dict.fromkeys(extra, "baseline")),
            labels,
        ).covariates
        for each in (extra, extra.iloc[:, ::-1])
    ]
    assert chosen[0] == chosen[1] and 0 < len(chosen[0]) < 9


def test_a_group_of_one_gets_no_p_values():
    cohort, truth, _ = ro.simulate.cohort(40, 2)
    labels = truth.astype(str).mask(truth.index == truth.index[0], "alone")
    sets = {"some": list(cohort.layers["rna"])[:20]}
    for found in (
        ro.subtypes.markers(cohort, labels, "rna", built_from=[]),
        ro.subtypes.pathways(cohort, labels, sets, "rna", built_from=[]),
    ):
        alone = found.table["subtype"] == "alone"
        assert alone.any() and found.table["p"].isna().equals(alone)


def test_identical_events_get_the_test_that_each_would_get_alone():
    acc = ro.datasets.acc()
    calls = acc.layers["copy_number"].copy()
    calls.iloc[:3, ::7] = np.nan
    acc = acc.with_layer("copy_number", calls, "categorical")
    found = ro.subtypes.alterations(acc, "COC", built_from=[])
    signs = {"gain": calls > 0, "loss": calls < 0}
    events = pd.concat(
        [
            e.astype(float).mask(calls.isna()).add_suffix(f" {n}")
            for n, e in signs.items()
        ],
        axis=1,
    )
    each = ro.mutations.compare(events, acc.clinical.COC, adjust=False, min_mutated=4)
    assert found.coded.patterns.shape[1] < events.shape[1]
    assert set(found.table.index) == set(each.table.index)
    for column in ("p", "q"):
        assert np.allclose(found.table[column], each.table[column][found.table.index])
    shares = events.groupby(acc.clinical.COC).mean()
    assert found.table["commonest_in"].eq(shares.idxmax()[found.table.index]).all()
