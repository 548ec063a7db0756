"""What a cohort takes its columns and layers to mean."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rare_omics as ro
from rare_omics.core.coding import design_matrix
from rare_omics.data.independence import copied_layers
from rare_omics.data.normalise import Normaliser, relative_depths

N = 48
IDS = pd.Index([f"P{each:02}" for each in range(N)])
RNG = np.random.default_rng(7)
DEAD, MONTHS = RNG.integers(0, 2, N), RNG.exponential(30, N).round(1) + 1
YEARS = RNG.integers(25, 85, N)
GROUPS = pd.Series(["a", "b"] * (N // 2), IDS)


def table(values):
    return pd.DataFrame(values, IDS[: len(values)]).add_prefix("g")


def logs(seed=0, features=200):
    rng = np.random.default_rng(seed)
    return table(rng.normal(7, 2, features) + rng.normal(0, 0.6, (N, features)))


def reads(seed=0):
    rng = np.random.default_rng(seed)
    return table(rng.poisson(2 ** logs(seed) * rng.lognormal(0, 0.4, (N, 1))))


def cohort_with(columns, **options):
    sheet = {name: np.resize(np.array(e, object), N) for name, e in columns.items()}
    sheet = pd.DataFrame({"t": MONTHS, "e": DEAD} | sheet, IDS).infer_objects()
    return ro.Cohort({"rna": logs()}, clinical=sheet, time="t", event="e", **options)


@pytest.mark.parametrize(
    ("name", "values", "role", "kind"),
    [
        ("Âge au diagnostic", YEARS, "baseline", "number"),
        ("AgeAtDx (yrs)", [*YEARS[:-2], ">89", "n/a"], "baseline", "number"),
        ("Geschlecht", ["m", "w"], "baseline", "category"),
        ("column 7", ["Female", "male "], "baseline", "category"),
        ("ENSAT", ["I", "IIb", "III", "IV"], "baseline", "ordered"),
        ("pT", ["pT1a", "pT2", "pT3b", "pTX"], "baseline", "ordered"),
        ("WHO grade", [1, 2, 3, 9], "baseline", "ordered"),
        ("INSS stage", ["1", "2A", "4", "4S"], "baseline", "category"),
        ("maternal_age", YEARS, "other", "number"),
        ("block age", YEARS, "other", "number"),
        ("hospice", ["yes", "no"], "other", "category"),
        ("Chemotherapy", ["yes", "no"], "other", "category"),
        ("age at last contact", YEARS + 2, "outcome", "number"),
        ("stage at relapse", ["Stage I", "Stage IV"], "outcome", "ordered"),
        ("Zustand", np.where(DEAD, "verstorben", "lebt"), "outcome", "category"),
        ("jours", (MONTHS * 30.44).round(), "outcome", "number"),
        ("has_methylation", [0, 1], "technical", "category"),
        ("Flowcell", [3, 1, 2], "technical", "category"),
        ("total_reads", RNG.integers(10**7, 10**8, N), "technical", "number"),
        ("NMF subtype", [1, 2, 3, 4, 5, 6, 7], "label", "category"),
        ("Fallnummer", RNG.integers(10**6, 10**7, N), "identifier", "number"),
        ("UR", [f"{each:08}" for each in range(N)], "identifier", "number"),
        ("ref", [f"H19-{each}" for each in range(N)], "identifier", "category"),
        ("seen", ["3 Feb 2019", "14/02/2019"], "identifier", "date"),
        ("Surgeon", ["Dr A", "Dr B"], "identifier", "category"),
        ("Postcode", ["AB1", "AB2"], "identifier", "category"),
        ("Pt Name", ["Anna", "Ben"], "identifier", "category"),
        ("hospital", RNG.integers(10**6, 10**7, N), "identifier", "number"),
        ("birth", 19_500_101 + 10_000 * np.arange(N), "identifier", "number"),
        ("Death certificate", RNG.integers(10**6, 10**7, N), "identifier", "number"),
        (
            "follow-up",
            [f"rang Mrs Smith, {e}" for e in range(N)],
            "identifier",
            "category",
        ),
        ("methyl file", [f"Smith{e}" for e in range(N)], "identifier", "category"),
        ("AFP", RNG.integers(10**4, 10**6, N), "other", "number"),
        ("Age at operation", YEARS, "baseline", "number"),
        ("age at menarche", YEARS // 5, "other", "number"),
        ("age:ch1", YEARS, "baseline", "number"),
        ("Sex (1=M, 2=F)", [1, 2], "baseline", "category"),
        ("ajcc_pathologic_stage.diagnoses", ["I", "IIA"], "baseline", "ordered"),
        ("Enneking stage", ["IA", "IIB", "III"], "baseline", "ordered"),
        ("BCLC stage", ["A", "B", "C"], "baseline", "category"),
        ("ypStage", ["I", "II"], "other", "ordered"),
        ("toxicity grade", [1, 2, 3], "other", "ordered"),
        ("state", ["DOD", "NED", "AWD"], "outcome", "category"),
        ("best", ["CR", "PR", "SD", "PD"], "outcome", "category"),
        ("leiden", [0, 1, 2, 3], "label", "category"),
    ],
)
def test_roles_and_types(name, values, role, kind):
    cohort = cohort_with({name: values})
    assert (cohort.roles[name], cohort.types[name]) == (role, kind)
    assert name in repr(cohort)
    assert cohort.subset(IDS[:3]).roles[name] == role


def test_stated_meanings_win_and_are_saved(tmp_path):
    stated = {"roles": {"Weiss": "baseline"}, "types": {"Weiss": "ordered"}}
    columns = {"Weiss": [3, 5, 8], ("size", "max"): [1.5, 2], "note": ["a\0b", "c"]}
    cohort = cohort_with(columns, assays={"rna": "protein"}, **stated)
    cohort.clinical["band"] = pd.cut(YEARS, [0, 50, 100])
    ro.io.save_cohort(cohort, tmp_path / "cohort.h5mu")
    again = ro.io.load_cohort(tmp_path / "cohort.h5mu")
    assert again.clinical.astype(object).equals(cohort.clinical.astype(object))
    assert again.roles.equals(cohort.roles)
    assert again.baseline()["Weiss"].cat.ordered and again.assays == {"rna": "protein"}
    with pytest.raises(ro.InputError, match="'covariate' is not known"):
        cohort.with_roles({"Weiss": "covariate"})


def test_each_variable_is_adjusted_for_once():
    stage = RNG.choice(["IA", "IB", "IIA", "IIIB", "IIIC2", "IV"], N)
    columns = {
        "days_to_birth": -365 * YEARS,
        "Age": YEARS,
        "elderly": np.where(YEARS > 64, "yes", "no"),
        "pathologic_stage": stage,
        "clinical stage": np.where(np.arange(N) < 9, None, stage),
        "N stage": ["N0", "N1"],
    }
    chosen = cohort_with(columns, roles={"elderly": "baseline"}).baseline()
    assert list(chosen) == ["pathologic_stage", "Age"]
    assert list(chosen["pathologic_stage"].cat.categories) == ["I", "II", "III", "IV"]
    trend = cohort_with({"stage": ["IIB", "IV"]}, types={"stage": "number"})
    assert set(trend.baseline()["stage"]) == {2, 4}


def test_a_new_patients_sub_stage_is_read_as_its_stage():
    cohort = cohort_with({"stage": ["IA", "IB", "IIA", "IIIC"]})
    model = ro.risk.Penalised().fit(cohort)
    new = cohort.subset(["P02"])
    new.clinical["stage"] = "Stage IIB"
    assert model.predict(new).item() == pytest.approx(model.predict(cohort)["P02"])


def test_identifiers_reach_no_model_page_or_export(tmp_path):
    private = {
        "who": [f"Roe, Ann{each}" for each in range(N)],
        "Fallnummer": RNG.integers(10**6, 10**7, N),
        "date of death": np.where(DEAD, "2019-03-14", None),
    }
    cohort = cohort_with({"age": YEARS, "constant": ["kept out"]} | private)
    with pytest.raises(ro.InputError, match="Fallnummer"):
        ro.survival.cox_scan(cohort, covariates=["Fallnummer"])
    report = ro.report(cohort, ro.subtypes.icluster(cohort, 2), risk=False)
    files = report.export(tmp_path / "paper").rglob("*.parquet")
    stored = report.html + "".join(pd.read_parquet(each).to_csv() for each in files)
    for text in ("Roe, Ann", str(private["Fallnummer"][5]), "2019-03", "kept out"):
        assert text not in stored


def with_zeros(x):
    return x.mask(np.random.default_rng(1).random(x.shape) < 0.15, 0)


@pytest.mark.parametrize(
    ("kind", "make"),
    [
        ("counts", lambda x: x + 0.37 * (np.arange(200) % 3 == 0)),
        ("counts", lambda x: (x * RNG.uniform(0.9, 1.1, x.shape)).round(3)),
        ("log2_counts", lambda x: np.log2(x + 1).round(3)),
        ("log2_counts", lambda x: np.log2(x + 0.5)),
        ("ln_counts", np.log1p),
        ("log10_counts", lambda x: np.log10(x + 1).astype("float32")),
        ("intensity", lambda x: x + RNG.normal(0, 8, x.shape)),
        ("intensity", lambda x: with_zeros((x + 5) * 1e4)),
    ],
)
def test_depth_is_found_on_any_scale(kind, make):
    cohort = ro.Cohort({"a": make(reads())})
    assert cohort.kinds == {"a": kind}
    assert (
        np.corrcoef(cohort.depth("a"), ro.Cohort({"a": reads()}).depth("a"))[0, 1]
        > 0.98
    )
    assert cohort.normalised("a").corrwith(logs()).median() > 0.9


@pytest.mark.parametrize(
    ("kind", "assay", "values"),
    [
        (
            "abundance",
            "other",
            reads().pipe(lambda x: x.div(x.sum(axis=1), axis=0) * 1e6),
        ),
        ("continuous", "other", logs().round(1)),
        ("continuous", "other", (logs() - logs().mean()) / logs().std()),
        ("log_intensity", "protein", with_zeros(logs() / 3.3 + 5)),
        ("proportion", "methylation", logs().rank(pct=True)),
        ("categorical", "copy_number", table(RNG.integers(-2, 3, (N, 50)))),
        (
            "continuous",
            "copy_number",
            table(RNG.choice([1, 2, 2, 2, 3, 8], (N, 9)).repeat(9, 1)),
        ),
    ],
)
def test_other_scales_have_no_depth(kind, assay, values):
    cohort = ro.Cohort({"a": values})
    assert (cohort.kinds["a"], cohort.assays["a"], cohort.depth("a")) == (
        kind,
        assay,
        None,
    )


@pytest.mark.parametrize("code", [-999, -99, 9999, -888, -9999.9, -32768])
@pytest.mark.parametrize("values", [logs(), logs().rank(pct=True), logs() - 7])
def test_a_code_is_missing(values, code):
    coded = values.copy()
    coded.iloc[3, :2] = code
    assert ro.Cohort({"a": coded}).layers["a"].equals(coded.replace(code, np.nan))


@pytest.mark.parametrize(
    "other",
    [
        np.log2(reads() + 1),
        reads().pipe(lambda x: x.div(x.sum(axis=1), axis=0) * 1e6),
    ],
)
def test_mixed_units_are_refused_by_name(other):
    mixed = pd.concat([reads()[:40], other[40:]])
    for data in (mixed, ro.Cohort({"rna": mixed})):
        with pytest.raises(ro.InputError, match=r"mixes units.*P40"):
            ro.differential.voom(data, GROUPS)


def test_logs_to_another_base_are_refused_unless_they_are_a_batch():
    mixed = pd.concat([logs()[:24], logs()[24:] * np.log(2)])
    with pytest.raises(ro.InputError, match="narrower log scale"):
        ro.differential.limma(mixed, GROUPS)
    study = pd.Series(np.arange(N) < 24, IDS)
    assert ro.differential.limma(mixed, GROUPS, batch=study).significant().empty


def test_undetected_proteins_may_be_empty_or_zero():
    zeros = with_zeros(2 ** (logs() + 16))
    first, second = (ro.Cohort({"a": e}) for e in (zeros, zeros.mask(zeros == 0)))
    assert np.allclose(first.normalised("a"), second.normalised("a"), equal_nan=True)


def test_joined_studies_are_batches_and_share_their_genes():
    first, second = (logs(features=3)[part] for part in (slice(24), slice(24, None)))
    first.columns = ["ENSG00000141510.11", "FAM123B", "MYC"]
    second.columns = ["ENSG00000141510.18", "AMER1", "ENSG00000136997"]
    plates = pd.DataFrame({"plate": [1, 2] * 24}, IDS)
    one, two = (
        ro.Cohort({"rna": e}, None, plates, batch="plate") for e in (first, second)
    )
    both = one.join(two)
    assert both.layers["rna"].shape == (N, 3) and both.batches("rna").nunique() == 4
    assert one.join(two, one_study=True).batch == {"rna": "plate"}
    assert list(both.genes("rna")) == ["TP53", "AMER1", "MYC"]


def test_a_copy_is_found_under_any_name_but_a_second_assay_is_none():
    counts = reads()
    tpm = counts.div(counts.sum(axis=1), axis=0).add_prefix("id ").iloc[4:] * 1e6
    protein = 0.5 * logs() + np.random.default_rng(3).normal(0, 0.4, counts.shape)
    cohort = ro.Cohort({"x": counts, "y": np.log2(tpm + 1), "z": protein})
    assert copied_layers(cohort) == {"y": "x"}


def test_tumours_and_their_relapses_are_compared_in_pairs():
    x = logs().iloc[np.arange(N) // 2].set_axis(IDS) + logs(1) / 20
    sheet = pd.DataFrame({"Case no.": np.arange(N) // 2, "when": GROUPS})
    cohort = ro.Cohort({"rna": x}, clinical=sheet.set_axis(IDS))
    by_hand = ro.differential.limma(x, GROUPS, pairs=cohort.clinical["Case no."])
    assert np.allclose(
        ro.differential.limma(cohort, "when").table["p"], by_hand.table["p"]
    )
    assert len(ro.subtypes.icluster(cohort, 2).labels) == N // 2
    separate = ro.Cohort({"rna": x}, clinical=cohort.clinical, patient=False)
    assert separate.patient_of.is_unique


def test_a_layer_is_normalised_once(monkeypatch):
    cohort, calls, learn = ro.Cohort({"rna": reads()}), [], Normaliser.learn
    monkeypatch.setattr(
        Normaliser, "learn", lambda *given: calls.append(1) or learn(*given)
    )
    ro.differential.limma(cohort, GROUPS)
    ro.subtypes.markers(cohort, GROUPS)
    ro.networks.correlations(cohort)
    ro.subtypes.icluster(cohort, 2)
    assert len(calls) == 1
    assert len(pickle.dumps(cohort)) < 1.2 * cohort.layers["rna"].to_numpy().nbytes


@given(st.integers(0, N - 1), st.integers(0, 199), st.integers(1, 500))
def test_no_edit_leaves_a_stale_answer(row, column, more):
    cohort = ro.Cohort({"rna": reads()})
    mine = cohort.normalised("rna")
    mine.iloc[:] = 0
    cohort.layers["rna"].iloc[row, column] += more
    assert cohort.normalised("rna").equals(ro.Cohort(cohort.layers).normalised("rna"))
    cohort.clinical["x"] = 1.5
    assert cohort.types["x"] == "number"
    cohort.clinical["x"] = "one"
    assert cohort.types["x"] == "category"


def test_rounding_error_does_not_break_ties():
    exact = pd.Series(RNG.integers(1, 9, N) / 10, IDS)
    noisy, event = (exact + YEARS) - YEARS, pd.Series(DEAD, IDS)
    first, second = (
        ro.survival.cox_scan(logs(features=3), e, event) for e in (exact, noisy)
    )
    assert np.allclose(first.table["p"], second.table["p"], rtol=1e-9)


def test_survival_follows_an_edit_of_the_clinical_table():
    cohort = ro.simulate.cohort(30, 1).cohort
    assert cohort.survival["event"].sum() < 30
    cohort.clinical[cohort.event] = 1
    cohort.clinical.loc[cohort.patients[0], cohort.time] = 0.5
    assert cohort.survival["event"].sum() == 30
    assert cohort.survival["time"].iloc[0] == 0.5


@pytest.mark.parametrize("whole", [True, False])
def test_the_drift_of_counts_follows_its_formula(whole):
    rng = np.random.default_rng(0)
    means = np.outer(rng.lognormal(0, 0.7, 30), np.geomspace(0.3, 1e6, 200))
    counts = rng.poisson(means * rng.gamma(4, 0.25, means.shape)).astype(float)
    counts *= 1 if whole else rng.uniform(0.01, 1, means.shape)
    counts[rng.random(means.shape) < 0.05] = np.nan
    learned = Normaliser.learn(counts, "counts")
    depth = relative_depths(counts, np.nanmean(counts, axis=0))
    scaled, less = (
        each * learned.dispersion / depth[:, None]
        for each in (counts, np.maximum(counts - 1, 0))
    )
    value, before = np.arcsinh(scaled**0.5), np.arcsinh(less**0.5)
    slope = np.sqrt(scaled / (1 + scaled)) / 2
    rates = np.maximum(counts, 1) * (value - before) - slope
    exact = np.nansum(rates, axis=0) / np.nansum(value, axis=0)
    assert learned.profile[1] == pytest.approx(exact, abs=1e-4 if whole else 0.02)


def test_the_clinical_table_keeps_to_the_patients():
    sheet = pd.DataFrame({"months": MONTHS, "dead": DEAD}, IDS)
    cohort = ro.Cohort({"x": sheet + 0.5}, None, sheet, "months", "dead")
    expected = cohort.survival.copy()
    edited = cohort.survival
    edited.iloc[0, 0] = 777
    cohort.clinical = sheet.sort_values("months").assign(age=YEARS)
    assert cohort.clinical.index.equals(IDS) and "age" in cohort.clinical
    cohort.clinical.sort_values("age", inplace=True)
    assert cohort.clinical.index.equals(IDS) and cohort.survival.equals(expected)
    for other in (sheet[1:], sheet.reset_index(), sheet.iloc[[0, *range(N - 1)]]):
        with pytest.raises(ro.InputError, match="one row for each patient"):
            cohort.clinical = other


def test_a_category_of_floats_is_a_covariate():
    table = pd.DataFrame({"smoker": pd.Categorical([0.0, 1.0, 1.5, 1.0] * 3)})
    assert design_matrix(table, []).sum().to_dict() == {
        "smoker[1]": 6,
        "smoker[1.5]": 3,
    }
